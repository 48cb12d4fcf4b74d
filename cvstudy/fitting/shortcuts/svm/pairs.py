"""The choice of the pair to move (Fan, Chen and Lin, 2005). A tie goes to the last place.

A search for the largest float does not vectorise, but one for the largest integer does. So each
value becomes an integer in the same order, whose last bits give way to its place. Two such searches
find the first and the last place that could hold the largest value, and they nearly always agree.
"""

import numpy as np

from cvstudy.core.arrays import Array, FloatArray
from cvstudy.fitting.shortcuts.svm.dual import BAR_DOWN, BAR_UP, SLOPE, curvature, strict_kernel

PLACE_BITS = 2**24 - 1
MAGNITUDE_BITS = 2**63 - 1
LEAST_KEY = -(2**63)


@strict_kernel
def steepest(table: FloatArray, count: int) -> int:
    """Return the place of the highest slope that can rise, or 0 if no place is counted."""
    first, last = LEAST_KEY | PLACE_BITS, LEAST_KEY
    for k in range(count):
        bits = _bits(_height(table, k))
        key = ((bits ^ ((bits >> 63) & MAGNITUDE_BITS)) | PLACE_BITS) ^ k
        first, last = max(first, key), max(last, key ^ PLACE_BITS)
    best = ~first & PLACE_BITS
    for k in range(best + 1, (last & PLACE_BITS) + 1):
        best = k if _height(table, k) >= _height(table, best) else best
    return best


@strict_kernel
def partner(table: FloatArray, count: int, i: int, row: Array, tol: float) -> int:
    """Return the place whose fall gains most with i's rise; -1 if none is `tol` below i's slope."""
    first, last = PLACE_BITS, 0
    for k in range(count):
        key = (_bits(_gain(table, i, k, row[k])) | PLACE_BITS) ^ k
        first, last = max(first, key), max(last, key ^ PLACE_BITS)
    best = ~first & PLACE_BITS
    for k in range(best + 1, (last & PLACE_BITS) + 1):
        best = k if _gain(table, i, k, row[k]) >= _gain(table, i, best, row[best]) else best
    if _gap(table, i, best) >= tol:
        return best
    violations = 0
    for k in range(count):
        violations += _gap(table, i, k) >= tol
    return best if violations else -1


@strict_kernel
def _bits(value: float) -> int:
    return int(np.float64(value).view(np.int64))


@strict_kernel
def _height(table: FloatArray, k: int) -> float:
    return float(table[SLOPE, k] + table[BAR_UP, k])


@strict_kernel
def _gap(table: FloatArray, i: int, k: int) -> float:
    return float(_height(table, i) - (table[SLOPE, k] + table[BAR_DOWN, k]))


@strict_kernel
def _gain(table: FloatArray, i: int, k: int, between: float) -> float:
    gap = _gap(table, i, k)
    return gap * abs(gap) / curvature(table, i, k, between)
