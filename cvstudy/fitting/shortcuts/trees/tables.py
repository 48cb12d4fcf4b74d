"""Samples with each feature sorted once, for all their folds, trees and bootstrap draws."""

from typing import Any, NamedTuple

import numpy as np

from cvstudy.core.arrays import Array, FloatArray
from cvstudy.fitting.shortcuts.trees.native import Pointer, entry, shifted, step

EPSILON = float(np.finfo(np.float64).eps)
# scikit-learn never cuts between feature values that are this close.
SAME = np.float32(1e-7)
# Responses whose squared gap is this many roundings of the sum of squares are surely told apart.
CLEAR_ROUNDINGS = 256


class Presorted(NamedTuple):
    """B samples, or after `one_sample` just one."""

    n: int
    p: int
    # (B, p, n): the values in float32, the rows in their order, and each row's place in it.
    X: Pointer
    order: Pointer
    rank: Pointer
    # (B, p): whether any two values are the `SAME`.
    has_ties: Pointer
    # (B, n). Rows that nearly tie, in any feature or in y, share a bit of `twins`.
    y: Pointer
    twins: Pointer

    def between(self, first: int, stop: int) -> "Presorted":
        return Presorted(self.n, self.p, *(field[first:stop] for field in self[2:]))


def sorted_table(X: Array, y: FloatArray) -> Presorted:
    """Sort (B, n, p) float32 features. Equal values keep the order of their rows."""
    size, n, p = X.shape
    columns = np.ascontiguousarray(X.transpose(0, 2, 1)) + np.float32(0)
    # As integers that sort as the floats do, with the row in their low half.
    bits = columns.view(np.int32)
    keys = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64) << 32 | np.arange(n)
    keys.sort()
    order = keys.astype(np.int32)
    blanks = np.empty_like(order), np.zeros((size, p), dtype=np.uint8)
    table = Presorted(n, p, columns, order, *blanks, y, np.zeros((size, n), dtype=np.int64))
    gaps = np.sqrt(CLEAR_ROUNDINGS * EPSILON * (1 + (y * y).sum(axis=1)))
    _rank_and_find_twins(table, np.argsort(y), gaps)
    return table


@entry
def _rank_and_find_twins(table: Presorted, by_y: Array, gaps: FloatArray) -> None:
    for sample in range(len(gaps)):
        y, twins, bit = table.y[sample], table.twins[sample], 0
        for feature in range(table.p):
            values, rows = table.X[sample, feature], table.order[sample, feature]
            for place in range(table.n):
                table.rank[sample, feature, rows[place]] = place
            before, bit = bit, _mark_twins(values, rows, SAME, twins, bit)
            table.has_ties[sample, feature] = bit > before
        _mark_twins(y, by_y[sample], gaps[sample], twins, bit)


@step
def _mark_twins(values: Array, rows: Array, gap: Any, twins: Array, runs: int) -> int:
    """Give each run of close values the next of 64 bits in turn, and return the runs so far."""
    was_close = False
    for place in range(1, len(rows)):
        low, high = rows[place - 1], rows[place]
        is_close = values[high] <= values[low] + gap
        if is_close:
            runs += not was_close
            twins[low] |= 1 << runs % 64
            twins[high] |= 1 << runs % 64
        was_close = is_close
    return runs


@step
def one_sample(tables: Presorted, sample: int) -> Presorted:
    n, p = tables.n, tables.p
    return Presorted(
        n,
        p,
        shifted(tables.X, sample * p * n),
        shifted(tables.order, sample * p * n),
        shifted(tables.rank, sample * p * n),
        shifted(tables.has_ties, sample * p),
        shifted(tables.y, sample * n),
        shifted(tables.twins, sample * n),
    )


@step
def has_twins(table: Presorted, rows: Pointer, size: int) -> bool:
    """Say whether two of the rows may nearly tie. If not, they certainly do not."""
    seen = 0
    for k in range(size):
        if seen & table.twins[rows[k]]:
            return True
        seen |= table.twins[rows[k]]
    return False


@step
def is_constant(table: Presorted, feature: int, rows: Pointer, size: int) -> bool:
    if not table.has_ties[feature]:
        return False
    values = shifted(table.X, feature * table.n)
    low = high = values[rows[0]]
    for k in range(1, size):
        low, high = min(low, values[rows[k]]), max(high, values[rows[k]])
        if high > low + SAME:
            return False
    return True
