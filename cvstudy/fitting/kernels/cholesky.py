"""Small symmetric systems, solved in place without LAPACK's cost a call, and their conditioning."""

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel


@kernel
def factorise(matrix: FloatArray, size: int) -> bool:
    """Overwrite the lower triangle of matrix[:size, :size] with L, where L Lᵀ is that block.

    Return whether the block was positive definite.
    """
    # Down a column the sums do not wait for one another, as they would along a row.
    for j in range(size):
        for i in range(j, size):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = rest / matrix[j, j]
            elif rest > 0:
                matrix[i, i] = np.sqrt(rest)
            else:
                return False
    return True


@kernel
def solve_lower(factor: FloatArray, vector: FloatArray, size: int) -> None:
    """Overwrite v with L⁻¹v."""
    for i in range(size):
        rest = vector[i]
        for k in range(i):
            rest -= factor[i, k] * vector[k]
        vector[i] = rest / factor[i, i]


@kernel
def solve(factor: FloatArray, vector: FloatArray, size: int) -> None:
    """Overwrite v with (L Lᵀ)⁻¹v."""
    solve_lower(factor, vector, size)
    for i in range(size - 1, -1, -1):
        solved = vector[i] / factor[i, i]
        vector[i] = solved
        for k in range(i):
            vector[k] -= factor[i, k] * solved


@kernel
def invert(matrix: FloatArray, inverse: FloatArray) -> None:
    """Write the inverse, overwriting the matrix; NaN if it is not positive definite."""
    size = len(matrix)
    one = 1.0 if factorise(matrix, size) else np.nan
    for j in range(size):
        for k in range(size):
            inverse[j, k] = one if k == j else 0.0
        solve(matrix, inverse[j], size)


@inner_kernel
def is_conditioned(
    factor: FloatArray, units: FloatArray, size: int, limit: float, work: FloatArray
) -> bool:
    """Say whether trace(S (L Lᵀ)⁻¹ S) < limit, where S = diag(units).

    Then S⁻¹ L Lᵀ S⁻¹ has no eigenvalue under 1 / limit. A bound in O(size²) settles most cases.
    """
    return (
        _trace_bound(factor, units, size, work) < limit or _trace(factor, units, size, work) < limit
    )


@inner_kernel
def _trace_bound(factor: FloatArray, units: FloatArray, size: int, work: FloatArray) -> float:
    """Substitute forwards with no cancellation, which bounds each row sum of |L⁻¹S|."""
    bound = 0.0
    for i in range(size):
        total = units[i]
        for k in range(i):
            total += abs(factor[i, k]) * work[k]
        work[i] = total / factor[i, i]
        bound += work[i] ** 2
    return bound


@inner_kernel
def _trace(factor: FloatArray, units: FloatArray, size: int, work: FloatArray) -> float:
    """Sum the squares of L⁻¹S, a column at a time."""
    trace = 0.0
    for j in range(size):
        column = work[j:]
        for i in range(j, size):
            rest, row = units[j] if i == j else 0.0, factor[i, j:]
            for k in range(i - j):
                rest -= row[k] * column[k]
            work[i] = rest / factor[i, i]
            trace += work[i] ** 2
    return trace
