"""Each training set's class priors and means."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.moments import Removals
from cvstudy.fitting.shortcut import Problem


class Classes(NamedTuple):
    """B samples about their own class means: row i is means[y[i]] + residuals[i]."""

    y: IntArray
    # (B, K), (B, K, p) and (B, n, p).
    sizes: FloatArray
    means: FloatArray
    residuals: FloatArray

    @classmethod
    def of(cls, problem: Problem) -> "Classes":
        members = (problem.y[:, None, :] == np.arange(problem.n_classes)[:, None]).astype(float)
        sizes = members.sum(axis=2)
        # Measured from the first row, a constant column has residuals of exactly zero.
        residuals = problem.X - problem.X[:, :1]
        means = members @ residuals / np.maximum(sizes, 1)[..., None]
        residuals -= members.transpose(0, 2, 1) @ means
        return cls(problem.y, sizes, means + problem.X[:, :1], residuals)


@inner_kernel
def class_shifts(
    classes: Classes,
    removals: Removals,
    sample: int,
    split: int,
    sizes: FloatArray,
    out: FloatArray,
) -> None:
    """Write the (K, p) class means of a training set with these sizes, less its sample's."""
    for k in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[k, j] = 0.0
    for at in range(removals.starts[split], removals.starts[split + 1]):
        row = removals.rows[at]
        k = classes.y[sample, row]
        share = removals.weights[at] / sizes[k]
        for j in range(out.shape[1]):
            out[k, j] -= share * classes.residuals[sample, row, j]


def are_priors(priors: object, n_classes: int) -> bool:
    """Say whether these are None or positive probabilities, one for each class."""
    if priors is None:
        return True
    values = np.asarray(priors)
    is_vector = values.shape == (n_classes,) and values.dtype == np.float64
    return bool(is_vector and (values > 0).all() and abs(values.sum() - 1) < 1e-12)


def class_priors(priors: object, sizes: FloatArray) -> FloatArray:
    """Return the (F, K) priors: the given ones, or else each class's share of the rows."""
    if priors is not None:
        return np.tile(np.asarray(priors), (len(sizes), 1))
    shares: FloatArray = sizes / (sizes @ np.ones((sizes.shape[1], 1)))
    return shares
