"""Forward splits for rows that are unsorted, share a time, or belong to groups."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from cvstudy.advice.group_splits import require_rows
from cvstudy.core.arrays import IntArray
from cvstudy.core.splits import IndexPair


@dataclass(frozen=True, eq=False)
class ForwardSplit:
    """`TimeSeriesSplit` over the distinct times; `steps` gives each row's place among them.

    With `apart`, which numbers each row's group, no group that is tested is trained on.
    """

    n_splits: int
    test_size: int
    steps: IntArray = field(repr=False)
    apart: IntArray | None = field(default=None, repr=False)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[IndexPair]:
        require_rows(X, len(self.steps))
        forward = TimeSeriesSplit(self.n_splits, test_size=self.test_size)
        for past, future in forward.split(np.unique(self.steps)):
            train, test = np.isin(self.steps, past), np.isin(self.steps, future)
            if self.apart is not None:
                train &= ~np.isin(self.apart, self.apart[test])
            yield np.flatnonzero(train), np.flatnonzero(test)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def code(self, groups: str) -> str:
        """Return the same splits without cvstudy, for any groups in the variable of this name."""
        train = "np.isin(step, past)"
        if self.apart is not None:
            train += f" & ~np.isin({groups}, np.asarray({groups})[np.isin(step, future)])"
        return (
            "import numpy as np\n"
            "from sklearn.model_selection import TimeSeriesSplit\n"
            "step = np.unique(time, return_inverse=True)[1]  # time: numbers or datetimes\n"
            f"forward = TimeSeriesSplit({self.n_splits}, test_size={self.test_size})\n"
            f"cv = [(np.flatnonzero({train}),\n"
            "       np.flatnonzero(np.isin(step, future)))\n"
            "      for past, future in forward.split(np.unique(step))]"
        )
