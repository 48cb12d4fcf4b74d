"""Each training set's sums, class counts and class weights, with no compiled code."""

from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from cvstudy.core.arrays import Array, FloatArray, segment_sums
from cvstudy.core.splits import Splits
from cvstudy.fitting.shortcut import Problem


def training_sums(values: Array, splits: Splits) -> FloatArray:
    """Sum (B, n) values over each split's training rows."""
    removed = splits.removed
    taken = values[np.repeat(splits.sample, removed.sizes), removed.rows] * splits.removals
    return np.asarray(values.sum(axis=1)[splits.sample] - segment_sums(taken, removed.starts))


def training_means(values: FloatArray, splits: Splits) -> FloatArray:
    origins = values.mean(axis=1)
    shifts = training_sums(values - origins[:, None], splits) / splits.train_sizes
    return np.asarray(origins[splits.sample] + shifts)


def class_counts(problem: Problem, splits: Splits) -> FloatArray:
    """Return the (F, classes) number of training rows in each class."""
    return np.column_stack(
        [training_sums(problem.y == c, splits) for c in range(problem.n_classes)]
    )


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
