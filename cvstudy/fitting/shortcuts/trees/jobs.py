"""Turn splits into jobs for the kernels, each of bounded size."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cvstudy.core.arrays import Array, BoolArray, IntArray, segment_sums, starts_of
from cvstudy.core.splits import RowSets, Splits
from cvstudy.fitting.shortcuts.trees.tables import Presorted, sorted_table

# A job holds about this many training rows in all, or this many values if it copies them.
VALUES_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Job:
    """F fits to the samples of a table, none of which trains on a row twice."""

    table: Presorted
    # The sample of the problem from which each of the table's comes, and each fit's in the table.
    origins: IntArray
    sample: IntArray
    train: RowSets
    # Each fit's rows of the points, and where their answers belong.
    asked: RowSets
    places: IntArray

    @cached_property
    def y(self) -> Array:
        """The responses or classes of `train.rows`."""
        return np.asarray(self.table.y[self.sample.repeat(self.train.sizes), self.train.rows])

    def class_counts(self, n_classes: int) -> IntArray:
        fits = len(self.sample)
        cells = np.arange(fits).repeat(self.train.sizes) * n_classes + self.y.astype(np.int64)
        return np.bincount(cells, minlength=fits * n_classes).reshape(fits, n_classes)

    def only(self, kept: BoolArray) -> "Job":
        if kept.all():
            return self
        fits = np.flatnonzero(kept)
        (train, _), (asked, places) = _chosen(self.train, fits), _chosen(self.asked, fits)
        return Job(self.table, self.origins, self.sample[fits], train, asked, self.places[places])


def jobs(
    table: Presorted, splits: Splits, wanted: IntArray, asked: RowSets, usable: BoolArray
) -> Iterator[Job]:
    """Yield the `usable` of the `wanted` splits, which have one set of `asked` each.

    scikit-learn takes a row that was drawn twice for two rows, so such a training set is copied
    out as a sample of its own.
    """
    has_repeats = np.zeros(len(wanted), dtype=bool)
    if splits.removed is not splits.test:
        removed, places = _chosen(splits.removed, wanted)
        has_repeats = segment_sums(splits.removals[places] < 0, removed.starts) > 0
    for part in _parts(usable & ~has_repeats, table.n):
        samples = splits.sample[wanted[part]]
        first, stop = samples[0], samples[-1] + 1
        train = _training_sets(splits, wanted[part])
        own = table.between(first, stop), np.arange(first, stop), samples - first
        yield Job(*own, train, *_chosen(asked, part))
    sizes = splits.train_sizes[wanted].astype(np.int64)
    for size in set(sizes[usable & has_repeats].tolist()):
        for part in _parts(usable & has_repeats & (sizes == size), size * table.p):
            samples = splits.sample[wanted[part]]
            rows = np.stack([splits.train(split) for split in wanted[part]])
            X, y = table.X[samples[:, None], :, rows], table.y[samples[:, None], rows]
            train = every_row(size, len(part))
            copies = sorted_table(X, y), samples, np.arange(len(part))
            yield Job(*copies, train, *_chosen(asked, part))


def every_row(n: int, times: int) -> RowSets:
    rows = np.arange(n)
    return RowSets(rows if times == 1 else np.tile(rows, times), np.arange(times + 1) * n)


def _parts(chosen: BoolArray, values_each: int) -> Iterator[IntArray]:
    places, step = np.flatnonzero(chosen), max(1, VALUES_AT_ONCE // values_each)
    return (places[start : start + step] for start in range(0, len(places), step))


def _chosen(sets: RowSets, chosen: IntArray) -> tuple[RowSets, IntArray]:
    """Return some of the sets, in rising order, and where their rows were."""
    if chosen[-1] - chosen[0] == len(chosen) - 1:
        starts = sets.starts[chosen[0] : chosen[-1] + 2]
        first, stop = starts[0], starts[-1]
        return RowSets(sets.rows[first:stop], starts - first), np.arange(first, stop)
    sizes = sets.starts[chosen + 1] - sets.starts[chosen]
    starts = starts_of(sizes)
    places = np.arange(starts[-1]) + (sets.starts[chosen] - starts[:-1]).repeat(sizes)
    return RowSets(sets.rows[places], starts), places


def _training_sets(splits: Splits, chosen: IntArray) -> RowSets:
    if splits.ordered_train is not None:
        return RowSets.of([splits.train(split) for split in chosen])
    removed, _ = _chosen(splits.removed, chosen)
    if len(removed.rows) == 0:
        return every_row(splits.n, len(chosen))
    is_kept = np.ones((len(chosen), splits.n), dtype=bool)
    is_kept[np.arange(len(chosen)).repeat(removed.sizes), removed.rows] = False
    rows = np.broadcast_to(np.arange(splits.n), is_kept.shape)[is_kept]
    return RowSets(rows, starts_of(splits.n - removed.sizes))
