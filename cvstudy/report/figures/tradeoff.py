"""Bias, spread and accuracy: against K, scheme by scheme, and against cost."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cvstudy.analysis.best import MARGIN
from cvstudy.report.figures.readings import (
    curve,
    dot_rows,
    draw_exact,
    on_scale,
    readings,
    require_curve,
    say_if_empty,
)
from cvstudy.report.figures.sheet import BANDS, Sheet
from cvstudy.report.figures.view import (
    FACTORS,
    PANEL,
    View,
    groups,
    matching,
    with_k,
)
from cvstudy.report.marks import k_axis, target
from cvstudy.report.style import GREY, INK, PALETTE, Chart

K_LABEL = "Number of folds, K"
RMSE = {"conditional": "rmse", "expected": "rmse_expected"}
TRUTHS = (
    "The conditional truth is the true error of the model fitted to each sample; "
    "the expected truth is its mean."
)
# Above this many panels, each shows its four curves on one axes.
MOST_IN_FULL = 8
# An axis spans at least this share of the estimate's spread, so that what is flat looks flat.
LEAST_SPAN = 0.15

_MEDIANS = {"bias": "median_gap", "sd": None, "rmse": "median_abs_gap", "rmse_expected": None}
_NUMBERS = [*_MEDIANS, "median_gap", "median_abs_gap"]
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


def tradeoff(view: View, exact: pd.DataFrame | None = None) -> Chart:
    summary = view.rows("summary")
    if summary["k"].isna().all():
        return schemes(view)
    require_curve(exact, ["variance", *_MEDIANS])
    if exact is not None and "variance" in exact:
        exact = exact.assign(sd=np.sqrt(exact["variance"]))
    rows = with_k(summary)
    many = len(groups(rows, PANEL)) > MOST_IN_FULL
    sheet = _compact(rows, exact) if many else _in_full(view, rows, exact)
    if len(rows) < len(summary):
        sheet.notes.append("Schemes with no K are left out.")
    return sheet.finish(_NUMBERS, f"Bias is the mean of estimate − truth. {TRUTHS} {BANDS}")


def _in_full(view: View, rows: pd.DataFrame, exact: pd.DataFrame | None) -> Sheet:
    sheet, looks = Sheet(rows, depth=3, height=1.15), view.looks("series")
    series = rows["series"].unique()
    if len(series) > 1 or series[0] != next(iter(looks)):
        for name in series:
            sheet.explain(name, **looks[name])
    _explain_truths(
        sheet, looks[series[0]] if len(series) == 1 else {"color": GREY, "marker": "o"}, _EXPECTED
    )
    best = view.near_best()
    for panel, axes in sheet:
        for column, ax in zip(_MEDIANS, [*axes, axes[-1]], strict=True):
            read = readings(panel, column, _MEDIANS[column])
            if column == "rmse_expected":
                read = _plain_only(read)
            else:
                say_if_empty(ax, read)
            for line in groups(read, ["series"]):
                dashes = _EXPECTED if column == "rmse_expected" else {"zorder": 3}
                curve(sheet, ax, line, "k", **looks[line["series"].iloc[0]], **dashes)
            draw_exact(sheet, ax, exact, panel, "k", column)
            _ring_best(sheet, ax, read, best, column, "k")
        _finish_axes(axes, panel)
    sheet.label(K_LABEL, ["Bias", "SD of the estimate", "RMSE"])
    sheet.chart.align_ylabels()
    return sheet


def _compact(rows: pd.DataFrame, exact: pd.DataFrame | None) -> Sheet:
    sheet = Sheet(rows, [*PANEL, "series"], height=1.1)
    for label, look in _QUANTITIES.values():
        sheet.explain(label, **look)
    for panel, (ax,) in sheet:
        read = {column: readings(panel, column, _MEDIANS[column]) for column in _QUANTITIES}
        # What is infinite or off the scale is marked once, for the RMSE.
        beyond = read["rmse"]["off"]
        for column, (_, look) in _QUANTITIES.items():
            line = read[column]
            if column != "rmse":
                value = line["value"].mask(beyond | line["off"])
                line = line.assign(value=value, infinite=False, off=False)
            curve(sheet, ax, line, "k", markersize=3, **look)
            draw_exact(sheet, ax, exact, panel, "k", column)
        say_if_empty(ax, read["bias"])
        if panel["replicates"].any():
            target(ax, y=0)
        k_axis(ax, panel["k"], panel["n"].iloc[0])
    sheet.label(K_LABEL, "Bias, SD, RMSE")
    return sheet


def _plain_only(read: pd.DataFrame) -> pd.DataFrame:
    """Drop a second curve's exceptions, which the first on its axes already marks."""
    return read.assign(value=on_scale(read), shown="plain", infinite=False, off=False)


def _explain_truths(sheet: Sheet, look: dict[str, Any], expected: dict[str, Any]) -> None:
    sheet.explain("RMSE against the conditional truth", **look)
    sheet.explain("RMSE against the expected truth", **look, **expected)


def _ring_best(
    sheet: Sheet, ax: Axes, read: pd.DataFrame, near: pd.DataFrame, column: str, at: str
) -> None:
    """Ring the schemes that are shown to be near the best."""
    if column != "rmse" or len(read) < 2:
        return
    ringed = matching(read, near, FACTORS)
    if ringed.empty:
        sheet.notes.append(
            f"Where there is no ring, no scheme is shown to be within {MARGIN:.0%} of the best."
        )
        return
    place = [ringed[at], on_scale(ringed)]
    ax.plot(*(place[::-1] if at == "y" else place), **_RING)
    sheet.explain(f"Shown within {MARGIN:.0%} of the best", **_RING)
    sheet.notes.append(
        f"Rings mark the schemes shown to be within {MARGIN:.0%} of the best RMSE against the "
        "conditional truth, by paired tests that are sharper than the bands."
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


def schemes(view: View) -> Chart:
    sheet, looks = Sheet(view.rows("summary"), depth=2, down="scheme"), view.looks("series")
    _explain_truths(sheet, {"color": GREY, "marker": "o", "linestyle": ""}, _HOLLOW)
    best = view.near_best()
    for panel, (of_bias, of_rmse) in sheet:
        bias = readings(panel, "bias", "median_gap")
        rmse = readings(panel.assign(y=panel["y"] - 0.14), "rmse", "median_abs_gap")
        expected = _plain_only(readings(panel.assign(y=panel["y"] + 0.2), "rmse_expected"))
        for ax, read, fill in (
            (of_bias, bias, {}),
            (of_rmse, expected, _HOLLOW),
            (of_rmse, rmse, {}),
        ):
            for part in groups(read, ["series"]):
                dot_rows(sheet, ax, part, **looks[part["series"].iloc[0]], **fill)
        _ring_best(sheet, of_rmse, rmse, best, "rmse", "y")
        of_rmse.margins(x=0.12)
        target(of_bias, x=0)
        say_if_empty(of_bias, bias, "x")
        say_if_empty(of_rmse, rmse, "x")
    sheet.label(["Bias", "RMSE"])
    columns = [column for column in _NUMBERS if column != "sd"]
    return sheet.finish(columns, f"Bias is the mean of estimate − truth. {TRUTHS} {BANDS}")


def cost(view: View, truth: str = "conditional") -> Chart:
    column, looks = RMSE[truth], view.looks("series")
    sheet, best = Sheet(view.rows("summary")), view.near_best()
    for name in sheet.rows["series"].unique():
        sheet.explain(name, **looks[name])
    for panel, (ax,) in sheet:
        read = readings(panel.assign(fits=panel["fits"].clip(lower=1)), column, _MEDIANS[column])
        for line in groups(read, ["series"]):
            curve(sheet, ax, line, "fits", **looks[line["series"].iloc[0]])
        _ring_best(sheet, ax, read, best, column, "fits")
        say_if_empty(ax, read)
        k_axis(ax, read["fits"].dropna().round())
        _widen(ax, LEAST_SPAN * np.nan_to_num(on_scale(read).min()))
    sheet.label("Fits per estimate", f"RMSE, {truth} truth")
    note = f"RMSE is against the {truth} truth. {BANDS}"
    return sheet.finish(["fits", "rows_fitted", column, "median_abs_gap"], note)
