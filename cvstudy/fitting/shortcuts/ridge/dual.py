"""Ridge on a training set with no more rows than features, from the products of its rows.

With rows centred, scaled and weighted, θ = Xᵀ(XXᵀ + α)⁻¹Y: at α = 0, the shortest solution.
"""

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.cholesky import factorise, is_conditioned, solve
from cvstudy.fitting.kernels.compiled import kernel
from cvstudy.fitting.kernels.moments import training_counts
from cvstudy.fitting.kernels.products import dot
from cvstudy.fitting.shortcuts.ridge.system import Systems


@kernel
def solve_rows(systems: Systems, scales: FloatArray, alpha: float, centre: bool) -> None:
    """Solve the pending splits, whose features are divided by the (F, p) scales."""
    first, p = systems.removals.first, scales.shape[1]
    for b in range(len(systems.table)):
        for split in range(first[b], first[b + 1]):
            if not systems.pending[split]:
                continue
            rows, roots = _training_rows(systems, b, split)
            means = _weighted_means(systems.table[b], rows, roots, centre)
            X = _standardised(systems.table[b], rows, roots, means, scales[split])
            factor = np.dot(X, X.T)
            if _factorise_products(factor, roots, alpha, centre, systems.limits[split]):
                systems.pending[split] = False
                for s in range(systems.solutions.shape[1]):
                    duals = np.empty(len(rows))
                    for i in range(len(rows)):
                        duals[i] = roots[i] * (
                            systems.table[b, rows[i], p + 1 + s] - means[p + 1 + s]
                        )
                    solve(factor, duals, len(rows))
                    solution = systems.solutions[split, s]
                    _combine(X, duals, scales[split], means, means[p + 1 + s], solution)


@kernel
def _training_rows(systems: Systems, b: int, split: int) -> tuple[IntArray, FloatArray]:
    """Return the distinct rows, and the square roots of their weights."""
    n = systems.table.shape[1]
    counts = training_counts(systems.removals, split, n)
    rows, roots, m = np.empty(n, np.int64), np.empty(n), 0
    for row in range(n):
        if counts[row] > 0:
            weight = counts[row] * systems.weights[split, systems.classes[b, row]]
            rows[m], roots[m] = row, np.sqrt(weight)
            m += 1
    return rows[:m], roots[:m]


@kernel
def _weighted_means(
    table: FloatArray, rows: IntArray, roots: FloatArray, centre: bool
) -> FloatArray:
    means, total = np.zeros(table.shape[1]), dot(roots, roots)
    for i in range(len(rows) if centre else 0):
        row, share = rows[i], roots[i] ** 2 / total
        for j in range(len(means)):
            means[j] += share * table[row, j]
    return means


@kernel
def _standardised(
    table: FloatArray, rows: IntArray, roots: FloatArray, means: FloatArray, scales: FloatArray
) -> FloatArray:
    X = np.empty((len(rows), len(scales)))
    for i in range(len(rows)):
        row, root = rows[i], roots[i]
        for j in range(len(scales)):
            X[i, j] = root * (table[row, j] - means[j]) / scales[j]
    return X


@kernel
def _factorise_products(
    products: FloatArray, roots: FloatArray, alpha: float, centre: bool, limit: float
) -> bool:
    m, unit = len(roots), 0.0
    for i in range(m):
        products[i, i] += alpha
        unit += products[i, i] / m
    # Centred rows leave the direction of `roots` empty, and centred responses have no part in it.
    filling = centre * unit / dot(roots, roots)
    for i in range(m):
        for k in range(i + 1):
            products[i, k] += filling * roots[i] * roots[k]
    return factorise(products, m) and is_conditioned(
        products, np.ones(m), m, limit / unit, np.empty(m)
    )


@kernel
def _combine(
    X: FloatArray,
    duals: FloatArray,
    scales: FloatArray,
    means: FloatArray,
    mean_response: float,
    solution: FloatArray,
) -> None:
    p = len(scales)
    for j in range(p):
        solution[j] = 0.0
    for i in range(len(X)):
        for j in range(p):
            solution[j] += duals[i] * X[i, j]
    solution[p] = mean_response
    for j in range(p):
        solution[j] /= scales[j]
        solution[p] -= solution[j] * means[j]
