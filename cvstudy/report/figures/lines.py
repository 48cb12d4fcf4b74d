"""Any column of a table against any factor, in panels by two more."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from cvstudy.errors import InputError, require_choice
from cvstudy.records.factors import PARTS, factors_of
from cvstudy.report.display import level_text
from cvstudy.report.drawing import (
    GREY,
    PERCENT,
    Chart,
    Z,
    k_axis,
    labelled_ticks,
    log_axis,
    looks,
    style,
    target,
    wrap,
)
from cvstudy.report.figures.panels import BANDS, PanelGrid, folded, name_parts
from cvstudy.report.figures.tradeoff import K_LABEL, MEDIANS
from cvstudy.report.figures.values import draw_line, mark_unusual, on_scale, plotted, say_if_empty
from cvstudy.report.figures.view import View, has_level, present, split_by, with_k

_TABLES = ("summary", "decompose", "coverage", "rejections", "selection")
# What tells a table's rows apart, besides the study's factors.
_OWN_KEYS = ("interval", "target", "rival", "test", "kind", "a", "b")
_SHARES = ("coverage", "rejected", "correct", "correct_expected", "truth_below", "truth_above")
_LABELS = {
    "k": K_LABEL,
    "n": "Sample size, n",
    "bias": "Bias",
    "sd": "SD of the estimate",
    "rmse": "RMSE",
    "rmse_expected": "RMSE, expected truth",
    "truth": "Expected truth",
    "coverage": "Coverage",
    "width": "Mean width",
    "rejected": "Rejected",
}
MOST_COLUMNS, MOST_COLOURS, MOST_TICKS = 5, 56, 9


@style()
def lines(
    view: View,
    /,
    x: str = "k",
    y: str | Sequence[str] = "rmse",
    hue: str | None = None,
    col: str | None = None,
    row: str | None = None,
    *,
    table: str | pd.DataFrame | None = None,
    share_y: bool = True,
    **filters: Any,
) -> Chart:
    """Draw a column, or several, against `x`: a line for each `hue`, a panel by `col` and `row`.

    Nothing is averaged: whatever else varies gets further panels. `table` is a table's name or
    your own DataFrame; by default it is the first of the study's tables that has `y`.
    """
    columns = [y] if isinstance(y, str) else list(y)
    columns += ["width"] if "coverage" in columns and "width" not in columns else []
    every = _source(view, table, columns)
    own = present(every, _OWN_KEYS)
    roles = [role for role in (x, hue, col, row) if role is not None]
    _check_roles(every, roles)
    if "target" in own and "target" not in roles:
        filters = {"target": "conditional"} | filters
    view = view.filtered(filters, every[own])
    keys = [*present(every, view.factors), *own]
    rows = view.chosen(every, "the table")
    whole = len(rows)
    rows = with_k(rows) if "k" in roles else rows
    rows = rows[has_level(rows[x])]
    if rows.empty:
        raise InputError(f"No row that the filters leave has a value of {x!r}; loosen them.")
    rows, keys, scattered = _by_role(view, rows, keys, roles)
    rest = [key for key in keys if key not in roles]
    panel_keys = [*rest, *(role for role in (row, col) if role)]
    grid = _grid(view, rows, panel_keys, (x, col, row), len(columns))
    styles = _styles(view, grid, every, keys, roles, hue)
    for panel, axes in grid:
        for column, ax in zip(columns, axes, strict=True):
            _draw(grid, ax, panel, (x, column, hue), styles, scattered)
    if share_y:
        _share_scales(grid)
    grid.label(_LABELS.get(x, x), [_LABELS.get(column, column) for column in columns])
    grid.chart.align_ylabels()
    if len(rows) < whole:
        grid.notes.append(f"Rows with no {'K' if 'k' in roles else x} are left out.")
    if {"bias", "rmse"} & set(columns):
        grid.notes.append("Bias and RMSE compare each estimate with its own sample's true error.")
    return grid.finish([*own, *roles, *columns], BANDS)


def _source(view: View, table: str | pd.DataFrame | None, columns: list[str]) -> pd.DataFrame:
    if table is None:
        found = (view.tables[name] for name in _TABLES if name in view.tables)
        table = next((one for one in found if set(columns) <= set(one)), "summary")
    rows = table if isinstance(table, pd.DataFrame) else view.tables[table]
    numbers = [n for n in rows.select_dtypes("number") if not str(n).endswith("_mcse")]
    for column in columns or [""]:
        require_choice("y", column, numbers)
    absent = {f"{column}_mcse": np.nan for column in columns} | {"heavy_tail": False}
    return rows.assign(**{name: value for name, value in absent.items() if name not in rows})


def _check_roles(rows: pd.DataFrame, roles: list[str]) -> None:
    for role in roles:
        require_choice("factor", role, [name for name in rows if not str(name).endswith("_mcse")])
        if roles.count(role) > 1:
            raise InputError(f"{role!r} is given twice; use it for one of x, hue, col and row.")


def _by_role(
    view: View, rows: pd.DataFrame, keys: list[str], roles: list[str]
) -> tuple[pd.DataFrame, list[str], bool]:
    """Return the rows, the keys that still tell them apart, and whether they are lone points."""
    scattered, every_key = False, keys
    for part in present(rows, PARTS):
        # Random draws share no other value, so no line joins them and no panel parts them.
        if set(drawn := view.drawn_with(rows, part)) & set(roles) - {part}:
            keys, scattered = [key for key in keys if key not in drawn or key in roles], True
    others = [key for key in every_key if key != "study"]
    if "study" not in roles and not rows.duplicated(others).any():
        keys = [key for key in keys if key != "study"]
    rows, keys = folded(view, rows, keys, roles)
    if "k" in roles and {"series", "n"} <= set(rows):
        # K tells the schemes of a series apart, unless two besides leave-one-out have the same.
        apart = [*(key for key in keys if key not in factors_of("scheme", keys)), "k"]
        by_series = rows.assign(scheme=rows["series"], **{"scheme stem": rows["series"]})
        if scattered or not by_series[by_series["k"] != by_series["n"]].duplicated(apart).any():
            rows, keys = by_series, apart[:-1]
    return rows, keys, scattered


def _grid(
    view: View,
    rows: pd.DataFrame,
    keys: list[str],
    roles: tuple[str, str | None, str | None],
    depth: int,
) -> PanelGrid:
    x, col, row = roles
    ranks = [_ranks(rows[key]) for key in reversed(keys)]
    rows = rows.iloc[np.lexsort(ranks)] if ranks else rows
    across = rows[col].nunique(dropna=False) if col else 1 if row else None
    if across and across > MOST_COLUMNS:
        raise InputError(
            f"col={col!r} has {across} values, and {MOST_COLUMNS} fit; filter them, or use it as x."
        )
    # Names along the axis need room.
    height = (1.35 if depth == 1 else 1.15) + (0 if _is_number(rows[x]) else 0.5)
    return PanelGrid(view, rows, keys, depth=depth, height=height, columns=across, in_order=True)


def _is_number(values: pd.Series) -> bool:
    return bool(is_numeric_dtype(values) and not is_bool_dtype(values))


def _ranks(values: pd.Series) -> Any:
    """Put numbers in their order, and anything else in that of the study."""
    return pd.factorize(values, sort=_is_number(values), use_na_sentinel=False)[0]


def _styles(
    view: View,
    grid: PanelGrid,
    every: pd.DataFrame,
    keys: list[str],
    roles: list[str],
    hue: str | None,
) -> dict[str, dict[str, Any]]:
    """Return each line's look by its label, whatever the filters, and enter it in the legend."""
    if hue is None:
        return looks([""])
    drawn = _labels(grid.rows.iloc[np.argsort(_ranks(grid.rows[hue]), kind="stable")], hue)
    if len(drawn) > MOST_COLOURS:
        raise InputError(
            f"hue={hue!r} has {len(drawn)} values, and there are {MOST_COLOURS} kinds of line; "
            "filter them, or use it as x."
        )
    unfiltered = View(view.tables)
    every = unfiltered.chosen(every, "the table")
    keys = present(every, dict.fromkeys([*view.factors, *keys]))
    every = _by_role(unfiltered, with_k(every) if "k" in roles else every, keys, roles)[0]
    known = _labels(every.iloc[np.argsort(_ranks(every[hue]), kind="stable")], hue)
    styles = looks([*known, *drawn] if len(known) <= MOST_COLOURS else drawn)
    for label in drawn:
        grid.explain(label, **styles[label])
    return styles


def _labels(rows: pd.DataFrame, hue: str) -> list[str]:
    firsts = rows.drop_duplicates(hue).iterrows()
    return [next(iter(name_parts(first, [hue])), f"no {hue}") for _, first in firsts]


def _draw(
    grid: PanelGrid,
    ax: Axes,
    panel: pd.DataFrame,
    roles: tuple[str, str, str | None],
    styles: Mapping[str, dict[str, Any]],
    scattered: bool,
) -> None:
    x, column, hue = roles
    median = MEDIANS.get(column)
    points = plotted(panel, column, median if median in panel else None)
    names = list(grid.rows[x].unique())
    if _is_number(panel[x]):
        # Lone points at a few values would hide each other, unless set side by side.
        names = sorted(names) if scattered and len(names) <= MOST_TICKS else []
    groups = split_by(points, [hue] if hue else [])
    for place, line in enumerate(groups):
        look = styles[_labels(line, hue)[0] if hue else ""]
        aside = 0.6 * ((place + 0.5) / len(groups) - 0.5)
        line = line.assign(at=line[x].map(names.index) + aside if names else line[x].astype(float))
        if names or scattered:
            _points(grid, ax, line, look, faint=len(line) > 2 * MOST_TICKS)
        else:
            draw_line(grid, ax, line, "at", markersize=3.2, **look)
    say_if_empty(ax, points)
    _x_axis(ax, grid.rows, panel, x, names)
    if column in _SHARES:
        ax.yaxis.set_major_formatter(PERCENT)
    if column in ("bias", "true_difference"):
        target(ax, y=0)
    elif column in ("coverage", "rejected") and "level" in panel:
        target(ax, y=panel["level"].iloc[0])
        grid.explain("Promised level", color=GREY, linewidth=0.8)


def _points(
    grid: PanelGrid, ax: Axes, rows: pd.DataFrame, look: dict[str, Any], faint: bool
) -> None:
    small: dict[str, Any] = {"markersize": 2.2, "alpha": 0.6, "markeredgewidth": 0} if faint else {}
    value, half = on_scale(rows), Z * rows["mcse"]
    ax.plot(rows["at"], value, linestyle="", **look, **small)
    ax.vlines(rows["at"], value - half, value + half, look["color"], lw=0.3 if faint else 1)
    mark_unusual(grid, ax, rows, "at", look["color"])


def _x_axis(ax: Axes, rows: pd.DataFrame, panel: pd.DataFrame, x: str, names: list[Any]) -> None:
    if names:
        labels = [wrap(level_text(name), 1.1, 1) for name in names]
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        ax.set_xticks(range(len(names)), labels, **(slant if len("".join(labels)) > 14 else {}))
        ax.set_xlim(-0.5, len(names) - 0.5)
        return
    if x == "k" and "n" in panel and panel["n"].nunique() == 1:
        k_axis(ax, panel["k"], panel["n"].iloc[0])
        return
    values = np.unique(rows[x].to_numpy(float))
    values = values[np.isfinite(values)]
    if len(values) > 1:
        # A log axis, if it spreads the values more evenly.
        low, middle, high = values[0], np.median(values), values[-1]
        if low > 0 and high >= 8 * low and middle < low + (high - low) / 3:
            log_axis(ax, "x")
        ax.update_datalim([(low, 0), (high, 0)], updatey=False)
        ax.margins(x=0.07)
    if 0 < len(values) <= MOST_TICKS:
        labelled_ticks(ax, {v: level_text(v, 3) for v in (values[0], values[-1], *values)})


def _share_scales(grid: PanelGrid) -> None:
    """Give one scale to the axes that show the same column of the same metric."""
    alike: dict[Any, list[Axes]] = {}
    for panel, axes in grid:
        metrics = tuple(panel["metric"].unique()) if "metric" in panel else ()
        for place, ax in enumerate(axes):
            if len(ax.get_yticks()):
                alike.setdefault((metrics, place), []).append(ax)
    for axes in alike.values():
        limits = np.array([ax.get_ylim() for ax in axes])
        for ax in axes:
            ax.set_ylim(limits.min(), limits.max())
