"""The state of the problem: maximise t·β - ½ βᵀKβ, with Σβ = 0 and low ≤ β ≤ high.

The slopes are t - Kβ. A step leaves two of them equal but for rounding, which may then decide the
next choice. So all arithmetic on them is done in libsvm's order, with no fast-math.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import Array, FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel

strict_kernel = partial(inner_kernel, fastmath=False)

# The lines of `Dual.table`. A variable's slope plus its BAR_UP is -∞ if it cannot rise, and plus
# its BAR_DOWN is +∞ if it cannot fall. DIAGONAL is the kernel's, which libsvm keeps in float64.
BETA, SLOPE, LOW, HIGH, DIAGONAL, BAR_UP, BAR_DOWN = range(7)
LINES = 7
# Stands in for a curvature that is not positive.
LEAST_CURVATURE = 1e-12


class Dual(NamedTuple):
    """The l variables are padded with some whose bounds are both 0. Shrinking reorders them."""

    size: int
    # (LINES, l) by place, and the variable that is in each place.
    table: FloatArray
    variables: IntArray
    # (l,) by variable: t, and Kβ summed over the variables that are at a bound other than 0.
    targets: FloatArray
    bound_part: FloatArray
    # Room for (2, l) float32 kernel rows by place.
    gathered: Array


@strict_kernel
def set_beta(table: FloatArray, k: int, beta: float) -> None:
    table[BETA, k] = beta
    table[BAR_UP, k] = 0.0 if beta < table[HIGH, k] else -np.inf
    table[BAR_DOWN, k] = 0.0 if beta > table[LOW, k] else np.inf


@strict_kernel
def is_free(table: FloatArray, k: int) -> bool:
    return bool(table[BAR_UP, k] == table[BAR_DOWN, k])


@strict_kernel
def curvature(table: FloatArray, i: int, j: int, between: float) -> float:
    """Return K_ii + K_jj - 2 K_ij: how fast the slopes meet as β_i rises and β_j falls."""
    value = table[DIAGONAL, i] + table[DIAGONAL, j] - 2.0 * between
    return float(value) if value > 0 else LEAST_CURVATURE


@strict_kernel
def extreme_slopes(table: FloatArray, count: int) -> tuple[float, float]:
    """Return the highest slope that can rise and the lowest that can fall, in the first places."""
    top, bottom = -np.inf, np.inf
    for k in range(count):
        top = max(top, table[SLOPE, k] + table[BAR_UP, k])
        bottom = min(bottom, table[SLOPE, k] + table[BAR_DOWN, k])
    return top, bottom
