"""libsvm moves variables that seem settled at a bound behind the active ones, and skips them."""

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.shortcuts.svm.dual import (
    BAR_DOWN,
    BAR_UP,
    BETA,
    LINES,
    SLOPE,
    Dual,
    extreme_slopes,
    is_free,
    strict_kernel,
)
from cvstudy.fitting.shortcuts.svm.kernel_rows import KernelRows


@strict_kernel
def shrink(dual: Dual, active: int, top: float, bottom: float) -> int:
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
def restore(dual: Dual, kernel: KernelRows, active: int) -> bool:
    """Bring the skipped variables' slopes up to date, and say whether they were still settled."""
    table, variables = dual.table, dual.variables
    slopes, skipped = table[SLOPE, active:], variables[active : dual.size]
    for k in range(len(skipped)):
        slopes[k] = dual.targets[skipped[k]] - dual.bound_part[skipped[k]]
    for place in range(active):
        if is_free(table, place):
            row, beta = kernel.values[kernel.rows[variables[place]]], table[BETA, place]
            for k in range(len(skipped)):
                slopes[k] -= beta * row[np.uint64(skipped[k])]
    return extreme_slopes(table, active) == extreme_slopes(table, dual.size)


@strict_kernel
def _is_settled(table: FloatArray, k: int, top: float, bottom: float) -> bool:
    """Say whether a variable is at a bound, with no partner that could move it off."""
    slope = table[SLOPE, k]
    return bool((table[BAR_UP, k] and slope > top) or (table[BAR_DOWN, k] and slope < bottom))
