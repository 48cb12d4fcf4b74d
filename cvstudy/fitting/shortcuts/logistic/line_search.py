"""The line search of Moré and Thuente (1994), with the constants that L-BFGS-B gives it."""

from typing import NamedTuple

import numpy as np

from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.shortcuts.logistic.loss import Line, loss_at

# A step must fall by this share of what its first slope promises, and keep at most that much slope.
LEAST_FALL, MOST_SLOPE = 1e-3, 0.9
# Until the minimum is bracketed, each stride is between these multiples of the last.
LEAST_STRIDE, MOST_STRIDE = 1.1, 4.0
# A bracket is halved unless two trials cut it to this share, and given up at that relative width.
SHRINKAGE, NARROWEST = 0.66, 0.1
MOST_TRIALS = 20


class Point(NamedTuple):
    length: float
    value: float
    slope: float


@inner_kernel
def search(line: Line, penalty: tuple[float, float, float], start: Point, length: float) -> Point:
    """Return the first trial that meets the strong Wolfe conditions; NaN if there is none.

    The objective is the loss plus a + bt + ½ct², where (a, b, c) is the `penalty`.
    """
    (a, b, c), demanded = penalty, LEAST_FALL * start.slope
    best = other = start
    has_turned = is_bracketed = False
    width = older_width = np.inf
    for _ in range(MOST_TRIALS):
        loss, slope = loss_at(line, length)
        trial = Point(length, loss + a + length * (b + length * c / 2), slope + b + length * c)
        has_fallen = trial.value <= start.value + length * demanded
        if has_fallen and abs(trial.slope) <= -MOST_SLOPE * start.slope:
            return trial
        # Until a step has fallen enough and turned uphill, a small fall is taken net of the demand.
        has_turned |= has_fallen and trial.slope >= 0
        tilt = 0.0 if has_turned or has_fallen or trial.value > best.value else demanded
        net_best, net_trial = _tilted(best, tilt), _tilted(trial, tilt)
        length = _next_length(net_best, net_trial, other.length, is_bracketed)
        if net_trial.value > net_best.value:
            other, is_bracketed = trial, True
        elif net_trial.slope * net_best.slope < 0:
            best, other, is_bracketed = trial, best, True
        else:
            best = trial
        if is_bracketed:
            low, high = min(best.length, other.length), max(best.length, other.length)
            if high - low >= SHRINKAGE * older_width:
                length = (low + high) / 2
            older_width, width = width, high - low
            if not (low < length < high and width > NARROWEST * high):
                break
        else:
            stride = trial.length - net_best.length
            least = trial.length + LEAST_STRIDE * stride if net_best.length > 0 else 0.0
            length = max(min(length, trial.length + MOST_STRIDE * stride), least)
    return Point(np.nan, np.nan, np.nan)


@inner_kernel
def _next_length(best: Point, trial: Point, far_end: float, is_bracketed: bool) -> float:
    """Choose between the minima of the cubic and the quadratics that fit the two points."""
    at, stride = trial.length, trial.length - best.length
    cubic, has_minimum = _cubic_minimum(best, trial)
    if trial.value > best.value:
        mean_slope = (trial.value - best.value) / stride
        quadratic = best.length + stride * best.slope / (best.slope - mean_slope) / 2
        is_nearer = abs(cubic - best.length) < abs(quadratic - best.length)
        return cubic if is_nearer else (cubic + quadratic) / 2
    secant = at - stride * trial.slope / (trial.slope - best.slope)
    if trial.slope * best.slope < 0:
        return cubic if abs(cubic - at) > abs(secant - at) else secant
    if abs(trial.slope) >= abs(best.slope):
        # A convex loss never steepens, so it is straight here.
        return np.nan if is_bracketed else np.inf
    if not (has_minimum and (cubic - at) * stride > 0):
        cubic = far_end if is_bracketed else np.inf
    if not is_bracketed:
        return max(cubic, secant)
    nearer = cubic if abs(cubic - at) < abs(secant - at) else secant
    limit = at + SHRINKAGE * (far_end - at)
    return min(limit, nearer) if stride > 0 else max(limit, nearer)


@inner_kernel
def _cubic_minimum(a: Point, b: Point) -> tuple[float, bool]:
    """Return the minimum of the cubic with these values and slopes, and whether it has one."""
    stride = b.length - a.length
    bend = a.slope + b.slope - 3 * (b.value - a.value) / stride
    root = np.copysign(np.sqrt(max(bend**2 - a.slope * b.slope, 0.0)), stride)
    return a.length + stride * (root - a.slope + bend) / (2 * root - a.slope + b.slope), root != 0


@inner_kernel
def _tilted(point: Point, tilt: float) -> Point:
    return Point(point.length, point.value - point.length * tilt, point.slope - tilt)
