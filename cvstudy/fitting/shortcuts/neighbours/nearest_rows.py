"""The rows of a sample that lie nearest to each of many points, in order."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import kernel

# Distances are formed this many at a time, for at least `FEWEST_POINTS` points.
CHUNK_VALUES = 2**15
FEWEST_POINTS = 128
# Up to this depth, passing every row through a short sorted list beats partitioning.
SHALLOW = 12
# With this many rows for each one wanted, inserting from square tiles of distances beats both.
ROWS_PER_RANK = 100
TILE = 256


class Ordering(NamedTuple):
    """(points, depth) row numbers and their squared distances, nearest first.

    A distance may be out by `rounding(n, p)` times the squared norms of the point and the row.
    """

    rows: IntArray
    distances: FloatArray


def rounding(n: int, p: int) -> float:
    return float(np.finfo(np.float64).eps * (4 * n + p))


@kernel
def lifted(points: FloatArray, origin: FloatArray, scales: FloatArray) -> FloatArray:
    """Return the lines (z, |z|², 1), where z is a point about this origin and in these units."""
    count, p = points.shape
    lines, factors = np.empty((count, p + 2)), np.empty(p)
    for j in range(p):
        factors[j] = 1 / scales[j]
    for i in range(count):
        norm = 0.0
        for j in range(p):
            z = (points[i, j] - origin[j]) * factors[j]
            lines[i, j] = z
            norm += z * z
        lines[i, p], lines[i, p + 1] = norm, 1.0
    return lines


def nearest_rows(rows: FloatArray, points: FloatArray, depth: int) -> Ordering:
    """Order each point's `depth` nearest rows. Both are `lifted`, best about the rows' mean."""
    n, p = len(rows), rows.shape[1] - 2
    depth = min(depth, n)
    # A tree pays once there are enough rows for it to rule most of them out.
    if np.log2(n) > max(8 + 0.7 * p, 1.5 * p + np.log2(depth)):
        distances, found = KDTree(rows[:, :p]).query(points[:, :p], k=np.arange(1, depth + 1))
        return Ordering(np.ascontiguousarray(found, np.int64), np.ascontiguousarray(distances**2))
    # |x - z|² = (-2x, 1, |x|²)·(z, |z|², 1), so that one product gives the distances.
    left = np.hstack([-2 * rows[:, :p], rows[:, [p + 1, p]]])
    if n > ROWS_PER_RANK * max(depth, SHALLOW):
        return _by_insertion(left, points, depth)
    return _by_keys(left, points, depth)


def _by_insertion(left: FloatArray, points: FloatArray, depth: int) -> Ordering:
    """Among many rows, few displace one of a point's nearest, and the rest cost a comparison."""
    found, distances = (
        np.zeros((len(points), depth), np.int64),
        np.full((len(points), depth), np.inf),
    )
    for start in range(0, len(points), TILE):
        chunk = slice(start, start + TILE)
        for first in range(0, len(left), TILE):
            tile = points[chunk] @ left[first : first + TILE].T
            _insert_nearer(tile, first, found[chunk], distances[chunk])
    return Ordering(found, distances)


@kernel
def _insert_nearer(tile: FloatArray, first: int, found: IntArray, distances: FloatArray) -> None:
    last = found.shape[1] - 1
    for point in range(len(tile)):
        farthest = distances[point, last]
        for row in range(tile.shape[1]):
            if tile[point, row] < farthest:
                at = last
                while at > 0 and distances[point, at - 1] > tile[point, row]:
                    found[point, at] = found[point, at - 1]
                    distances[point, at] = distances[point, at - 1]
                    at -= 1
                found[point, at], distances[point, at] = first + row, tile[point, row]
                farthest = distances[point, last]


def _by_keys(left: FloatArray, points: FloatArray, depth: int) -> Ordering:
    n = len(left)
    keys, mask = np.empty((len(points), depth)), 2 ** int(n - 1).bit_length() - 1
    size = max(FEWEST_POINTS, CHUNK_VALUES // n)
    for start in range(0, len(points), size):
        chunk = slice(start, start + size)
        keys[chunk] = _smallest_keys(left, points[chunk], depth, mask)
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
