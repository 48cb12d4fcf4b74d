"""The coefficients of a batch of linear models."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from cvstudy.core.arrays import FloatArray, Output, Predictions

# The intercept of a class that a model can never predict; finite, so differences stay defined.
NEVER = -1e30


@dataclass(frozen=True, eq=False)
class LinearForm:
    """F models with scores x·coef + intercept: `coef` is (F, S, p) and `intercept` (F, S).

    S is 1 for regression, where the score is the prediction, and for two classes, where a
    positive score picks the second. Otherwise S is the number of classes and the first largest
    score wins. Probabilities are the scores' sigmoid or softmax. A failed model is NaN.
    """

    coef: FloatArray
    intercept: FloatArray


def from_scores(
    scores: FloatArray,
    n_classes: int,
    outputs: frozenset[Output],
    tie: float | FloatArray | None = None,
) -> Predictions:
    """Turn (..., S) scores into predictions. A label within `tie` of a boundary is NaN."""
    if n_classes == 0:
        return {"labels": scores[..., 0]}
    binary = n_classes == 2
    predictions: Predictions = {}
    if "labels" in outputs or tie is not None:
        if binary:
            labels, lead = scores[..., 0] > 0, np.abs(scores[..., 0])
        else:
            ranked = np.sort(scores)
            labels, lead = scores.argmax(axis=-1), ranked[..., -1] - ranked[..., -2]
        is_clear = lead > (-1.0 if tie is None else tie)
        if "labels" in outputs:
            predictions["labels"] = np.where(is_clear, labels, np.nan)
        elif not is_clear.all():
            # The same models are refitted whichever outputs the other metrics need.
            scores = np.where(is_clear[..., None], scores, np.nan)
    if "scores" in outputs:
        predictions["scores"] = scores[..., 0] if binary else scores
    if "probabilities" in outputs:
        predictions["probabilities"] = (
            expit(scores * np.array([-1.0, 1.0])) if binary else softmax(scores, axis=-1)
        )
    return predictions
