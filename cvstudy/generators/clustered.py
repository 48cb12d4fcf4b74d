"""Rows that come in groups."""

from dataclasses import KW_ONLY, dataclass
from typing import get_args

import numpy as np

from cvstudy.core.arrays import Task
from cvstudy.core.samples import Samples
from cvstudy.errors import InputError, require_choice, require_count
from cvstudy.generators.base import Derived
from cvstudy.generators.linear import Linear
from cvstudy.generators.logistic import Logistic
from cvstudy.generators.parameters import require_number


@dataclass(eq=False, repr=False)
class Clustered(Derived):
    """y = x·β + group effect + N(0, noise²), in shuffled groups of `group_size` rows.

    The effect is N(0, group_effect²). Each feature has unit variance, `feature_share` of which
    is common to the group, so a learner can recognise a group and recall its effect. The truth
    is the error on new groups, whose rows follow `Linear` with the effect added to its noise.
    For classification, that y is the log odds of the label 1, and new rows follow `Logistic`.
    """

    p: int
    noise: float = 1.0
    signal: float = 1.0
    _: KW_ONLY
    group_size: int = 5
    group_effect: float = 1.0
    feature_share: float = 0.8
    task: Task = "regression"

    def __post_init__(self) -> None:
        require_choice("task", self.task, get_args(Task))
        require_count("group_size", self.group_size, 1)
        require_number("noise", self.noise, 0)
        require_number("group_effect", self.group_effect, 0)
        require_number("feature_share", self.feature_share, 0, 1)
        noise = float(np.hypot(self.noise, self.group_effect))
        kind = Linear if self.task == "regression" else Logistic
        self.population: Linear | Logistic = kind(self.p, signal=self.signal, noise=noise)
        self.p = self.population.p
        self.iid = self.group_size == 1 or not (self.group_effect or self.feature_share)

    def check_size(self, n: int) -> None:
        if n <= self.group_size:
            raise InputError(
                f"n={n} rows in groups of {self.group_size} make a single group, and a sample "
                "needs two or more; use a larger n or a smaller group_size."
            )

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        groups = rng.permuted(np.tile(np.arange(n) // self.group_size, (size, 1)), axis=1)
        # Each group's centre in the features, then its effect.
        shared = rng.standard_normal((size, groups.max() + 1, self.p + 1))
        shared = shared[np.arange(size)[:, None], groups]
        X = np.sqrt(1 - self.feature_share) * rng.standard_normal((size, n, self.p))
        X += np.sqrt(self.feature_share) * shared[..., :-1]
        errors = self.group_effect * shared[..., -1] + self.noise * rng.standard_normal((size, n))
        y = X @ self.population.beta + errors
        if self.task == "regression":
            return Samples(X, y, groups=groups)
        return Samples(X, (y > rng.logistic(size=y.shape)).astype(np.int64), np.arange(2), groups)

    def truth_method(self, exact: bool, test_points: int) -> str:
        return f"new groups: {super().truth_method(exact, test_points)}"
