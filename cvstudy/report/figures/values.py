"""Drawing Monte Carlo values, of which some may be heavy-tailed, huge or missing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import Transform

from cvstudy.errors import InputError
from cvstudy.report.drawing import GREY, INK, band, dots, floats
from cvstudy.report.figures.panels import GROUND, PanelGrid, say
from cvstudy.report.figures.view import matching, present, split_by

# A value goes off the scale if it is this many times the next; a median, if this many times the
# largest ordinary value.
JUMP, MEDIAN_JUMP = 15, 2.5
MEDIAN: dict[str, Any] = {"marker": "D", "mfc": "white", "linestyle": "", "markersize": 4.5}
EXACT: dict[str, Any] = {"color": INK, "marker": "x", "ls": ":", "linewidth": 0.9, "zorder": 4}
_EDGE_TEXT: dict[str, Any] = {"va": "center", "in_layout": False, "bbox": GROUND}


def plotted(rows: pd.DataFrame, column: str, median: str | None = None) -> pd.DataFrame:
    """Add each row's `value`, `mcse` and `shown`, for rows that share one axis.

    `shown` is "plain", "median" (a heavy tail leaves no other value) or "missing". `infinite`
    marks a value that does not exist, and `off` one that would flatten the rest.
    """
    value, mcse = floats(rows[column]), floats(rows[f"{column}_mcse"])
    heavy = rows["heavy_tail"].to_numpy(bool) & np.isnan(mcse)
    instead = floats(rows[median]) if median else np.full(len(rows), np.nan)
    value = np.where(heavy, instead, value)
    shown = np.where(np.isnan(value), "missing", np.where(heavy, "median", "plain"))
    # Alone, a median distance could pass for a low RMSE.
    infinite = heavy & (np.isnan(value) | (median == "median_abs_gap"))
    size = np.abs(value) + np.nan_to_num(mcse)
    ordinary = size[shown == "plain"]
    if np.any(ordinary > 0):
        off = size > _ceiling(ordinary) * np.where(heavy, MEDIAN_JUMP, 1)
    else:
        off = size > _ceiling(size[shown == "median"])
    return rows.assign(value=value, mcse=mcse, shown=shown, infinite=infinite, off=off)


def _ceiling(sizes: Any) -> float:
    """Return the largest size below the first jump, so long as most stay on the scale."""
    ordered = np.sort(sizes[sizes > 0])
    for i in range(max(len(ordered) // 2, 1), len(ordered) - 1):
        if ordered[i + 1] > JUMP * ordered[i]:
            return float(ordered[i])
    return float(ordered.max(initial=0))


def on_scale(rows: pd.DataFrame) -> pd.Series:
    return rows["value"].where((rows["shown"] == "plain") & ~rows["off"])


def draw_line(grid: PanelGrid, ax: Axes, rows: pd.DataFrame, at: str, **look: Any) -> None:
    """Draw values as a curve in its band along the column `at`, or as dots with bars at "y"."""
    if at == "y":
        dots(ax, on_scale(rows), rows["y"], rows["mcse"], **look)
    else:
        rows = rows.sort_values(at, kind="stable")
        band(ax, rows[at], on_scale(rows), rows["mcse"], **look)
    mark_unusual(grid, ax, rows, at, look["color"])


def draw_series(grid: PanelGrid, ax: Axes, rows: pd.DataFrame, at: str, **look: Any) -> None:
    """Draw a line for each series, in its own colour."""
    looks = grid.view.looks("series")
    for line in split_by(rows, ["series"]):
        draw_line(grid, ax, line, at, **looks[line["series"].iloc[0]], **look)


def mark_unusual(grid: PanelGrid, ax: Axes, rows: pd.DataFrame, at: str, colour: str) -> None:
    """Mark the values that are not plain. They run along the x axis if `at` is "y"."""
    medians = rows[rows["shown"] == "median"]
    if len(medians):
        near = medians[~medians["off"]]
        along, up = ("value", at) if at == "y" else (at, "value")
        ax.plot(near[along], near[up], color=colour, **MEDIAN)
        grid.explain("Median, as the tail is heavy", color=GREY, **MEDIAN)
        grid.notes.append(
            "Open diamonds are medians, used where extreme values make a mean unreliable."
        )
    for place in rows.loc[rows["infinite"] & ~rows["off"], at]:
        x, y, frame = _at_edge(ax, place, at, high=True)
        ax.text(x, y, "∞", _EDGE_TEXT, transform=frame, color=colour, ha="center", fontsize=10)
        grid.notes.append("∞ marks a number that rare, extreme errors appear to make infinite.")
    for row in rows[rows["off"]].to_dict("records"):
        _pin(ax, row, at, colour, late=row[at] > rows[at].median())
        grid.notes.append("A value beyond the scale is written at its edge.")


def _at_edge(
    ax: Axes, place: float, at: str, high: bool, step: int = 0
) -> tuple[float, float, Transform]:
    """Return a point some lines in from the end of the value axis, and keep the data from it."""
    inset = 0.04 + 0.11 * step
    edge = 1 - inset if high else inset
    if at == "y":
        ax.set_xmargin(0.16)
        return edge, place, ax.get_yaxis_transform()
    ax.set_ymargin(max(ax.get_ymargin(), 0.16 + 0.2 * step))
    return place, edge, ax.get_xaxis_transform()


def _pin(ax: Axes, row: dict[str, Any], at: str, colour: str, late: bool) -> None:
    """Write a value at the edge of the axes, where it does not stretch the scale."""
    level, high = at == "y", row["value"] > 0
    # Along the top, each value takes a line of its own.
    step = 0 if level else sum(text.get_gid() == "pin" for text in ax.texts) % 3
    x, y, frame = _at_edge(ax, row[at], at, high, step)
    arrow: dict[str, Any] = {"marker": "<>"[high] if level else "v^"[high], "linestyle": ""}
    look = MEDIAN if row["shown"] == "median" else arrow
    ax.plot(x, y, transform=frame, color=colour, clip_on=False, scalex=False, scaley=False, **look)
    label = ("" if level else "↓↑"[high]) + f"{row['value']:.3g}".replace("-", "−")
    offset, side = ((-5, 0), "right") if (high if level else late) else ((5, 0), "left")
    text = ax.annotate(label, (x, y), offset, frame, "offset points", **_EDGE_TEXT)
    text.set(ha=side, color=colour, gid="pin")


def say_if_empty(ax: Axes, rows: pd.DataFrame, along: str = "y") -> None:
    """Explain an axes on whose scale nothing lies, and drop its meaningless ticks."""
    if not (rows["value"].notna() & ~rows["off"]).any():
        ax.set(**{f"{along}ticks": []})
        say(ax, why_empty(rows))


def why_empty(rows: pd.DataFrame) -> str:
    if (rows["replicates"] == 0).all():
        return "Every replicate failed"
    return (
        "Heavy tail" if "heavy_tail" in rows and rows["heavy_tail"].any() else "Zero or undefined"
    )


def require_curve(exact: object, columns: Sequence[str]) -> None:
    if exact is not None and not (isinstance(exact, pd.DataFrame) and present(exact, columns)):
        raise InputError(
            f"`exact` gives no curve; pass a DataFrame with any of {', '.join(map(repr, columns))}."
        )


def draw_exact(
    grid: PanelGrid, ax: Axes, exact: pd.DataFrame | None, rows: pd.DataFrame, x: str, y: str
) -> None:
    """Draw the theory's values of `y` against `x` that belong to this panel, if there are any."""
    if exact is None or y not in exact:
        return
    known = matching(exact, rows, grid.view.factors)
    if x not in known and "scheme" in known:
        known = known.merge(rows[["scheme", x]])
    if x not in known:
        raise InputError(f"`exact` has the columns {list(exact)}; add {x!r} or 'scheme'.")
    known = known[np.isfinite(floats(known[y]))].sort_values(x)
    if len(known):
        ax.plot(floats(known[x]), floats(known[y]), **EXACT)
        grid.explain("Exact", **EXACT)
