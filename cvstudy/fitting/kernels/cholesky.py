"""Small symmetric systems, solved in place without LAPACK's cost a call, and their conditioning.

Where an argument is a `LanesArray`, it may hold plain numbers, or eight systems as lanes.
"""

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.lanes import Lanes, LanesArray, all_below


@inner_kernel
def factorise(matrix: FloatArray, size: int) -> bool:
    """Take the `lower_root`, and return whether the block was positive definite."""
    lower_root(matrix, size)
    return size == 0 or bool(matrix[size - 1, size - 1] > 0)


@inner_kernel
def lower_root(matrix: LanesArray, size: int) -> None:
    """Overwrite the lower triangle of matrix[:size, :size] with L, where L Lᵀ is that block.

    Unless the block is positive definite, the last entry of L is 0 or NaN.
    """
    # Down a column the sums do not wait for one another, as they would along a row.
    for j in range(size):
        for i in range(j, size):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = rest / matrix[j, j] if j < i else np.sqrt(rest)


@inner_kernel
def solve_lower(factor: LanesArray, vector: LanesArray, size: int) -> None:
    """Overwrite v with L⁻¹v."""
    for i in range(size):
        rest = vector[i]
        for k in range(i):
            rest -= factor[i, k] * vector[k]
        vector[i] = rest / factor[i, i]


@inner_kernel
def solve(factor: LanesArray, vector: LanesArray, size: int) -> None:
    """Overwrite v with (L Lᵀ)⁻¹v."""
    solve_lower(factor, vector, size)
    for i in range(size - 1, -1, -1):
        solved = vector[i] / factor[i, i]
        vector[i] = solved
        for k in range(i):
            vector[k] -= factor[i, k] * solved


@inner_kernel
def is_conditioned(
    factor: FloatArray, units: FloatArray, size: int, limit: float, work: FloatArray
) -> bool:
    """Say whether trace(S (L Lᵀ)⁻¹ S) < limit, where S = diag(units).

    Then S⁻¹ L Lᵀ S⁻¹ has no eigenvalue under 1 / limit.
    """
    return bool(inverse_trace(factor, units, size, limit, work) < limit)


@inner_kernel
def inverse_trace(
    factor: LanesArray, units: LanesArray, size: int, limit: Lanes, work: LanesArray
) -> Lanes:
    """Return that trace; or, as in most cases, a bound in O(size²) that is under the limit."""
    bound = _trace_bound(factor, units, size, work)
    return bound if all_below(bound, limit) else _trace(factor, units, size, work)


@inner_kernel
def _trace_bound(factor: LanesArray, units: LanesArray, size: int, work: LanesArray) -> Lanes:
    """Substitute forwards with no cancellation, which bounds each row sum of |L⁻¹S|."""
    bound = 0.0
    for i in range(size):
        total = units[i]
        for k in range(i):
            total += abs(factor[i, k]) * work[k]
        work[i] = total / factor[i, i]
        bound += work[i] * work[i]
    return bound


@inner_kernel
def _trace(factor: LanesArray, units: LanesArray, size: int, work: LanesArray) -> Lanes:
    """Sum the squares of L⁻¹S, a column at a time."""
    trace = 0.0
    for j in range(size):
        column = work[j:]
        for i in range(j, size):
            rest, row = units[j] if i == j else 0.0, factor[i, j:]
            for k in range(i - j):
                rest -= row[k] * column[k]
            work[i] = rest / factor[i, i]
            trace += work[i] * work[i]
    return trace
