"""Sequential minimal optimisation, in libsvm's very steps (Fan, Chen and Lin, 2005).

Maximise t·β - ½ βᵀKβ with Σβ = 0 and low ≤ β ≤ high. The slopes are t - Kβ. Each step raises one
variable and lowers another by as much. It leaves their slopes equal but for rounding, which may
then decide the next choice: so the arithmetic here is done in libsvm's order, with no fast-math.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import Array, FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.shortcuts.svm.kernel_rows import KernelRows, make_row

strict_kernel = partial(inner_kernel, fastmath=False)

# Stands in for a curvature that is not positive.
LEAST_CURVATURE = 1e-12
MOST_STEPS_BETWEEN_SHRINKS = 1000
HAIR = 1e-12
MOST_STEPS = 10**8
# The lines of `Dual.table`. A variable's slope plus its BAR_UP is -∞ if it cannot rise, and plus
# its BAR_DOWN is +∞ if it cannot fall. DIAGONAL is the kernel's, which libsvm keeps in float64.
BETA, SLOPE, LOW, HIGH, DIAGONAL, BAR_UP, BAR_DOWN = range(7)
LINES = 7
MAGNITUDE_BITS = 2**63 - 1


class Dual(NamedTuple):
    """Variables that seem settled at a bound are moved behind the active ones, and left alone."""

    # (LINES, l) by place, and the variable that is in each place.
    table: FloatArray
    variables: IntArray
    # (l,) by variable: t, and Kβ summed over the variables that are at a bound other than 0.
    targets: FloatArray
    bound_part: FloatArray
    # Room for (l,) sort keys, and for (2, l) float32 kernel rows by place.
    keys: IntArray
    gathered: Array


@strict_kernel
def solve(dual: Dual, kernel: KernelRows, tol: float, shrinking: bool) -> float:
    """Go from β = 0 until no pair's slopes differ by `tol`, and return the intercept."""
    table, size = dual.table, len(dual.targets)
    _start(dual)
    period = min(size, MOST_STEPS_BETWEEN_SHRINKS)
    active, countdown, is_in_order, was_restored = size, period + 1, True, False
    is_sure = True
    for _ in range(MOST_STEPS):
        countdown -= 1
        if countdown == 0 and shrinking:
            top, bottom = _extreme_slopes(table, active)
            if not was_restored and top - bottom <= 10 * tol:
                active, was_restored = _restore(dual, kernel, active), True
            active = _shrink(dual, active, top, bottom)
            countdown, is_in_order = period, is_in_order and active == size
        i, j = _choose(dual, kernel, active, is_in_order, tol)
        if j < 0 and active < size:
            active, countdown = _restore(dual, kernel, active), 1
            i, j = _choose(dual, kernel, active, is_in_order, tol)
        if j < 0:
            return _intercept(table) if is_sure or kernel.gamma else np.nan
        is_sure &= _step(dual, kernel, active, is_in_order, i, j)
    return np.nan


@strict_kernel
def _start(dual: Dual) -> None:
    for k in range(len(dual.targets)):
        dual.table[BETA, k], dual.table[SLOPE, k] = 0.0, dual.targets[k]
        dual.variables[k], dual.bound_part[k] = k, 0.0
        _set_bars(dual.table, k)


@partial(strict_kernel, forceinline=True)
def _choose(
    dual: Dual, kernel: KernelRows, active: int, is_in_order: bool, tol: float
) -> tuple[int, int]:
    """Return the steepest variable that can rise, and the partner with which it gains most.

    The partner is -1 if the solver is done. Integer keys let the searches vectorise.
    """
    table, keys, best = dual.table, dual.keys, -MAGNITUDE_BITS
    for k in range(active):
        bits = np.float64(table[SLOPE, k] + table[BAR_UP, k]).view(np.int64)
        keys[k] = key = bits ^ ((bits >> 63) & MAGNITUDE_BITS)
        best = max(best, key)
    i = _last_place(keys, active, best)
    if i < 0:
        return i, -1
    top, diagonal = table[SLOPE, i] + table[BAR_UP, i], table[DIAGONAL, i]
    _fetch(dual, kernel, 0 if is_in_order else active, i, 0)
    row = kernel.values[kernel.rows[i]] if is_in_order else dual.gathered[0]
    best = violations = 0
    for k in range(active):
        rise = top - (table[SLOPE, k] + table[BAR_DOWN, k])
        gain = rise * rise / _curvature(diagonal, table[DIAGONAL, k], row[k])
        keys[k] = key = np.float64(gain if rise > 0 else 0.0).view(np.int64)
        best, violations = max(best, key), violations + (rise >= tol)
    return i, _last_place(keys, active, best) if violations else -1


@partial(strict_kernel, forceinline=True)
def _step(dual: Dual, kernel: KernelRows, active: int, is_in_order: bool, i: int, j: int) -> bool:
    """Move a pair to their best within the bounds. Say whether rounding played no part in that.

    It does if two free variables reach their bounds together: one may be left a hair short.
    """
    table = dual.table
    first = kernel.values[kernel.rows[i]] if is_in_order else dual.gathered[0]
    _fetch(dual, kernel, 0 if is_in_order else active, j, 1)
    second = kernel.values[kernel.rows[j]] if is_in_order else dual.gathered[1]
    old_i, old_j = table[BETA, i], table[BETA, j]
    curvature = _curvature(table[DIAGONAL, i], table[DIAGONAL, j], first[j])
    step = (table[SLOPE, i] - table[SLOPE, j]) / curvature
    new_i, new_j, total = old_i + step, old_j - step, old_i + old_j
    high, low = table[HIGH, i], table[LOW, j]
    if total > high + low:
        if new_i > high:
            new_i, new_j = high, total - high
    elif new_j < low:
        new_i, new_j = total - low, low
    short = abs(high - new_i) + abs(new_j - low)
    is_sure = not (_is_free(table, i) and short < HAIR * (table[HIGH, i] - table[LOW, i]))
    rise, fall, slopes = new_i - old_i, new_j - old_j, table[SLOPE]
    for k in range(active):
        slopes[k] -= first[k] * rise + second[k] * fall
    _move(dual, kernel, i, new_i)
    _move(dual, kernel, j, new_j)
    return is_sure


@partial(strict_kernel, forceinline=True)
def _move(dual: Dual, kernel: KernelRows, place: int, beta: float) -> None:
    table, bound_part = dual.table, dual.bound_part
    limit = table[HIGH, place] + table[LOW, place]
    arrivals = int(abs(beta) >= abs(limit)) - int(abs(table[BETA, place]) >= abs(limit))
    table[BETA, place] = beta
    _set_bars(table, place)
    if arrivals:
        row, change = kernel.values[kernel.rows[dual.variables[place]]], arrivals * limit
        for k in range(len(bound_part)):
            bound_part[k] += change * row[k]


@partial(strict_kernel, forceinline=True)
def _fetch(dual: Dual, kernel: KernelRows, count: int, place: int, slot: int) -> None:
    """Make one variable's kernel row, and gather its values at the first `count` places."""
    variables, row = dual.variables, kernel.rows[dual.variables[place]]
    if not kernel.is_made[row]:
        make_row(kernel, row)
    values, gathered = kernel.values[row], dual.gathered[slot]
    for k in range(count):
        gathered[k] = values[np.uint64(variables[k])]


@strict_kernel
def _curvature(first: float, second: float, between: float) -> float:
    curvature = first + second - 2.0 * between
    return curvature if curvature > 0 else LEAST_CURVATURE


@strict_kernel
def _last_place(keys: IntArray, active: int, key: int) -> int:
    place = -1
    for k in range(active):
        place = max(place, k if keys[k] == key else -1)
    return place


@strict_kernel
def _set_bars(table: FloatArray, k: int) -> None:
    table[BAR_UP, k] = 0.0 if table[BETA, k] < table[HIGH, k] else -np.inf
    table[BAR_DOWN, k] = 0.0 if table[BETA, k] > table[LOW, k] else np.inf


@strict_kernel
def _extreme_slopes(table: FloatArray, active: int) -> tuple[float, float]:
    """Return the highest slope that can rise and the lowest that can fall."""
    top, bottom = -np.inf, np.inf
    for k in range(active):
        top = max(top, table[SLOPE, k] + table[BAR_UP, k])
        bottom = min(bottom, table[SLOPE, k] + table[BAR_DOWN, k])
    return top, bottom


@strict_kernel
def _shrink(dual: Dual, active: int, top: float, bottom: float) -> int:
    """Swap each settled variable with the last unsettled one, and return how many are left."""
    table, variables, k = dual.table, dual.variables, 0
    while k < active:
        if _is_settled(table, k, top, bottom):
            active -= 1
            while active > k and _is_settled(table, active, top, bottom):
                active -= 1
            variables[k], variables[active] = variables[active], variables[k]
            for line in range(LINES):
                table[line, k], table[line, active] = table[line, active], table[line, k]
        k += 1
    return active


@strict_kernel
def _is_settled(table: FloatArray, k: int, top: float, bottom: float) -> bool:
    """Say whether a variable is at a bound, with no partner that could move it off."""
    slope = table[SLOPE, k]
    return bool((table[BAR_UP, k] and slope > top) or (table[BAR_DOWN, k] and slope < bottom))


@strict_kernel
def _restore(dual: Dual, kernel: KernelRows, active: int) -> int:
    """Bring the settled variables' slopes up to date, and return the number of all variables."""
    table, variables, size = dual.table, dual.variables, len(dual.targets)
    slopes, settled = table[SLOPE, active:], variables[active:]
    for k in range(len(settled)):
        slopes[k] = dual.targets[settled[k]] - dual.bound_part[settled[k]]
    for place in range(active):
        if _is_free(table, place):
            row, beta = kernel.values[kernel.rows[variables[place]]], table[BETA, place]
            for k in range(len(settled)):
                slopes[k] -= beta * row[np.uint64(settled[k])]
    return size


@strict_kernel
def _is_free(table: FloatArray, k: int) -> bool:
    return bool(table[BAR_UP, k] == table[BAR_DOWN, k])


@strict_kernel
def _intercept(table: FloatArray) -> float:
    """Return the free variables' mean slope, or else the middle of the range that is left."""
    total, free = 0.0, 0
    for k in range(table.shape[1]):
        if _is_free(table, k):
            total, free = total + table[SLOPE, k], free + 1
    if free:
        return total / free
    top, bottom = _extreme_slopes(table, table.shape[1])
    return (top + bottom) / 2
