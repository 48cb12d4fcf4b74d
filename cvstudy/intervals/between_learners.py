"""Tests of whether two learners are equally good, on their scores from the same splits."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.special import bdtr, fdtrc, stdtr

from cvstudy.core.arrays import (
    Array,
    BoolArray,
    FloatArray,
    IntArray,
    segment_means,
    segment_sums,
    segment_variances,
)
from cvstudy.core.splits import Splits
from cvstudy.schemes.scores import Scores

# Fold scores this close, in ratio, are those of one model computed in two ways.
ROUNDING = 1e-11

# Each sample's two-sided p-value, and whether its splits and the metric suit the test.
Tested: TypeAlias = tuple[FloatArray, BoolArray]


def paired_t(a: Scores, b: Scores, overlap: FloatArray | float = 0.0) -> Tested:
    """Student's t on the J differences of fold scores, as if they were independent."""
    differences, first, folds = _differences(a, b), a.splits.first, a.splits.per_sample
    variance = segment_variances(differences, first) * (1 / folds + overlap)
    return _two_sided(segment_means(differences, first), variance, folds - 1), folds > 1


def corrected_t(a: Scores, b: Scores) -> Tested:
    """Nadeau and Bengio's, in which the variance is s²·(1/J + n_test/n_train)."""
    return paired_t(a, b, tested_to_trained(a.splits))


def five_by_two_t(a: Scores, b: Scores) -> Tested:
    """Dietterich's: the first difference, over the spread within the five pairs."""
    differences, variance, suits = _five_pairs(a, b)
    return _two_sided(differences[:, 0, 0], variance, 5), suits


def five_by_two_f(a: Scores, b: Scores) -> Tested:
    """Alpaydin's: the mean squared difference over that spread, as F with 10 and 5 degrees."""
    differences, variance, suits = _five_pairs(a, b)
    square = (differences**2).reshape(-1, 10).mean(axis=1)
    return np.where(square == 0, 1.0, fdtrc(10, 5, square / variance)), suits


def mcnemar(a: Scores, b: Scores) -> Tested:
    """The exact binomial test on the rows that just one learner labels rightly."""
    splits = a.splits
    if a.scorer.kind not in ("error", "accuracy") or len(a.losses) != len(b.losses):
        return np.ones(len(splits.per_sample)), np.zeros(len(splits.per_sample), dtype=bool)
    starts = splits.test.starts[splits.first]
    wins, losses = segment_sums(np.stack([a.losses > b.losses, a.losses < b.losses]), starts)
    chance = bdtr(np.minimum(wins, losses), (wins + losses).astype(np.int64), 0.5)
    return np.minimum(1.0, 2 * chance), _times_tested(splits, 0, 1).max(axis=1) == 1


def tested_to_trained(splits: Splits) -> FloatArray:
    """Return n_test/n_train, from each sample's mean sizes."""
    tested = segment_means(splits.test.sizes, splits.first)
    return tested / segment_means(splits.train_sizes, splits.first)


def _differences(a: Scores, b: Scores) -> FloatArray:
    """A t statistic has no scale, so it would take mere rounding for evidence."""
    differences = a.by_fold - b.by_fold
    gap, size = np.maximum.reduceat(np.abs([differences, a.by_fold]), a.splits.first[:-1], axis=1)
    return np.where((gap < ROUNDING * size)[a.splits.sample], 0.0, differences)


def _two_sided(difference: FloatArray, variance: FloatArray, freedom: Array | int) -> FloatArray:
    t = np.where(difference == 0, 0.0, np.abs(difference) / np.sqrt(variance))
    return np.asarray(2 * stdtr(freedom, -t))


def _five_pairs(a: Scores, b: Scores) -> tuple[FloatArray, FloatArray, BoolArray]:
    """Return (B, 5, 2) differences, their variance, and whether five halvings made them."""
    splits = a.splits
    pair = (np.arange(len(splits)) - splits.first[splits.sample]) // 2 % 5
    suits = (splits.per_sample == 10) & (_times_tested(splits, pair, 5) == 1).all(axis=1)
    differences = _differences(a, b).take(splits.first[:-1, None] + np.arange(10), mode="clip")
    differences = differences.reshape(-1, 5, 2)
    return differences, differences.var(axis=2, ddof=1).mean(axis=1), suits


def _times_tested(splits: Splits, run: IntArray | int, runs: int) -> IntArray:
    """Return (B, runs·n) counts of each row in each run of splits, given each split's run."""
    width = runs * splits.n
    offsets = np.repeat(splits.sample * width + run * splits.n, splits.test.sizes)
    counts = np.bincount(splits.test.rows + offsets, minlength=len(splits.per_sample) * width)
    return counts.reshape(-1, width)


TESTS: dict[str, Callable[[Scores, Scores], Tested]] = {
    "paired_t": paired_t,
    "corrected_t": corrected_t,
    "5x2_t": five_by_two_t,
    "5x2_f": five_by_two_f,
    "mcnemar": mcnemar,
}
