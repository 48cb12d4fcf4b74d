"""Training sets as samples in their own right, for learners that split them again."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray, IntArray
from cvstudy.core.samples import Samples
from cvstudy.core.splits import Splits
from cvstudy.fitting.kernels.moments import Removals, column_moments
from cvstudy.fitting.shortcut import Problem

# Training sets are copied out about this many numbers at a time.
VALUES_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False)
class TrainingSets:
    """Sets of one size: their splits, the samples those belong to, and the rows after scaling."""

    splits: IntArray
    owners: IntArray
    samples: Samples


def training_sets(problem: Problem, splits: Splits, wanted: BoolArray) -> Iterator[TrainingSets]:
    """Yield the wanted splits' training sets, except those that cannot be scaled accurately."""
    has_scaler = problem.centre or problem.scale
    if has_scaler:
        means, scales = scaler_moments(problem, splits)
        wanted = wanted & np.isfinite(scales).all(axis=1)
    _, n, p = problem.X.shape
    step = max(1, VALUES_AT_ONCE // (n * p))
    for size in np.unique(splits.train_sizes[wanted]):
        alike = np.flatnonzero(wanted & (splits.train_sizes == size))
        for part in np.split(alike, range(step, len(alike), step)):
            owners = splits.sample[part]
            at = _training_rows(splits, part) + n * owners[:, None]
            X = problem.X.reshape(-1, p).take(at, axis=0)
            if has_scaler:
                X = (X - means[part, None]) / scales[part, None]
            groups = None if problem.groups is None else problem.groups.take(at)
            yield TrainingSets(
                part, owners, Samples(X, problem.y.take(at), problem.classes, groups)
            )


def _training_rows(splits: Splits, part: IntArray) -> IntArray:
    if splits.ordered_train is not None:
        return np.stack([splits.train(split) for split in part])
    counts = splits.apart(part).all_counts().astype(np.int64)
    return np.tile(np.arange(splits.n), len(part)).repeat(counts.ravel()).reshape(len(part), -1)


def scaler_moments(problem: Problem, splits: Splits) -> tuple[FloatArray, FloatArray]:
    """Return the (F, p) values that each split's scaler subtracts and divides by; NaN to refit."""
    means, variances = column_moments(problem.X, Removals.of(splits))
    return (
        means if problem.centre else np.zeros_like(means),
        scaler_scales(problem, variances),
    )


def scaler_scales(problem: Problem, variances: FloatArray) -> FloatArray:
    if not problem.scale:
        return np.ones_like(variances)
    return np.sqrt(np.where(variances == 0, 1.0, variances))
