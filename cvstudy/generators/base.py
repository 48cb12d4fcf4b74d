"""The generator interface."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from cvstudy.core.arrays import FloatArray, Task
from cvstudy.core.black_box import is_trusted
from cvstudy.core.samples import Points, Samples
from cvstudy.errors import InputError
from cvstudy.fitting.fitter import Models
from cvstudy.generators.collect import draw_about
from cvstudy.generators.parameters import short_repr
from cvstudy.metrics import Scorer


class Generator(ABC):
    """A fixed distribution. A subclass sets `task` and writes `draw`; the rest is optional."""

    task: Task
    # For classification, every label that can be drawn; by default 0 and 1.
    classes: Sequence[Any] | None = None
    # Whether rows are independent and come from the distribution on which the truth is measured.
    iid: bool = True
    # Whether rows come from a real table, which may have missing values.
    is_table: bool = False
    # Whether samples come from one finite table, and the truth from the rest of it.
    finite_population: bool = False
    # Whether the test points are the whole distribution, so that their truth is exact.
    tests_every_point: bool = False
    # Whether the truth is the error on what follows each sample, as for a time series.
    continues_sample: bool = False

    def __repr__(self) -> str:
        return short_repr(self)

    @property
    def is_black_box(self) -> bool:
        """Whether drawing runs any code of the user's."""
        return not is_trusted(self)

    @property
    def population_rows(self) -> int:
        """The size of a finite population; 0 for any other."""
        return 0

    @abstractmethod
    def draw(self, n: int, rng: np.random.Generator) -> tuple[Any, ...]:
        """Return one sample of n rows as `X, y` or `X, y, groups`, using only `rng`."""

    def exact_risk(self, models: Models, samples: Samples, metric: Scorer) -> FloatArray | None:
        """Return each model's true value of the metric, or None to have it sampled.

        Model i was fitted to rows of sample `models.splits.sample[i]`. The choice of None may
        depend on the learner and the metric, but never on the data.
        """
        return None

    def test_points(self, sample: Samples, size: int, rng: np.random.Generator) -> Points:
        """Draw fresh points on which to measure the truth of this one sample's models."""
        drawn = draw_about(self, size, rng)
        return Points(drawn.X[0], drawn.y[0], groups=drawn.groups_of(0))

    def truth_method(self, exact: bool, test_points: int) -> str:
        """Say in a few words how the truth was computed."""
        return "exact" if exact else f"{test_points:,} fresh test points"

    def check_size(self, n: int) -> None:
        """Raise `InputError` if samples of n rows cannot be drawn."""
        return


class BatchGenerator(Generator):
    """A generator that draws a whole block of samples in a few array operations."""

    def __init_subclass__(cls) -> None:
        if "draw" in vars(cls):
            raise InputError(
                f"{cls.__name__} overrides draw, but its parent's samples and true error would "
                "still be used; subclass Generator, or use Custom(draw, task)."
            )

    def __setattr__(self, name: str, value: Any) -> None:
        # Coefficients and the like are derived once, and would not follow the change.
        is_parameter = name in getattr(self, "__dataclass_fields__", ())
        if is_parameter and name in vars(self) and not np.array_equal(vars(self)[name], value):
            raise InputError(
                f"{name} of {self!r} cannot change; make a new generator, or use "
                f"dataclasses.replace(generator, {name}=...)."
            )
        super().__setattr__(name, value)

    @abstractmethod
    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples: ...

    def draw(self, n: int, rng: np.random.Generator) -> tuple[Any, ...]:
        drawn = self.draw_batch(1, n, rng)
        return drawn.X[0], drawn.targets(0), *([] if drawn.groups is None else [drawn.groups[0]])


class Derived(BatchGenerator):
    """A generator whose truth is the error on the rows of another one, its `population`."""

    population: Generator

    def exact_risk(self, models: Models, samples: Samples, metric: Scorer) -> FloatArray | None:
        return self.population.exact_risk(models, samples, metric)

    def test_points(self, sample: Samples, size: int, rng: np.random.Generator) -> Points:
        return self.population.test_points(sample, size, rng)

    def truth_method(self, exact: bool, test_points: int) -> str:
        return self.population.truth_method(exact, test_points)


def normal_response(
    X: FloatArray, mean: FloatArray, noise: float, rng: np.random.Generator, paired: bool = False
) -> Points:
    """Draw y = mean + N(0, noise²), and keep its law so that a truth can integrate the noise."""
    y = mean + noise * rng.standard_normal(mean.shape)
    return Points(X, y, mean=mean, noise_variance=noise**2, normal_noise=True, paired=paired)


def binary_response(
    X: FloatArray, log_odds: FloatArray, rng: np.random.Generator, paired: bool
) -> Points:
    """Draw labels with these log odds of a 1, and keep their law."""
    probability = expit(log_odds)
    y = (rng.random(probability.shape) < probability).astype(np.int64)
    return Points(X, y, np.stack([1 - probability, probability], axis=-1), paired=paired)
