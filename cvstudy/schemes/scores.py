"""Score held-out predictions: by row, by fold and pooled. Every scheme and fitter shares this."""

from dataclasses import dataclass
from functools import cached_property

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
from cvstudy.metrics import Scorer

# Predictions at whole samples are scored about this many rows at a time.
ROWS_AT_ONCE = 1_000_000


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

    @property
    def _predicted(self) -> FloatArray:
        return self.models.held_out[self.scorer.needs]


def on_whole_samples(models: Models, scorers: list[Scorer]) -> dict[str, FloatArray]:
    """Score every model on all the rows of its sample, trained on or not."""
    samples = models.fitter.samples
    found: dict[str, list[FloatArray]] = {scorer.name: [] for scorer in scorers}
    for sample in range(len(samples)):
        predictions = models.predict(sample, samples.X[sample])
        for scorer in scorers:
            found[scorer.name].append(
                score_each(scorer, samples.y[sample], predictions[scorer.needs])
            )
    return {name: np.concatenate(parts) for name, parts in found.items()}


def score_each(scorer: Scorer, y: Array, predicted: FloatArray) -> FloatArray:
    """Score each of S sets of (S, n, ...) predictions against the same n responses."""
    step = max(1, ROWS_AT_ONCE // len(y))
    parts = [predicted[at : at + step] for at in range(0, len(predicted), step)]
    return np.concatenate(
        [
            scorer.score(
                np.tile(y, len(part)),
                part.reshape(-1, *part.shape[2:]),
                np.arange(len(part) + 1) * len(y),
            )
            for part in parts
        ]
    )
