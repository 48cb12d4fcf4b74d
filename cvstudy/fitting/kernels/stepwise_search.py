"""Forward selection, as a Cholesky factorisation that pivots on the best next feature."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.gram_rows import Gram, write_rows
from cvstudy.fitting.kernels.subset_criterion import REDUNDANT, TIE


class Path(NamedTuple):
    """The features in the order of entry, and rss[k], the share of y that the first k leave."""

    order: IntArray
    rss: FloatArray
    # Given the features so far: each column's sum of squares, and its (1, q) product with y.
    left: FloatArray
    cross: FloatArray
    factor: FloatArray

    @classmethod
    def blank(cls, steps: int, q: int) -> "Path":
        order, rss = np.empty(q - 1, dtype=np.int64), np.empty(steps + 1)
        return cls(order, rss, np.empty(q), np.empty((1, q)), np.empty((steps, q)))


@inner_kernel
def walk_forward(gram: Gram, split: int, steps: int, path: Path) -> int:
    """Fill in the path, and return its length: `steps`, unless only redundant features are left."""
    squares, y = gram.squares[split], len(path.order)
    write_rows(gram, split, y, path.cross)
    for j in range(y + 1):
        path.left[j] = squares[j]
    path.rss[0] = 1.0
    for step in range(steps):
        j, gain = _best_addition(path.left, path.cross[0], squares)
        if j < 0:
            return step
        path.order[step], path.rss[step + 1] = j, path.rss[step] - gain
        if step + 1 < steps:
            write_rows(gram, split, j, path.factor[step : step + 1])
            _project_out(j, step, path.factor, path.left, path.cross[0])
    return steps


@inner_kernel
def _best_addition(left: FloatArray, cross: FloatArray, squares: FloatArray) -> tuple[int, float]:
    """Return the first feature with the largest fall in RSS, cross² / left; -1 if there is none."""
    best, most = -1, -1.0
    per_y = 1 / squares[-1] if squares[-1] > 0 else 0.0
    for j in range(len(left) - 1):
        if squares[j] > 0 and left[j] > REDUNDANT * squares[j]:
            gain = cross[j] / left[j] * cross[j] * per_y
            if gain > most + TIE:
                best, most = j, gain
    return best, most


@inner_kernel
def _project_out(
    j: int, step: int, factor: FloatArray, left: FloatArray, cross: FloatArray
) -> None:
    """Turn row j of G, in factor[step], into the factor's next row, and remove it from the rest."""
    for earlier in range(step):
        overlap = factor[earlier, j]
        for k in range(len(left)):
            factor[step, k] -= overlap * factor[earlier, k]
    per_length = 1 / np.sqrt(left[j])
    along_y = cross[j] * per_length
    for k in range(len(left)):
        factor[step, k] *= per_length
        left[k] -= factor[step, k] ** 2
        cross[k] -= factor[step, k] * along_y
    left[j] = 0.0
