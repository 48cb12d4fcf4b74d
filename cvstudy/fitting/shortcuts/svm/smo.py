"""Sequential minimal optimisation, in libsvm's very steps: each moves one pair of variables."""

from functools import partial

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.compiled import inlined_kernel
from cvstudy.fitting.shortcuts.svm.dual import (
    BETA,
    HIGH,
    LOW,
    SLOPE,
    Dual,
    curvature,
    extreme_slopes,
    is_free,
    set_beta,
    strict_kernel,
)
from cvstudy.fitting.shortcuts.svm.kernel_rows import KernelRows, make_row
from cvstudy.fitting.shortcuts.svm.pairs import partner, steepest
from cvstudy.fitting.shortcuts.svm.shrinking import restore, shrink

MOST_STEPS_BETWEEN_SHRINKS = 1000
# A linear kernel's small values can round otherwise unnoticed, which a very long path feels.
MOST_STEPS, MOST_LINEAR_STEPS_A_VARIABLE = 10**8, 1000
# A variable within this share of its range from a bound may be there by rounding.
HAIR = 1e-12


@strict_kernel
def solve(dual: Dual, kernel: KernelRows, tol: float, shrinking: bool) -> float:
    """Go on until no pair's slopes differ by `tol`. Return the intercept, or NaN to refit."""
    table, size = dual.table, dual.size
    period = min(size, MOST_STEPS_BETWEEN_SHRINKS)
    active, countdown = size, period + 1
    is_in_order, was_restored, shrank_rightly, may_have_hair = True, False, True, False
    for _ in range(MOST_STEPS if kernel.gamma else MOST_LINEAR_STEPS_A_VARIABLE * size):
        countdown -= 1
        if countdown == 0 and shrinking:
            top, bottom = extreme_slopes(table, active)
            if not was_restored and top - bottom <= 10 * tol:
                shrank_rightly &= restore(dual, kernel, active)
                active, was_restored = size, True
            active = shrink(dual, active, top, bottom)
            countdown, is_in_order = period, is_in_order and active == size
        count = table.shape[1] if is_in_order else active
        i = steepest(table, count)
        _fetch(dual, kernel, 0 if is_in_order else count, i, 0)
        first = kernel.values[kernel.rows[i]] if is_in_order else dual.gathered[0]
        j = partner(table, count, i, first, tol)
        if j < 0 and active < size:
            # Look at them all, and if that finds a pair, shrink again after its step.
            shrank_rightly &= restore(dual, kernel, active)
            active, countdown = size, 2
        elif j < 0:
            is_sure = not (may_have_hair and _feels_hairs(table, kernel, shrank_rightly))
            return _intercept(table) if is_sure else np.nan
        else:
            _fetch(dual, kernel, 0 if is_in_order else count, j, 1)
            second = kernel.values[kernel.rows[j]] if is_in_order else dual.gathered[1]
            new_i, new_j, is_close = _best_pair(table, i, j, first[j])
            rise, fall = new_i - table[BETA, i], new_j - table[BETA, j]
            for k in range(count):
                table[SLOPE, k] -= first[k] * rise + second[k] * fall
            _move(dual, kernel, i, new_i)
            _move(dual, kernel, j, new_j)
            may_have_hair |= is_close
    return np.nan


@strict_kernel
def _best_pair(table: FloatArray, i: int, j: int, between: float) -> tuple[float, float, bool]:
    """Raise β_i and lower β_j until their slopes meet, or one reaches its bound.

    Also say whether two free variables reached theirs together, which can leave one a hair short.
    """
    old_i, old_j, high, low = table[BETA, i], table[BETA, j], table[HIGH, i], table[LOW, j]
    step = (table[SLOPE, i] - table[SLOPE, j]) / curvature(table, i, j, between)
    new_i, new_j, total = old_i + step, old_j - step, old_i + old_j
    if total > high + low:
        if new_i > high:
            new_i, new_j = high, total - high
    elif new_j < low:
        new_i, new_j = total - low, low
    short = abs(high - new_i) + abs(new_j - low)
    return new_i, new_j, is_free(table, i) and short < HAIR * (high - table[LOW, i])


@partial(inlined_kernel, fastmath=False)
def _move(dual: Dual, kernel: KernelRows, place: int, beta: float) -> None:
    table, bound_part = dual.table, dual.bound_part
    limit = table[HIGH, place] + table[LOW, place]
    arrivals = int(abs(beta) >= abs(limit)) - int(abs(table[BETA, place]) >= abs(limit))
    set_beta(table, place, beta)
    if arrivals:
        row, change = kernel.values[kernel.rows[dual.variables[place]]], arrivals * limit
        for k in range(len(bound_part)):
            bound_part[k] += change * row[k]


@partial(inlined_kernel, fastmath=False)
def _fetch(dual: Dual, kernel: KernelRows, count: int, place: int, slot: int) -> None:
    """Make one variable's kernel row, and gather its values at the first `count` places."""
    variables, row = dual.variables, kernel.rows[dual.variables[place]]
    if not kernel.is_made[row]:
        make_row(kernel, row)
    values, gathered = kernel.values[row], dual.gathered[slot]
    for k in range(count):
        gathered[k] = values[np.uint64(variables[k])]


@strict_kernel
def _feels_hairs(table: FloatArray, kernel: KernelRows, shrank_rightly: bool) -> bool:
    """Say whether libsvm could have left other hairs than these, and so have ended elsewhere.

    A hair can set the intercept, or take a step to remove, which changes what is shrunk. The
    linear kernel's diagonal is not rounded, so it passes on the last bit of every feature.
    """
    is_doubtful, is_linear = kernel.is_doubtful[0], kernel.gamma == 0
    if not _is_pinned(table):
        return bool(is_doubtful or is_linear)
    return not shrank_rightly and (is_doubtful or (is_linear and kernel.products.is_scaled))


@strict_kernel
def _is_pinned(table: FloatArray) -> bool:
    """Say whether some variables are free, and none by a mere hair."""
    is_any = False
    for k in range(table.shape[1]):
        if is_free(table, k):
            low, beta, high, is_any = table[LOW, k], table[BETA, k], table[HIGH, k], True
            if min(high - beta, beta - low) < HAIR * (high - low):
                return False
    return is_any


@strict_kernel
def _intercept(table: FloatArray) -> float:
    """Return the free variables' mean slope, or else the middle of the range that is left."""
    total, free = 0.0, 0
    for k in range(table.shape[1]):
        total += table[SLOPE, k] if is_free(table, k) else 0.0
        free += is_free(table, k)
    if free:
        return total / free
    top, bottom = extreme_slopes(table, table.shape[1])
    return (top + bottom) / 2
