"""How much a solved system can amplify rounding errors, from its Cholesky factor."""

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.shortcuts.shared.compiled import inner_kernel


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
