"""One call's arguments, kept in a state that scikit-learn can take over at any point."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import model_selection as ms
from sklearn.base import is_classifier

from cvstudy.core.splits import IndexPair, RowSets, Splits

# Checking a shortcut takes up to five real fits, which must be a small part of the work.
LEAST_SPLITS = 20
# scikit-learn holds one split at a time, so it takes any job whose splits hold more rows in all.
MAX_ROWS_HELD = 20_000_000
# Shortcuts subtract the rows that are left out, which gains nothing below this share trained on.
LEAST_TRAINED = 1 / 3
# These train on every row outside the test set, in order, so only the test sets are kept.
COMPLEMENTARY = (
    *(ms.KFold, ms.StratifiedKFold, ms.GroupKFold, ms.StratifiedGroupKFold),
    *(ms.RepeatedKFold, ms.RepeatedStratifiedKFold, ms.LeaveOneGroupOut, ms.LeavePOut),
)


class Declined(Exception):
    """The call is to be passed to scikit-learn, which also raises whatever error is due."""


@dataclass(eq=False)
class Call:
    estimator: Any
    X: Any
    y: Any
    groups: Any
    # Once a generator or a random state has been drawn from, this replays the same splits.
    cv: Any
    n_jobs: int | None
    count: int = 0

    def has_many_splits(self) -> bool:
        """Count the splits, without drawing them."""
        if self.cv is None or isinstance(self.cv, Integral):
            self.count = 5 if self.cv is None else int(self.cv)
        elif hasattr(self.cv, "split"):
            try:
                self.count = int(self.cv.get_n_splits(self.X, self.y, self.groups))
            except Exception as error:
                raise Declined from error
        elif isinstance(self.cv, Iterable):
            self.cv = list(self.cv)
            self.count = len(self.cv)
        return self.count >= LEAST_SPLITS

    def draw_splits(self, n: int) -> Splits:
        cv = ms.check_cv(self.cv, self.y, classifier=is_classifier(self.estimator))
        if type(cv) is ms.LeaveOneOut and self.groups is None:
            return Splits.leave_one_out(1, n)
        if self._rows_held(cv, n) > MAX_ROWS_HELD:
            raise Declined
        pairs = cv.split(self.X, self.y, groups=self.groups)
        if type(cv) in (*COMPLEMENTARY, ms.LeaveOneOut):
            splits = Splits.holding_out(n, RowSets.of([test for _, test in pairs]), self.count)
            self.cv = Drawn(splits)
            return splits
        self.cv = list(pairs)
        if sum(np.size(train) for train, _ in self.cv) <= LEAST_TRAINED * n * len(self.cv):
            raise Declined
        return Splits.from_pairs(n, [[(_rows(a, n), _rows(b, n)) for a, b in self.cv]])

    def _rows_held(self, cv: Any, n: int) -> int:
        if type(cv) is ms.LeavePOut:
            return int(self.count * cv.p)
        if type(cv) in (*COMPLEMENTARY, ms.LeaveOneOut):
            return int(n * getattr(cv, "n_repeats", 1))
        return self.count * n


@dataclass(frozen=True)
class Drawn:
    """A splitter that gives splits already drawn."""

    splits: Splits

    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[IndexPair]:
        return self.splits.pairs(0)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self.splits)


def _rows(given: Any, n: int) -> Any:
    rows = np.asarray(given)
    is_plain = rows.ndim == 1 and rows.dtype.kind == "i" and len(rows) > 0
    if not (is_plain and rows.min() >= 0 and rows.max() < n):
        raise Declined
    return rows
