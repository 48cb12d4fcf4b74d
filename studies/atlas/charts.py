"""The figure for each of the report's five questions. Panels side by side share their scale."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from cvstudy import report
from cvstudy.report import Chart
from cvstudy.report.drawing import GREY, PALETTE, PERCENT, labelled_ticks
from studies.atlas.design import PARTITIONS, REPLICATES
from studies.atlas.means import LEAVE_ONE_OUT
from studies.atlas.saved import FAMILIES, FAMILY_NAMES, MANY_FITS, METRICS, Atlas

# Paul Tol's muted colours, which colour-blind readers can tell apart, and black.
COLOURS = [
    "#332288",
    "#4f9fd0",
    "#44aa99",
    "#117733",
    "#999933",
    "#c9a227",
    "#cc6677",
    "#000000",
    "#882255",
    "#aa4499",
]
LOOKS = {
    family: {"color": colour, "marker": marker, "markersize": 3, "linewidth": 1.1}
    for family, colour, marker in zip(FAMILIES, COLOURS, "os^DvPXo<>", strict=True)
}
TASKS = {"mse": "Regression (squared error)", "error": "Classification (error rate)"}
# Where leave-one-out stands on the axis of K, whatever n is.
LOO_AT = 55
BY = ["metric", "family"]
NOTE = (
    "are ±1.96 standard errors over problems, each of which has "
    f"{REPLICATES} samples. The truth is each fitted model's own error on new rows."
)


@report.style()
def tradeoff(atlas: Atlas) -> Chart:
    panels = {
        "Bias, one run": atlas.curves("bias", BY),
        "Standard deviation,\none run": atlas.curves("sd", BY),
        "RMSE, one run": atlas.curves("rmse", BY),
        f"RMSE, all repeated\nto {MANY_FITS} fits": atlas.at_equal_cost(MANY_FITS, BY),
    }
    chart, axes = _by_task(panels)
    for of_bias, *of_ratios in axes:
        report.target(of_bias, y=0)
        of_bias.set_ylabel("In units of 10-fold's RMSE")
        of_ratios[0].set_ylabel("Ratio to 10-fold")
        for ax in of_ratios:
            report.target(ax, y=1)
            _ratio_axis(ax, [0.8, 0.9, 1, 1.1, 1.25, 1.5, 2])
            ax.tick_params(labelleft=ax is of_ratios[0])
    _share(axes[:, 0])
    _share(axes[:, 1:].ravel())
    return chart


@report.style()
def variance_parts(atlas: Atlas) -> Chart:
    panels = {
        "Luck in the split": atlas.variance_part("partition", BY),
        "Luck in the sample": atlas.variance_part("sample", BY),
        "Spread of the fold scores": atlas.curves("fold_sd", BY),
    }
    chart, axes = _by_task(panels)
    for of_partition, _, of_spread in axes:
        of_partition.set_ylabel("Variance ÷ that of 10-fold")
        of_spread.set_ylabel("SD ÷ that of 10-fold")
        _ratio_axis(of_spread, [0.3, 0.5, 1, 2, 3, 5])
        report.target(of_spread, y=1)
    _share(axes[:, :2].ravel())
    _share(axes[:, 2])
    return chart


def _by_task(panels: dict[str, pd.DataFrame]) -> tuple[Chart, np.ndarray]:
    """Draw a row for each task and a column for each panel, with a line for each family."""
    named = {title.replace("\n", " "): rows.loc[list(TASKS)] for title, rows in panels.items()}
    chart = Chart(report.WIDE, 5.6, pd.concat(named, names=["panel"]).reset_index())
    rows = chart.subfigures(len(TASKS))
    axes = np.array([row.subplots(1, len(panels)) for row in rows])
    for (metric, task), row, own in zip(TASKS.items(), rows, axes, strict=True):
        row.suptitle(task, weight="bold")
        for ax, (title, measured) in zip(own, panels.items(), strict=True):
            for family, line in measured.loc[metric].groupby("family"):
                _along_k(ax, line.reset_index(), **LOOKS[family])
            _k_axis(ax, measured.index.get_level_values("folds"))
            ax.set_title(title)
    report.legend(
        chart, {FAMILY_NAMES[family]: report.key(**look) for family, look in LOOKS.items()}
    )
    chart.note = f"LOO is leave-one-out. Bands {NOTE}"
    return chart, axes


@report.style()
def recommendations(atlas: Atlas) -> Chart:
    rows = atlas.recommendations(MANY_FITS, BY).reset_index()
    chart = Chart(report.WIDE, 2.9, rows)
    axes = chart.subplots(1, len(METRICS), sharex=True, sharey=True)
    once, equal = ({"color": PALETTE[at], "marker": marker} for at, marker in enumerate("os"))
    for ax, (metric, title) in zip(axes, METRICS.items(), strict=True):
        own = rows[rows.metric == metric]
        place = own.family.map(FAMILIES.index)
        report.dots(ax, own.value - 1, place - 0.15, own.se, **once)
        se = own.equal_cost_se / own.equal_cost**2
        report.dots(ax, 1 / own.equal_cost - 1, place + 0.15, se, **equal)
        report.target(ax, x=0)
        ax.set(title=title[0].upper() + title[1:], ylim=(len(FAMILIES) - 0.5, -0.5))
        ax.set_yticks(range(len(FAMILIES)), FAMILY_NAMES.values())
        ax.xaxis.set_major_formatter(PERCENT)
        ax.locator_params(axis="x", nbins=4, steps=[1, 2, 5])
        ax.grid(axis="y")
        ax.set_xlabel("Extra RMSE")
    keys = {"10-fold, run once": once, f"10-fold, repeated to {MANY_FITS} fits": equal}
    report.legend(chart, {label: report.key(ls="", **look) for label, look in keys.items()})
    chart.note = f"Bars {NOTE}"
    return chart


@report.style()
def typical_miss(atlas: Atlas) -> Chart:
    each = atlas.misses.groupby(["metric", "problem", "n"])[["once", "advised"]].median()
    chart = Chart(report.WIDE, 2.7, each.loc[list(TASKS)].reset_index())
    axes = chart.subplots(1, len(TASKS), sharex=True, sharey=True)
    looks = {
        "once": {"color": PALETTE[0], "marker": "o"},
        "advised": {"color": PALETTE[1], "marker": "s"},
    }
    for ax, (metric, title) in zip(axes, TASKS.items(), strict=True):
        own = each.loc[metric].reset_index()
        ax.plot(own.n, own.once, "o", color=GREY, alpha=0.35, markersize=2.6, markeredgewidth=0)
        for column, look in looks.items():
            line = atlas.miss_by_size(column).loc[metric].sort_values("n")
            report.band(ax, line.n, line.value, line.se, **look)
        ax.set(title=title, xlabel="Rows", xscale="log")
        labelled_ticks(ax, {n: str(n) for n in (30, 50, 100, 200, 500)})
        report.log_axis(ax, "y")
        ax.yaxis.set_major_formatter(PERCENT)
        ax.grid(axis="y")
    axes[0].set_ylabel("RMSE ÷ true error")
    keys = {
        "10-fold, run once": looks["once"],
        f"recommended, {MANY_FITS} fits": looks["advised"],
        "one problem, 10-fold": {"color": GREY, "marker": "o", "alpha": 0.35, "ls": ""},
    }
    report.legend(chart, {label: report.key(**look) for label, look in keys.items()})
    chart.note = f"Bands {NOTE}"
    return chart


@report.style()
def choosing_a_learner(atlas: Atlas) -> Chart:
    rows = atlas.regret_ratios()
    chart = Chart(report.WIDE, 2.5, rows.reset_index())
    axes = chart.subplots(1, len(METRICS), sharey=True)
    looks = report.looks([1, PARTITIONS])
    for ax, (metric, title) in zip(axes, METRICS.items(), strict=True):
        for repeats, look in looks.items():
            _along_k(ax, rows.loc[metric, repeats].reset_index(), **look)
        report.target(ax, y=1)
        _k_axis(ax, rows.index.get_level_values("folds"))
        ax.set_title(title[0].upper() + title[1:])
    _ratio_axis(axes[0], [0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.5])
    axes[0].set_ylabel("Regret ÷ that of one 10-fold")
    names = {1: "one run", PARTITIONS: f"{PARTITIONS} repeats"}
    report.legend(chart, {names[at]: report.key(**look) for at, look in looks.items()})
    chart.note = f"LOO is leave-one-out. Bands {NOTE}"
    return chart


def _along_k(ax: Axes, line: pd.DataFrame, **look: object) -> None:
    line = line.assign(at=line.folds.replace(LEAVE_ONE_OUT, LOO_AT)).sort_values("at")
    report.band(ax, line["at"], line.value, line.se, **look)
    ax.collections[-1].set_alpha(0.12)


def _k_axis(ax: Axes, folds: Iterable[int]) -> None:
    report.k_axis(ax, [LOO_AT if k == LEAVE_ONE_OUT else k for k in folds], LOO_AT)
    ax.set_xlabel("Folds, K")


def _ratio_axis(ax: Axes, ticks: list[float]) -> None:
    ax.set_yscale("log")
    limits = ax.get_ylim()
    ax.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.yaxis.set_minor_locator(NullLocator())
    ax.set_ylim(limits)


def _share(axes: Iterable[Axes]) -> None:
    lows, highs = zip(*(ax.get_ylim() for ax in axes), strict=True)
    for ax in axes:
        ax.set_ylim(min(lows), max(highs))
