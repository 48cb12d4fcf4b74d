"""Bates, Hastie and Tibshirani's nested cross-validation interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import KFold, RepeatedKFold

from cvstudy.core.arrays import FloatArray, IntArray, ratio, segment_variances, starts_of
from cvstudy.core.limits import MAX_PARTITIONS, MAX_SPLITS, most_split_rows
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
        require_count("partitions", self.partitions, 1, MAX_PARTITIONS)

    def ends(self, trial: Trial, scheme: Scheme, outcome: Outcome, level: float) -> dict[str, Ends]:
        block, n = trial.block, trial.block.samples.n
        k = scheme.k(n) or 0
        metrics = [metric for metric, scores in outcome.folds.items() if scores.scorer.per_row]
        parts: dict[str, list[FloatArray]] = {metric: [] for metric in metrics}
        pairs = _Pairs.of(n, k)
        for partition in range(self.partitions if metrics else 0):
            stream = block.stream.child("nested", k, partition)
            orders = shuffles(lambda c: stream.uniforms(block.replicates, c), 1, n)  # noqa: B023
            outer = trial.scores(trial.fitter.fit(partitions(orders, k)))
            inner = trial.scores(trial.fitter.fit(pairs.left_out(orders[:, 0])))
            for metric in metrics:
                parts[metric].append(_one_partition(outer[metric], inner[metric], pairs, k))
        return {metric: _ends(np.stack(parts[metric], axis=-1), n, k, level) for metric in metrics}

    def applies_to(self, scheme: Scheme, sample: Samples, scorers: Sequence[Scorer]) -> bool:
        k = scheme.k(sample.n) or 0
        is_plain = type(scheme) is CrossValidation and type(scheme.cv) in (KFold, RepeatedKFold)
        return is_plain and 3 <= k <= sample.n // 2 and any(scorer.per_row for scorer in scorers)

    def obstacle(self, scheme: Scheme, sample: Samples) -> str | None:
        n, k = sample.n, scheme.k(sample.n) or 0
        most = min(int(np.sqrt(2 * MAX_SPLITS)), most_split_rows(sample.n_classes) // n + 1)
        if k <= most:
            return None
        return (
            f"leaves out every pair of {k:,} folds, and the limit at n={n:,} is {most:,} folds; "
            "use fewer"
        )

    def fits_at_once(self, scheme: Scheme, sample: Samples) -> int:
        return self.count_fits(scheme, sample) // self.partitions

    def count_fits(self, scheme: Scheme, sample: Samples) -> int:
        k = scheme.k(sample.n) or 0
        return self.partitions * k * (k + 1) // 2


@dataclass(frozen=True, eq=False)
class _Pairs:
    """Every pair of folds, in which each is an inner test fold while the other is the outer."""

    # Their rows' places in a partition's order, and each pair's number of rows.
    places: IntArray
    sizes: IntArray
    # Sorts those rows by their outer fold.
    by_outer: IntArray

    @classmethod
    def of(cls, n: int, k: int) -> "_Pairs":
        sizes, pairs = fold_sizes(n, k), np.column_stack(np.triu_indices(k, 1))
        places = RowSets(np.arange(n), starts_of(sizes)).places(pairs.ravel())
        outer = np.repeat(pairs[:, ::-1].ravel(), sizes[pairs.ravel()])
        return cls(places, sizes[pairs].sum(axis=1), np.argsort(outer, kind="stable"))

    def left_out(self, orders: IntArray) -> Splits:
        starts = starts_of(np.tile(self.sizes, len(orders)))
        test = RowSets(orders.take(self.places, axis=1).ravel(), starts)
        return Splits.holding_out(orders.shape[1], test, len(self.sizes))


def _one_partition(outer: Scores, inner: Scores, pairs: _Pairs, k: int) -> FloatArray:
    """Return, for each sample: the mean of a − b, the inner losses' mean and variance, and CV."""
    n, size = outer.splits.n, len(outer.splits.per_sample)
    losses = inner.losses.reshape(size, -1)
    by_outer = np.add.reduceat(
        losses.take(pairs.by_outer, axis=1),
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
