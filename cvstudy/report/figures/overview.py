"""A study's default figure: the tradeoff, or for a factorial study lines that fit on a page."""

from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from cvstudy.records.factors import PARTS, factors_of
from cvstudy.report.drawing import PALETTE, Chart
from cvstudy.report.figures.lines import MOST_COLUMNS, lines
from cvstudy.report.figures.panels import by_stem, varying
from cvstudy.report.figures.tradeoff import tradeoff
from cvstudy.report.figures.view import View, has_level, split_by

# Up to this many cases, the tradeoff shows each in full.
FEW_CASES = 4
MOST_PANELS = 20


def is_factorial(view: View) -> bool:
    cases = view.rows("summary").drop_duplicates(view.case_keys)
    return "grids" in view.tables and len(cases) > FEW_CASES


def overview(view: View, /, *, exact: pd.DataFrame | None = None, **filters: Any) -> Chart:
    """Draw `tradeoff`; for a larger study made with grids, the RMSE by its factors."""
    view = view.filtered(filters)
    if exact is not None or not is_factorial(view):
        return tradeoff(view, exact=exact)
    return by_factors(view, "rmse")


def by_factors(view: View, column: str) -> Chart:
    """Choose the roles of `lines`. If the panels are still too many, fix some factors."""
    fixed: list[str] = []
    while True:
        rows = view.rows("summary")
        roles, panels = _roles(view, rows)
        if len(split_by(rows, by_stem(rows, panels))) <= MOST_PANELS:
            break
        key = min(panels, key=lambda key: (key != "metric", _count(rows, key)))
        first = split_by(rows, by_stem(rows, [key]))[0][key].unique()
        # A factor that the first rows lack is fixed by their names.
        if not has_level(pd.Series(first)).all():
            key = next(part for part in PARTS if key in factors_of(part, view.factors))
            first = rows[key].unique()[:1]
        view, fixed = view.filtered({key: list(first)}), [*fixed, key]
    chart = lines(view, y=column, **roles)
    if fixed:
        chart.note += f" Only the first {' and '.join(fixed)} is shown; plot.lines draws any other."
    return chart


def _count(rows: pd.DataFrame, key: str) -> int:
    return len(rows[by_stem(rows, [key])].drop_duplicates())


def _roles(view: View, rows: pd.DataFrame) -> tuple[dict[str, Any], list[str]]:
    """Return x, hue and col, and the keys that are left to part the panels."""
    differ = varying(rows, view.case_keys)
    numbers = [key for key in differ if is_numeric_dtype(rows[key]) and rows[key].notna().all()]
    numbers.sort(key=lambda key: (-rows[key].nunique(), key == "n"))
    drawn = next(
        (keys for part in PARTS[:2] if part in differ and (keys := view.drawn_with(rows, part))), []
    )
    one_sweep = rows["k"].notna().all() and rows["series"].nunique() == 1
    if drawn:
        x = next((key for key in [*numbers, *differ] if key in drawn[1:]), drawn[0])
        hue, used = "scheme", drawn
    elif one_sweep and rows["scheme"].nunique() > 1:
        few = [key for key in differ if key != "metric" and rows[key].nunique() <= len(PALETTE)]
        x, hue = "k", max(few, key=lambda k: (k != "n", k == "learner"), default="scheme")
        used = [hue, *factors_of(hue, view.factors)] if hue in PARTS else [hue]
    else:
        x, hue = next(iter(numbers), "learner"), "scheme"
        used = [x, *factors_of(x, view.factors)] if x in PARTS else [x]
    panels = [key for key in differ if key not in used]
    counts = {key: _count(rows, key) for key in panels if key != "metric"}
    fitting = [k for k, count in counts.items() if count <= MOST_COLUMNS and k not in PARTS]
    fitting = [key for key in fitting if has_level(rows[key]).all()]
    col = max(fitting, key=counts.__getitem__) if fitting and len(panels) > 1 else None
    return {"x": x, "hue": hue, "col": col}, panels
