"""How a table's rows depend on each other, and the splitters that respect it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from sklearn import model_selection as ms

from cvstudy.advice.forward import ForwardSplit
from cvstudy.advice.group_splits import DealtGroups, HeldGroups
from cvstudy.core.arrays import IntArray
from cvstudy.core.samples import Samples
from cvstudy.errors import InputError
from cvstudy.schemes import k_sweep

# Past this, groups balance the classes by their number, and stratifying them is slow.
MOST_STRATIFIED_GROUPS = 200
LEAST_TIMES = 8
USUAL_K = 10
WHERE_CLASSES_MUST_BE = {
    "independent": "Each class needs two rows or more",
    "groups": "Each class must occur in two groups or more, and copies of a row count as one",
    "time": "Each class must occur in the first half of the times, and in each later quarter",
}


@dataclass(frozen=True)
class Choice:
    k: int
    repeats: int = 1

    @property
    def fits(self) -> int:
        return self.k * self.repeats


@dataclass(frozen=True, eq=False)
class Structure(ABC):
    """A family of splitters. At K = `units`, each split tests one row, group or time."""

    units: int
    most_folds: int
    # The K that give every class to every fold, if the metric needs that.
    complete_ks: tuple[int, ...] | None = field(default=None, kw_only=True)

    kind: ClassVar[str]
    # Whether the splits are drawn at random, and whether scikit-learn can repeat them.
    is_random: ClassVar[bool] = True
    can_repeat: ClassVar[bool] = False

    @abstractmethod
    def name(self, choice: Choice) -> str: ...

    @abstractmethod
    def splitter(self, choice: Choice, seed: int | None = None) -> Any: ...

    def allowed(self, ks: Sequence[int]) -> list[int]:
        """Return those of the K that can be run; with few units, also one split for each."""
        if self.complete_ks is not None:
            usual = max(k for k in self.complete_ks if k <= USUAL_K)
            return sorted({*self.complete_ks} & {*ks} | {usual})
        possible = [k for k in ks if self._can_run(k)]
        return sorted({*possible, self.units}) if self.units <= USUAL_K else possible

    def _can_run(self, k: int) -> bool:
        return k <= self.most_folds

    def shortfall(self, k: int) -> float:
        """Return n/m − 1 at training size m: pessimism is proportional to it if error ~ a + c/m."""
        return 1 / (k - 1)


@dataclass(frozen=True, eq=False)
class Independent(Structure):
    stratify: bool

    kind = "independent"
    can_repeat = True

    def name(self, choice: Choice) -> str:
        return self._named(choice)[0]

    def splitter(self, choice: Choice, seed: int | None = None) -> Any:
        splitter = self._named(choice)[1]
        if choice.k < self.units:
            splitter.random_state = seed
        return splitter

    def _named(self, choice: Choice) -> tuple[str, Any]:
        k = "loo" if choice.k == self.units else choice.k
        return k_sweep([k], self.stratify, choice.repeats).popitem()


@dataclass(frozen=True, eq=False)
class Grouped(Structure):
    stratify: bool
    # Each row's group and class, where every fold must get every class.
    dealt: tuple[IntArray, IntArray] | None = None

    kind = "groups"

    def name(self, choice: Choice) -> str:
        if choice.k == self.units:
            return "leave-one-group-out"
        return f"{'stratified ' if self.stratify else ''}grouped {choice.k}-fold"

    def splitter(self, choice: Choice, seed: int | None = None) -> Any:
        if self.dealt is not None:
            return DealtGroups(choice.k, *self.dealt, seed)
        if choice.k == self.units:
            return ms.LeaveOneGroupOut()
        kind = ms.StratifiedGroupKFold if self.stratify else ms.GroupKFold
        return kind(choice.k, shuffle=True, random_state=seed)


@dataclass(frozen=True, eq=False)
class Ordered(Structure):
    """Every K tests the same last `units` times, cut into K blocks, each from its own past."""

    steps: IntArray
    apart: IntArray | None

    kind = "time"
    is_random = False

    def name(self, choice: Choice) -> str:
        return "one step ahead" if choice.k == self.units else f"forward {choice.k}-fold"

    def splitter(self, choice: Choice, seed: int | None = None) -> Any:
        size = self.units // choice.k
        if self.apart is None and (np.diff(self.steps) == 1).all():
            return ms.TimeSeriesSplit(choice.k, test_size=size)
        return ForwardSplit(choice.k, size, self.steps, self.apart)

    def _can_run(self, k: int) -> bool:
        return self.units % k == 0

    def shortfall(self, k: int) -> float:
        """Return how much older than the last observation a block's training set is."""
        return 1 / k - 1 / self.units


def structure_of(samples: Samples, steps: IntArray | None, least_k: int = 1) -> Structure:
    """Return the structure of the first sample; `steps` numbers its rows' times from 0."""
    groups, has_classes = samples.groups_of(0), samples.n_classes > 0
    if steps is not None:
        times = int(steps.max()) + 1
        if times < LEAST_TIMES:
            raise InputError(
                f"There are {times} different times, and testing on later times needs "
                f"{LEAST_TIMES} or "
                "more; use a finer time, or treat each period as a group."
            )
        # About the later half, and a multiple of every K that will be tried.
        multiple = next(size for size in (20, 10, least_k) if size <= times // 2)
        tested = times // 2 // multiple * multiple
        return Ordered(tested, tested, steps, groups)
    units = samples.n if groups is None else len(np.unique(groups))
    if units < 2:
        raise InputError("All rows are in one group; testing on new groups needs two or more.")
    # Two units in every fold; and to stratify, some class must have a row for each fold.
    most_folds = min(units // 2, math.ceil(samples.n / max(samples.n_classes, 1)))
    if groups is None:
        return Independent(units, most_folds, has_classes)
    return Grouped(units, most_folds, has_classes and units <= MOST_STRATIFIED_GROUPS)


def with_every_class(samples: Samples, steps: IntArray | None, ks: Sequence[int]) -> Structure:
    """Return the structure, limited to the K whose training and test sets all hold every class."""
    structure, (y,) = structure_of(samples, steps, least_k=2), samples.y
    if isinstance(structure, Grouped):
        assert samples.groups is not None
        structure = replace(structure, stratify=True, dealt=(samples.groups[0], y))

    def lacking(k: int) -> int | None:
        pairs = structure.splitter(Choice(k), 0).split(y, y)
        counts = (np.bincount(y[rows], minlength=samples.n_classes) for p in pairs for rows in p)
        return next((int(count.argmin()) for count in counts if not count.all()), None)

    counts = np.bincount(y)
    tried = [k for k in structure.allowed([*range(2, USUAL_K), *ks]) if k <= counts.min()]
    if complete := tuple(k for k in tried if k <= USUAL_K and lacking(k) is None):
        larger = (k for k in tried if k > USUAL_K and lacking(k) is None)
        return replace(structure, complete_ks=(*complete, *larger))
    assert samples.classes is not None
    label = samples.classes.tolist()[(lacking(tried[0]) or 0) if tried else counts.argmin()]
    raise InputError(
        "The metric needs every class in every training and test set, but even two folds leave "
        f"one without {label!r}. {WHERE_CLASSES_MUST_BE[structure.kind]}; add such rows, or use "
        "the metric error, brier or log_loss."
    )


def code_for(splitter: Any, groups: str = "groups") -> str:
    """Return the lines that make this splitter, as `cv`, without cvstudy."""
    if isinstance(splitter, ForwardSplit | DealtGroups):
        return splitter.code(groups)
    if isinstance(splitter, HeldGroups):
        return f"{code_for(splitter.splitter)}\ncv = list(cv.split(X, y, {groups}))"
    name = type(splitter).__name__
    return f"from sklearn.model_selection import {name}\ncv = {' '.join(repr(splitter).split())}"
