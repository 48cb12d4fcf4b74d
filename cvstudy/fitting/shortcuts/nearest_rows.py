"""The rows of a sample that lie nearest to each of many points, in order."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.shortcuts.compiled import kernel

# Distances are formed this many at a time, for at least `FEWEST_POINTS` points.
CHUNK_VALUES = 2**15
FEWEST_POINTS = 128
# Up to this depth, passing every row through a short sorted list beats partitioning.
SHALLOW = 12


class Ordering(NamedTuple):
    """(points, depth) row numbers and their squared distances, nearest first.

    A distance may be out by `rounding(n, p)` times the squared norms of the point and the row.
    """

    rows: IntArray
    distances: FloatArray


def rounding(n: int, p: int) -> float:
    return float(np.finfo(np.float64).eps * (4 * n + p))


def nearest_rows(X: FloatArray, points: FloatArray, depth: int) -> Ordering:
    """Order each point's `depth` nearest rows of X. Both are best centred on X's mean."""
    n, p = X.shape
    depth = min(depth, n)
    if np.log2(n) > 8 + 0.7 * p:
        distances, rows = KDTree(X).query(points, k=np.arange(1, depth + 1))
        return Ordering(np.ascontiguousarray(rows, np.int64), np.ascontiguousarray(distances**2))
    # |x - z|² = (-2x, 1, |x|²)·(z, |z|², 1), so that one product gives the distances.
    left = np.column_stack([-2 * X, np.ones(n), np.einsum("ij,ij->i", X, X)])
    right = np.column_stack([points, np.einsum("ij,ij->i", points, points), np.ones(len(points))])
    keys, mask = np.empty((len(points), depth)), 2 ** int(n - 1).bit_length() - 1
    size = max(FEWEST_POINTS, CHUNK_VALUES // n)
    for start in range(0, len(points), size):
        chunk = slice(start, start + size)
        keys[chunk] = _smallest_keys(left, right[chunk], depth, mask)
    return Ordering(keys.view(np.int64) & mask, keys)


def _smallest_keys(left: FloatArray, right: FloatArray, depth: int, mask: int) -> FloatArray:
    """A key is a distance whose last bits hold its row's number, so sorting needs no indices."""
    if depth <= SHALLOW:
        keys = left @ right.T
        _number_lines(keys.view(np.int64), mask)
        return _smallest_in_columns(keys, depth).T
    keys = right @ left.T
    _number_columns(keys.view(np.int64), mask)
    keys.partition(depth - 1)
    return np.sort(keys[:, :depth])


@kernel
def _number_lines(bits: IntArray, mask: int) -> None:
    for row in range(bits.shape[0]):
        for point in range(bits.shape[1]):
            bits[row, point] = bits[row, point] & ~mask | row


@kernel
def _number_columns(bits: IntArray, mask: int) -> None:
    for point in range(bits.shape[0]):
        for row in range(bits.shape[1]):
            bits[point, row] = bits[point, row] & ~mask | row


@kernel
def _smallest_in_columns(keys: FloatArray, depth: int) -> FloatArray:
    """Insert each line into every column's sorted list at once: no branch depends on the data.

    Two lists take turns, as an update in place compiles to masked stores, which are slow.
    """
    old, new = np.full((depth + 1, keys.shape[1]), np.inf), np.empty((depth + 1, keys.shape[1]))
    for point in range(keys.shape[1]):
        old[0, point] = new[0, point] = -np.inf
    for row in range(len(keys)):
        line = keys[row]
        for rank in range(depth):
            before, kept, updated = old[rank], old[rank + 1], new[rank + 1]
            for point in range(len(line)):
                updated[point] = min(kept[point], max(before[point], line[point]))
        old, new = new, old
    return old[1:]
