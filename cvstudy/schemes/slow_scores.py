"""The scores of a metric that is called once for each set of rows."""

from dataclasses import dataclass

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray, IntArray, segment_variances
from cvstudy.schemes.scores import Scores


@dataclass(frozen=True, eq=False)
class SlowScores(Scores):
    """The records describe the folds of the `detailed` samples alone, which spares most calls."""

    detailed: BoolArray

    def spread(self) -> tuple[FloatArray, IntArray]:
        """Return the fold scores' deviation and how many are undefined; NaN and 0 if unexamined."""
        sds, undefined = np.full(len(self.detailed), np.nan), np.zeros(len(self.detailed), np.int64)
        for sample in np.flatnonzero(self.detailed).tolist():
            first, last = self.splits.first[sample : sample + 2]
            starts = self.splits.test.starts[first : last + 1]
            own = slice(starts[0], starts[-1])
            scores = self.scorer.score(self._y[own], self._predicted[own], starts - starts[0])
            (sds[sample],) = np.sqrt(segment_variances(scores, np.array([0, len(scores)])))
            undefined[sample] = np.isnan(scores).sum()
        return sds, undefined
