"""Where an estimate's variance and bias come from."""

import numpy as np
import pandas as pd

from cvstudy.analysis.cells import Cells
from cvstudy.analysis.groups import Statistic, with_errors
from cvstudy.analysis.summary import bias, variance
from cvstudy.core.arrays import BoolArray, FloatArray, ratio
from cvstudy.errors import InputError, require_choice

# Each decomposition: the column of the records that it rests on, and how to get it.
PARTS = {
    "folds": (
        "mean_sq_fold",
        "The σ², ω and γ parts need a per-row metric, such as 'mse' or 'error', pooled over one "
        "partition, as in K-fold or leave-one-out; add them to Study(metrics=..., schemes=...).",
    ),
    "partition": (
        "partition_var",
        "The partition's part of the variance needs a second partition; add Study(partitions=2).",
    ),
    "bias": (
        "fold_truth",
        "The training size's part of the bias needs the fold models' true error, under plain "
        "cross-validation of i.i.d. rows; add Study(fold_truth=True).",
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
        replicates=cells.groups.sizes,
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
    recorded = cells.groups.count(~np.isnan(cells[PARTS[part][0]])) > 0
    # With dependent rows a fold model differs from the full one by more than its number of rows.
    return recorded & cells.trait("iid") if part == "bias" else recorded


def _fold_parts(cells: Cells, total: Statistic) -> dict[str, Statistic]:
    """Split Var[CV] into σ²/n + (f − 1)ω/n + (n − f)γ/n, for K folds of f rows.

    σ² is the variance of one loss, ω the covariance of two in a fold and γ of two in different
    folds. A fold mean has variance (σ² + (f − 1)ω)/f, which gives ω; γ takes what is left.
    """
    groups, squared = cells.groups, cells["estimate"] ** 2
    n, k = cells.trait("n"), groups.mean(cells["folds"]).value
    # Spread within a sample plus spread between samples: this needs no estimate of E[CV]².
    of_loss = groups.mean(cells["mean_sq_loss"] - squared) + total
    of_fold = groups.mean(cells["mean_sq_fold"] - squared) + total
    sigma = of_loss.scaled(1 / n)
    omega = (of_fold.scaled(1 / k) - sigma).scaled(_unequal_folds(n, k))
    gamma = total - sigma - omega
    return {
        "sigma_part": sigma,
        "omega_part": omega,
        "gamma_part": gamma,
        "fold_correlation": gamma.scaled(ratio(k, k - 1)) / of_fold,
    }


def _unequal_folds(n: FloatArray, k: FloatArray) -> FloatArray:
    """Return Σ nₖ(nₖ − 1) over its value for equal folds, when sizes differ by at most one."""
    size, larger = np.divmod(n, k)
    pairs = k * size * (size - 1) + 2 * larger * size
    return np.where(n > k, ratio(pairs, n * (n / k - 1)), 0)


def _partition_parts(cells: Cells, total: Statistic) -> dict[str, Statistic]:
    """Split Var[CV] into E Var[CV | sample] and Var E[CV | sample]."""
    partition = cells.second_moment(cells.groups.mean(cells["partition_var"]), "estimate")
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
