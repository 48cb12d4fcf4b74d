"""What single replicates look like: their gaps, their truths and their tails."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cvstudy.report.drawing import GREY, INK, Chart, floats, log_axis, style, target
from cvstudy.report.figures.panels import GROUND, PanelGrid, say
from cvstudy.report.figures.view import View, matching, present, split_by

_QUANTILES = ["q025", "q25", "q50", "q75", "q975"]
_BOX: dict[str, Any] = {"linewidth": 6, "alpha": 0.55}
_MEDIAN: dict[str, Any] = {"color": INK, "marker": "|", "markersize": 7, "mew": 1.3, "ls": ""}


def robust_limits(low: Any, high: Any, reach: float) -> tuple[float, float]:
    """Return limits around zero and every range, cut at `reach` times the typical range."""
    typical = np.median(np.maximum(high, 0) - np.minimum(low, 0)) or np.inf
    left, right = max(min(low.min(), 0), -reach * typical), min(max(high.max(), 0), reach * typical)
    margin = 0.06 * (right - left) or 1
    return left - margin, right + margin


@style()
def gaps(view: View, /, **filters: Any) -> Chart:
    """Draw the distribution of estimate − conditional truth under each scheme."""
    view = view.filtered(filters)
    grid, looks = PanelGrid(view, view.rows("gap_quantiles"), down="scheme"), view.looks("series")
    grid.explain("Median", **_MEDIAN)
    grid.explain("Middle 50%", color=GREY, solid_capstyle="butt", **_BOX)
    grid.explain("Middle 95%", color=GREY, linewidth=1)
    for panel, (ax,) in grid:
        rows = panel[np.isfinite(floats(panel[_QUANTILES])).all(axis=1)]
        if rows.empty:
            say(ax, "Every replicate failed")
            ax.set_xticks([])
            continue
        colours = [looks[name]["color"] for name in rows["series"]]
        left, right = robust_limits(rows["q025"], rows["q975"], 2.5)
        ends = rows[_QUANTILES].clip(2 * left - right, 2 * right - left)
        ax.hlines(rows["y"], ends["q025"], ends["q975"], colours, linewidth=1)
        ax.hlines(rows["y"], ends["q25"], ends["q75"], colours, **_BOX)
        ax.plot(ends["q50"], rows["y"], **_MEDIAN)
        for edge, marker, cut in (
            (left, "<", rows["q025"] < left),
            (right, ">", rows["q975"] > right),
        ):
            if cut.any():
                ax.plot([edge] * cut.sum(), rows["y"][cut], marker, color=INK, clip_on=False)
                grid.explain("Runs off the scale", color=INK, marker=">", linestyle="")
        for row in rows[~rows["q50"].between(left, right)].to_dict("records"):
            _name_median(ax, row["q50"], row["y"])
        target(ax, x=0)
        ax.set_xlim(left, right)
    grid.label("Estimate −\nconditional truth")
    return grid.finish(
        _QUANTILES, "Each row shows how the estimate minus its own sample's true error is spread."
    )


def _name_median(ax: Axes, median: float, y: float) -> None:
    """Write a median that lies off the scale, at that end of its row."""
    edge, side = (0.95, "right") if median > 0 else (0.05, "left")
    text = f"median {median:z.3g}".replace("-", "−")
    ax.text(edge, y, text, transform=ax.get_yaxis_transform(), ha=side, va="center", bbox=GROUND)


def estimate_vs_truth(view: View, /, **filters: Any) -> Chart:
    """Draw single replicates' estimates against their conditional truths."""
    return scatter_panels(view.filtered(filters), in_full=4)


@style()
def scatter_panels(view: View, in_full: int) -> Chart:
    """With more than `in_full` cases, draw only the scheme nearest 10-fold."""
    rows, summary = view.rows("estimate_truth"), view.rows("summary")
    panels = split_by(rows, view.case_keys)
    if len(panels) > in_full and "scheme" not in view.filters:
        rows = pd.concat(map(_nearest_ten_fold, panels))
    each = rows.groupby(present(rows, view.case_keys), dropna=False)["scheme"].nunique().unique()
    columns = int(each[0]) if len(each) == 1 and each[0] > 2 else None
    grid, looks = (
        PanelGrid(view, rows, view.factors, columns=columns, height=1.4),
        view.looks("series"),
    )
    grid.explain("Estimate = truth", color=GREY, linewidth=0.8)
    for panel, (ax,) in grid:
        colour = looks[panel["series"].iloc[0]]["color"]
        _scatter(grid, ax, floats(panel["truth"]), floats(panel["estimate"]), colour)
        correlation = matching(summary, panel, view.factors)["correlation"].iloc[0]
        if np.isfinite(correlation):
            text = f"r = {correlation:z.2f}".replace("-", "−")
            ax.text(0.98, 0.99, text, transform=ax.transAxes, ha="right", va="top")
    grid.label("Conditional truth", "Estimate")
    note = (
        "Each point is one of the first samples, with its model's true error (the conditional "
        "truth). A perfect estimate would lie on the line. The correlation r is over all samples."
    )
    counts = matching(summary, rows, view.factors)
    return grid.finish(["replicate", "truth", "estimate"], note, counts)


def _nearest_ten_fold(panel: pd.DataFrame) -> pd.DataFrame:
    distance = np.abs(np.log(floats(panel["k"].fillna(10**9)) / 10))
    return panel[panel["scheme"] == panel["scheme"].iloc[distance.argmin()]]


def _scatter(grid: PanelGrid, ax: Axes, truth: Any, estimate: Any, colour: str) -> None:
    inside = _typical(truth) & _typical(estimate)
    x, y = truth[inside], estimate[inside]
    ax.plot(x, y, "o", color=colour, markersize=2.4, alpha=0.5, markeredgewidth=0)
    ax.grid(False)
    if not inside.all():
        grid.notes.append("Far outliers are left out of the picture.")
    if inside.any():
        centre = float(np.median(x))
        # The point keeps the diagonal in view, and the room above is for the correlation.
        ax.axline((centre, centre), slope=1, color=GREY, linewidth=0.8)
        ax.update_datalim([(centre, centre)])
        low, high = ax.get_ylim()
        ax.set_ylim(low, high + 0.12 * (high - low))


def _typical(values: Any) -> Any:
    low, high = np.nanquantile(values, [0.1, 0.9])
    reach = 2 * (high - low) or np.inf
    return (values >= low - reach) & (values <= high + reach)


@style()
def tails(view: View, /, **filters: Any) -> Chart:
    """Draw the estimates' upper tails, beside the slopes at which moments cease to exist."""
    view = view.filtered(filters)
    grid, looks = PanelGrid(view, view.rows("tail")), view.looks("scheme")
    grid.explain_each("scheme")
    grid.explain("Not flagged as heavy", color=GREY, marker="o", mfc="white", ls="")
    grid.explain("Flatter: no variance", color=GREY, linestyle="--", linewidth=0.9)
    grid.explain("Flatter: no mean", color=GREY, linestyle=":", linewidth=0.9)
    for panel, (ax,) in grid:
        lines = [line for line in split_by(panel, ["scheme"]) if line["value"].iloc[0] > 0]
        if not lines:
            say(ax, "The median loss is not positive")
            ax.set(xticks=[], yticks=[])
            continue
        for line in lines:
            fill = None if line["tail"].iloc[0] else "white"
            x, look = floats(line["value"] / line["value"].iloc[0]), looks[line["scheme"].iloc[0]]
            ax.plot(x, line["survival"], mfc=fill, ms=3, mew=0.7, lw=0.9, **look)
        log_axis(ax, "x")
        log_axis(ax, "y")
        right = max(ax.get_xlim()[1], 5)
        ax.set(xlim=(right**-0.04, right), ylim=(0.7 * panel["survival"].min(), 0.7))
        for power, dashes in (2, "--"), (1, ":"):
            ax.plot([1, right], [0.5, 0.5 * right**-power], dashes, color=GREY, linewidth=0.9)
    grid.label("Estimate / its median", "Share at or above")
    note = (
        "Each curve shows how rare the largest estimates are. One that ends flatter than the "
        "dashed line has no finite variance. Flatter than the dotted line, it has no finite mean. "
        "R² is drawn as 1 − R², and a metric with an ideal value as the distance from it."
    )
    counts = matching(view.rows("summary"), grid.rows, view.factors)
    return grid.finish(["tail", "tail_index", "value", "survival"], note, counts)
