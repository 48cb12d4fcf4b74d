"""The very splits that a search's own splitter would make of each training set."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import model_selection as ms

from cvstudy.core.arrays import BoolArray
from cvstudy.core.samples import Samples
from cvstudy.core.splits import Splits
from cvstudy.fitting.refit import uses_groups
from cvstudy.fitting.shortcut import Problem
from cvstudy.fitting.shortcuts.shared.training_sets import TrainingSets

# Each makes as many splits of any training set of one size; the first kind, the same splits.
BY_SIZE_ALONE = (ms.KFold, ms.RepeatedKFold, ms.ShuffleSplit, ms.TimeSeriesSplit, ms.LeaveOneOut)
BY_LABELS_OR_GROUPS = (
    *(ms.StratifiedKFold, ms.RepeatedStratifiedKFold, ms.StratifiedShuffleSplit),
    *(ms.GroupKFold, ms.GroupShuffleSplit, ms.StratifiedGroupKFold),
)


def is_covered(cv: Any) -> bool:
    if isinstance(cv, Integral):
        return int(cv) >= 2
    return cv is None or type(cv) in BY_SIZE_ALONE + BY_LABELS_OR_GROUPS


class InnerSplitting:
    def __init__(self, search: Any, problem: Problem) -> None:
        self._search, self._problem = search, problem
        self._splitters: dict[int, Any] = {}
        self._by_size: dict[tuple[int | None, int], Splits | None] = {}

    def split(self, sets: TrainingSets) -> tuple[Splits | None, BoolArray]:
        """Return the sets' splits, and which are real; the others only hold a place."""
        parts = [self._of(owner, sets.samples, i) for i, owner in enumerate(sets.owners.tolist())]
        is_real = np.array([part is not None for part in parts])
        spare = parts[is_real.argmax()]
        return spare and Splits.joined([part or spare for part in parts]), is_real

    def _of(self, owner: int, samples: Samples, i: int) -> Splits | None:
        cv = self._splitter(owner)
        seed = getattr(cv, "random_state", 0) if getattr(cv, "shuffle", True) else 0
        if not isinstance(seed, Integral):
            return None
        if type(cv) not in BY_SIZE_ALONE:
            return _called(cv, samples, i)
        key = (int(seed), samples.n)
        if key not in self._by_size:
            self._by_size[key] = _called(cv, samples, i)
        return self._by_size[key]

    def _splitter(self, owner: int) -> Any:
        cv, seeding = self._search.cv, self._problem.seeding
        if owner not in self._splitters:
            if cv is None or isinstance(cv, Integral):
                cv = (ms.StratifiedKFold if self._problem.n_classes else ms.KFold)(cv or 5)
            elif seeding is not None:
                cv = seeding(owner).cv
            self._splitters[owner] = cv
        return self._splitters[owner]


def _called(cv: Any, samples: Samples, i: int) -> Splits | None:
    """Give up on a warning too, so that a refit records it."""
    groups = samples.groups_of(i) if samples.groups is not None and uses_groups(cv) else None
    try:
        with warnings.catch_warnings(action="error"):
            pairs = list(cv.split(samples.X[i], samples.y[i], groups))
    except (ValueError, Warning):
        return None
    is_whole = all(len(train) and len(test) for train, test in pairs)
    return Splits.from_pairs(samples.n, [pairs]) if is_whole else None
