"""The generator interface."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from cvstudy.core.arrays import FloatArray, Task
from cvstudy.core.samples import Points, Samples
from cvstudy.fitting.fitter import Models
from cvstudy.generators.collect import collect
from cvstudy.generators.parameters import short_repr
from cvstudy.metrics import Scorer


class Generator(ABC):
    """A fixed distribution. A subclass sets `task` and writes `draw`; the rest is optional."""

    task: Task
    # For classification, every label that can be drawn; by default 0 and 1.
    classes: Sequence[Any] | None = None
    # Whether rows are independent and come from the distribution on which the truth is measured.
    iid: bool = True
    # Whether samples come from one finite table, and the truth from the rest of it.
    finite_population: bool = False
    # Whether the truth is the error on what follows each sample, as for a time series.
    continues_sample: bool = False

    def __repr__(self) -> str:
        return short_repr(self)

    @abstractmethod
    def draw(self, n: int, rng: np.random.Generator) -> tuple[Any, ...]:
        """Return one sample of n rows as `X, y` or `X, y, groups`, using only `rng`."""

    def exact_risk(self, models: Models, samples: Samples, metric: Scorer) -> FloatArray | None:
        """Return each model's true value of the metric, or None to have it sampled."""
        return None

    def test_points(self, sample: Samples, size: int, rng: np.random.Generator) -> Points:
        """Draw fresh points on which to measure the truth of this one sample's models."""
        drawn = collect(self, [self.draw(size, rng)], size)
        return Points(drawn.X[0], drawn.y[0], groups=drawn.groups_of(0))

    def truth_method(self, exact: bool, test_points: int) -> str:
        """Say in a few words how the truth was computed."""
        return "exact" if exact else f"{test_points:,} fresh test points"

    def check_size(self, n: int) -> None:
        """Raise `InputError` if samples of n rows cannot be drawn."""
        return


class BatchGenerator(Generator):
    """A generator that draws a whole block of samples in a few array operations."""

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
