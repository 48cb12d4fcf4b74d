"""The predictions of a classifier that has probabilities but no decision function."""

import numpy as np

from cvstudy.core.arrays import FloatArray, Output, Predictions
from cvstudy.fitting.linear import from_scores


def from_probabilities(
    probabilities: FloatArray, outputs: frozenset[Output], tie: float | None
) -> Predictions:
    """Turn (..., classes) probabilities into predictions. A lead under `tie` gives NaN."""
    n_classes = probabilities.shape[-1]
    predictions: Predictions = {}
    if "labels" in outputs or tie is not None:
        leads = probabilities[..., 1:] - probabilities[..., :1] if n_classes == 2 else probabilities
        labels = from_scores(leads, n_classes, frozenset(["labels"]), tie)["labels"]
        if "labels" in outputs:
            predictions["labels"] = labels
        else:
            # The same models are refitted whichever outputs the other metrics need.
            probabilities[np.isnan(labels)] = np.nan
    if "scores" in outputs:
        predictions["scores"] = (
            probabilities[..., 1].copy() if n_classes == 2 else probabilities.copy()
        )
    if "probabilities" in outputs:
        predictions["probabilities"] = probabilities
    return predictions
