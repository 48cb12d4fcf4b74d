"""The penalised, weighted mean log loss of one training set: its gradient and Hessian.

Coefficients are S runs of d numbers: S is 1 for two classes, and otherwise the number of classes.
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.products import matrix_times, times_matrix


class Objective(NamedTuple):
    """Σ w_i loss_i + ½ Σ λ_j β_j², with the scores and probabilities at the last point tried."""

    # (d, n) features, ending in a line of ones if there is an intercept, and (S, n) indicators.
    Z: FloatArray
    targets: FloatArray
    # (n,) weights that sum to 1, and (d,) penalties.
    weights: FloatArray
    penalties: FloatArray
    # (S, n), (S, n) and (n,).
    scores: FloatArray
    probabilities: FloatArray
    scratch: FloatArray


@inner_kernel
def move_to(objective: Objective, coef: FloatArray) -> None:
    """Set the scores and probabilities to those of these coefficients."""
    Z, scores, probabilities = objective.Z, objective.scores, objective.probabilities
    for s in range(len(scores)):
        times_matrix(coef[s * len(Z) : (s + 1) * len(Z)], Z, scores[s])
    if len(scores) == 1:
        _sigmoid(scores[0], probabilities[0])
    else:
        _softmax(scores, probabilities, objective.scratch)


@inner_kernel
def write_gradient(objective: Objective, coef: FloatArray, gradient: FloatArray) -> None:
    """Write Z w (p - y) + λβ, at the coefficients last moved to."""
    Z, targets, weights, penalties, _, probabilities, residuals = objective
    d = len(Z)
    for s in range(len(targets)):
        for i in range(len(weights)):
            residuals[i] = weights[i] * (probabilities[s, i] - targets[s, i])
        matrix_times(Z, residuals, gradient[s * d : (s + 1) * d])
        for j in range(d):
            gradient[s * d + j] += penalties[j] * coef[s * d + j]


@inner_kernel
def curvature(probabilities: FloatArray, a: int, b: int, row: int) -> float:
    """Return the second derivative of one row's loss in its scores a and b.

    Adding one vector to every class's coefficients changes no probability, and no solver that
    starts at zero moves that way. That direction is given the curvature of an undecided row.
    """
    S = len(probabilities)
    return float(probabilities[a, row] * ((a == b) - probabilities[b, row]) + (S > 1) / S**2)


@kernel
def hessian(objective: Objective) -> FloatArray:
    """Return the (S·d, S·d) Hessian at the coefficients last moved to."""
    Z, _, weights, penalties, _, probabilities, curvatures = objective
    (d, n), S = Z.shape, len(probabilities)
    result, weighted, block = np.empty((S * d, S * d)), np.empty((d, n)), np.empty((d, d))
    for a in range(S):
        for b in range(a + 1):
            for i in range(n):
                curvatures[i] = weights[i] * curvature(probabilities, a, b, i)
            for j in range(d):
                for i in range(n):
                    weighted[j, i] = Z[j, i] * curvatures[i]
            np.dot(weighted, Z.T, block)
            for j in range(d):
                block[j, j] += penalties[j] * (a == b)
                for k in range(d):
                    result[a * d + j, b * d + k] = result[b * d + j, a * d + k] = block[j, k]
    return result


@inner_kernel
def _sigmoid(scores: FloatArray, probabilities: FloatArray) -> None:
    for i in range(len(scores)):
        odds = _small_exp(-abs(scores[i]))
        probabilities[i] = (1.0 if scores[i] > 0 else odds) / (1 + odds)


@inner_kernel
def _softmax(scores: FloatArray, probabilities: FloatArray, scratch: FloatArray) -> None:
    S, n = scores.shape
    for i in range(n):
        largest = scores[0, i]
        for s in range(1, S):
            largest = max(largest, scores[s, i])
        scratch[i] = largest
    for s in range(S):
        for i in range(n):
            probabilities[s, i] = _small_exp(scores[s, i] - scratch[i])
    scratch.fill(0.0)
    for s in range(S):
        for i in range(n):
            scratch[i] += probabilities[s, i]
    for s in range(S):
        for i in range(n):
            probabilities[s, i] /= scratch[i]


@inner_kernel
def _small_exp(x: float) -> float:
    """Return eˣ for x ≤ 0, to 1e-13, as (e^(x/256))²⁵⁶. Unlike the library's, it vectorises."""
    r = max(x, -40.0) / 256
    value = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    for _ in range(8):
        value *= value
    return value
