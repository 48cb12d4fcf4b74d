"""A curve in one dimension, with noise."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from cvstudy.core.arrays import FloatArray
from cvstudy.core.black_box import is_trusted, isolated
from cvstudy.core.samples import Points, Samples
from cvstudy.errors import InputError
from cvstudy.fitting.fitter import Models
from cvstudy.fitting.linear import is_linear
from cvstudy.fitting.refit import steps_of
from cvstudy.generators.base import BatchGenerator, normal_response
from cvstudy.generators.features import dot
from cvstudy.generators.integrals import (
    from_mse,
    gauss_panels,
    sampling_method,
    stratified_uniforms,
)
from cvstudy.generators.parameters import LARGEST, require_number
from cvstudy.metrics import Scorer
from cvstudy.metrics.means import SQUARED

# This many Gauss panels integrate the square of any polynomial up to MAX_DEGREE to 1e-9.
PANELS, MAX_DEGREE = 48, 25
TOLERANCE = 1e-9


def sine(x: FloatArray) -> FloatArray:
    return np.sin(2 * np.pi * x)


@dataclass(eq=False, repr=False)
class Curve(BatchGenerator):
    """x is uniform from `low` to `high`, and y = function(x) + N(0, noise²).

    `function` maps a flat array to one of the same length; the default is sin(2πx).
    """

    function: Callable[[FloatArray], Any] = sine
    noise: float = 0.3
    _: KW_ONLY
    low: float = 0.0
    high: float = 1.0
    task = "regression"
    p = 1

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(
                f"function={self.function!r} is not a function; pass one such as np.sin, "
                "and give the noise as noise=..."
            )
        require_number("noise", self.noise, 0)
        require_number("low", self.low)
        require_number("high", self.high)
        if self.low >= self.high:
            raise InputError(f"low={self.low} is not below high={self.high}; use a wider range.")
        with isolated(0):
            coarse, fine = self._moments(PANELS), self._moments(4 * PANELS + 1)
        self._is_smooth = bool(np.abs(coarse - fine).max() <= TOLERANCE)

    @property
    def is_black_box(self) -> bool:
        return super().is_black_box or not is_trusted(getattr(self.function, "func", self.function))

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        return Samples(*self._respond(rng.random((size, n, 1)), rng))

    def test_points(self, sample: Samples, size: int, rng: np.random.Generator) -> Points:
        return self._respond(stratified_uniforms(size, 1, rng), rng)

    def exact_risk(self, models: Models, samples: Samples, metric: Scorer) -> FloatArray | None:
        learner = models.fitter.learner
        if metric.kind not in SQUARED or not (self._is_smooth and _is_polynomial(learner)):
            return None
        nodes, weights = _rule(PANELS)
        x, curve = self._at(nodes)
        squares = np.empty(len(models))
        for sample in range(len(samples)):
            for part, predicted in models.predict_in_parts(sample, x[:, None]):
                squares[part] = dot((predicted["labels"] - curve) ** 2, weights)
        variance = dot((curve - dot(curve, weights)) ** 2, weights)
        return from_mse(metric, squares + self.noise**2, variance + self.noise**2)

    def truth_method(self, exact: bool, test_points: int) -> str:
        return "exact (Gauss quadrature)" if exact else sampling_method(1, test_points)

    def _respond(self, uniforms: FloatArray, rng: np.random.Generator) -> Points:
        x, curve = self._at(uniforms[..., 0])
        return normal_response(x[..., None], curve, self.noise, rng, paired=True)

    def _at(self, uniforms: FloatArray) -> tuple[FloatArray, FloatArray]:
        x = self.low + (self.high - self.low) * uniforms
        curve = np.array(self.function(x.flatten()), dtype=np.float64)
        if curve.shape != (x.size,):
            raise InputError(
                f"function returned shape {curve.shape} for {x.size} values of x; "
                "return one number for each."
            )
        if (wild := ~(np.abs(curve) <= LARGEST)).any():
            raise InputError(
                f"function returned {curve[wild][0]} at x={x.ravel()[wild][0]:.6g}; "
                "keep it finite from low to high."
            )
        return x, curve.reshape(x.shape)

    def _moments(self, panels: int) -> FloatArray:
        """Return what a polynomial's error needs of the curve: its size and its projections."""
        nodes, weights = _rule(panels)
        curve = self._at(nodes)[1] - self._at(_rule(1)[0])[1].mean()
        size = np.sqrt(dot(curve**2, weights) + self.noise**2)
        basis = np.asarray(
            np.polynomial.legendre.legvander(2 * nodes - 1, MAX_DEGREE), np.float64
        ).T
        if size == 0:
            return np.zeros(len(basis) + 1)
        return np.append(dot(basis, weights * curve) / size, np.log(size))


def _rule(panels: int) -> tuple[FloatArray, FloatArray]:
    """Panels narrow towards the ends of (0, 1), where polynomials turn fastest."""
    return gauss_panels((1 - np.cos(np.linspace(0, np.pi, panels + 1))) / 2)


def _is_polynomial(learner: Any) -> bool:
    *steps, last = steps_of(learner)
    if any(type(step) not in (PolynomialFeatures, StandardScaler) for step in steps):
        return is_linear(learner)
    degree = np.prod([np.max(getattr(step, "degree", 1)) for step in steps])
    return bool(degree <= MAX_DEGREE) and is_linear(last)
