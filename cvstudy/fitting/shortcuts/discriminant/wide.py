"""Training sets with more features than rows, from the products of their rows.

Let Z hold the rows less their class means, with each column scaled to unit length. A refit inverts
the correlations ZᵀZ where it can, and (ZᵀZ)⁺ = Zᵀ(ZZᵀ)⁺²Z. Each set scales its columns in its own
way, so the sets share no products.
"""

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray, IntArray
from cvstudy.fitting.kernels.cholesky import factorise, is_conditioned, solve
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.moments import LARGEST_OFFSET, Removals, training_counts
from cvstudy.fitting.kernels.products import matrix_times, times_matrix
from cvstudy.fitting.shortcuts.discriminant.scores import (
    LEAST_WITHIN,
    Discriminants,
    centre_means,
    write_intercepts,
)


@kernel
def fit_wide(
    X: FloatArray, y: IntArray, removals: Removals, wanted: BoolArray, found: Discriminants
) -> None:
    (size, n, p), K = X.shape, found.sizes.shape[1]
    room, means, factors, centre = np.empty((n, p)), np.empty((K, p)), np.empty(p), np.empty(p)
    for sample in range(size):
        for split in range(removals.first[sample], removals.first[sample + 1]):
            sizes = found.sizes[split]
            if not wanted[split] or sizes.min() == 0:
                continue
            counts = training_counts(removals, split, n)
            rows = np.flatnonzero(counts)
            Z, labels, counts = room[: len(rows)], y[sample][rows], counts[rows]
            _write_residuals(X[sample], rows, labels, counts, sizes, means, Z)
            if not _normalise(Z, means, sizes.sum(), factors):
                continue
            products = Z @ Z.T
            _fill_null_space(products, labels, counts, sizes, p / len(Z))
            if _factorise_safely(products):
                centre_means(means, found.priors[split], found.gaps[split], centre)
                _write_slopes(
                    Z, products, factors, sizes.sum(), found.gaps[split], found.coef[split]
                )
                write_intercepts(found, split, centre)


@inner_kernel
def _write_residuals(
    X: FloatArray,
    rows: IntArray,
    labels: IntArray,
    counts: FloatArray,
    sizes: FloatArray,
    means: FloatArray,
    Z: FloatArray,
) -> None:
    """Write the class means, and the rows less those. A row drawn c times is multiplied by √c."""
    means.fill(0.0)
    for i, row in enumerate(rows):
        label, count = labels[i], counts[i]
        for j in range(X.shape[1]):
            means[label, j] += count * X[row, j]
    for label, size in enumerate(sizes):
        for j in range(X.shape[1]):
            means[label, j] /= size
    for i, row in enumerate(rows):
        label, root = labels[i], np.sqrt(counts[i])
        for j in range(X.shape[1]):
            Z[i, j] = root * (X[row, j] - means[label, j])


@inner_kernel
def _normalise(Z: FloatArray, means: FloatArray, m: float, factors: FloatArray) -> bool:
    """Scale the columns, and say whether each has a spread that is more than rounding.

    A refit ignores a constant column if its means come out exact, as a whole number's do.
    """
    factors.fill(0.0)
    for i in range(len(Z)):
        for j in range(len(factors)):
            factors[j] += Z[i, j] ** 2
    is_any = False
    for j in range(len(factors)):
        if means[0, j] ** 2 * m < LARGEST_OFFSET**2 * factors[j]:
            factors[j], is_any = 1 / np.sqrt(factors[j]), True
        elif factors[j] != 0 or not _is_one_whole_number(means, j):
            return False
    for i in range(len(Z)):
        for j in range(len(factors)):
            Z[i, j] *= factors[j]
    return is_any


@inner_kernel
def _is_one_whole_number(means: FloatArray, j: int) -> bool:
    is_same = bool(means[0, j] == np.rint(means[0, j]) and abs(means[0, j]) < LARGEST_OFFSET)
    for k in range(len(means)):
        is_same &= means[k, j] == means[0, j]
    return is_same


@inner_kernel
def _fill_null_space(
    products: FloatArray, labels: IntArray, counts: FloatArray, sizes: FloatArray, eigenvalue: float
) -> None:
    """Each class's residuals sum to zero. No Zv has a part in those directions, so fill them."""
    for i in range(len(labels)):
        share = eigenvalue / sizes[labels[i]]
        for k in range(i + 1):
            if labels[k] == labels[i]:
                products[i, k] += share * np.sqrt(counts[i] * counts[k])


@kernel
def _factorise_safely(products: FloatArray) -> bool:
    m = len(products)
    return factorise(products, m) and is_conditioned(
        products, np.ones(m), m, 1 / LEAST_WITHIN, np.empty(m)
    )


@kernel
def _write_slopes(
    Z: FloatArray,
    factor: FloatArray,
    factors: FloatArray,
    m: float,
    gaps: FloatArray,
    out: FloatArray,
) -> None:
    scaled, duals = np.empty(len(factors)), np.empty(len(Z))
    for k in range(len(gaps)):
        for j in range(len(factors)):
            scaled[j] = gaps[k, j] * factors[j]
        matrix_times(Z, scaled, duals)
        solve(factor, duals, len(Z))
        solve(factor, duals, len(Z))
        times_matrix(duals, Z, scaled)
        for j in range(len(factors)):
            out[k, j] = m * scaled[j] * factors[j]
