"""The predictions of a classifier that has probabilities but no decision function."""

from cvstudy.core.arrays import FloatArray, Output, Predictions
from cvstudy.core.linear import from_scores


def from_chances(chances: FloatArray, outputs: frozenset[Output], tie: float | None) -> Predictions:
    """Turn (..., classes) probabilities into predictions. A label that leads by `tie` is NaN."""
    n_classes = chances.shape[-1]
    predictions: Predictions = {}
    if "labels" in outputs:
        leads = chances[..., 1:] - chances[..., :1] if n_classes == 2 else chances
        predictions = from_scores(leads, n_classes, frozenset(["labels"]), tie)
    if "scores" in outputs:
        predictions["scores"] = chances[..., 1].copy() if n_classes == 2 else chances.copy()
    if "probabilities" in outputs:
        predictions["probabilities"] = chances
    return predictions
