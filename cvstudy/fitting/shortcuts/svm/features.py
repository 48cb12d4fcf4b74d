"""A training set's features as its machine sees them, and the kernel's width."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.moments import LARGEST_OFFSET
from cvstudy.fitting.kernels.products import transpose
from cvstudy.fitting.shortcuts.svm.kernel_rows import Products


class Scalers(NamedTuple):
    """A split's features are (x - means) / scales if it is centred, and otherwise x / scales."""

    centre: bool
    scale: bool
    # (F, p).
    means: FloatArray
    scales: FloatArray


@inner_kernel
def fit_scaler(X: FloatArray, rows: IntArray, scalers: Scalers, split: int) -> tuple[float, float]:
    """Fill in one split's scaler, from the rows themselves: rounding to float32 forgives no more.

    Return the variance of all the values that it gives, and the largest offset that it removes.
    """
    means, scales, p = scalers.means[split], scalers.scales[split], X.shape[1]
    _write_moments(X, rows, means, scales)
    within = level = between = offset = 0.0
    for j in range(p):
        variance = scales[j]
        scales[j] = np.sqrt(variance) if scalers.scale and variance > 0 else 1.0
        if scalers.scale and means[j] ** 2 > LARGEST_OFFSET**2 * variance > 0:
            return np.nan, np.nan
        within += variance / scales[j] ** 2
        if not scalers.centre:
            level += means[j] / scales[j] / p
        elif variance > 0:
            offset = max(offset, abs(means[j]) / np.sqrt(variance))
    for j in range(0 if scalers.centre else p):
        between += (means[j] / scales[j] - level) ** 2
    return (within + between) / p, offset


@inner_kernel
def _write_moments(X: FloatArray, rows: IntArray, means: FloatArray, variances: FloatArray) -> None:
    """Measured from the first row, a constant column's mean is exact and its variance 0."""
    origin = X[rows[0]]
    means.fill(0.0)
    variances.fill(0.0)
    for row in rows:
        for j in range(len(means)):
            means[j] += X[row, j] - origin[j]
    for j in range(len(means)):
        means[j] = origin[j] + means[j] / len(rows)
    for row in rows:
        for j in range(len(means)):
            variances[j] += (X[row, j] - means[j]) ** 2
    for j in range(len(means)):
        variances[j] /= len(rows)


@kernel
def load_features(products: Products, X: FloatArray, scalers: Scalers, split: int) -> None:
    features, squares = products.features, products.squares
    means, scales = scalers.means[split], scalers.scales[split]
    for i in range(len(X)):
        for j in range(len(means)):
            features[i, j] = (X[i, j] - (means[j] if scalers.centre else 0.0)) / scales[j]
        # As libsvm sums it, since the linear kernel's diagonal is not rounded.
        squares[i] = np.dot(features[i], features[i])
    transpose(features, products.columns)
    products.is_made.fill(False)
