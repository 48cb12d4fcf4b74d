"""The objectives Σ w_i loss_i + ½ λ‖β‖² of G training sets of one sample.

The sets share the sample's features, so one matrix product serves them all. A set's D coefficients
are S runs of d: the p slopes, the intercept, and zeros for padding.
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.products import matrix_times
from cvstudy.fitting.kernels.tiles import multiply, multiply_transposed


class Objectives(NamedTuple):
    # The (p, n) features, a line of ones and any padding; and the (S, n) indicators of the classes.
    Z: FloatArray
    targets: FloatArray
    # (G, n) weights w that sum to 1, and the (G,) λ.
    weights: FloatArray
    penalties: FloatArray
    # (G, p): a set's scaler makes its features (Z - shifts) · factors.
    shifts: FloatArray
    factors: FloatArray
    # (G·S, len(Z)) room for coefficients on Z itself.
    unscaled: FloatArray
    has_intercept: bool

    @classmethod
    def blank(cls, G: int, S: int, n: int, p: int, has_intercept: bool) -> "Objectives":
        lines = p // 4 * 4 + 4
        shapes = [(lines, n), (S, n), (G, n), (G,), (G, p), (G, p), (G * S, lines)]
        Z, targets, weights, penalties, shifts, factors, unscaled = (np.zeros(s) for s in shapes)
        return cls(Z, targets, weights, penalties, shifts, factors + 1, unscaled, has_intercept)


@inner_kernel
def write_scores(objectives: Objectives, coef: FloatArray, G: int, scores: FloatArray) -> None:
    """Write the (G·S, n) scores that the (G, D) coefficients give."""
    Z, targets, _, _, shifts, factors, unscaled, _ = objectives
    S, p = len(targets), shifts.shape[1]
    for fit in range(G):
        for s in range(S):
            run, offset = coef[fit, s * (coef.shape[1] // S) :], 0.0
            for j in range(p):
                slope = unscaled[fit * S + s, j] = run[j] * factors[fit, j]
                offset += slope * shifts[fit, j]
            unscaled[fit * S + s, p] = run[p] - offset
    multiply(unscaled[: G * S], Z, scores[: G * S])


@inner_kernel
def write_gradients(
    objectives: Objectives,
    coef: FloatArray,
    residuals: FloatArray,
    live: BoolArray,
    out: FloatArray,
) -> None:
    """Write the (G, D) gradients Z r + λβ, from the (G·S, n) residuals r."""
    Z, targets, _, penalties, shifts, factors, pulls, has_intercept = objectives
    G, S, p = len(live), len(targets), shifts.shape[1]
    multiply_transposed(residuals[: G * S], Z, pulls[: G * S])
    for fit in range(G):
        for s in range(S if live[fit] else 0):
            start, pull = s * (coef.shape[1] // S), pulls[fit * S + s]
            run, gradient, total, penalty = (
                coef[fit, start:],
                out[fit, start:],
                pull[p],
                penalties[fit],
            )
            for j in range(p):
                gradient[j] = (pull[j] - shifts[fit, j] * total) * factors[fit, j] + penalty * run[
                    j
                ]
            gradient[p] = total if has_intercept else 0.0


@inner_kernel
def penalty_along(
    coef: FloatArray, direction: FloatArray, S: int, p: int, penalty: float
) -> tuple[float, float, float]:
    """Return the penalty's value, slope and curvature along a direction."""
    value = slope = curvature = 0.0
    for s in range(S):
        start = s * (len(coef) // S)
        run, along = coef[start:], direction[start:]
        for j in range(p):
            value += run[j] * run[j]
            slope += run[j] * along[j]
            curvature += along[j] * along[j]
    return penalty * value / 2, penalty * slope, penalty * curvature


@inner_kernel
def is_flat(
    gradient: FloatArray, S: int, p: int, basis: FloatArray, tol: float, room: FloatArray
) -> bool:
    """Say whether no element exceeds `tol`. A `basis` turns the slopes into the features' own."""
    for s in range(S):
        run = gradient[s * (len(gradient) // S) :]
        if not _is_within(run[p if len(basis) else 0 : p + 1], tol):
            return False
        # A few features at a time, since the first few usually settle it.
        for begin in range(0, len(basis), len(room)):
            features = basis[begin : begin + len(room)]
            matrix_times(features, run[:p], room)
            if not _is_within(room[: len(features)], tol):
                return False
    return True


@inner_kernel
def _is_within(values: FloatArray, tol: float) -> bool:
    is_within = True
    for j in range(len(values)):
        is_within &= abs(values[j]) <= tol
    return is_within
