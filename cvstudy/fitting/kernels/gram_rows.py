"""Rows of each training set's Gram matrix of [X, y], made only when a fit asks for them."""

from typing import Any, NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.core.splits import Splits
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.moments import LARGEST_OFFSET, Removals, column_moments
from cvstudy.fitting.kernels.products import subtract_products

# With up to this many columns, making all the rows at once beats making only those that are used.
NARROW = 64
# A store of Gram rows may hold this many values, or as many as the sample if that is more.
STORED_VALUES = 2**20
# Given a plain 0, numba would compile `write_rows` a second time.
FIRST_ROW: Any = np.int64(0)


class Gram(NamedTuple):
    """G = Z'Z - Σ w z z' - m s s': the sample's, less the removed rows, centred by the shift s."""

    # (B, n, q), with y as the last of the q columns.
    Z: FloatArray
    # (B, slots, q) rows of Z'Z. Row j goes to slot j % slots, and `stored` says which is there.
    whole: FloatArray
    stored: IntArray
    removals: Removals
    # For each of the F splits: its sample, its m, its (q,) shift and its (q,) diagonal of G.
    sample: IntArray
    sizes: FloatArray
    shifts: FloatArray
    squares: FloatArray


class Columns:
    """The columns [X, y] of B samples, and what all the splits of a sample share."""

    def __init__(self, X: FloatArray, y: FloatArray, centred: bool = True) -> None:
        self.Z = np.concatenate([X, y[..., None]], axis=2)
        size, n, q = self.Z.shape
        self._centred = centred
        self._origin = np.einsum("bnq->bq", self.Z) / n if centred else np.zeros((size, q))
        self.Z -= self._origin[:, None]
        if q <= NARROW:
            self._whole, self._stored = self.Z.mT @ self.Z, np.tile(np.arange(q), (size, 1))
        else:
            slots = min(q, max(n, STORED_VALUES // q))
            self._whole, self._stored = np.empty((size, slots, q)), np.full((size, slots), -1)

    def gram(self, splits: Splits) -> tuple[Gram, FloatArray, FloatArray]:
        """Return the splits' Gram matrices, and their columns' (F, q) means and variances.

        The diagonal is NaN where subtraction, or a large offset, has cost too many digits.
        """
        removals, sizes = Removals.of(splits), splits.train_sizes
        shifts, variances = column_moments(self.Z, removals)
        means, squares = np.empty_like(shifts), np.empty_like(shifts)
        stores = self.Z, self._whole, self._stored
        gram = Gram(*stores, removals, splits.sample, sizes, shifts, squares)
        _finish(gram, self._origin, variances, self._centred, means)
        return gram, means, variances


def intercepts(coef: FloatArray, centres: FloatArray) -> FloatArray:
    """Return ȳ - x̄·coef for each split."""
    return np.asarray(centres[:, -1] - np.einsum("fp,fp->f", centres[:, :-1], coef))


@kernel
def _finish(
    gram: Gram, origin: FloatArray, variances: FloatArray, centred: bool, means: FloatArray
) -> None:
    """Fill in the means and the diagonal, and drop the shifts if G is not to be centred."""
    for split in range(len(means)):
        for j in range(means.shape[1]):
            mean = means[split, j] = origin[gram.sample[split], j] + gram.shifts[split, j]
            square = variances[split, j]
            if square > 0 and mean**2 > LARGEST_OFFSET**2 * square:
                square = np.nan
            if not centred:
                square, gram.shifts[split, j] = square + mean**2, 0.0
            gram.squares[split, j] = gram.sizes[split] * square


@inner_kernel
def is_accurate(squares: FloatArray, split: int) -> bool:
    total = 0.0
    for j in range(squares.shape[1]):
        total += squares[split, j]
    return bool(total < np.inf)


@inner_kernel
def write_rows(gram: Gram, split: int, first: int, out: FloatArray) -> None:
    """Fill `out` with rows of the split's G, from row `first` on."""
    Z, whole, shifts, removals = gram.Z, gram.whole, gram.shifts, gram.removals
    sample, q = gram.sample[split], Z.shape[2]
    begin, end = removals.starts[split], removals.starts[split + 1]
    # One removed row goes with the shift, which makes leave-one-out a single pass.
    row, weight = (removals.rows[begin], removals.weights[begin]) if end > begin else (0, 0.0)
    for i in range(len(out)):
        j = first + i
        slot = j if j < whole.shape[1] else j % whole.shape[1]
        if gram.stored[sample, slot] != j:
            _column_products(Z[sample], j, whole[sample, slot])
            gram.stored[sample, slot] = j
        pull, of_row = gram.sizes[split] * shifts[split, j], weight * Z[sample, row, j]
        for k in range(q):
            out[i, k] = (
                whole[sample, slot, k] - pull * shifts[split, k] - of_row * Z[sample, row, k]
            )
    others = slice(begin + 1, end)
    subtract_products(Z[sample], removals.rows[others], removals.weights[others], first, out)


@inner_kernel
def _column_products(Z: FloatArray, j: int, out: FloatArray) -> None:
    for k in range(len(out)):
        out[k] = 0.0
    for row in range(len(Z)):
        value = Z[row, j]
        for k in range(len(out)):
            out[k] += value * Z[row, k]
