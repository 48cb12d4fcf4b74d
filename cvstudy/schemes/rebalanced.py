"""Cross-validation in which a training set's class counts say nothing of its test rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cvstudy.core.arrays import Array, IntArray
from cvstudy.core.samples import Block, Samples
from cvstudy.core.splits import RowSets, Splits
from cvstudy.metrics import Scorer
from cvstudy.schemes.cross_validation import CrossValidation
from cvstudy.schemes.splitters import too_many_rows

# Training sets are laid out row by row, about this many numbers at a time.
VALUES_AT_ONCE = 2**18


class Rebalanced(CrossValidation):
    """Drop training rows of `cv` at random, until each class has its least count over the splits.

    For leave-one-out, that is one row of each class but the test row's. Test sets do not change.
    """

    def splits(self, block: Block) -> Splits:
        plain = super().splits(block).written_out()
        removed, failures = [], dict(plain.failures)
        for sample, y in enumerate(block.samples.y):
            own = plain.apart(np.array(plain.of_sample(sample)))
            counts = _class_counts(own, y)
            if (own.removals < 0).any():
                failures.setdefault(sample, "ValueError: a training set holds a row twice")
            elif (counts.any(axis=0) & ~counts.all(axis=0)).any():
                failures.setdefault(sample, "ValueError: a training set lacks one of the classes")
            if sample in failures:
                removed.append(own.removed)
                continue
            rng = block.stream.child("rebalanced", self._identity, block.replicates[sample]).rng()
            removed.extend(_thinned(own, y, counts.min(axis=0), rng))
        dropped = RowSets.joined(removed)

        def in_drawn_order(split: int) -> IntArray:
            rows = plain.train(split)
            return rows[~np.isin(rows, dropped[split])]

        return replace(
            plain,
            removed=dropped,
            removals=np.ones(len(dropped.rows)),
            is_partition=False,
            ordered_train=plain.ordered_train and in_drawn_order,
            failures=failures,
        )

    @property
    def family(self) -> str:
        return f"rebalanced {super().family}"

    def obstacle(self, learner: Any, sample: Samples, scorers: Sequence[Scorer]) -> str | None:
        if sample.classes is None:
            return "balances the classes, but the task is regression; use the splitter alone"
        obstacle = super().obstacle(learner, sample, scorers)
        return obstacle or too_many_rows(self.count_fits(sample), sample.n, sample)


def _class_counts(splits: Splits, y: Array) -> IntArray:
    """Return the (splits, classes) counts in the training sets of one sample."""
    counts = np.tile(np.bincount(y), (len(splits), 1))
    split = np.arange(len(splits)).repeat(splits.removed.sizes)
    np.subtract.at(counts, (split, y[splits.removed.rows]), splits.removals.astype(np.int64))
    return counts


def _thinned(
    splits: Splits, y: Array, wanted: IntArray, rng: np.random.Generator
) -> Iterator[RowSets]:
    """Yield the rows left out once each training set keeps the `wanted` number of each class."""
    step = max(1, VALUES_AT_ONCE // splits.n)
    for part in np.split(np.arange(len(splits)), range(step, len(splits), step)):
        # The rows with the lowest keys stay, and those outside the training set come last.
        keys = rng.random((len(part), splits.n)) - splits.apart(part).all_counts()
        is_out = np.ones(keys.shape, dtype=bool)
        for label in np.flatnonzero(wanted):
            members, count = np.flatnonzero(y == label), wanted[label]
            kept = members[np.argpartition(keys[:, members], count - 1)[:, :count]]
            np.put_along_axis(is_out, kept, False, axis=1)
        yield RowSets.where(is_out)
