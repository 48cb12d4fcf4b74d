"""Bates, Hastie and Tibshirani's nested cross-validation interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from sklearn.model_selection import KFold, RepeatedKFold

from cvstudy.core.arrays import FloatArray, IntArray, ratio, segment_variances, starts_of
from cvstudy.core.samples import Samples
from cvstudy.core.splits import RowSets, Splits
from cvstudy.errors import require_count
from cvstudy.intervals.base import Ends, Interval, unless_failed
from cvstudy.metrics import Scorer
from cvstudy.schemes.array_splits import fold_sizes, partitions, shuffles
from cvstudy.schemes.base import Outcome, Scheme, Trial
from cvstudy.schemes.cross_validation import CrossValidation
from cvstudy.schemes.scores import Scores

# The exponent of the authors' R package in the correction for the smaller training sets.
BIAS_EXPONENT = 1.5


@dataclass(frozen=True)
class Nested(Interval):
    """Widen the pointwise interval by how far inner cross-validation misses an outer fold.

    It needs a per-row metric and plain K-fold with K ≥ 3 and at least two rows a fold, and costs
    K(K + 1)/2 fits for each of its partitions.
    """

    partitions: int = 50
    name = "nested"

    def __post_init__(self) -> None:
        require_count("partitions", self.partitions, 1)

    def ends(self, trial: Trial, scheme: Scheme, outcome: Outcome, level: float) -> dict[str, Ends]:
        block, n = trial.block, trial.block.samples.n
        k = scheme.k(n) or 0
        metrics = [metric for metric, scores in outcome.folds.items() if scores.scorer.per_row]
        parts: dict[str, list[FloatArray]] = {metric: [] for metric in metrics}
        for partition in range(self.partitions if metrics else 0):
            stream = block.stream.child("nested", k, partition)
            orders = shuffles(lambda c: stream.uniforms(block.replicates, c), 1, n)  # noqa: B023
            outer = trial.scores(trial.fitter.fit(partitions(orders, k)))
            inner = trial.scores(trial.fitter.fit(_without_pairs(orders[:, 0], k)))
            for metric in metrics:
                parts[metric].append(_one_partition(outer[metric], inner[metric], k))
        return {metric: _ends(np.stack(parts[metric], axis=-1), n, k, level) for metric in metrics}

    def applies_to(self, scheme: Scheme, sample: Samples, scorers: Sequence[Scorer]) -> bool:
        k = scheme.k(sample.n) or 0
        is_plain = type(scheme) is CrossValidation and type(scheme.cv) in (KFold, RepeatedKFold)
        return is_plain and 3 <= k <= sample.n // 2 and any(scorer.per_row for scorer in scorers)

    def count_fits(self, scheme: Scheme, sample: Samples) -> int:
        k = scheme.k(sample.n) or 0
        return self.partitions * k * (k + 1) // 2


def _pair_layout(n: int, k: int) -> tuple[IntArray, IntArray, IntArray]:
    """For each pair of folds: its places in the order, each place's other fold, and its size."""
    sizes = fold_sizes(n, k)
    pairs = np.array(list(combinations(range(k), 2)))
    lengths = sizes[pairs.ravel()]
    starts = starts_of(lengths)
    places = np.arange(starts[-1]) + np.repeat(
        starts_of(sizes)[pairs.ravel()] - starts[:-1], lengths
    )
    return places, np.repeat(pairs[:, ::-1].ravel(), lengths), sizes[pairs].sum(axis=1)


def _without_pairs(orders: IntArray, k: int) -> Splits:
    """Leave out two folds at a time: each is an inner test fold while the other is the outer."""
    size, n = orders.shape
    places, _, sizes = _pair_layout(n, k)
    test = RowSets(orders[:, places].ravel(), starts_of(np.tile(sizes, size)))
    return Splits.holding_out(n, test, len(sizes))


def _one_partition(outer: Scores, inner: Scores, k: int) -> FloatArray:
    """Return, for each sample: the mean of a − b, the inner losses' mean and variance, and CV."""
    n, size = outer.splits.n, len(outer.splits.per_sample)
    outer_fold = _pair_layout(n, k)[1]
    losses = inner.losses.reshape(size, -1)
    by_outer = np.add.reduceat(
        losses.take(np.argsort(outer_fold, kind="stable"), axis=1),
        starts_of(n - fold_sizes(n, k))[:-1],
        axis=1,
    ) / (n - fold_sizes(n, k))
    test = outer.splits.test
    a = (by_outer.ravel() - outer.by_fold) ** 2
    b = segment_variances(outer.losses, test.starts) / test.sizes
    excess = (a - b).reshape(size, k).mean(axis=1)
    parts = np.stack([excess, losses.mean(axis=1), losses.var(axis=1), outer.estimate])
    return unless_failed(parts, outer.models, inner.models)


def _ends(parts: FloatArray, n: int, k: int, level: float) -> Ends:
    # The ordinary estimate is averaged too: the centre would magnify one partition's noise.
    excess, inner_mean, within, ordinary = parts.mean(axis=-1)
    count = parts.shape[-1] * n * (k - 1)
    spread = np.sqrt((within + parts[1].var(axis=-1)) * count / (count - 1))
    inflation = ratio(np.sqrt(np.maximum(excess, 0) * (n * (k - 1) // k)), spread)
    inflation = np.where(spread == 0, 1, inflation).clip(1, np.sqrt(k))
    bias = (1 + ((k - 2) / k) ** BIAS_EXPONENT) * (inner_mean - ordinary)
    return Ends.around(inner_mean - bias, inflation * spread / np.sqrt(n), level)
