"""Each training set's column means and variances, from its sample's totals less its removals."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.core.splits import Splits
from cvstudy.fitting.kernels.compiled import kernel

# Subtraction has lost too many digits once a training set keeps less than this share of a
# column's spread, or the column's mean is this many deviations from zero.
LEAST_SPREAD_KEPT = 1e-6
LARGEST_OFFSET = 1e5


class Removals(NamedTuple):
    """The training sets of a `Splits`, in the form that kernels take."""

    first: IntArray
    starts: IntArray
    rows: IntArray
    weights: FloatArray

    @classmethod
    def of(cls, splits: Splits) -> "Removals":
        return cls(splits.first, splits.removed.starts, splits.removed.rows, splits.removals)


@kernel
def training_counts(removals: Removals, split: int, n: int) -> FloatArray:
    """Return how often each row is in one training set."""
    counts = np.ones(n)
    for at in range(removals.starts[split], removals.starts[split + 1]):
        counts[removals.rows[at]] -= removals.weights[at]
    return counts


@kernel
def column_moments(X: FloatArray, removals: Removals) -> tuple[FloatArray, FloatArray]:
    """Return (F, p) means and variances over n, not n - 1.

    The variance is exactly 0 for a column that is constant in the whole sample, and NaN where
    it cannot be had accurately.
    """
    size, n, p = X.shape
    means, variances = np.empty((removals.first[-1], p)), np.empty((removals.first[-1], p))
    for sample in range(size):
        origin, spread = _centre_and_spread(X[sample])
        for split in range(removals.first[sample], removals.first[sample + 1]):
            count, sums, squares = float(n), means[split], variances[split]
            for j in range(p):
                sums[j], squares[j] = 0.0, spread[j]
            for at in range(removals.starts[split], removals.starts[split + 1]):
                weight, row = removals.weights[at], X[sample, removals.rows[at]]
                count -= weight
                for j in range(p):
                    sums[j] -= weight * (row[j] - origin[j])
                    squares[j] -= weight * (row[j] - origin[j]) ** 2
            for j in range(p):
                kept = squares[j] - sums[j] ** 2 / count
                mean, variance = origin[j] + sums[j] / count, kept / count
                accurate = kept > LEAST_SPREAD_KEPT * spread[j]
                accurate = accurate and mean**2 < LARGEST_OFFSET**2 * variance
                sums[j], squares[j] = mean, variance if accurate or spread[j] == 0 else np.nan
    return means, variances


@kernel
def _centre_and_spread(X: FloatArray) -> tuple[FloatArray, FloatArray]:
    n, p = X.shape
    centre, spread = np.zeros(p), np.zeros(p)
    column_means(X, centre)
    for i in range(n):
        for j in range(p):
            spread[j] += (X[i, j] - centre[j]) ** 2
    return centre, spread


@kernel
def column_means(X: FloatArray, means: FloatArray) -> None:
    """Overwrite zeros with the means. Measured from the first row, a constant column's is exact."""
    for i in range(len(X)):
        for j in range(len(means)):
            means[j] += X[i, j] - X[0, j]
    for j in range(len(means)):
        means[j] = X[0, j] + means[j] / len(X)
