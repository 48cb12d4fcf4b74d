"""How far a ridge solve may amplify rounding errors and still equal scikit-learn's refit.

Both sides round, so the limit also falls where the refit is the inexact one. Arguments are
(..., p), in the units that the estimator sees: each column's sum of squares about its origin, and
the sum of squares that moving to that origin took away.
"""

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray

# Errors of 1e-16 then stay a hundred times under the promised 1e-8.
AMPLIFICATION = 1e6
# A column whose mean is 1e6 deviations from zero has only ten digits left in a prediction.
SQUARED_OFFSET = 1e12
# Condition numbers of XᵀX + α. Least squares drops directions from 1e12, and scikit-learn's
# Cholesky solver warns near 1e16; on a singular XᵀX its errors grow as 1e-16 of the number.
SVD_CONDITION = 1e11
CHOLESKY_CONDITION = 1e14
SINGULAR_CONDITION = 1e7
# A singular value under this share of the largest is rounding, and a refit drops it too.
ROUNDING = 4 * float(np.finfo(np.float64).eps)


def tall_limits(squares: FloatArray, offsets: FloatArray, alpha: float, by_svd: bool) -> FloatArray:
    """Return the limits for training sets with more rows than features; `squares` are penalised."""
    condition = SVD_CONDITION if by_svd else CHOLESKY_CONDITION
    total = squares.sum(axis=-1)
    by_units = np.where(total < condition * alpha, np.inf, condition * squares.min(axis=-1) / total)
    by_offset = SQUARED_OFFSET / (offsets / squares).max(axis=-1)
    return np.asarray(np.minimum(AMPLIFICATION, np.minimum(by_units, by_offset)))


def wide_limits(total: FloatArray, offset: FloatArray) -> FloatArray:
    """Return the limits for sets with no more rows than features, from sums over the columns."""
    return np.asarray(np.minimum(AMPLIFICATION, SQUARED_OFFSET * total / offset))


def penalty_is_felt(total: FloatArray, alpha: float, by_rows: BoolArray) -> BoolArray:
    """Say whether α outweighs the rounding in a wide `Ridge`, which has no other cure for it.

    With fewer rows than features it works with the rows' products, and can take a far smaller α.
    """
    return total < alpha * np.where(by_rows, SVD_CONDITION, SINGULAR_CONDITION)


def null_penalty(X: FloatArray) -> FloatArray:
    """Return c·NNᵀ, where the orthonormal N spans the null space of the tall X.

    Added to XᵀX it picks the shortest solution, and changes nothing else. So it does for a subset
    of the rows, unless that has a larger null space and stays singular.
    """
    if not np.isfinite(squares := np.einsum("ij,ij->j", X, X)).all():
        return np.zeros((len(squares), len(squares)))
    _, lengths, directions = np.linalg.svd(X, full_matrices=False)
    null = directions[lengths <= ROUNDING * lengths[0]]
    projection = null.T @ null
    # Any c would do; the size of the columns involved keeps the system well conditioned.
    size = projection.diagonal() @ squares / max(len(null), 1)
    return np.asarray(size * projection)
