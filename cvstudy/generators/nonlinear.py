"""A response, or the log odds of a label, that is not linear in the Gaussian features."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import get_args

import numpy as np
from scipy.special import expit, ndtri
from scipy.stats.qmc import Sobol

from cvstudy.core.arrays import FloatArray, Task
from cvstudy.core.samples import Points, Samples
from cvstudy.errors import InputError, require_choice, require_count
from cvstudy.generators.base import BatchGenerator, binary_response, normal_response
from cvstudy.generators.features import GaussianFeatures, Structure, standard_normals
from cvstudy.generators.integrals import is_stratified, normal_points, sampling_method
from cvstudy.generators.logistic import shift_for
from cvstudy.generators.parameters import feature_count, require_number

# Half of a standard normal lies further from 0 than this.
QUARTILE = float(ndtri(0.75))
# Each shape's terms. They are the same at x and -x, so no linear function correlates with them.
SHAPES: dict[str, Callable[[FloatArray], FloatArray]] = {
    "thresholds": lambda x: np.sign(np.abs(x) - QUARTILE),
    "interactions": lambda x: x[..., :-1] * x[..., 1:],
    "checkerboard": lambda x: np.sign(x[..., :-1] * x[..., 1:]),
}
MAX_INFORMATIVE = 50
# The scale and the intercept are set on this many evenly spread points, always the same ones.
REFERENCE_POINTS = 2**16


@dataclass(eq=False, repr=False)
class Nonlinear(BatchGenerator):
    """P(y=1 | x) = sigmoid(intercept + signal·(√w·g(x) + √(1 - w)·l(x))), for w = `nonlinearity`.

    Over the first `informative` features, l is their sum, and g sums the terms of the `shape`:
    ±1 as |xⱼ| is above or below its median ("thresholds"), xⱼxⱼ₊₁ ("interactions"), or the sign of
    that ("checkerboard"). Both are standardised, and the intercept gives the `prevalence`.

    For task="regression", y is that signal, centred, plus N(0, 1) noise.
    """

    p: int
    signal: float = 1.0
    _: KW_ONLY
    shape: str = "thresholds"
    nonlinearity: float = 1.0
    informative: int = 2
    prevalence: float = 0.5
    correlation: float = 0.0
    structure: Structure = "decaying"
    block_size: int | None = None
    task: Task = "classification"

    def __post_init__(self) -> None:
        self.p = feature_count(self.p)
        require_number("signal", self.signal, 0)
        require_choice("shape", self.shape, SHAPES)
        require_choice("task", self.task, get_args(Task))
        if self.task == "regression" and self.prevalence != 0.5:
            raise InputError(
                f"prevalence={self.prevalence!r} is the share of a class, and the task is "
                "regression; leave it out."
            )
        require_number("nonlinearity", self.nonlinearity, 0, 1)
        least = 1 if self.shape == "thresholds" else 2
        used = require_count("informative", self.informative, least, min(self.p, MAX_INFORMATIVE))
        self.features = GaussianFeatures(self.p, self.correlation, self.structure, self.block_size)
        parts = self._parts(replace(self.features, p=used).correlate(_even_normals(used)))
        if (sds := parts.std(axis=1)).min() < 1e-6:
            raise InputError(
                f"With correlation={self.correlation!r}, the terms of the log odds do not vary; "
                "use a correlation nearer to 0."
            )
        self.weights = self.signal * np.sqrt([self.nonlinearity, 1 - self.nonlinearity]) / sds
        log_odds = self.weights @ parts
        centred = log_odds - log_odds.mean()
        shift = 0.0
        if self.task == "classification":
            shift = shift_for(self.prevalence, lambda by: expit(centred + by).mean(), self.signal)
        self.constant = shift - log_odds.mean()

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        X, y = self._label(standard_normals(rng, size, n, self.p), rng)
        return Samples(X, y, np.arange(2) if self.task == "classification" else None)

    def test_points(self, sample: Samples, size: int, rng: np.random.Generator) -> Points:
        return self._label(normal_points(size, self.p, rng), rng)

    def truth_method(self, exact: bool, test_points: int) -> str:
        return sampling_method(self.p, test_points)

    def _parts(self, X: FloatArray) -> FloatArray:
        """Stack g and l, before they are standardised."""
        x = X[..., : self.informative]
        return np.stack([SHAPES[self.shape](x).sum(axis=-1), x.sum(axis=-1)])

    def _label(self, z: FloatArray, rng: np.random.Generator) -> Points:
        X = self.features.correlate(z)
        curved, straight = self._parts(X)
        log_odds = self.constant + self.weights[0] * curved + self.weights[1] * straight
        if self.task == "regression":
            return normal_response(X, log_odds, 1.0, rng, is_stratified(self.p))
        return binary_response(X, log_odds, rng, is_stratified(self.p))


def _even_normals(p: int) -> FloatArray:
    """Return Sobol's points as normal quantiles, with no random number."""
    cells = (Sobol(p, scramble=False).random(REFERENCE_POINTS) * REFERENCE_POINTS).astype(np.int64)
    # Flipping other bits in each feature keeps them even, and moves the first out of its corner.
    flips = (np.arange(1, p + 1) * np.sqrt(2) % 1 * REFERENCE_POINTS).astype(np.int64)
    return np.asarray(ndtri(((cells ^ flips) + 0.5) / REFERENCE_POINTS))
