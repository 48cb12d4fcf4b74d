"""What users do with an estimate: put an interval around it, and test or choose learners by it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cvstudy.analysis.rejections import POWER, SIZE
from cvstudy.analysis.significance import CANNOT_TELL
from cvstudy.errors import InputError, require_choice
from cvstudy.report.drawing import (
    GREY,
    PALETTE,
    PERCENT,
    Chart,
    band,
    dots,
    floats,
    k_axis,
    looks,
    style,
    target,
)
from cvstudy.report.figures.distributions import robust_limits
from cvstudy.report.figures.panels import BANDS, PanelGrid, say
from cvstudy.report.figures.values import draw_line, draw_series, plotted, say_if_empty
from cvstudy.report.figures.view import View, matching, split_by

TRUTH_NAMES = {
    "conditional": "conditional truth",
    "expected": "expected truth",
    "fold_models": "fold models' truth",
}
# These keep their colours from one study to the next.
_INTERVALS = ("fold_t", "pointwise", "corrected_t", "conservative_z", "nested")
_MEASURES: dict[str, tuple[str, dict[str, Any]]] = {
    SIZE: ("Size: the learners are equally good", {"color": PALETTE[1], "marker": "o"}),
    POWER: ("Power: they differ", {"color": PALETTE[0], "marker": "s"}),
    CANNOT_TELL: ("Cannot tell which", {"color": GREY, "marker": "o", "mfc": "white"}),
}


@style()
def coverage(view: View, /, *, target: str | None = None, **filters: Any) -> Chart:
    """Draw how often each interval covers each truth, or only the `target`, and its width."""
    if target is not None:
        require_choice("target", target, TRUTH_NAMES)
    view = view.filtered(filters, view.tables["coverage"][["interval"]])
    rows = view.rows("coverage")
    styles = looks([*_INTERVALS, *view.tables["coverage"]["interval"]])
    by_series = [*view.case_keys, "series"]
    panels = len(split_by(rows, by_series))
    truth = "conditional" if target is None and panels > 8 else target
    truths = [name for name in rows["target"].unique() if truth in (None, name)]
    if not truths:
        raise InputError(f"Coverage of {truth!r} was not recorded; add Study(fold_truth=True).")
    rows = rows[rows["target"].isin(truths)]
    along_k = rows["k"].notna().all() and len(split_by(rows, by_series)) < len(
        split_by(rows, view.factors)
    )
    labels = [f"Coverage of the\n{TRUTH_NAMES[name]}" for name in truths] + ["Mean width"]
    if along_k:
        grid = PanelGrid(view, rows, by_series, depth=len(labels), height=1.15)
        grid.label("Folds, K", labels)
        for name in rows["interval"].unique():
            grid.explain(name, **styles[name])
    else:
        grid = _by_method(view, rows, "interval", [], len(labels))
        grid.label(labels)
    grid.explain("Promised level", color=GREY, linewidth=0.8)
    for panel, (*axes, of_width) in grid:
        for name, ax in zip(truths, axes, strict=True):
            _coverage_axes(ax, panel, name, styles, along_k)
        _width_axes(grid, of_width, panel.drop_duplicates(["scheme", "interval"]), styles, along_k)
    note = (
        "Coverage is how often an interval contains the true error, and should reach the promised "
        f"level. A wider interval covers more often, but says less. {BANDS}"
    )
    columns = ["interval", "target", "level", "coverage", "width", "median_width"]
    return grid.finish(columns, note)


def _by_method(
    view: View, rows: pd.DataFrame, method: str, more_keys: list[str], depth: int = 1
) -> PanelGrid:
    """Return panels with a line for each interval or test, and for each scheme if they differ."""
    several = rows["scheme"].nunique() > 1
    names = rows[method] + " · " + rows["scheme"] if several else rows[method]
    keys = [*(view.case_keys if several else view.factors), *more_keys]
    # Titles that name a pair of learners need wider panels.
    columns = 3 if more_keys else None
    return PanelGrid(view, rows.assign(name=names), keys, depth=depth, down="name", columns=columns)


def _width_axes(
    grid: PanelGrid, ax: Axes, rows: pd.DataFrame, styles: dict[str, dict[str, Any]], along_k: bool
) -> None:
    points = plotted(rows, "width", "median_width")
    for line in split_by(points, ["interval"]):
        draw_line(grid, ax, line, "k" if along_k else "y", **styles[line["interval"].iloc[0]])
    say_if_empty(ax, points, "y" if along_k else "x")
    # From zero, so that widths are seen in proportion.
    ax.update_datalim([(0, 0)], updatex=not along_k, updatey=along_k)
    if along_k:
        k_axis(ax, rows["k"], rows["n"].iloc[0])
    (ax.set_ylim if along_k else ax.set_xlim)(0, None)


def _coverage_axes(
    ax: Axes, panel: pd.DataFrame, truth: str, styles: dict[str, dict[str, Any]], along_k: bool
) -> None:
    rows, level = panel[panel["target"] == truth], panel["level"].iloc[0]
    for line in split_by(rows.sort_values("k", kind="stable"), ["interval"]):
        look = styles[line["interval"].iloc[0]]
        if along_k:
            band(ax, line["k"], line["coverage"], line["coverage_mcse"], **look)
        else:
            dots(ax, line["coverage"], line["y"], line["coverage_mcse"], **look)
    if rows["coverage"].isna().all():
        say(ax, "No interval")
    lowest = np.nanmin([*floats(panel["coverage"] - 2 * panel["coverage_mcse"]), level - 0.05])
    limits = (max(lowest, 0) - 0.02, 1.01)
    if along_k:
        target(ax, y=level)
        k_axis(ax, panel["k"], panel["n"].iloc[0])
        ax.set_ylim(limits)
    else:
        target(ax, x=level)
        ax.set_xlim(limits)
    (ax.yaxis if along_k else ax.xaxis).set_major_formatter(PERCENT)


@style()
def zip_plot(view: View, /, **filters: Any) -> Chart:
    """Draw intervals around the conditional truth, ranked so that the misses come last."""
    view = view.filtered(filters)
    rows = view.rows("zip")
    keys = [*view.factors, "interval"]
    totals = matching(view.rows("coverage"), rows, keys)
    totals = totals[totals["target"] == "conditional"]
    each = rows["interval"].nunique()
    grid = PanelGrid(view, rows, keys, columns=each if each in (3, 5) else None)
    grid.explain("Covers", color=PALETTE[5], linewidth=2)
    grid.explain("Misses", color=PALETTE[1], linewidth=2)
    grid.explain("Promised level", color=GREY, linestyle="--", linewidth=0.8)
    for panel, (ax,) in grid:
        # The intervals of one scenario share a scale, so that their widths can be compared.
        scenario = matching(rows, panel, view.case_keys)
        left, right = robust_limits(scenario["lower"], scenario["upper"], 1.8)
        ends = panel[["lower", "upper"]].clip(2 * left - right, 2 * right - left)
        colours = np.where(panel["covers"], PALETTE[5], PALETTE[1]).tolist()
        thickness = 80 / max(len(panel), 40)
        ax.hlines(panel["centile"], ends["lower"], ends["upper"], colours, linewidth=thickness)
        point = (ends["lower"] == ends["upper"]).to_numpy()
        ax.scatter(ends["lower"][point], panel["centile"][point], 2, np.array(colours)[point])
        level = matching(totals, panel, keys)["level"].iloc[0]
        ax.axhline(100 * level, color=GREY, linestyle="--", linewidth=0.8)
        target(ax, x=0)
        ax.set(xlim=(left, right), ylim=(0, 100))
        ax.grid(False)
    grid.label("Interval −\nconditional truth", "Percentile")
    note = (
        "Each line is one sample's interval, with that sample's true error at zero. The worst are "
        "drawn highest. Misses should start at the dashed line."
    )
    return grid.finish(["interval", "centile", "lower", "upper", "covers"], note, totals)


@style()
def rejections(view: View, /, **filters: Any) -> Chart:
    """Draw how often each test tells two learners apart, marked as its size or its power."""
    view = view.filtered(filters, view.tables["rejections"][["test", "rival"]])
    rows = view.rows("rejections")
    grid = _by_method(view, rows.assign(against="against " + rows["rival"]), "test", ["against"])
    for verdict, (label, look) in _MEASURES.items():
        if (rows["measures"] == verdict).any():
            grid.explain(label, linestyle="", **look)
    grid.explain("Promised level", color=GREY, linewidth=0.8)
    for panel, (ax,) in grid:
        for part in split_by(panel, ["measures"]):
            look = _MEASURES[part["measures"].iloc[0]][1]
            dots(ax, part["rejected"], part["y"], part["rejected_mcse"], **look)
        if panel["rejected"].isna().all():
            say(ax, "No p-value")
        target(ax, x=panel["level"].iloc[0])
        ax.set(xlim=(-0.04, 1.04), xticks=[0, 0.5, 1])
        ax.xaxis.set_major_formatter(PERCENT)
    grid.label("Rejected")
    note = (
        "A test rejects when it reports a difference. Between equally good learners, that should "
        f"stay within the promised level. Where they differ, higher is better. {BANDS}"
    )
    return grid.finish(["rival", "test", "level", "rejected", "measures", "true_difference"], note)


@style()
def selection(view: View, /, **filters: Any) -> Chart:
    """Draw how often each scheme picks the best learner, and what its pick loses."""
    view = view.filtered(filters)
    view.refuse("learner", "the choice is made among all of a study's learners.")
    grid = PanelGrid(view, view.rows("selection"), depth=2, down="scheme")
    grid.explain("A pick at random", color=GREY, linestyle=":", linewidth=0.9)
    for panel, axes in grid:
        for column, ax in zip(("correct", "regret"), axes, strict=True):
            points = plotted(panel, column)
            draw_series(grid, ax, points, "y")
            say_if_empty(ax, points, "x")
        axes[0].axvline(1 / panel["learners"].max(), color=GREY, linestyle=":", linewidth=0.9)
        axes[0].xaxis.set_major_formatter(PERCENT)
        axes[0].set_xlim(right=min(axes[0].get_xlim()[1], 1.03))
        target(axes[1], x=0)
    grid.label(["Picks the best learner", "True error lost"])
    note = (
        "On each sample, the best learner is the one whose model does best on new data. True "
        f"error lost is the mean cost of going by the estimate instead. {BANDS}"
    )
    return grid.finish(["learners", "correct", "regret"], note)
