"""Minimise ½‖y - Xw‖² + Σ l1_j |w_j| + ½ Σ l2_j w_j² from the rows of a Gram matrix."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.cholesky import factorise, solve
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.gram_rows import FIRST_ROW, NARROW, Gram, write_rows

# The active columns count as dependent when one keeps less than this share of its squares.
LEAST_PIVOT = 1e-6


class Descent(NamedTuple):
    """One training set's problem, and how far its solution has come."""

    w: FloatArray
    # One row of q: X'r, then y'r, for the residuals r.
    slopes: FloatArray
    l1: FloatArray
    l2: FloatArray
    # 1 / (G_jj + l2_j), or 0 for a constant column; and the scaler's unit for each column.
    per_curvature: FloatArray
    units: FloatArray
    # Row j of G is in rows[j % slots] if `stored` says so.
    rows: FloatArray
    stored: IntArray

    @classmethod
    def blank(cls, slots: int, q: int) -> "Descent":
        w, l1, l2, per_curvature, units = np.ones((5, q - 1))
        rows, stored = np.empty((slots, q)), np.empty(slots, dtype=np.int64)
        return cls(w, np.empty((1, q)), l1, l2, per_curvature, units, rows, stored)


@inner_kernel
def start(gram: Gram, split: int, l1: float, l2: float, units: FloatArray, state: Descent) -> None:
    """Set w to 0, with the penalties l1 and l2 a row on the coefficients of X / units."""
    p, m = len(state.w), gram.sizes[split]
    for j in range(p):
        unit, squares = units[split, j], gram.squares[split, j]
        state.w[j], state.units[j] = 0.0, unit
        state.l1[j], state.l2[j] = m * l1 * unit, m * l2 * unit**2
        state.per_curvature[j] = 1 / (squares + state.l2[j]) if squares > 0 else 0.0
    for slot in range(len(state.stored)):
        state.stored[slot] = slot if p < NARROW else -1
    if p < NARROW:
        write_rows(gram, split, FIRST_ROW, state.rows)
        for k in range(p + 1):
            state.slopes[0, k] = state.rows[p, k]
    else:
        write_rows(gram, split, p, state.slopes)


@inner_kernel
def sweep(gram: Gram, split: int, state: Descent) -> tuple[float, float, float]:
    """Minimise over each coefficient in turn.

    Return the largest step and the largest coefficient, in the scaler's units, and the sum of
    squares of each step's change in the fitted values.
    """
    w, slopes, l1, _, per_curvature, units, rows, stored = state
    squares, largest_step, largest, moved = gram.squares, 0.0, 0.0, 0.0
    for j in range(len(w)):
        if w[j] == 0 and abs(slopes[0, j]) <= l1[j]:
            continue
        pull = slopes[0, j] + squares[split, j] * w[j]
        new = (pull - min(max(pull, -l1[j]), l1[j])) * per_curvature[j]
        step, w[j] = new - w[j], new
        largest = max(largest, abs(new) * units[j])
        if step != 0:
            slot = j if j < len(stored) and stored[j] == j else _fetch(gram, split, j, rows, stored)
            for k in range(slopes.shape[1]):
                slopes[0, k] -= step * rows[slot, k]
            largest_step = max(largest_step, abs(step) * units[j])
            moved += step**2 * squares[split, j]
    return largest_step, largest, moved


@inner_kernel
def duality_gap(state: Descent) -> float:
    """Return the objective less the dual's value at the residuals, shrunk to be feasible."""
    w, slopes, l1, l2 = state.w, state.slopes, state.l1, state.l2
    along_y = slopes[0, len(w)]
    # The l2 penalty counts as further rows of residuals.
    squares, penalty, excess = along_y, 0.0, 1.0
    for j in range(len(w)):
        slope = slopes[0, j] - l2[j] * w[j]
        squares -= w[j] * slope
        penalty += l1[j] * abs(w[j])
        excess = max(excess, abs(slope) / l1[j])
    return float(squares * (1 + 1 / excess**2) / 2 + penalty - along_y / excess)


@kernel
def leap(gram: Gram, split: int, state: Descent) -> None:
    """Go straight to the minimum for the present signs, or as far as the first change of sign.

    Sweeps crawl where the active columns are correlated. Nothing moves if they are dependent.
    """
    w, slopes, l1, l2, _, _, rows, stored = state
    active, size = np.empty(len(w), dtype=np.int64), 0
    for j in range(len(w)):
        active[size] = j
        size += w[j] != 0
    if size > len(stored):
        return
    system, steps = np.empty((size, size)), np.empty(size)
    for i in range(size):
        j = active[i]
        slot = _fetch(gram, split, j, rows, stored)
        for k in range(i + 1):
            system[i, k] = rows[slot, active[k]]
        system[i, i] += l2[j]
        steps[i] = slopes[0, j] - l2[j] * w[j] - (l1[j] if w[j] > 0 else -l1[j])
    if not factorise(system, size):
        return
    solve(system, steps, size)
    share = 1.0
    for i in range(size):
        j = active[i]
        if system[i, i] ** 2 < LEAST_PIVOT * gram.squares[split, j]:
            return
        if steps[i] * w[j] < 0:
            share = min(share, -w[j] / steps[i])
    for i in range(size):
        w[active[i]] += share * steps[i]
        slot = _fetch(gram, split, active[i], rows, stored)
        for k in range(slopes.shape[1]):
            slopes[0, k] -= share * steps[i] * rows[slot, k]


@inner_kernel
def _fetch(gram: Gram, split: int, j: int, rows: FloatArray, stored: IntArray) -> int:
    slot = j % len(stored)
    if stored[slot] != j:
        write_rows(gram, split, j, rows[slot : slot + 1])
        stored[slot] = j
    return slot
