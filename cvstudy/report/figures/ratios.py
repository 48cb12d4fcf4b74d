"""A forest plot of one scheme's variance over another's, across scenarios."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cvstudy.analysis.significance import LEAST_REPLICATES
from cvstudy.errors import InputError, require_choice
from cvstudy.report.drawing import GREY, WIDE, Chart, Z, floats, log_axis, style, target, wrap
from cvstudy.report.figures.panels import (
    ROW_HEIGHT,
    PanelGrid,
    constant,
    fit_text,
    name_parts,
    require_room,
    varying,
)
from cvstudy.report.figures.view import View, present

_RATIO = "variance_ratio"


def _compared_pairs(view: View, a: str | None, b: str | None) -> pd.DataFrame:
    """Return one comparison for each panel: a over b, or the largest K over the reference."""
    known = view.tables["summary"]["scheme"].unique().tolist()
    for name in (a, b):
        if name is not None:
            require_choice("scheme", name, known)
    saved = view.rows("comparisons")
    ratio = saved[_RATIO].where(saved[_RATIO] > 0)
    inverse = saved.rename(columns={"a": "b", "b": "a", "k_a": "k_b", "k_b": "k_a"}).assign(
        variance_ratio=1 / ratio, variance_ratio_mcse=saved[f"{_RATIO}_mcse"] / ratio**2
    )
    rows = pd.concat([saved, inverse], ignore_index=True) if a and b else saved
    rows = rows[rows["b"] == b if b else rows["kind"] == "reference"]
    rows = rows[rows["a"] == a] if a else _largest_k_first(rows)
    if rows.empty:
        raise InputError(
            f"The tables do not compare {a!r} with {b!r}; they hold each scheme against 10-fold, "
            f"or the nearest to it, and neighbours in K. Pass results.compare({a!r}, {b!r})."
        )
    return rows.drop_duplicates(present(rows, view.case_keys)).sort_index()


def _largest_k_first(rows: pd.DataFrame) -> pd.DataFrame:
    # At n=20, "20-fold" is leave-one-out too, but only "loo" is that at every n.
    return rows.assign(loo=rows["a"] == "loo").sort_values(["k_a", "loo"], ascending=False)


@style()
def variance_ratios(
    view: View, /, a: str | pd.DataFrame | None = None, b: str | None = None, **filters: Any
) -> Chart:
    """Draw Var(a) / Var(b) in each scenario: by default, the largest K over 10-fold.

    For a pair that the tables do not hold, pass `results.compare(a, b)`.
    """
    view = view.filtered(filters)
    view.refuse("scheme", "name the two schemes, as in variance_ratios('loo', '10-fold').")
    if isinstance(a, pd.DataFrame):
        if not {"a", "b", _RATIO} <= set(a):
            raise InputError("The table is not a comparison; pass results.compare(a, b).")
        rows = view.chosen(a, "the comparison")
    else:
        rows = _compared_pairs(view, a, b)
    require_room(len(rows), "rows")
    rows = rows.assign(pair=rows["a"] + " / " + rows["b"]).sort_values(_RATIO, kind="stable")
    keys = present(rows, view.factors)
    differ = varying(rows, [*keys, "pair"]) or present(rows, ["learner"])
    names = [fit_text(name_parts(row, differ), 3.5, 1) for _, row in rows.iterrows()]
    shared = [key for key in constant(rows, keys) if key not in differ]
    grid = PanelGrid(view, rows, shared, height=ROW_HEIGHT * len(rows) + 0.25, width=WIDE)
    for _, (ax,) in grid:
        _forest(grid, ax)
        ax.set_yticks(range(len(rows)), names)
        ax.set_ylim(len(rows) - 0.4, -0.6)
    top, bottom = ("first", "second") if "pair" in differ else rows[["a", "b"]].iloc[0]
    grid.label(f"Var({wrap(top, 1.3, 1)}) / Var({wrap(bottom, 1.3, 1)})")
    note = (
        "Left of the line, the first scheme's estimate varies less from sample to sample. Both "
        "schemes see the same samples. Bars are ±1.96 Monte Carlo errors, on the log scale."
    )
    return grid.finish(["a", "b", _RATIO], note)


def _forest(grid: PanelGrid, ax: Axes) -> None:
    rows, looks = grid.rows, grid.view.looks("learner")
    ratio = floats(rows[_RATIO].where(rows[_RATIO] > 0))
    # Held within reason, as one unresolved ratio would otherwise set the scale.
    reach = np.exp(np.minimum(Z * floats(rows[f"{_RATIO}_mcse"]) / ratio, 20))
    low, high = ratio / reach, ratio * reach
    for y, row in enumerate(rows.to_dict("records")):
        look = looks.get(row.get("learner"), next(iter(looks.values())))
        resolved = (low[y] > 1 or high[y] < 1) and row["replicates"] >= LEAST_REPLICATES
        ax.plot([low[y], high[y]], [y, y], color=look["color"], linewidth=1.1)
        ax.plot(ratio[y], y, markersize=4.5, mfc=None if resolved else "white", **look)
        if not resolved and ratio[y] > 0:
            grid.explain("Not clearly different from 1", color=GREY, marker="o", mfc="white", ls="")
        missing = "heavy tail" if row["heavy_tail"] else "undefined"
        text = f"{ratio[y]:#.3g}".rstrip(".") if ratio[y] > 0 else missing
        ax.annotate(text, (1, y), (6, 0), ax.get_yaxis_transform(), "offset points", va="center")
    log_axis(ax, "x")
    least, most = np.nanmin([*ratio, 1]), np.nanmax([*ratio, 1])
    left, right = max(np.nanmin([*low, 0.9]), least / 4), min(np.nanmax([*high, 1.1]), most * 4)
    ax.set_xlim(left / (right / left) ** 0.04, right * (right / left) ** 0.04)
    ax.grid(axis="x")
    target(ax, x=1)
