"""How many fits the advice may use. It depends on the learner and the table, never on a clock."""

import math
from dataclasses import dataclass
from typing import Any

from cvstudy.core.samples import Samples

LARGE_TABLE = 100_000
COSTLY_MODULES = ("ensemble", "neural_network", "gaussian_process", "model_selection")


@dataclass(frozen=True)
class Effort:
    """Each of `ks` is tried on this many partitions, and at most `most_fits` are recommended."""

    ks: tuple[int, ...]
    partitions: int
    most_fits: int


FULL = Effort((2, 5, 10, 20), partitions=5, most_fits=200)
LEAN = Effort((2, 5, 10), partitions=3, most_fits=30)


def effort_for(learner: Any, samples: Samples) -> Effort:
    """Spare large tables, and learners that fit many models or iterate at length."""
    parts = [] if learner is None else [learner, *learner.get_params().values()]
    is_costly = any(_is_costly(part) for part in parts if hasattr(part, "fit"))
    return LEAN if is_costly or math.prod(samples.X[0].shape) > LARGE_TABLE else FULL


def _is_costly(estimator: Any) -> bool:
    module = type(estimator).__module__
    return hasattr(estimator, "n_estimators") or module.startswith(
        tuple(f"sklearn.{name}" for name in COSTLY_MODULES)
    )
