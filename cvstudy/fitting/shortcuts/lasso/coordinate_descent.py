"""scikit-learn's sweeps and stopping rule for ½‖y - Xw‖² + Σ l1_j |w_j| + ½ Σ l2_j w_j².

A step in w_j subtracts a multiple of line j from a tracked vector. The lines are the columns of
[X, y], and the residuals r are tracked; or they are the rows of its Gram matrix, and [X, y]'r is.
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.compiled import inlined_kernel


class Descent(NamedTuple):
    """One training set's problem, and how far its solution has come. Each array is (p,)."""

    w: FloatArray
    l1: FloatArray
    l2: FloatArray
    # ‖x_j‖², 1 / (‖x_j‖² + l2_j), and the scaler's unit.
    squares: FloatArray
    per_curvature: FloatArray
    units: FloatArray
    # w_j stays at zero until the residuals have travelled this far; infinite for a constant column.
    wakes: FloatArray

    @classmethod
    def blank(cls, p: int) -> "Descent":
        return cls(*np.zeros((len(cls._fields), p)))


class Lines(NamedTuple):
    # (p + 1, length), then the tracked vector and room for a copy of it.
    lines: FloatArray
    tracked: FloatArray
    before: FloatArray
    is_gram: bool


@inlined_kernel
def descend(state: Descent, form: Lines, tol: float, max_iter: int) -> bool:
    """Go from w = 0 to where scikit-learn stops, and say whether that was without a warning."""
    p, travelled = len(state.w), 0.0
    for k in range(len(form.tracked)):
        form.tracked[k] = form.lines[p, k]
    allowed_gap = tol * _product(form.lines, form.tracked, form.is_gram, p)
    if _duality_gap(state, form) <= allowed_gap:
        return True
    for sweeps in range(1, max_iter + 1):
        step, largest, travelled = _sweep(state, form, travelled)
        is_due = largest == 0 or step <= tol * largest or sweeps == max_iter
        if is_due and _duality_gap(state, form) <= allowed_gap:
            return True
    return False


@inlined_kernel
def _sweep(state: Descent, form: Lines, travelled: float) -> tuple[float, float, float]:
    """Minimise over each coefficient in turn.

    Return the largest step and coefficient, in the scaler's units, and the new distance travelled.
    A slope changes by at most ‖x_j‖ times the residuals' move, so most columns need no product.
    """
    w, l1, _, squares, per_curvature, units, wakes = state
    lines, tracked, before, is_gram = form
    # `strayed` bounds the residuals' distance from where this sweep found them.
    largest_step = largest = strayed = 0.0
    for k in range(0 if is_gram else len(tracked)):
        before[k] = tracked[k]
    for j in range(len(w)):
        if wakes[j] > travelled + strayed:
            continue
        pull = _product(lines, tracked, is_gram, j) + squares[j] * w[j]
        if w[j] == 0 and abs(pull) <= l1[j]:
            if not is_gram:
                wakes[j] = travelled - strayed + (l1[j] - abs(pull)) / np.sqrt(squares[j])
            continue
        new = (pull - min(max(pull, -l1[j]), l1[j])) * per_curvature[j]
        step, w[j], wakes[j] = new - w[j], new, 0.0
        _move(lines, tracked, j, step)
        largest_step = max(largest_step, abs(step) * units[j])
        largest = max(largest, abs(new) * units[j])
        if not is_gram:
            strayed += abs(step) * np.sqrt(squares[j])
    moved = 0.0
    for k in range(0 if is_gram else len(tracked)):
        moved += (tracked[k] - before[k]) ** 2
    return largest_step, largest, travelled + np.sqrt(moved)


@inlined_kernel
def _duality_gap(state: Descent, form: Lines) -> float:
    """Return the objective less the dual's value at the residuals, shrunk to be feasible."""
    w, l1, l2 = state.w, state.l1, state.l2
    lines, tracked, _, is_gram = form
    along_y = _product(lines, tracked, is_gram, len(w))
    # r'r = y'r - w'X'r, and the l2 penalty counts as further rows of residuals.
    squares, penalty, excess = along_y, 0.0, 1.0
    for j in range(len(w)):
        slope = _product(lines, tracked, is_gram, j) - l2[j] * w[j]
        squares -= w[j] * slope
        penalty += l1[j] * abs(w[j])
        if abs(slope) > excess * l1[j]:
            excess = abs(slope) / l1[j]
    return float(squares * (1 + 1 / excess**2) / 2 + penalty - along_y / excess)


@inlined_kernel
def _product(lines: FloatArray, tracked: FloatArray, is_gram: bool, j: int) -> float:
    """Return the product of column j with the residuals."""
    if is_gram:
        return float(tracked[j])
    total = 0.0
    for i in range(len(tracked)):
        total += lines[j, i] * tracked[i]
    return total


@inlined_kernel
def _move(lines: FloatArray, tracked: FloatArray, j: int, step: float) -> None:
    for k in range(len(tracked)):
        tracked[k] -= step * lines[j, k]
