"""Least squares on columns that are exactly dependent, as those of a full one-hot encoding are."""

import numpy as np

from cvstudy.core.arrays import FloatArray

# A singular value under this share of the largest is rounding, and a refit drops it too.
ROUNDING = 4 * float(np.finfo(np.float64).eps)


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
