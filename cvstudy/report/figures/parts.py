"""Where variance and bias come from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from cvstudy.analysis.decompose import PARTS
from cvstudy.errors import InputError
from cvstudy.report.drawing import (
    GREY,
    INK,
    PALETTE,
    Chart,
    Z,
    band,
    floats,
    k_axis,
    k_label,
    labelled_ticks,
    log_axis,
    style,
    target,
)
from cvstudy.report.figures.panels import BANDS, PanelGrid
from cvstudy.report.figures.tradeoff import K_LABEL
from cvstudy.report.figures.values import (
    draw_exact,
    draw_line,
    draw_series,
    mark_unusual,
    on_scale,
    plotted,
    require_curve,
    say_if_empty,
)
from cvstudy.report.figures.view import View, matching, with_k

# Each column's label and colour.
_Parts = Mapping[str, tuple[str, str]]
_FOLD_PARTS = {
    "sigma_part": ("σ²: single rows", PALETTE[5]),
    "omega_part": ("ω: within a fold", PALETTE[4]),
    "gamma_part": ("γ: between folds", PALETTE[2]),
}
_PARTITION_PARTS = {
    "sample_part": ("From the sample", PALETTE[5]),
    "partition_part": ("From the random splits", PALETTE[4]),
}
_TOTAL: dict[str, Any] = {"color": INK, "marker": "o", "markersize": 3, "ls": ""}
_SPREADS: dict[str, tuple[str, dict[str, Any]]] = {
    "sd": ("Real SD of the estimate", {"color": PALETTE[0], "marker": "o"}),
    "fold_se": ("SD of fold scores / √K", {"color": PALETTE[1], "marker": "s"}),
    "fold_sd": ("SD of fold scores", {"color": PALETTE[4], "marker": "^"}),
}


def _decomposed(view: View, column: str, part: str) -> pd.DataFrame:
    """Return the cells that have a part, with the heavy-tailed ones beside them."""
    rows = view.rows("decompose")
    has = rows[column].notna()
    if not has.any():
        heavy = (
            "Every scheme here has a heavy tail of extreme errors, so there is no variance to "
            "split."
        )
        raise InputError(heavy if rows["heavy_tail"].all() else PARTS[part][1])
    return matching(rows[has | rows["heavy_tail"]], rows[has], view.case_keys)


def _stack(grid: PanelGrid, ax: Axes, points: pd.DataFrame, parts: _Parts, **where: Any) -> None:
    """Pile positive parts above zero and negative ones below; `where` goes to `bar` or `barh`."""
    above, below = np.zeros((2, len(points)))
    for column, (label, colour) in parts.items():
        size = np.nan_to_num(floats(points[column].where(on_scale(points).notna())))
        start = np.where(size < 0, below, above)
        if "y" in where:
            ax.barh(width=size, left=start, color=colour, **where)
        else:
            ax.bar(height=size, bottom=start, color=colour, **where)
        above, below = above + size.clip(min=0), below + size.clip(max=0)
        grid.entries.setdefault(label, Patch(color=colour))
    for bar in ax.patches:
        # A bar's base would otherwise end the axis, however near the top it is.
        bar.sticky_edges.x[:], bar.sticky_edges.y[:] = [0.0], [0.0]
    grid.explain("Total", **_TOTAL)


@style()
def variance_parts(view: View, /, **filters: Any) -> Chart:
    """Stack the variance's σ², ω and γ parts along K."""
    view = view.filtered(filters)
    grid = PanelGrid(
        view, with_k(_decomposed(view, "sigma_part", "folds")), [*view.case_keys, "series"]
    )
    for panel, (ax,) in grid:
        points, k = plotted(panel, "variance"), floats(panel["k"])
        # Bars look equally wide on the log axis, and never touch.
        steps = np.diff(np.log(np.unique(k)))
        half = np.exp(0.42 * steps.min(initial=0.16 * max(steps.sum(), 0.8)))
        _stack(grid, ax, points, _FOLD_PARTS, x=k / half, width=k * (half - 1 / half), align="edge")
        ax.errorbar(k, on_scale(points), Z * points["mcse"], elinewidth=0.9, **_TOTAL)
        mark_unusual(grid, ax, points, "k", INK)
        say_if_empty(ax, points)
        target(ax, y=0)
        k_axis(ax, k, panel["n"].iloc[0])
        ax.set_xlim(k.min() / half**1.5, k.max() * half**1.5)
    grid.label(K_LABEL, "Variance of the estimate")
    note = (
        "The estimate is a mean of the rows' errors, so its variance has three parts. One is the "
        "variance of single rows. The others are the covariances of rows in the same fold, and in "
        f"different folds. {BANDS}"
    )
    return grid.finish(["variance", *_FOLD_PARTS], note)


@style()
def partition(view: View, /, **filters: Any) -> Chart:
    """Stack each scheme's variance from the sample and from the partition."""
    view = view.filtered(filters)
    grid = PanelGrid(view, _decomposed(view, "partition_part", "partition"), down="scheme")
    for panel, (ax,) in grid:
        points = plotted(panel, "variance")
        _stack(grid, ax, points, _PARTITION_PARTS, y=points["y"], height=0.7)
        draw_line(grid, ax, points, "y", **_TOTAL)
        say_if_empty(ax, points, "x")
    grid.label("Variance of\nthe estimate")
    note = (
        "Repeating a scheme removes only the part from the splits. The rest needs more data. "
        f"{BANDS}"
    )
    return grid.finish(["variance", *_PARTITION_PARTS], note)


@style()
def learning_curve(view: View, /, *, exact: pd.DataFrame | None = None, **filters: Any) -> Chart:
    """Draw the true error at each K's training size; `exact` has `train_size`, `fold_truth`."""
    view = view.filtered(filters)
    require_curve(exact, ["fold_truth"])
    grid = PanelGrid(view, view.rows("learning_curve"))
    full: dict[str, Any] = {"color": INK, "marker": "*", "markersize": 7, "ls": "", "zorder": 4}
    grid.explain_each("series")
    grid.explain("True error with all n rows", **full)
    for panel, (ax,) in grid:
        points, n = plotted(panel, "fold_truth", "median_fold_truth"), panel["n"].iloc[0]
        draw_series(grid, ax, points, "train_size")
        at_n = panel.nlargest(1, "replicates")
        if at_n["truth_mcse"].notna().all():
            band(ax, [n], at_n["truth"], at_n["truth_mcse"], **full)
            target(ax, y=at_n["truth"].iloc[0])
        draw_exact(grid, ax, exact, panel, "train_size", "fold_truth")
        say_if_empty(ax, points)
        _training_sizes(ax, panel, n)
    grid.label("Training rows, and K", "Fold models' true error")
    note = (
        "Each point is the mean true error of the models fitted within a scheme's folds. Its "
        f"distance from the line is the bias that comes from training on fewer rows. {BANDS}"
    )
    return grid.finish(["train_size", "fold_truth", "median_fold_truth", "truth"], note)


def _training_sizes(ax: Axes, panel: pd.DataFrame, n: int) -> None:
    rows = panel.sort_values("k").drop_duplicates("train_size").to_dict("records")
    labels = {
        row["train_size"]: f"{row['train_size']:.0f}\n"
        + ("" if pd.isna(row["k"]) else k_label(row["k"], n))
        for row in rows
    }
    labelled_ticks(ax, {size: labels[size] for size in [max(labels), *labels]})
    margin = 0.07 * (n - min(labels)) or 1
    ax.set_xlim(min(labels) - margin, n + margin)


@style()
def fold_spread(view: View, /, **filters: Any) -> Chart:
    """Draw the spread of fold scores beside the real spread of the estimate."""
    view = view.filtered(filters)
    grid = PanelGrid(view, with_k(view.rows("summary")), [*view.case_keys, "series"])
    for label, look in _SPREADS.values():
        grid.explain(label, **look)
    for panel, (ax,) in grid:
        real = plotted(panel, "sd")
        drawn = []
        for column, (_, look) in _SPREADS.items():
            value = panel[column].where((panel[column] > 0) & ~real["infinite"])
            line = panel.assign(value=value, mcse=panel[f"{column}_mcse"], off=False)
            line = line.sort_values("k", kind="stable")
            band(ax, line["k"], line["value"], line["mcse"], **look)
            drawn.append(line)
        values = pd.concat(drawn)
        if values["value"].notna().any():
            ax.set_ylim(values["value"].min() / 1.3, values["value"].max() * 1.4)
            log_axis(ax, "y")
        mark_unusual(grid, ax, real.assign(off=False), "k", GREY)
        say_if_empty(ax, values)
        k_axis(ax, panel["k"], panel["n"].iloc[0])
    grid.label(K_LABEL, "Standard deviation")
    note = (
        "The usual standard error is the standard deviation (SD) of the fold scores, divided by "
        f"√K. The real SD is how much the estimate varies from sample to sample. {BANDS}"
    )
    return grid.finish(list(_SPREADS), note)
