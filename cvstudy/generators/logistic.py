"""Labels from a logistic model of Gaussian features."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from cvstudy.core.arrays import FloatArray
from cvstudy.core.samples import Points, Samples
from cvstudy.errors import InputError
from cvstudy.fitting.fitter import Models
from cvstudy.generators import integrals
from cvstudy.generators.base import BatchGenerator, binary_response
from cvstudy.generators.features import (
    GaussianFeatures,
    Structure,
    dot,
    squared_norm,
    standard_normals,
)
from cvstudy.generators.integrals import (
    crossings,
    is_stratified,
    normal_panels,
    normal_points,
    sampling_method,
)
from cvstudy.generators.parameters import feature_count, require_number
from cvstudy.metrics import Scorer


def _probit_mixture() -> tuple[FloatArray, FloatArray]:
    """Return shares and variances with sigmoid(t) = Σ share·Φ(t/√variance), to 1e-9.

    A logistic variable is normal with deviation 2K, where K has Kolmogorov's distribution;
    this is the trapezoid rule in log K.
    """
    k, term = np.exp(np.arange(-1.5, 1.4, 0.2)), np.arange(1, 40)[:, None]
    density = k**2 * ((-1.0) ** (term - 1) * term**2 * np.exp(-2 * (term * k) ** 2)).sum(axis=0)
    return density / density.sum(), 4 * k**2


PROBIT_SHARES, PROBIT_VARIANCES = _probit_mixture()
RAREST = 1e-4


@dataclass(eq=False, repr=False)
class Logistic(BatchGenerator):
    """P(y=1 | x) = sigmoid(intercept + x·β), with features and β as in `Linear`.

    `noise` adds an unobserved N(0, noise²) to each row's log odds. With `prevalence`, the
    intercept is solved for, so that P(y=1) is that share.
    """

    p: int
    signal: float = 1.0
    _: KW_ONLY
    informative: int | None = None
    coefficients: Sequence[float] | FloatArray | None = None
    intercept: float = 0.0
    prevalence: float | None = None
    mean: float = 0.0
    correlation: float = 0.0
    structure: Structure = "decaying"
    block_size: int | None = None
    noise: float = 0.0
    task = "classification"

    def __post_init__(self) -> None:
        self.p = feature_count(self.p)
        require_number("intercept", self.intercept)
        require_number("mean", self.mean)
        require_number("noise", self.noise, 0)
        self.features = GaussianFeatures(self.p, self.correlation, self.structure, self.block_size)
        self.beta = self.features.coefficients(self.signal, self.informative, self.coefficients)
        # The intercept in use, whether given or solved for.
        self.constant = self.intercept if self.prevalence is None else self._solved(self.prevalence)

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        X, y = self._label(standard_normals(rng, size, n, self.p), rng)
        return Samples(X, y, np.arange(2))

    def test_points(self, sample: Samples, size: int, rng: np.random.Generator) -> Points:
        return self._label(normal_points(size, self.p, rng), rng)

    def exact_risk(self, models: Models, samples: Samples, metric: Scorer) -> FloatArray | None:
        if metric.kind is None and not integrals.reads_confusion(metric):
            return None
        return integrals.of_linear(models, partial(self._risk, metric))

    def truth_method(self, exact: bool, test_points: int) -> str:
        return "exact" if exact else sampling_method(self.p, test_points)

    def _solved(self, prevalence: float) -> float:
        if self.intercept:
            raise InputError(
                f"prevalence={prevalence!r} sets the intercept, so intercept={self.intercept!r} "
                "cannot hold too; leave one of them out."
            )
        variance = squared_norm(self.features.loadings(self.beta)) + self.noise**2
        share = partial(_mean_sigmoid, variance=variance)
        shift = shift_for(prevalence, share, float(np.sqrt(variance)))
        return shift - self.mean * float(self.beta.sum())

    def _label(self, z: FloatArray, rng: np.random.Generator) -> Points:
        X = self.features.correlate(z) + self.mean
        hidden = self.noise * rng.standard_normal(X.shape[:-1]) if self.noise else 0.0
        log_odds = X @ self.beta + self.constant + hidden
        return binary_response(X, log_odds, rng, is_stratified(self.p))

    def _risk(self, metric: Scorer, coef: FloatArray, intercept: FloatArray) -> FloatArray:
        """Integrate over z, the standardised score; given z, the true log odds are normal."""
        loadings, true = self.features.loadings(coef[:, 0]), self.features.loadings(self.beta)
        centre = intercept[:, 0] + self.mean * coef[:, 0].sum(axis=1)
        sd = np.sqrt(squared_norm(loadings))
        offset = self.constant + self.mean * self.beta.sum()
        slope = dot(loadings, true) / np.where(sd > 0, sd, 1)
        rest = np.maximum(squared_norm(true) - slope**2, 0) + self.noise**2
        # Averaging over the rest of the log odds widens the sigmoid by about this factor.
        width = np.sqrt(1 + rest / 3)
        z, weights = normal_panels(
            integrals.score_cuts(metric, centre, sd),
            crossings(integrals.SIGMOID_BENDS, offset / width, slope / width),
        )
        positive = weights * _mean_sigmoid(offset + slope[:, None] * z, rest[:, None])
        if metric.kind == "auc":
            # A positive outranks a random point with probability Φ(z), and another positive with ½.
            prior = positive.sum(axis=1)
            return np.asarray((dot(positive, ndtr(z)) - prior**2 / 2) / (prior * (1 - prior)))
        scores = centre[:, None] + sd[:, None] * z
        probabilities = np.stack([weights - positive, positive], axis=1)
        return integrals.from_binary_scores(metric, scores[:, None], probabilities)


def shift_for(prevalence: float, share_at: Callable[[float], Any], sd: float) -> float:
    """Return the constant that gives this prevalence to log odds of mean 0 and deviation `sd`."""
    require_number("prevalence", prevalence, RAREST, 1 - RAREST)
    # By Chebyshev's inequality, these ends are past any prevalence that is allowed.
    reach = 20 + 2 * sd / np.sqrt(RAREST)
    return float(brentq(lambda shift: share_at(shift) - prevalence, -reach, reach, maxiter=500))


def _mean_sigmoid(mean: FloatArray, variance: FloatArray) -> FloatArray:
    """Return E sigmoid(T) for T ~ N(mean, variance)."""
    mixture = zip(PROBIT_SHARES, PROBIT_VARIANCES, strict=True)
    return np.asarray(sum(share * ndtr(mean / np.sqrt(variance + own)) for share, own in mixture))
