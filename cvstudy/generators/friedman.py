"""Friedman's first nonlinear test function."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.core.samples import Points, Samples
from cvstudy.fitting.fitter import Models
from cvstudy.generators.base import BatchGenerator, normal_response
from cvstudy.generators.features import squared_norm
from cvstudy.generators.integrals import from_mse, gauss_panels, of_linear, sampling_method
from cvstudy.generators.parameters import feature_count, require_number
from cvstudy.metrics import Scorer
from cvstudy.metrics.means import SQUARED

UNIFORM_VARIANCE = 1 / 12


@dataclass(eq=False, repr=False)
class Friedman(BatchGenerator):
    """x is uniform on [0, 1]^p; y = 10 sin(πx₁x₂) + 20(x₃ - ½)² + 10x₄ + 5x₅ + N(0, noise²)."""

    p: int = 10
    noise: float = 1.0
    task = "regression"

    def __post_init__(self) -> None:
        self.p = feature_count(self.p, least=5)
        require_number("noise", self.noise, 0)

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        return Samples(*self._respond(rng.random((size, n, self.p)), rng))

    def test_points(self, sample: Samples, size: int, rng: np.random.Generator) -> Points:
        return self._respond(rng.random((size, self.p)), rng)

    def exact_risk(self, models: Models, samples: Samples, metric: Scorer) -> FloatArray | None:
        return of_linear(models, partial(self._risk, metric)) if metric.kind in SQUARED else None

    def truth_method(self, exact: bool, test_points: int) -> str:
        return "exact" if exact else sampling_method(self.p, test_points)

    def _respond(self, X: FloatArray, rng: np.random.Generator) -> Points:
        wave, bowl = _wave(X[..., 0], X[..., 1]), 20 * (X[..., 2] - 0.5) ** 2
        return normal_response(X, wave + bowl + 10 * X[..., 3] + 5 * X[..., 4], self.noise, rng)

    def _risk(self, metric: Scorer, coef: FloatArray, intercept: FloatArray) -> FloatArray:
        """The error is that of the best linear fit, plus the squared distance from that fit."""
        mean, slopes, unexplained = _best_linear_fit()
        floor = unexplained + self.noise**2
        miss = coef[:, 0] - np.pad(slopes, (0, self.p - len(slopes)))
        offset = intercept[:, 0] + coef[:, 0].sum(axis=1) / 2 - mean
        mse = floor + offset**2 + UNIFORM_VARIANCE * squared_norm(miss)
        return from_mse(metric, mse, floor + UNIFORM_VARIANCE * squared_norm(slopes))


def _wave(first: FloatArray, second: FloatArray) -> FloatArray:
    return 10 * np.sin(np.pi * first * second)


@cache
def _best_linear_fit() -> tuple[float, FloatArray, float]:
    """Return the function's mean, its least-squares slopes, and the variance that they leave."""
    x, weights = gauss_panels(np.linspace(0, 1, 4))
    wave = _wave(x[:, None], x)
    mean = weights @ wave @ weights
    slope = (weights * (x - 0.5)) @ wave @ weights / UNIFORM_VARIANCE
    left = weights @ (wave - mean) ** 2 @ weights - 2 * UNIFORM_VARIANCE * slope**2
    # (x - ½)² has mean 1/12, variance 1/180 and no slope.
    slopes = np.array([slope, slope, 0, 10, 5])
    return float(mean) + 20 / 12 + 7.5, slopes, float(left) + 20**2 / 180
