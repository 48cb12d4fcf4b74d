"""The evidence behind the advice for one data set."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from cvstudy.report.drawing import (
    GREY,
    PALE,
    PALETTE,
    WIDE,
    Chart,
    k_axis,
    key,
    legend,
    style,
    target,
    wrap,
)

MEASURED: dict[str, Any] = {"color": PALETTE[0], "marker": "o"}
CHOSEN: dict[str, Any] = {
    "color": PALETTE[1],
    "marker": "D",
    "linestyle": "",
    "markersize": 7,
    "fillstyle": "none",
}
CURVE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1}


def draw_advice(
    schemes: pd.DataFrame,
    recommended: str,
    interval: tuple[float, float] | None,
    metric: str,
    units: int,
    structure: str,
) -> Chart:
    """Draw each K's estimate within the interval, and beside it what each K adds to the error."""
    single, chosen = schemes[schemes["repeats"] == 1], schemes[schemes["scheme"] == recommended]
    with style():
        figure = Chart(WIDE, 2.7, schemes)
        left, right = figure.subplots(1, 2)
        if interval:
            left.axhspan(*interval, color=PALE, linewidth=0)
        _measured(left, single, chosen, "estimate")
        title = "The estimate, within its interval" if interval else "The estimate"
        left.set(title=title, ylabel=wrap(metric, 2))
        target(right, y=0)
        right.plot(single["k"], single["curve_pessimism"], **CURVE)
        _measured(right, single, chosen, "pessimism")
        right.set(title="What the choice of K changes", ylabel="pessimism")
        for ax in (left, right):
            k_axis(ax, schemes["k"], None if structure == "time" else units)
            ax.set_xlabel("forward splits, K" if structure == "time" else "folds, K")
        entries = {"measured": key(**MEASURED), "recommended": key(**CHOSEN)}
        band = {"interval": Patch(color=PALE)} if interval else {}
        legend(figure, entries | {"learning curve": key(**CURVE)} | band)
    of_band = (
        "The band is the uncertainty that comes from having only this sample. No scheme removes "
        "it. "
    )
    figure.note = (
        (of_band if interval else "")
        + "Pessimism is how much worse a K makes the model look than the largest K does. "
        + "The dashed curve is fitted."
        + (
            ""
            if structure == "time"
            else " Bars are ±1 standard deviation over different random splits."
        )
    )
    return figure


def _measured(ax: Axes, single: pd.DataFrame, chosen: pd.DataFrame, column: str) -> None:
    values, spread = single[column], single["partition_sd"]
    ax.plot(single["k"], values, **MEASURED)
    ax.vlines(single["k"], values - spread, values + spread, PALETTE[0], linewidth=1)
    ax.plot(chosen["k"], chosen[column], **CHOSEN)
