"""Score held-out predictions: by row, by fold and pooled. Every scheme and fitter shares this."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cvstudy.core.arrays import (
    Array,
    FloatArray,
    IntArray,
    ratio,
    segment_means,
    segment_sums,
    segment_variances,
)
from cvstudy.core.splits import Splits
from cvstudy.fitting.fitter import Models
from cvstudy.fitting.linear import is_linear
from cvstudy.metrics import Scorer
from cvstudy.metrics.means import SQUARED

# From this many predictions a sample, linear models are scored on a few rows that stand in for it.
MANY_PREDICTIONS = 1_000_000


@dataclass(frozen=True, eq=False)
class Scores:
    """One metric on the test rows of a batch of models. Results are one a sample, unless said."""

    models: Models
    scorer: Scorer

    @property
    def splits(self) -> Splits:
        return self.models.splits

    @cached_property
    def losses(self) -> FloatArray:
        """A per-row metric's value at each test row."""
        return self.scorer.losses(self._y, self._predicted)

    @cached_property
    def by_fold(self) -> FloatArray:
        """One score for each split."""
        return self._within(self.splits.test.starts)

    @cached_property
    def estimate(self) -> FloatArray:
        """The rows pooled within each repeat, then the repeats averaged; or the fold mean."""
        splits = self.splits
        if self.scorer.fold_mean:
            return segment_means(self.by_fold, splits.first)
        return np.asarray(self.by_run(splits.runs).reshape(-1, splits.repeats).mean(axis=1))

    def by_run(self, runs: IntArray) -> FloatArray:
        """Return one estimate for each run of splits, runs[i]:runs[i + 1]."""
        if self.scorer.fold_mean:
            return segment_means(self.by_fold, runs)
        return self._within(self.splits.test.starts[runs])

    @cached_property
    def fold_sd(self) -> FloatArray:
        return np.sqrt(segment_variances(self.by_fold, self.splits.first))

    def over_folds(self, values: FloatArray) -> FloatArray:
        """Average one value a split, weighting the folds as the estimate does."""
        first = self.splits.first
        if self.scorer.fold_mean:
            return segment_means(values, first)
        sizes = self.splits.test.sizes
        return ratio(segment_sums(values * sizes, first), segment_sums(sizes, first))

    def _within(self, starts: IntArray) -> FloatArray:
        if self.scorer.per_row:
            return segment_means(self.losses, starts)
        return self.scorer.score(self._y, self._predicted, starts)

    @cached_property
    def _y(self) -> Array:
        return self.models.fitter.samples.y.ravel().take(self.splits.test_positions)

    @cached_property
    def _predicted(self) -> FloatArray:
        return self.models.held_out_for(self.scorer)


def on_whole_samples(models: Models, scorers: list[Scorer]) -> dict[str, FloatArray]:
    """Score every model on all the rows of its sample, trained on or not."""
    samples = models.fitter.samples
    found = {scorer.name: np.empty(len(models)) for scorer in scorers}

    def score(sample: int, X: Any, y: Array, chosen: list[Scorer]) -> None:
        for part, scorer, predicted in models.predict_for(chosen, sample, X, y):
            found[scorer.name][part] = _score_each(scorer, y, predicted)

    for sample in range(len(samples)):
        X, y = samples.X[sample], samples.y[sample]
        squared = [s for s in scorers if s.kind in SQUARED and _moments_suffice(models, sample)]
        if squared:
            score(sample, *_with_same_moments(X, y), squared)
        if others := [scorer for scorer in scorers if scorer not in squared]:
            score(sample, X, y, others)
    return found


def _moments_suffice(models: Models, sample: int) -> bool:
    """A linear model's squared error depends on the rows' means and covariances alone."""
    own, count = models.fitter.samples[sample : sample + 1], models.splits.per_sample[sample]
    is_large = count * own.n > MANY_PREDICTIONS and own.n > 2 * (own.p + 1)
    is_array = isinstance(own.X[0], np.ndarray)
    return is_large and is_array and own.matrix is not None and is_linear(models.fitter.learner)


def _with_same_moments(X: Array, y: Array) -> tuple[FloatArray, FloatArray]:
    """Return 2q rows, mean ± √(q/n)·R, where QR is the centred table [X, y] of q columns."""
    table = np.column_stack([X, y]).astype(np.float64)
    mean = table.mean(axis=0)
    spread = np.linalg.qr(table - mean, mode="r") * np.sqrt(len(mean) / len(y))
    rows = np.concatenate([mean + spread, mean - spread])
    return rows[:, :-1], rows[:, -1]


def _score_each(scorer: Scorer, y: Array, predicted: FloatArray) -> FloatArray:
    """Score each of S sets of (S, n, ...) predictions against the same n responses."""
    flat, starts = predicted.reshape(-1, *predicted.shape[2:]), np.arange(len(predicted) + 1)
    return scorer.score(np.tile(y, len(predicted)), flat, starts * len(y))
