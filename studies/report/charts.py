"""The figures of the report's smaller studies. Within each, all panels share their scales."""

from collections.abc import Mapping

import pandas as pd

from cvstudy import report
from cvstudy.report import Chart
from cvstudy.report.display import count_range
from cvstudy.report.drawing import GREY, INK, PERCENT
from studies.report.saved import SavedStudy

# Inches for one row of dots, and for a panel's title and axis.
ROW, MARGINS = 0.24, 0.7


@report.style()
def dot_chart(
    measured: pd.DataFrame,
    label: str,
    rows: str,
    marks: str | None = None,
    panels: str | None = None,
    target: float = 0,
    percent: bool = False,
    names: Mapping[str, str] | None = None,
) -> Chart:
    """Draw measurements on one axis. `rows`, `marks` and `panels` are columns of `measured`.

    `names` rewords their levels, and puts those levels in its order.
    """
    measured, names = measured.assign(whole=""), names or {}
    marks, panels = marks or "whole", panels or "whole"

    def levels(column: str) -> list[str]:
        present = measured[column].unique().tolist()
        return [name for name in names if name in present] + [p for p in present if p not in names]

    places = {level: place for place, level in enumerate(levels(rows))}
    looks, titles = report.looks(levels(marks)), levels(panels)
    height = MARGINS + len(places) * ROW * (1 + 0.25 * (len(looks) - 1))
    chart = Chart(report.WIDE, height, measured.drop(columns="whole"))
    axes = chart.subplots(1, len(titles), sharex=True, sharey=True, squeeze=False)[0]
    for ax, title in zip(axes, titles, strict=True):
        for position, (mark, look) in enumerate(looks.items()):
            own = measured[(measured[panels] == title) & (measured[marks] == mark)]
            offset = 0.22 * (position - (len(looks) - 1) / 2)
            report.dots(ax, own.value, own[rows].map(places) + offset, own.se, **look)
        report.target(ax, x=target)
        ax.set(title=names.get(title, title), xlabel=label, ylim=(len(places) - 0.5, -0.5))
        ax.set_yticks(range(len(places)), [names.get(level, level) for level in places])
        ax.grid(axis="y")
        if percent:
            ax.xaxis.set_major_formatter(lambda x, _: PERCENT.format(x=x).replace("-", "−"))
    keys = {names.get(mark, mark): report.key(ls="", **look) for mark, look in looks.items()}
    report.legend(chart, keys if len(keys) > 1 else {})
    chart.note = _note("Bars", measured)
    return chart


@report.style()
def variance_by_k(pairs: pd.DataFrame, titles: Mapping[str, str]) -> Chart:
    """Draw each variance over that of 10-fold, with a panel for each study in `titles`."""
    tens = pairs.drop_duplicates(["learner", "n"]).assign(
        k_a=10, variance_ratio=1.0, variance_ratio_mcse=0.0
    )
    columns = ["study", "learner", "n", "k_a", "replicates", "variance_ratio"]
    ratios = pd.concat([pairs, tens])[[*columns, "variance_ratio_mcse"]]
    ratios = ratios.rename(columns={"k_a": "k"})
    chart = Chart(report.WIDE, 2.7, ratios)
    axes = chart.subplots(1, len(titles), sharey=True)
    for ax, (study, title) in zip(axes, titles.items(), strict=True):
        own = ratios[ratios.study == study]
        looks = report.looks(own.learner)
        for name, look in looks.items():
            # A lone line must not pass for one in another panel's legend.
            look |= {"color": INK} if len(looks) == 1 else {}
            line = own[own.learner == name].sort_values("k")
            report.band(
                ax, line.k, line.variance_ratio, line.variance_ratio_mcse, label=name, **look
            )
        report.target(ax, y=1)
        report.k_axis(ax, own.k, own.n.iloc[0])
        ax.set(title=title, xlabel="Number of folds, K")
        if len(looks) > 1:
            ax.legend(ncols=2, loc="upper center", columnspacing=0.8, handlelength=1.2)
    report.log_axis(axes[0], "y")
    axes[0].set_ylabel("Variance / that of 10-fold")
    chart.note = _note("Bands", ratios)
    return chart


@report.style()
def estimate_and_truth(saved: SavedStudy) -> Chart:
    """Draw single samples' 10-fold estimates against their truths, both over the expected truth."""
    expected = saved.rows(scheme="10-fold").set_index("learner").truth
    points = saved.rows("estimate_truth", scheme="10-fold")[["learner", "truth", "estimate"]]
    points[["truth", "estimate"]] = points[["truth", "estimate"]].div(
        points.learner.map(expected), axis=0
    )
    chart = Chart(report.WIDE, 2.6, points)
    axes = chart.subplots(1, len(expected), sharex=True, sharey=True)
    values = points[["truth", "estimate"]].stack()
    low, high = values.min() - 0.05, values.max() + 0.05
    for ax, learner in zip(axes, expected.index, strict=True):
        own = points[points.learner == learner]
        ax.axline((1, 1), slope=1, color=GREY, linewidth=0.8)
        ax.plot(own.truth, own.estimate, "o", markersize=2.4, alpha=0.5, markeredgewidth=0)
        ax.set(title=learner, xlabel="True error / its mean", xlim=(low, high), ylim=(low, high))
    axes[0].set_ylabel("Estimate / mean true error")
    chart.note = f"Each panel shows the first {len(points) // len(expected)} replicates."
    return chart


def _note(marks: str, measured: pd.DataFrame) -> str:
    replicates = count_range(measured.replicates)
    return f"{marks} are ±1.96 Monte Carlo errors, from {replicates} replicates."
