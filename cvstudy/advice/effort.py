"""How many fits the advice may use. It depends on the learner and the table, never on a clock."""

import math
from dataclasses import dataclass
from typing import Any

from cvstudy.advice.structure import Choice, Structure
from cvstudy.core.samples import Samples

LARGE_TABLE, MANY_ROWS = 100_000, 5_000
# An SVM's time grows with the square of the rows.
MANY_FOR_SVM = 1_000
COSTLY_MODULES = ("ensemble", "neural_network", "gaussian_process", "model_selection")


@dataclass(frozen=True)
class Effort:
    """Each of `ks` is tried on this many partitions, and at most `most_fits` are recommended."""

    ks: tuple[int, ...]
    partitions: int
    most_fits: int

    @property
    def all_fits(self) -> int:
        return self.partitions * sum(self.ks) + self.most_fits

    def repeated(self, k: int, structure: Structure) -> Choice:
        can_repeat = structure.can_repeat and k < structure.units
        return Choice(k, self.most_fits // k if can_repeat else 1)


# By how many of these hold: the learner is costly, and the table is large.
FULL, LEAN, LEAST = (
    Effort((2, 5, 10), partitions=4, most_fits=120),
    Effort((2, 5, 10), partitions=2, most_fits=60),
    Effort((2, 10), partitions=1, most_fits=20),
)


def effort_for(learner: Any, samples: Samples) -> Effort:
    """Spare large tables, and learners that fit many models or iterate at length."""
    parts = [] if learner is None else [learner, *learner.get_params().values()]
    is_costly = any(_is_costly(part, samples.n) for part in parts if hasattr(part, "fit"))
    is_large = samples.n >= MANY_ROWS or math.prod(samples.X[0].shape) > LARGE_TABLE
    return (FULL, LEAN, LEAST)[is_costly + is_large]


def _is_costly(estimator: Any, rows: int) -> bool:
    module = type(estimator).__module__
    if module.startswith("sklearn.svm"):
        return rows >= MANY_FOR_SVM
    return hasattr(estimator, "n_estimators") or module.startswith(
        tuple(f"sklearn.{name}" for name in COSTLY_MODULES)
    )
