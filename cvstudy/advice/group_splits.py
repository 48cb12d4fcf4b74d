"""Splitters that hold their groups, so that `cv=` needs no `groups=` beside it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cvstudy.core.arrays import IntArray
from cvstudy.core.splits import IndexPair


@dataclass(frozen=True, eq=False)
class HeldGroups:
    """One of scikit-learn's splitters of groups, with the groups."""

    splitter: Any
    together: IntArray = field(repr=False)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[IndexPair]:
        require_rows(X, len(self.together))
        yield from self.splitter.split(X, y, self.together)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return int(self.splitter.get_n_splits(groups=self.together))


@dataclass(frozen=True, eq=False)
class DealtGroups:
    """Line the groups up by the classes that they hold, and deal them out to the folds.

    In this order, a Gray code, the groups that hold either of two classes stand together. So each
    fold gets both if K groups hold each, which `StratifiedGroupKFold` does not promise. Chance
    only orders groups that hold the same classes, so it never changes which classes a fold has.
    """

    n_splits: int
    together: IntArray = field(repr=False)
    classes: IntArray = field(repr=False)
    random_state: int | None = None

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[IndexPair]:
        require_rows(X, len(self.together))
        holds = np.zeros((self.together.max() + 1, self.classes.max() + 1), np.int64)
        holds[self.together, self.classes] = 1
        ties = np.random.default_rng(self.random_state).random(len(holds))
        order = np.lexsort([ties, *(holds.cumsum(axis=1) % 2).T[::-1]])
        fold = (np.argsort(order) % self.n_splits)[self.together]
        for tested in range(self.n_splits):
            yield np.flatnonzero(fold != tested), np.flatnonzero(fold == tested)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def code(self, groups: str) -> str:
        """Return the same splits without cvstudy, for the groups in the variable of this name."""
        return (
            "import numpy as np\n"
            "import pandas as pd\n"
            "from sklearn.model_selection import PredefinedSplit\n"
            f"group = pd.factorize(np.ravel({groups}), sort=True)[0]\n"
            "holds = pd.crosstab(group, np.ravel(y)).to_numpy() > 0\n"
            f"ties = np.random.default_rng({self.random_state}).random(len(holds))\n"
            "order = np.lexsort([ties, *(holds.cumsum(axis=1) % 2).T[::-1]])\n"
            f"cv = list(PredefinedSplit((np.argsort(order) % {self.n_splits})[group]).split())"
        )


def require_rows(X: Any, n: int) -> None:
    if (X.shape[0] if hasattr(X, "shape") else len(X)) != n:
        raise ValueError(f"these splits were made for a table of {n} rows")
