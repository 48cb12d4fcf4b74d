"""What an estimator's `class_weight` makes a row of each class weigh."""

from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.shortcut import Problem


def class_weights(class_weight: Any, problem: Problem, counts: FloatArray) -> FloatArray:
    """Return (F, K) weights for training sets with these class counts; NaN if it is invalid."""
    if class_weight == "balanced":
        return np.asarray(counts.sum(axis=1, keepdims=True) / (problem.n_classes * counts))
    if class_weight is None:
        return np.ones(counts.shape)
    try:
        fixed = compute_class_weight(class_weight, classes=problem.classes, y=problem.classes)
    except (ValueError, TypeError):
        fixed = np.nan
    return np.full(counts.shape, fixed)


def are_positive(class_weight: Any, problem: Problem) -> bool:
    return bool(class_weights(class_weight, problem, np.ones((1, problem.n_classes))).min() > 0)
