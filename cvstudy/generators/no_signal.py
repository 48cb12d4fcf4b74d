"""Features that say nothing about the response."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import get_args

import numpy as np

from cvstudy.core.arrays import Task
from cvstudy.core.samples import Samples
from cvstudy.errors import InputError, require_choice
from cvstudy.generators.base import Derived
from cvstudy.generators.gaussian_classes import GaussianClasses
from cvstudy.generators.linear import Linear
from cvstudy.generators.parameters import require_number


@dataclass(eq=False, repr=False)
class NoSignal(Derived):
    """x ~ N(0, I), independent of y: labels as in `GaussianClasses`, or N(0, noise²).

    Whatever the learner, the true AUC is ½ and the balanced accuracy 1/K; with equally likely
    classes, so is the accuracy.
    """

    p: int
    task: Task = "classification"
    _: KW_ONLY
    prior: float | Sequence[float] = 0.5
    n_classes: int | None = None
    fixed_counts: bool = False
    noise: float = 1.0

    def __post_init__(self) -> None:
        require_choice("task", self.task, get_args(Task))
        require_number("noise", self.noise, 0)
        labels = GaussianClasses(
            self.p, 0.0, self.prior, n_classes=self.n_classes, fixed_counts=self.fixed_counts
        )
        is_regression = self.task == "regression"
        if is_regression and (self.fixed_counts or labels.probabilities.tolist() != [0.5, 0.5]):
            raise InputError(
                "prior, n_classes and fixed_counts do not apply to task='regression'; "
                "leave them out."
            )
        if not is_regression and self.noise != 1:
            raise InputError(
                f"noise={self.noise!r} does not apply to labels; "
                "leave it out, or use task='regression'."
            )
        self.population: Linear | GaussianClasses = (
            Linear(self.p, self.noise, signal=0.0) if is_regression else labels
        )
        self.p, self.classes, self.iid = labels.p, self.population.classes, self.population.iid

    def check_size(self, n: int) -> None:
        self.population.check_size(n)

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        return self.population.draw_batch(size, n, rng)
