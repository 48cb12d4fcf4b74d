"""A linear response to Gaussian features."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial

import numpy as np
from scipy.special import gammainccinv, gammaincinv, softmax

from cvstudy.core.arrays import FloatArray
from cvstudy.core.samples import Points, Samples
from cvstudy.errors import require_flag
from cvstudy.fitting.fitter import Models
from cvstudy.generators.base import BatchGenerator
from cvstudy.generators.features import (
    GaussianFeatures,
    Structure,
    dot,
    squared_norm,
    standard_normals,
)
from cvstudy.generators.integrals import (
    REGRESSION,
    crossings,
    from_mse,
    is_stratified,
    normal_panels,
    normal_points,
    of_linear,
    sampling_method,
)
from cvstudy.generators.parameters import feature_count, require_number
from cvstudy.metrics import Scorer
from cvstudy.metrics.means import folded_normal_mean

# Noise rounds the corner of |residual| over any width, so panels shrink towards it.
AROUND_A_CORNER = np.concatenate([-(4.0 ** -np.arange(6)), [0], 4.0 ** -np.arange(6)])


@dataclass(eq=False, repr=False)
class Linear(BatchGenerator):
    """x ~ N(0, I) and y = x·β + N(0, noise²), with equal coefficients and Var(x·β) = signal².

    Only the first `informative` features count, or else β starts with `coefficients` and is 0
    after them. The features have this `mean` and `correlation`, perhaps only within blocks of
    `block_size`. The noise keeps its variance but is Student's t with `noise_df`, or scaled by
    exp(h·x₁ - h²) with `heteroscedasticity` h.
    With probability `outliers`, a row's noise is multiplied by `outlier_scale`, and so are its
    features (about their mean) unless `outlier_features` is false.
    """

    p: int
    noise: float = 1.0
    signal: float = 1.0
    _: KW_ONLY
    informative: int | None = None
    coefficients: Sequence[float] | FloatArray | None = None
    intercept: float = 0.0
    mean: float = 0.0
    correlation: float = 0.0
    structure: Structure = "decaying"
    block_size: int | None = None
    noise_df: float | None = None
    heteroscedasticity: float = 0.0
    outliers: float = 0.0
    outlier_scale: float = 10.0
    outlier_features: bool = True
    task = "regression"

    def __post_init__(self) -> None:
        self.p = feature_count(self.p)
        require_number("noise", self.noise, 0)
        require_number("intercept", self.intercept)
        require_number("mean", self.mean)
        if self.noise_df is not None:
            # At 2 and below, the noise has no variance and no model a finite squared error.
            require_number("noise_df", self.noise_df, 2.01, 1e6)
        require_number("heteroscedasticity", self.heteroscedasticity, 0, 2)
        require_number("outliers", self.outliers, 0, 1)
        require_number("outlier_scale", self.outlier_scale, 1, 1e6)
        require_flag("outlier_features", self.outlier_features)
        self.features = GaussianFeatures(self.p, self.correlation, self.structure, self.block_size)
        self.beta = self.features.coefficients(self.signal, self.informative, self.coefficients)

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        return Samples(*self._respond(standard_normals(rng, size, n, self.p), rng))

    def test_points(self, sample: Samples, size: int, rng: np.random.Generator) -> Points:
        return self._respond(normal_points(size, self.p, rng), rng)

    def exact_risk(self, models: Models, samples: Samples, metric: Scorer) -> FloatArray | None:
        if metric.kind not in REGRESSION:
            return None
        return of_linear(models, partial(self._risk, metric))

    def truth_method(self, exact: bool, test_points: int) -> str:
        return "exact" if exact else sampling_method(self.p, test_points)

    def _respond(self, z: FloatArray, rng: np.random.Generator) -> Points:
        X, rows = self.features.correlate(z), z.shape[:-1]
        sd: FloatArray | float = self.noise
        if h := self.heteroscedasticity:
            sd = sd * np.exp(h * X[..., 0] - h**2)
        if self.outliers:
            scale = np.where(rng.random(rows) < self.outliers, self.outlier_scale, 1.0)
            X, sd = X * scale[..., None] if self.outlier_features else X, sd * scale
        X = X + self.mean if self.mean else X
        if df := self.noise_df:
            shocks = rng.standard_t(df, rows) * np.sqrt(1 - 2 / df)
        else:
            shocks = standard_normals(rng, *rows)
        signal = X @ self.beta + self.intercept
        return Points(
            X,
            signal + sd * shocks,
            mean=signal,
            noise_variance=sd**2,
            normal_noise=df is None,
            paired=is_stratified(self.p),
        )

    def _risk(self, metric: Scorer, coef: FloatArray, intercept: FloatArray) -> FloatArray:
        """The residual is offset + loadings·z + noise."""
        miss = self.beta - coef[:, 0]
        offset = self.intercept - intercept[:, 0] + self.mean * miss.sum(axis=1)
        loadings = self.features.loadings(miss)
        if metric.kind == "mae":
            return self._mean_absolute(offset, loadings)
        mse = offset**2 + self._variance(loadings)
        return from_mse(metric, mse, self._variance(self.features.loadings(self.beta)))

    def _kinds_of_row(self) -> list[tuple[float, float, float]]:
        """Return the share, feature scale and noise deviation of ordinary rows and outliers."""
        spread = self.outlier_scale if self.outlier_features else 1.0
        outlier = (self.outliers, spread, self.noise * self.outlier_scale)
        return [(1 - self.outliers, 1.0, self.noise), *([outlier] if self.outliers else [])]

    def _variance(self, loadings: FloatArray) -> FloatArray:
        explained, kinds = squared_norm(loadings), self._kinds_of_row()
        return np.asarray(sum(w * (spread**2 * explained + sd**2) for w, spread, sd in kinds))

    def _mean_absolute(self, offset: FloatArray, loadings: FloatArray) -> FloatArray:
        """The residual is normal given the kind of row, the t's scale and, if need be, x₁."""
        h, total = self.heteroscedasticity, np.zeros(len(offset))
        first = self.features.loadings(np.eye(1, self.p)[0])
        slope = dot(loadings, first) if h else np.zeros(len(offset))
        rest = np.maximum(squared_norm(loadings) - slope**2, 0)[:, None]
        for probability, spread, sd in self._kinds_of_row():
            x, weights = np.zeros((1, 1)), np.ones((1, 1))
            if h:
                corner = crossings([0.0], offset, spread * slope)
                x, weights = normal_panels(corner + AROUND_A_CORNER)
            mean = offset[:, None] + spread * slope[:, None] * x
            noise_variance = sd**2 * np.exp(2 * (h * x - h**2))
            for share, factor in zip(*_normal_mixture(self.noise_df), strict=True):
                variance = spread**2 * rest + factor * noise_variance
                total += probability * share * dot(folded_normal_mean(mean, variance), weights)
        return total


def _normal_mixture(df: float | None) -> tuple[FloatArray, FloatArray]:
    """Return the shares and variances of normals that mix to a t of unit variance.

    The variance is (df/2 - 1)/G for G ~ Gamma(df/2); the trapezoid rule in log G is good to 1e-9.
    """
    if df is None:
        return np.ones(1), np.ones(1)
    shape = df / 2
    ends = np.log([gammaincinv(shape - 0.5, 1e-12), gammainccinv(shape, 1e-12)])
    logs = np.arange(ends[0], ends[1], min(0.35, 0.5 / np.sqrt(shape)))
    return softmax(shape * logs - np.exp(logs)), (shape - 1) * np.exp(-logs)
