"""A shortcut for training sets that are too large to write out all at once."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from cvstudy.core.arrays import FloatArray, Predictions, joined
from cvstudy.core.splits import Splits
from cvstudy.fitting.linear import LinearForm
from cvstudy.fitting.shortcut import Predictor, Shortcut

# The splits of one part leave out at most about this many rows in all.
ROWS_AT_ONCE = 2**21


class InParts(Predictor):
    """Fits a few splits of one sample at a time, and keeps only the latest few."""

    def __init__(self, shortcut_of: Callable[[int], Shortcut], splits: Splits) -> None:
        self._shortcut_of, self._splits = lru_cache(maxsize=1)(shortcut_of), splits
        self._step = max(1, ROWS_AT_ONCE // splits.n)
        self._latest: tuple[range, Predictor] | None = None

    def held_out(self) -> Predictions:
        return joined([self._fitted(part).held_out() for part in self._parts()])

    def predict(self, models: slice, X: FloatArray) -> Predictions:
        found = []
        for part in self._parts():
            start, stop = max(models.start, part.start), min(models.stop, part.stop)
            if start < stop:
                own = slice(start - part.start, stop - part.start)
                found.append(self._fitted(part).predict(own, X))
        return joined(found)

    def linear(self) -> LinearForm:
        forms = [self._fitted(part).linear() for part in self._parts()]
        coef, intercept = [one.coef for one in forms], [one.intercept for one in forms]
        return LinearForm(np.concatenate(coef), np.concatenate(intercept))

    def _parts(self) -> Iterator[range]:
        for own in map(self._splits.of_sample, range(len(self._splits.per_sample))):
            yield from (own[at : at + self._step] for at in range(0, len(own), self._step))

    def _fitted(self, part: range) -> Predictor:
        if self._latest is None or self._latest[0] != part:
            shortcut = self._shortcut_of(int(self._splits.sample[part.start]))
            self._latest = part, shortcut.fit(self._splits.written_out(part))
        return self._latest[1]
