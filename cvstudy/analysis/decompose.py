"""Where an estimate's variance and bias come from."""

import numpy as np
import pandas as pd

from cvstudy.analysis.accuracy import bias, finite_table_variance, variance
from cvstudy.analysis.cells import Cells
from cvstudy.analysis.statistics import Statistic, with_errors
from cvstudy.core.arrays import BoolArray, ratio
from cvstudy.errors import InputError, require_choice

# Each decomposition: the column of the records that it rests on, and how to get it.
PARTS = {
    "folds": (
        "mean_sq_fold",
        "Splitting the variance by folds needs a metric that is a mean over rows, such as 'mse' or "
        "'error'. It also needs a scheme that tests each row once, such as K-fold. Add them to "
        "Study(metrics=..., schemes=...).",
    ),
    "partition": (
        "partition_var",
        "To measure the variance that random splits cause, each sample must be split twice; add "
        "Study(partitions=2).",
    ),
    "bias": (
        "fold_truth",
        "To measure the bias from training on fewer rows, add Study(fold_truth=True). That works "
        "for plain cross-validation of independent rows.",
    ),
}
# A share of the bias is given only where the bias exceeds this many of its own errors.
CLEAR_BIAS = 4


def decompose(cells: Cells, part: str | None = None) -> pd.DataFrame:
    """Return every cell that has the named decomposition, or any; its other parts may be NaN."""
    require_choice("part", part, [None, *PARTS])
    wanted = list(PARTS) if part is None else [part]
    applies = np.any([has_part(cells, name) for name in wanted], axis=0)
    if not applies.any():
        raise InputError(" ".join(PARTS[name][1] for name in wanted))
    cells = cells.take(np.flatnonzero(applies))
    total, offset = variance(cells), bias(cells)
    return cells.frame(
        replicates=cells.segments.sizes,
        **with_errors(
            variance=total,
            **_fold_parts(cells, total),
            **_partition_parts(cells, total),
            bias=offset,
            **_bias_parts(cells, offset),
        ),
        heavy_tail=cells.heavy_tail,
    )


def has_part(cells: Cells, part: str) -> BoolArray:
    recorded = cells.segments.count(~np.isnan(cells[PARTS[part][0]])) > 0
    # With dependent rows a fold model differs from the full one by more than its number of rows.
    return recorded & cells.trait("iid") if part == "bias" else recorded


def _fold_parts(cells: Cells, total: Statistic) -> dict[str, Statistic]:
    """Split Var[CV], the mean of (lossᵢ − μ)(lossⱼ − μ) over all pairs of rows, by kind of pair.

    A row with itself gives the σ² part, two in one fold the ω part, and the rest the γ part. The
    first two sum to E Σₖ (nₖ/n)²·(fold mean − μ)², for folds of any sizes.
    """
    segments, estimate, weight = cells.segments, cells["estimate"], cells["fold_weight"]
    # Each is spread within a sample plus spread between samples, which needs no estimate of μ².
    of_loss = segments.mean(cells["mean_sq_loss"] - estimate**2) + total
    tilt = cells["mean_fold"] - estimate
    scatter = cells["mean_sq_fold"] - estimate**2 - 2 * estimate * tilt
    between = segments.covariance(weight * (2 * tilt + segments.deviations(estimate)), estimate)
    between += finite_table_variance(cells, segments.variance(estimate)) * segments.mean(weight)
    within_folds = segments.mean(weight * scatter) + cells.second_moment(between, "estimate")
    sigma, gamma = of_loss.scaled(1 / cells.trait("n")), total - within_folds
    has_pairs = segments.mean(cells["folds"]).value < cells.trait("n")
    same_fold = segments.mean(weight).value
    return {
        "sigma_part": sigma,
        "omega_part": (within_folds - sigma).scaled(has_pairs.astype(np.float64)),
        "gamma_part": gamma,
        "fold_correlation": gamma.scaled(ratio(same_fold, 1 - same_fold)) / within_folds,
    }


def _partition_parts(cells: Cells, total: Statistic) -> dict[str, Statistic]:
    """Split Var[CV] into E Var[CV | sample] and Var E[CV | sample]."""
    partition = cells.second_moment(cells.segments.mean(cells["partition_var"]), "estimate")
    return {
        "sample_part": total - partition,
        "partition_part": partition,
        "partition_share": partition / total,
    }


def _bias_parts(cells: Cells, offset: Statistic) -> dict[str, Statistic]:
    """Split the bias into E[fold truth − truth] and E[estimate − fold truth]."""
    iid, fold_truth = cells.trait("iid"), cells["fold_truth"]
    size = cells.mean(fold_truth - cells["truth"], "estimate", "truth").only(iid)
    return {
        "size_bias": size,
        "other_bias": cells.mean(cells["estimate"] - fold_truth, "estimate").only(iid),
        "size_share": (size / offset).only(np.abs(offset.value) > CLEAR_BIAS * offset.mcse),
    }
