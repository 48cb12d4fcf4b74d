"""Draw the splits and the fits' seeds from the caller's random state, in scikit-learn's order."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn import model_selection as ms
from sklearn.base import is_classifier

from cvstudy.core.splits import IndexPair, RowSets, Splits
from cvstudy.cross_val.call import GLOBAL_STATE, Call, Declined
from cvstudy.cross_val.rehearsal import SEED_BOUND

# scikit-learn holds one split at a time, so it takes any job whose splits hold more rows in all.
MAX_ROWS_HELD = 20_000_000
# Shortcuts subtract the rows that are left out, which gains nothing below this share trained on.
LEAST_TRAINED = 1 / 3
# These train on every row outside the test set, in order, so only the test sets are kept.
COMPLEMENTARY = (
    *(ms.KFold, ms.StratifiedKFold, ms.GroupKFold, ms.StratifiedGroupKFold, ms.LeaveOneOut),
    *(ms.RepeatedKFold, ms.RepeatedStratifiedKFold, ms.LeaveOneGroupOut, ms.LeavePOut),
)


@dataclass(eq=False)
class Drawing:
    call: Call
    # How many seeds each fit draws, and whether its answers depend on them.
    seeds: int
    keeps_streams: bool
    # Whether the splitter's own pairs are wanted. scikit-learn then draws them before any fit.
    keeps_pairs: bool
    # For each split, the random state as its fit would find it.
    streams: list[np.random.RandomState] = field(default_factory=list)
    pairs: list[IndexPair] = field(default_factory=list)

    def splits(self, n: int) -> Splits:
        call = self.call
        cv = ms.check_cv(call.cv, call.y, classifier=is_classifier(call.estimator))
        if type(cv) is ms.LeaveOneOut and call.groups is None and not self.keeps_pairs:
            for _ in range(n if self.seeds else 0):
                self._draw_seeds()
            return Splits.leave_one_out(1, n)
        if _rows_held(cv, call.count, n) > MAX_ROWS_HELD:
            raise Declined("the splits would take too much memory")
        if type(cv) in COMPLEMENTARY:
            tests = [test for _, test in self._pairs(cv)]
            return Splits.holding_out(n, RowSets.of(tests), len(tests))
        pairs = [(_rows(train, n), _rows(test, n)) for train, test in list(self._pairs(cv))]
        if sum(len(train) for train, _ in pairs) <= LEAST_TRAINED * n * len(pairs):
            raise Declined("the training sets hold under a third of the rows")
        return Splits.from_pairs(n, [pairs])

    def _pairs(self, cv: Any) -> Iterator[IndexPair]:
        self.call.keep_splitter()
        pairs = cv.split(self.call.X, self.call.y, groups=self.call.groups)
        if self.keeps_pairs:
            pairs = self.pairs = list(pairs)
        for pair in pairs:
            if self.seeds:
                self._draw_seeds()
            yield pair

    def _draw_seeds(self) -> None:
        # Workers have random states of their own, which the caller can neither seed nor see.
        is_alone = effective_n_jobs(self.call.n_jobs) == 1
        stream = GLOBAL_STATE if is_alone else np.random.RandomState()
        if self.keeps_streams:
            self.streams.append(copy.deepcopy(stream))
        stream.randint(SEED_BOUND, size=self.seeds)


def _rows_held(cv: Any, count: int, n: int) -> int:
    if type(cv) is ms.LeavePOut:
        return int(count * cv.p)
    return int(n * (getattr(cv, "n_repeats", 1) if type(cv) in COMPLEMENTARY else count))


def _rows(given: Any, n: int) -> Any:
    rows = np.asarray(given)
    is_plain = rows.ndim == 1 and rows.dtype.kind == "i" and len(rows) > 0
    if not (is_plain and rows.min() >= 0 and rows.max() < n):
        raise Declined("a split is empty, or is not given as row numbers")
    return rows
