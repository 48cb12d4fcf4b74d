"""Bias, spread and accuracy: against K, scheme by scheme, and against cost."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cvstudy.analysis.accuracy import MARGIN, shown_near_best
from cvstudy.analysis.budget import USUAL_FITS, at_budget, rmse_at
from cvstudy.errors import require_choice
from cvstudy.report.drawing import GREY, INK, PALETTE, Chart, k_axis, style, target
from cvstudy.report.figures.panels import BANDS, PanelGrid
from cvstudy.report.figures.values import (
    draw_exact,
    draw_line,
    draw_series,
    on_scale,
    plotted,
    require_curve,
    say_if_empty,
)
from cvstudy.report.figures.view import View, matching, split_by, with_k

K_LABEL = "Number of folds, K"
RMSE = {"conditional": "rmse", "expected": "rmse_expected"}
_TERMS = (
    "Bias is the mean of the estimate minus the true error, and RMSE is the typical miss. The "
    "conditional truth is the true error of each sample's own model. The expected truth is its "
    "mean over all samples."
)
_MISS = {
    "conditional": "RMSE is how far the estimate typically is from its own sample's true error.",
    "expected": "RMSE is how far the estimate typically is from the mean true error.",
}
# Above this many panels, each shows its four curves on one axes.
MOST_IN_FULL = 8
# An axis spans at least this share of the estimate's spread, so that what is flat looks flat.
LEAST_SPAN = 0.15

MEDIANS = {"bias": "median_gap", "sd": None, "rmse": "median_abs_gap", "rmse_expected": None}
_NUMBERS = [*MEDIANS, "median_gap", "median_abs_gap"]
_HOLLOW: dict[str, Any] = {"markerfacecolor": "white", "mew": 0.8}
_EXPECTED: dict[str, Any] = {"linestyle": (0, (3, 1.5)), **_HOLLOW}
_RING: dict[str, Any] = {
    "color": INK,
    "marker": "o",
    "ms": 8.5,
    "mfc": "none",
    "mew": 0.7,
    "ls": "",
}
_QUANTITIES: dict[str, tuple[str, dict[str, Any]]] = {
    "bias": ("Bias", {"color": PALETTE[1], "marker": "s"}),
    "sd": ("SD of the estimate", {"color": PALETTE[2], "marker": "^"}),
    "rmse": ("RMSE, conditional truth", {"color": PALETTE[0], "marker": "o"}),
    "rmse_expected": ("RMSE, expected truth", {"color": PALETTE[0], "marker": "o", **_EXPECTED}),
}


@style()
def tradeoff(view: View, /, *, exact: pd.DataFrame | None = None, **filters: Any) -> Chart:
    """Draw bias, SD, and RMSE against both truths, along K; `schemes` if none has a K.

    `exact` adds the theory: `k`, any of `bias`, `variance`, `sd`, `rmse` and `rmse_expected`,
    and whichever keys, such as `n` or `learner`, tell its panels apart.
    """
    view = view.filtered(filters)
    summary = view.rows("summary")
    if summary["k"].isna().all():
        return schemes(view)
    require_curve(exact, ["variance", *MEDIANS])
    if exact is not None and "variance" in exact:
        exact = exact.assign(sd=np.sqrt(exact["variance"]))
    rows = with_k(summary)
    many = len(split_by(rows, view.case_keys)) > MOST_IN_FULL
    grid = _compact(view, rows, exact) if many else _in_full(view, rows, exact)
    if len(rows) < len(summary):
        grid.notes.append("Schemes that have no number of folds are left out.")
    return grid.finish(_NUMBERS, f"{_TERMS} {BANDS}")


def _in_full(view: View, rows: pd.DataFrame, exact: pd.DataFrame | None) -> PanelGrid:
    grid, looks = PanelGrid(view, rows, depth=3, height=1.15), view.looks("series")
    series = rows["series"].unique()
    if len(series) > 1 or series[0] != next(iter(looks)):
        grid.explain_each("series")
    _explain_truths(
        grid, looks[series[0]] if len(series) == 1 else {"color": GREY, "marker": "o"}, _EXPECTED
    )
    best = shown_near_best(view.tables, "conditional")
    for panel, axes in grid:
        for column, ax in zip(MEDIANS, [*axes, axes[-1]], strict=True):
            points = plotted(panel, column, MEDIANS[column])
            if column == "rmse_expected":
                points = _plain_only(points)
            else:
                say_if_empty(ax, points)
            dashes = _EXPECTED if column == "rmse_expected" else {"zorder": 3}
            draw_series(grid, ax, points, "k", **dashes)
            draw_exact(grid, ax, exact, panel, "k", column)
            _ring_best(grid, ax, points, best, column, "k")
        _finish_axes(axes, panel)
    grid.label(K_LABEL, ["Bias", "SD of the estimate", "RMSE"])
    grid.chart.align_ylabels()
    return grid


def _compact(view: View, rows: pd.DataFrame, exact: pd.DataFrame | None) -> PanelGrid:
    grid = PanelGrid(view, rows, [*view.case_keys, "series"], height=1.1)
    for label, look in _QUANTITIES.values():
        grid.explain(label, **look)
    for panel, (ax,) in grid:
        points = {column: plotted(panel, column, MEDIANS[column]) for column in _QUANTITIES}
        # What is infinite or off the scale is marked once, for the RMSE.
        beyond = points["rmse"]["off"]
        for column, (_, look) in _QUANTITIES.items():
            line = points[column]
            if column != "rmse":
                value = line["value"].mask(beyond | line["off"])
                line = line.assign(value=value, infinite=False, off=False)
            draw_line(grid, ax, line, "k", markersize=3, **look)
            draw_exact(grid, ax, exact, panel, "k", column)
        say_if_empty(ax, points["bias"])
        if panel["replicates"].any():
            target(ax, y=0)
        k_axis(ax, panel["k"], panel["n"].iloc[0])
    grid.label(K_LABEL, "Bias, SD, RMSE")
    return grid


def _plain_only(points: pd.DataFrame) -> pd.DataFrame:
    """Drop a second curve's exceptions, which the first on its axes already marks."""
    return points.assign(value=on_scale(points), shown="plain", infinite=False, off=False)


def _explain_truths(grid: PanelGrid, look: dict[str, Any], expected: dict[str, Any]) -> None:
    grid.explain("RMSE against the conditional truth", **look)
    grid.explain("RMSE against the expected truth", **look, **expected)


def _ring_best(
    grid: PanelGrid, ax: Axes, points: pd.DataFrame, near: pd.DataFrame, column: str, at: str
) -> None:
    """Ring the schemes that are shown to be near the best."""
    if column != "rmse" or len(points) < 2:
        return
    ringed = matching(points, near, grid.view.factors)
    if ringed.empty:
        grid.notes.append("A panel with no ring has no scheme that is shown to be near the best.")
        return
    place = [ringed[at], on_scale(ringed)]
    ax.plot(*(place[::-1] if at == "y" else place), **_RING)
    grid.explain(f"Shown within {MARGIN:.0%} of the best", **_RING)
    grid.notes.append(
        f"Rings mark the schemes whose RMSE is shown to be within {MARGIN:.0%} of the best. That "
        "test compares them on the same samples, so it is sharper than the bands."
    )


def _finish_axes(axes: list[Axes], panel: pd.DataFrame) -> None:
    for ax in axes:
        k_axis(ax, panel["k"], panel["n"].iloc[0])
    if panel["replicates"].any():
        target(axes[0], y=0)
    least = LEAST_SPAN * np.nan_to_num(panel["sd"].min())
    _widen(axes[0], 2 * least, floor=-np.inf)
    _widen(axes[1], least)
    _widen(axes[2], least)


def _widen(ax: Axes, least: float, floor: float = 0) -> None:
    """Leave room for rings, and make the y axis span at least so much."""
    ax.margins(y=max(ax.get_ymargin(), 0.09))
    low, high = ax.get_ylim()
    spare = max(least - (high - low), 0) / 2
    ax.set_ylim(max(low - spare, floor), high + spare)


@style()
def schemes(view: View, /, **filters: Any) -> Chart:
    """Draw the bias and RMSE of any schemes, as dots with intervals."""
    view = view.filtered(filters)
    grid = PanelGrid(view, view.rows("summary"), depth=2, down="scheme")
    _explain_truths(grid, {"color": GREY, "marker": "o", "linestyle": ""}, _HOLLOW)
    best = shown_near_best(view.tables, "conditional")
    for panel, (of_bias, of_rmse) in grid:
        bias = plotted(panel, "bias", "median_gap")
        rmse = plotted(panel.assign(y=panel["y"] - 0.14), "rmse", "median_abs_gap")
        expected = _plain_only(plotted(panel.assign(y=panel["y"] + 0.2), "rmse_expected"))
        draw_series(grid, of_bias, bias, "y")
        draw_series(grid, of_rmse, expected, "y", **_HOLLOW)
        draw_series(grid, of_rmse, rmse, "y")
        _ring_best(grid, of_rmse, rmse, best, "rmse", "y")
        of_rmse.margins(x=0.12)
        target(of_bias, x=0)
        say_if_empty(of_bias, bias, "x")
        say_if_empty(of_rmse, rmse, "x")
    grid.label(["Bias", "RMSE"])
    columns = [column for column in _NUMBERS if column != "sd"]
    return grid.finish(columns, f"{_TERMS} {BANDS}")


@style()
def cost(view: View, /, *, target: str = "conditional", **filters: Any) -> Chart:
    """Draw RMSE against the number of fits."""
    require_choice("target", target, RMSE)
    view = view.filtered(filters)
    grid, column = PanelGrid(view, view.rows("summary")), RMSE[target]
    grid.explain_each("series")
    best = shown_near_best(view.tables, "conditional")
    for panel, (ax,) in grid:
        points = plotted(panel.assign(fits=panel["fits"].clip(lower=1)), column, MEDIANS[column])
        draw_series(grid, ax, points, "fits")
        _ring_best(grid, ax, points, best, column, "fits")
        say_if_empty(ax, points)
        k_axis(ax, points["fits"].dropna().round())
        _widen(ax, LEAST_SPAN * np.nan_to_num(on_scale(points).min()))
    grid.label("Model fits per estimate", f"RMSE, {target} truth")
    note = (
        f"Schemes further left cost less, and lower ones are more accurate. {_MISS[target]} {BANDS}"
    )
    return grid.finish(["fits", "rows_fitted", column, "median_abs_gap"], note)


@style()
def budget(view: View, /, *, fits: int = USUAL_FITS, **filters: Any) -> Chart:
    """Draw the RMSE of each K, run once and repeated as often as so many fits allow."""
    view = view.filtered(filters)
    parts = with_k(view.rows("repeating"))
    once = parts.assign(repeats=1, budget=np.nan, **rmse_at(parts, 1))
    grid = PanelGrid(view, pd.concat([once, at_budget(parts, fits).assign(budget=fits)]))
    look = view.looks("series")[parts["series"].iloc[0]]
    if parts["series"].nunique() > 1:
        grid.explain_each("series")
        look = look | {"color": GREY}
    grid.explain("One run", **look, **_EXPECTED)
    grid.explain(f"Repeated, within {fits:,} fits", **look)
    for panel, (ax,) in grid:
        points = plotted(panel, "rmse")
        draw_series(grid, ax, points[points["budget"].isna()], "k", **_EXPECTED)
        if len(repeated := points[points["budget"].notna()]):
            draw_series(grid, ax, repeated, "k")
        say_if_empty(ax, points)
        k_axis(ax, panel["k"], panel["n"].iloc[0])
        _widen(ax, LEAST_SPAN * np.nan_to_num(on_scale(points).min()))
    grid.label(K_LABEL, "RMSE")
    note = (
        f"Each K is repeated on new folds as often as {fits:,} fits allow. {_MISS['conditional']} "
        f"{BANDS}"
    )
    return grid.finish(["budget", "repeats", "fits", "rmse"], note)
