"""Whether scikit-learn's solver, at its own tolerance, ends near the optimum.

It stops once the gradient g is small, which leaves a row's score out by about zᵀH⁻¹g. That is
small if H⁻¹ is, or if every ‖H⁻¹z‖ is: a flat direction that no row takes does no harm. It gets
that far within its iterations if H is well conditioned.
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.cholesky import invert
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.shortcuts.logistic.loss import Objective, curvature, hessian


class Shape(NamedTuple):
    """Upper bounds on ‖H⁻¹‖, on ‖H⁻¹z‖ over the sample's rows, and on H's condition number."""

    flatness: float
    reach: float
    condition: float


class Anchor(NamedTuple):
    """An objective at one point. A sample's splits all start from that of the whole sample."""

    inverse: FloatArray
    shape: Shape
    weights: FloatArray
    scores: FloatArray
    probabilities: FloatArray
    leverages: FloatArray


@inner_kernel
def is_within(shape: Shape, limits: Shape) -> bool:
    is_near = shape.flatness < limits.flatness or shape.reach < limits.reach
    return is_near and shape.condition < limits.condition


@kernel
def anchor_at(objective: Objective, enough: float) -> Anchor:
    """Form the Hessian. The rows' reach and leverages are left out if ‖H⁻¹‖ is under `enough`."""
    inverse, flatness, condition = _invert(hessian(objective))
    reach, leverages = np.inf, np.empty(0)
    if not flatness < enough:
        reach, leverages = _row_influence(objective, inverse)
    weights, scores, probabilities = objective.weights, objective.scores, objective.probabilities
    shape = Shape(flatness, reach, condition)
    return Anchor(inverse, shape, weights.copy(), scores.copy(), probabilities.copy(), leverages)


@inner_kernel
def inherited_shape(objective: Objective, anchor: Anchor, drift: float) -> Shape:
    """Bound the shape at the cost of one pass, from low · H_anchor ≼ H ≼ high · H_anchor.

    Removed rows take away at most the sum of their leverages. A kept row's curvature changes by
    its weight's ratio and at most e^|shift of its scores|, and a scaler's units by 1 ± `drift`.
    The reach is scaled like ‖H⁻¹‖, which is an estimate and no bound.
    """
    weights, scores, anchored = objective.weights, objective.scores, anchor.scores
    lost, low, high, shift = 0.0, 1.0, 1.0, 0.0
    for i in range(len(weights)):
        if weights[i] == 0:
            lost += anchor.leverages[i]
        elif not low * anchor.weights[i] <= weights[i] <= high * anchor.weights[i]:
            ratio = weights[i] / anchor.weights[i]
            low, high = min(low, ratio), max(high, ratio)
    for s in range(len(scores)):
        for i in range(len(weights)):
            shift = max(shift, abs(scores[s, i] - anchored[s, i]))
    slack = np.exp(-shift * min(len(scores), 2)) * max(1 - drift, 0.0) ** 4
    low, high = low * slack * max(1 - lost, 0.0), high / slack
    flatness, reach, condition = anchor.shape
    return Shape(flatness / low, reach / low, condition * high / low)


@kernel
def _invert(matrix: FloatArray) -> tuple[FloatArray, float, float]:
    """Return H⁻¹ and bounds on its norm and on H's condition number; NaN if H is singular."""
    largest, inverse = _norm_bound(matrix), np.empty_like(matrix)
    invert(matrix, inverse)
    flatness = _norm_bound(inverse)
    return inverse, flatness, flatness * largest


@kernel
def _norm_bound(matrix: FloatArray) -> float:
    """Return (Σλ⁸)^⅛ of a symmetric matrix, which is just over its largest eigenvalue."""
    square, fourth, total = np.empty_like(matrix), np.empty_like(matrix), 0.0
    np.dot(matrix, matrix.T, square)
    np.dot(square, square.T, fourth)
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            total += fourth[i, j] ** 2
    return float(total ** (1 / 8))


@kernel
def _row_influence(objective: Objective, inverse: FloatArray) -> tuple[float, FloatArray]:
    """Return the largest ‖H⁻¹z‖, and each row's leverage tr(H⁻¹ H_row)."""
    Z, weights, probabilities = objective.Z, objective.weights, objective.probabilities
    (d, n), S = Z.shape, len(probabilities)
    block, images, leverages, largest = np.empty((d, d)), np.empty((d, n)), np.zeros(n), 0.0
    for a in range(S):
        norms = np.zeros(n)
        for b in range(S):
            for j in range(d):
                for k in range(d):
                    block[j, k] = inverse[a * d + j, b * d + k]
            np.dot(block, Z, images)
            forms = np.zeros(n)
            for j in range(d):
                for i in range(n):
                    norms[i] += images[j, i] ** 2
                    forms[i] += images[j, i] * Z[j, i]
            for i in range(n):
                leverages[i] += weights[i] * curvature(probabilities, a, b, i) * forms[i]
        for i in range(n):
            largest = max(largest, norms[i])
    return np.sqrt(largest), leverages
