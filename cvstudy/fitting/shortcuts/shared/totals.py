"""Sums over each training set, from its sample's totals less its removals."""

import numpy as np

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
