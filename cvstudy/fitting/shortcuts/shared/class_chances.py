"""The predictions of a classifier that has probabilities but no decision function."""

import numpy as np

from cvstudy.core.arrays import FloatArray, Output, Predictions
from cvstudy.core.linear import from_scores


def from_chances(chances: FloatArray, outputs: frozenset[Output], tie: float | None) -> Predictions:
    """Turn (..., classes) probabilities into predictions. A lead under `tie` gives NaN."""
    n_classes = chances.shape[-1]
    predictions: Predictions = {}
    if "labels" in outputs or tie is not None:
        leads = chances[..., 1:] - chances[..., :1] if n_classes == 2 else chances
        labels = from_scores(leads, n_classes, frozenset(["labels"]), tie)["labels"]
        if "labels" in outputs:
            predictions["labels"] = labels
        else:
            # The same models are refitted whichever outputs the other metrics need.
            chances[np.isnan(labels)] = np.nan
    if "scores" in outputs:
        predictions["scores"] = chances[..., 1].copy() if n_classes == 2 else chances.copy()
    if "probabilities" in outputs:
        predictions["probabilities"] = chances
    return predictions
