"""Bias, variance and RMSE of each cell."""

import numpy as np
import pandas as pd

from cvstudy.analysis.cells import EVENTS, Cells
from cvstudy.analysis.groups import Figure, Statistic, with_errors
from cvstudy.analysis.table_variance import between_tables
from cvstudy.analysis.tails import TAIL_NAMES
from cvstudy.core.arrays import ratio

TARGETS = ("conditional", "expected")
# What is left of a sampled truth's variance must exceed this many of its own errors.
DETECTABLE = 2


def summary(cells: Cells) -> pd.DataFrame:
    groups, estimate, fold_sd = cells.groups, cells["estimate"], cells["fold_sd"]
    spread, truth_spread = variance(cells), _truth_variance(cells)
    return cells.frame(
        replicates=groups.sizes,
        failed=cells.trait("failed"),
        fits=cells.trait("fits"),
        **with_errors(
            truth=cells.mean(cells["truth"], "truth"),
            estimate=cells.mean(estimate, "estimate"),
            median=groups.median(estimate),
            bias=bias(cells),
            variance=spread,
            sd=spread.sqrt(),
            rmse=mse(cells, "conditional").sqrt(),
            rmse_expected=mse(cells, "expected").sqrt(),
            correlation=_correlation(cells, spread, truth_spread),
            fold_sd=cells.mean(fold_sd, "estimate"),
        ),
        heavy_tail=cells.heavy_tail,
        tail=TAIL_NAMES[cells.moments("estimate", "truth")],
        **with_errors(
            fold_se=cells.mean(ratio(fold_sd, np.sqrt(cells["folds"])), "estimate"),
            truth_sd=truth_spread.sqrt(),
            median_gap=groups.median(cells["gap"]),
            median_abs_gap=groups.median(np.abs(cells["gap"])),
        ),
        train_size=groups.mean(cells["train_size"]).value,
        rows_fitted=cells.trait("rows_fitted"),
        finite_population=cells.trait("finite_population"),
        **{name: cells.trait(name) for name in EVENTS},
    )


def bias(cells: Cells) -> Statistic:
    return cells.mean(cells["gap"], "estimate", "truth")


def variance(cells: Cells) -> Statistic:
    seen = cells.groups.variance(cells["estimate"])
    return cells.second_moment(seen + between_tables(cells, seen), "estimate")


def mse(cells: Cells, target: str) -> Statistic:
    """Return the mean squared distance from a truth; negative if its noise outweighs the gaps."""
    if target == "conditional":
        squared_gap = cells.groups.mean(cells["gap"] ** 2 - cells["truth_se"] ** 2)
        return cells.second_moment(squared_gap, "estimate", "truth")
    offset = bias(cells)
    return offset * offset + variance(cells)


def _truth_variance(cells: Cells) -> Statistic:
    """Return the conditional truth's variance, less the noise of its test points.

    A table's undrawn rows are nearly the same in every replicate, so there `truth_se` does not
    describe the noise between replicates, and the variance is unknown.
    """
    noise = cells.groups.mean(cells["truth_se"] ** 2)
    left = cells.second_moment(cells.groups.variance(cells["truth"]) - noise, "truth")
    detected = (noise.value == 0) | (left.value > DETECTABLE * left.mcse)
    return left.only(detected & ~cells.trait("finite_population"))


def _correlation(cells: Cells, of_estimate: Statistic, of_truth: Statistic) -> Figure:
    covariance = cells.groups.covariance(cells["estimate"], cells["truth"])
    correlation = covariance / (of_estimate.sqrt() * of_truth.sqrt())
    return Figure(np.clip(correlation.value, -1, 1), correlation.mcse)
