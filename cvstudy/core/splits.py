"""Training and test sets for a batch of samples, as flat arrays."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import (
    Array,
    BoolArray,
    FloatArray,
    IntArray,
    segment_sums,
    sizes_of,
    starts_of,
)

IndexPair = tuple[IntArray, IntArray]


@dataclass(frozen=True, eq=False)
class RowSets:
    """Sets of row numbers laid end to end: set i is rows[starts[i]:starts[i + 1]]."""

    rows: IntArray
    starts: IntArray

    @classmethod
    def of(cls, sets: Sequence[Array]) -> "RowSets":
        rows = np.concatenate(sets).astype(np.int64, copy=False)
        return cls(rows, starts_of(np.array([len(one) for one in sets])))

    @classmethod
    def where(cls, chosen: BoolArray) -> "RowSets":
        """Make one set from each line of a (sets, n) mask."""
        return cls(np.flatnonzero(chosen) % chosen.shape[1], starts_of(chosen.sum(axis=1)))

    @classmethod
    def joined(cls, parts: Sequence["RowSets"]) -> "RowSets":
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(np.concatenate([part.rows for part in parts]), starts_of(sizes))

    def __getitem__(self, index: int) -> IntArray:
        return self.rows[self.span(index)]

    def span(self, index: int) -> slice:
        return slice(self.starts[index], self.starts[index + 1])

    def places(self, sets: IntArray) -> IntArray:
        """Return the positions in `rows` of these sets' members."""
        sizes = self.sizes[sets]
        return np.arange(sizes.sum()) + np.repeat(self.starts[sets] - starts_of(sizes)[:-1], sizes)

    def only(self, sets: IntArray) -> "RowSets":
        return RowSets(self.rows[self.places(sets)], starts_of(self.sizes[sets]))

    @cached_property
    def sizes(self) -> IntArray:
        return sizes_of(self.starts)

    def tiled(self, times: int) -> "RowSets":
        return RowSets(np.tile(self.rows, times), starts_of(np.tile(self.sizes, times)))


class Split(NamedTuple):
    """One entry of a `Splits`. Making each as it is drawn spares holding every training set."""

    test: IntArray
    removed: IntArray
    removals: FloatArray
    ordered_train: IntArray | None

    @classmethod
    def of(cls, n: int, train: IntArray, test: IntArray) -> "Split":
        counts = np.bincount(train, minlength=n)
        removed = np.flatnonzero(counts != 1)
        is_sorted = (train[1:] >= train[:-1]).all()
        removals = 1.0 - counts[removed].astype(np.float64)
        return cls(test, removed, removals, None if is_sorted else train)


@dataclass(frozen=True, eq=False)
class Splits:
    """F splits of B samples; those of sample b are first[b]:first[b + 1].

    A training set is a count for each row, stored as its difference from the whole sample: row
    `removed.rows[j]` has the count 1 - `removals[j]`, and any other row the count 1. So
    leave-one-out takes O(n) memory, and a row drawn three times by a bootstrap has removal -2.
    """

    n: int
    first: IntArray
    test: RowSets
    removed: RowSets
    removals: FloatArray
    # Each sample's splits form this many equal runs, which are pooled separately.
    repeats: int = 1
    # Whether each run tests every row once and trains on all the others.
    is_partition: bool = False
    # Gives a split's training rows in their drawn order, which some learners feel; None if sorted.
    ordered_train: Callable[[int], IntArray | None] | None = None
    # By sample. One that could not be split holds placeholder splits.
    failures: Mapping[int, str] = field(default_factory=dict)
    warnings: Mapping[int, str] = field(default_factory=dict)
    # (F, 2). If given, a split trains on the rows start:stop, and `removed` is empty: listing what
    # each step of a long series leaves out would take memory in n². See `written_out`.
    windows: IntArray | None = None

    @classmethod
    def holding_out(
        cls, n: int, test: RowSets, per_sample: int, repeats: int = 1, is_partition: bool = False
    ) -> "Splits":
        """Train each split on every row outside its test set."""
        first = np.arange(0, len(test.starts), per_sample)
        return cls(n, first, test, test, np.ones(len(test.rows)), repeats, is_partition)

    @classmethod
    def from_counts(cls, counts: Array, tested: BoolArray) -> "Splits":
        """Build from (B, splits, n) training counts and a test mask of the same shape."""
        size, per_sample, n = counts.shape
        changed = counts != 1
        return cls(
            n,
            np.arange(size + 1) * per_sample,
            RowSets.where(tested.reshape(-1, n)),
            RowSets.where(changed.reshape(-1, n)),
            1.0 - counts[changed].astype(np.float64),
        )

    @classmethod
    def from_pairs(cls, n: int, pairs: Sequence[Iterable[IndexPair]], repeats: int = 1) -> "Splits":
        """Build from each sample's (train, test) indices, as a splitter yields them."""
        return cls.of(n, [[Split.of(n, *pair) for pair in own] for own in pairs], repeats)

    @classmethod
    def of(cls, n: int, by_sample: Sequence[Sequence[Split]], repeats: int = 1) -> "Splits":
        tests, removed, removals, orders = zip(*chain.from_iterable(by_sample), strict=True)
        splits = cls(
            n,
            starts_of(np.array([len(own) for own in by_sample])),
            RowSets.of(tests),
            RowSets.of(removed),
            np.concatenate(removals),
            repeats,
            ordered_train=None if all(order is None for order in orders) else orders.__getitem__,
        )
        return replace(splits, is_partition=splits._tests_each_row_once())

    @classmethod
    def of_windows(cls, n: int, pairs: Iterable[IndexPair]) -> "Splits":
        """Build one sample's splits, each of which trains on consecutive rows."""
        ends, tests = zip(*(((rows[0], rows[-1] + 1), test) for rows, test in pairs), strict=True)
        nothing = RowSets(np.empty(0, np.int64), np.zeros(len(tests) + 1, np.int64))
        first = np.array([0, len(tests)])
        return cls(n, first, RowSets.of(tests), nothing, np.empty(0), windows=np.array(ends))

    def written_out(self, part: range | None = None) -> "Splits":
        """List the rows that windows leave out: of all splits, or of some, as one sample's."""
        if self.windows is None:
            return self
        chosen = np.arange(len(self)) if part is None else np.arange(part.start, part.stop)
        start, stop = self.windows[chosen].T
        rows = np.arange(self.n)
        outside = [side for a, b in zip(start, stop, strict=True) for side in (rows[:a], rows[b:])]
        removed = RowSets(np.concatenate(outside), starts_of(self.n - stop + start))
        first = self.first if part is None else np.array([0, len(part)])
        return Splits(self.n, first, self.test.only(chosen), removed, np.ones(len(removed.rows)))

    @classmethod
    def whole(cls, size: int, n: int) -> "Splits":
        """Train on each whole sample, and test on it too."""
        everything = np.ones((size, 1, n), dtype=bool)
        return cls.from_counts(everything, everything)

    @classmethod
    def leave_one_out(cls, size: int, n: int) -> "Splits":
        test = RowSets(np.tile(np.arange(n), size), np.arange(size * n + 1))
        return cls.holding_out(n, test, n, is_partition=True)

    @classmethod
    def joined(cls, parts: Sequence["Splits"]) -> "Splits":
        """Lay the parts' samples end to end, each sample's splits as one run."""
        parts = [part.written_out() for part in parts]
        first = starts_of(np.array([len(part) for part in parts]))
        samples = starts_of(np.array([len(part.per_sample) for part in parts])).tolist()

        def ordered_train(split: int) -> IntArray:
            part = int(np.searchsorted(first, split, side="right")) - 1
            return parts[part].train(split - first[part])

        test = RowSets.joined([part.test for part in parts])
        holds_out = all(part.removed is part.test for part in parts)
        numbered = list(zip(samples, parts, strict=False))
        return cls(
            parts[0].n,
            starts_of(np.concatenate([part.per_sample for part in parts])),
            test,
            test if holds_out else RowSets.joined([part.removed for part in parts]),
            np.concatenate([part.removals for part in parts]),
            ordered_train=ordered_train if any(part.ordered_train for part in parts) else None,
            failures={at + b: text for at, one in numbered for b, text in one.failures.items()},
            warnings={at + b: text for at, one in numbered for b, text in one.warnings.items()},
        )

    @classmethod
    def for_spot_check(cls, n: int) -> "Splits":
        """Hold out one row, then every third: small and large folds take different routes."""
        # Some refits predict slowly, and more rows than these would show nothing more.
        return cls.holding_out(n, RowSets.of([np.array([0]), np.arange(1, n, 3)[:1000]]), 2)

    def apart(self, splits: IntArray) -> "Splits":
        """Return these splits, each as the only one of a sample of its own."""
        test, ordered = self.test.only(splits), self.ordered_train
        return Splits(
            self.n,
            np.arange(len(splits) + 1),
            test,
            test if self.removed is self.test else self.removed.only(splits),
            self.removals[self.removed.places(splits)],
            ordered_train=ordered and (lambda split: ordered(splits[split])),
            windows=None if self.windows is None else self.windows[splits],
        )

    def tiled(self, times: int) -> "Splits":
        """Give one sample's splits to `times` samples."""
        ordered = self.ordered_train
        return replace(
            self,
            first=np.arange(times + 1) * len(self),
            test=self.test.tiled(times),
            removed=self.removed.tiled(times),
            removals=np.tile(self.removals, times),
            ordered_train=ordered and (lambda split: ordered(split % len(self))),
            failures=dict.fromkeys(range(times), self.failures[0]) if self.failures else {},
            warnings=dict.fromkeys(range(times), self.warnings[0]) if self.warnings else {},
            windows=None if self.windows is None else np.tile(self.windows, (times, 1)),
        )

    def __len__(self) -> int:
        return int(self.first[-1])

    def of_sample(self, sample: int) -> range:
        return range(self.first[sample], self.first[sample + 1])

    @cached_property
    def per_sample(self) -> IntArray:
        return sizes_of(self.first)

    @cached_property
    def sample(self) -> IntArray:
        """The sample that each split belongs to."""
        return np.repeat(np.arange(len(self.per_sample)), self.per_sample)

    @cached_property
    def runs(self) -> IntArray:
        """The first split of each repeat of each sample, then F."""
        return starts_of(np.repeat(self.per_sample // self.repeats, self.repeats))

    @cached_property
    def test_positions(self) -> IntArray:
        """Each test row's position in a flattened (B, n) array."""
        offsets = np.arange(len(self.per_sample)) * self.n
        return self.test.rows + np.repeat(offsets, sizes_of(self.test.starts[self.first]))

    @cached_property
    def train_sizes(self) -> FloatArray:
        if self.windows is not None:
            return np.diff(self.windows).ravel().astype(np.float64)
        if self.removed is self.test:
            return (self.n - self.test.sizes).astype(np.float64)
        return self.n - segment_sums(self.removals, self.removed.starts)

    def counts(self, split: int) -> IntArray:
        """Return how often each row is in one split's training set."""
        if self.windows is not None:
            return np.bincount(self.train(split), minlength=self.n)
        counts = np.ones(self.n, dtype=np.int64)
        counts[self.removed[split]] = 1 - self.removals[self.removed.span(split)]
        return counts

    def all_counts(self) -> FloatArray:
        """Return `counts` for every split, as (F, n)."""
        if self.windows is not None:
            return self.written_out().all_counts()
        counts = np.ones((len(self), self.n))
        counts[np.arange(len(self)).repeat(self.removed.sizes), self.removed.rows] -= self.removals
        return counts

    @cached_property
    def _rows(self) -> IntArray:
        return np.arange(self.n)

    def train(self, split: int) -> IntArray:
        if self.windows is not None:
            return self._rows[slice(*self.windows[split])]
        if self.ordered_train is not None and (rows := self.ordered_train(split)) is not None:
            return rows
        return np.repeat(np.arange(self.n), self.counts(split))

    def pairs(self, sample: int) -> Iterator[IndexPair]:
        """Yield one sample's splits as a scikit-learn splitter would."""
        for split in self.of_sample(sample):
            yield self.train(split), np.sort(self.test[split])

    def _tests_each_row_once(self) -> bool:
        rows = self.test.rows
        if not (sizes_of(self.test.starts[self.runs]) == self.n).all():
            return False
        offsets = np.repeat(np.arange(len(self)) * self.n, self.test.sizes)
        return bool(
            (np.sort(rows.reshape(-1, self.n)) == np.arange(self.n)).all()
            and (self.removals == 1).all()
            and np.array_equal(self.removed.starts, self.test.starts)
            and np.array_equal(self.removed.rows + offsets, np.sort(rows + offsets))
        )
