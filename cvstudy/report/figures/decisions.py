"""What users do with an estimate: put an interval around it, and choose a learner by it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cvstudy.errors import InputError, require_choice
from cvstudy.report.drawing import (
    GREY,
    PALETTE,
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
from cvstudy.report.figures.tradeoff import K_LABEL
from cvstudy.report.figures.values import draw_series, plotted, say_if_empty
from cvstudy.report.figures.view import View, matching, split_by

TRUTH_NAMES = {
    "conditional": "conditional truth",
    "expected": "expected truth",
    "fold_models": "fold models' truth",
}
# These keep their colours from one study to the next.
_INTERVALS = ("fold_t", "pointwise", "corrected_t", "conservative_z", "nested")
_PERCENT = "{x:z.0%}"


@style()
def coverage(view: View, /, *, target: str | None = None, **filters: Any) -> Chart:
    """Draw how often each interval covers each truth, or only the `target`."""
    if target is not None:
        require_choice("target", target, TRUTH_NAMES)
    view = view.filtered(filters)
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
    labels = [f"Coverage of the\n{TRUTH_NAMES[name]}" for name in truths]
    if along_k:
        grid = PanelGrid(view, rows, by_series, depth=len(truths), height=1.3)
        grid.label(K_LABEL, labels)
        for name in rows["interval"].unique():
            grid.explain(name, **styles[name])
    else:
        several = rows["scheme"].nunique() > 1
        names = rows["scheme"] + " · " + rows["interval"] if several else rows["interval"]
        keys = view.case_keys if several else view.factors
        grid = PanelGrid(view, rows.assign(name=names), keys, depth=len(truths), down="name")
        grid.label(labels)
    grid.explain("Nominal level", color=GREY, linewidth=0.8)
    for panel, axes in grid:
        for name, ax in zip(truths, axes, strict=True):
            _coverage_axes(ax, panel, name, styles, along_k)
    return grid.finish(["interval", "target", "level", "coverage"], BANDS)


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
    (ax.yaxis if along_k else ax.xaxis).set_major_formatter(_PERCENT)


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
    grid.explain("Nominal level", color=GREY, linestyle="--", linewidth=0.8)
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
    grid.label("Interval −\nconditional truth", "Centile")
    note = (
        "Intervals are ranked by how far the conditional truth lies from their centre. "
        "Misses should start at the dashed line."
    )
    return grid.finish(["interval", "centile", "lower", "upper", "covers"], note, totals)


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
        axes[0].xaxis.set_major_formatter(_PERCENT)
        axes[0].set_xlim(right=min(axes[0].get_xlim()[1], 1.03))
        target(axes[1], x=0)
    grid.label(["Picks the best learner", "True error lost"])
    note = f"The best learner is the one with the best conditional truth on that sample. {BANDS}"
    return grid.finish(["learners", "correct", "regret"], note)
