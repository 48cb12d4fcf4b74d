"""The weighted mean log loss of one training set, along a line through its coefficients.

Each row has S scores: one for two classes, and otherwise one for each class.
"""

from typing import NamedTuple

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.elementary import exp, log


class Line(NamedTuple):
    """After a step of length t the scores are `scores` + t `along`."""

    # (S, n), with the 0 or 1 that each score aims at.
    scores: FloatArray
    along: FloatArray
    targets: FloatArray
    # (n,), summing to 1.
    weights: FloatArray
    # (S, n) derivatives w (p - y) of the loss in the scores, at the last length tried.
    residuals: FloatArray
    # (2, n).
    scratch: FloatArray


@inner_kernel
def loss_at(line: Line, length: float) -> tuple[float, float]:
    """Return the loss and its slope along the line, and write the residuals."""
    return _binomial(line, length) if len(line.scores) == 1 else _multinomial(line, length)


@inner_kernel
def _binomial(line: Line, length: float) -> tuple[float, float]:
    """A row's loss is log(1 + eᶻ) - yz = log(1 + exp(-|z|)) + max(z, 0) - yz."""
    scores, along, targets, weights, residuals, _ = line
    loss = slope = 0.0
    for i in range(len(weights)):
        score, target = scores[0, i] + length * along[0, i], targets[0, i]
        odds = exp(-abs(score))
        residual = weights[i] * ((1.0 if score > 0 else odds) / (1 + odds) - target)
        loss += weights[i] * (log(1 + odds) + ((score if score > 0 else 0.0) - target * score))
        slope += residual * along[0, i]
        residuals[0, i] = residual
    return loss, slope


@inner_kernel
def _multinomial(line: Line, length: float) -> tuple[float, float]:
    """A row's loss is log Σ eᶻ - y·z, with its scores z measured from their largest."""
    scores, along, targets, weights, residuals, scratch = line
    (S, n), largest, totals = scores.shape, scratch[0], scratch[1]
    loss = slope = 0.0
    for i in range(n):
        largest[i], totals[i] = scores[0, i] + length * along[0, i], 0.0
    for s in range(1, S):
        for i in range(n):
            largest[i] = max(largest[i], scores[s, i] + length * along[s, i])
    for s in range(S):
        for i in range(n):
            score = scores[s, i] + length * along[s, i] - largest[i]
            loss -= weights[i] * targets[s, i] * score
            residuals[s, i] = exp(score)
        for i in range(n):
            totals[i] += residuals[s, i]
    for i in range(n):
        loss += weights[i] * log(totals[i])
    for s in range(S):
        for i in range(n):
            residual = weights[i] * (residuals[s, i] / totals[i] - targets[s, i])
            slope += residual * along[s, i]
            residuals[s, i] = residual
    return loss, slope
