"""Small symmetric systems, solved in place without LAPACK's cost a call."""

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.shortcuts.shared.compiled import kernel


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
