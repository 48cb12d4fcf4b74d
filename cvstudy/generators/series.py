"""Autoregressive series and the random walk.

The truth is the expected error over the next `horizon` steps of the sample's own series. The
model is not refitted, and at each step it sees that step's real features.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import solve_discrete_lyapunov

from cvstudy.core.arrays import FloatArray
from cvstudy.core.samples import Points, Samples
from cvstudy.errors import InputError, require_count, require_flag
from cvstudy.fitting.fitter import Models
from cvstudy.generators.base import BatchGenerator, normal_response
from cvstudy.generators.features import autoregress, dot
from cvstudy.generators.integrals import REGRESSION, from_mse, of_linear
from cvstudy.generators.parameters import numbers_in, require_number
from cvstudy.metrics import Scorer
from cvstudy.metrics.means import folded_normal_mean

MAX_HORIZON, MAX_LAGS = 1000, 50


class Series(BatchGenerator):
    """Rows in time order, t = 0 … n - 1, whose truth lies in the steps that follow."""

    task = "regression"
    iid = False
    continues_sample = True
    noise: float
    horizon: int
    time: bool

    def truth_method(self, exact: bool, test_points: int) -> str:
        steps = "step" if self.horizon == 1 else f"{self.horizon} steps"
        return f"the next {steps} of the series: {super().truth_method(exact, test_points)}"

    def _check_shared(self) -> None:
        require_number("noise", self.noise, 0)
        require_flag("time", self.time)
        self.horizon = require_count("horizon", self.horizon, 1, MAX_HORIZON)

    def _with_time(self, X: FloatArray, times: FloatArray) -> FloatArray:
        """Append the time as the last feature, if it is one."""
        columns = [np.broadcast_to(times, X.shape[:-1])[..., None]] if self.time else []
        return np.concatenate([X, *columns], axis=-1)


class _Recursion(Series):
    """y_t = Σ φ_j·y_(t-j) + N(0, noise²). A window holds the values before a step, latest first."""

    def _set_up(self, phi: FloatArray, lags: int, stationary: bool) -> None:
        self._check_shared()
        self._lags = require_count("lags", lags, 0, MAX_LAGS)
        self.p = self._lags + int(self.time)
        if self.p == 0:
            raise InputError("lags=0 with time=False leaves no features; use a lag, or time=True.")
        self._phi = np.pad(phi, (0, max(0, self._lags - len(phi))))
        self._stationary = stationary

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        width = len(self._phi)
        start = rng.standard_normal((size, width)) @ _root(self._start_covariance()).T
        shocks = self.noise * rng.standard_normal((size, n))
        series = np.concatenate([start[:, ::-1], self._run(start, shocks)], axis=1)
        windows = sliding_window_view(series, width, axis=1)[..., ::-1]
        X = self._features(windows[:, :-1], np.arange(n, dtype=np.float64))
        return Samples(X, series[:, width:].copy(), state=windows[:, -1].copy())

    def test_points(self, sample: Samples, size: int, rng: np.random.Generator) -> Points:
        """Each point is one random step of a continuation of its own, so they are independent."""
        assert sample.state is not None
        steps = rng.integers(self.horizon, size=size)
        windows = self._expected_windows(sample.state)[0, steps]
        z = rng.standard_normal(windows.shape)
        for column, loadings in enumerate(_root(self._window_covariances()).transpose(2, 0, 1)):
            windows += loadings[steps] * z[:, column, None]
        X = self._features(windows, sample.n + steps.astype(np.float64))
        return normal_response(X, windows @ self._phi, self.noise, rng)

    def exact_risk(self, models: Models, samples: Samples, metric: Scorer) -> FloatArray | None:
        if metric.kind not in REGRESSION:
            return None
        assert samples.state is not None
        times, owner = samples.n + np.arange(self.horizon, dtype=np.float64), models.splits.sample
        risk = of_linear(models, partial(self._linear_risk, metric, times), samples.state[owner])
        if risk is not None or (self._lags > 0 and self.horizon > 1):
            return risk
        # The coming features are known already, so any learner's predictions are too.
        windows = self._expected_windows(samples.state)
        coming = enumerate(self._features(windows, times))
        predicted = np.concatenate([models.predict(sample, X)["labels"] for sample, X in coming])
        return self._risk(metric, dot(windows, self._phi)[owner], predicted, self._phi[None])

    def _linear_risk(
        self,
        metric: Scorer,
        times: FloatArray,
        coef: FloatArray,
        intercept: FloatArray,
        last: FloatArray,
    ) -> FloatArray:
        windows = self._expected_windows(last)
        predicted = dot(coef, self._features(windows, times)) + intercept
        miss = np.tile(self._phi, (len(coef), 1))
        miss[:, : self._lags] -= coef[:, 0, : self._lags]
        return self._risk(metric, dot(windows, self._phi), predicted, miss)

    def _risk(
        self, metric: Scorer, expected: FloatArray, predicted: FloatArray, miss: FloatArray
    ) -> FloatArray:
        """Each step's residual is normal: its mean, plus miss·(window - its mean), plus noise."""
        offset, variance = expected - predicted, self._variances(miss)
        if metric.kind == "mae":
            return np.asarray(folded_normal_mean(offset, variance).mean(axis=1))
        response_variance = expected.var(axis=1) + self._variances(self._phi[None]).mean()
        return from_mse(metric, (offset**2 + variance).mean(axis=1), response_variance)

    def _features(self, windows: FloatArray, times: FloatArray) -> FloatArray:
        return self._with_time(windows[..., : self._lags], times)

    def _run(self, windows: FloatArray, shocks: FloatArray) -> FloatArray:
        """Continue each window through its row of shocks."""
        pushed = shocks.copy()
        for step in range(min(len(self._phi), shocks.shape[1])):
            pushed[:, step] += dot(windows[:, : len(self._phi) - step], self._phi[step:])
        return autoregress(self._phi, pushed)

    def _expected_windows(self, last: FloatArray) -> FloatArray:
        """Return the (B, horizon, width) mean of the window before each coming step."""
        ahead = self._run(last, np.zeros((len(last), self.horizon)))
        series = np.concatenate([last[:, ::-1], ahead[:, :-1]], axis=1)
        return sliding_window_view(series, len(self._phi), axis=1)[..., ::-1].copy()

    def _shock_effects(self) -> FloatArray:
        """Return what one step's shock adds to the window before it (nothing) and to later ones."""
        later = self._expected_windows(self.noise * np.eye(1, len(self._phi)))[0, :-1]
        return np.pad(later, ((1, 0), (0, 0)))

    def _window_covariances(self) -> FloatArray:
        """Return the covariance of the window before each coming step, given the sample."""
        effects = self._shock_effects()
        return (effects[:, :, None] * effects[:, None, :]).cumsum(axis=0)

    def _variances(self, weights: FloatArray) -> FloatArray:
        """Return the (models, horizon) variance of weights·window + noise."""
        by_shock = dot(weights[:, None], self._shock_effects()) ** 2
        return np.asarray(by_shock.cumsum(axis=1) + self.noise**2)

    def _start_covariance(self) -> FloatArray:
        shock = np.zeros((len(self._phi), len(self._phi)))
        if not self._stationary:
            return shock
        shock[0, 0] = self.noise**2
        step = np.vstack([self._phi, np.eye(len(self._phi))[:-1]])
        return np.asarray(solve_discrete_lyapunov(step, shock))


@dataclass(eq=False, repr=False)
class Autoregressive(_Recursion):
    """A stationary series y_t = Σ coefficients_j·y_(t-j) + N(0, noise²).

    The features are the last `lags` values (by default one a coefficient), then t if `time`.
    """

    coefficients: float | Sequence[float] = 0.8
    noise: float = 1.0
    _: KW_ONLY
    horizon: int = 20
    lags: int | None = None
    time: bool = False

    def __post_init__(self) -> None:
        phi = numbers_in("coefficients", self.coefficients)
        require_count("the number of coefficients", len(phi), 1, MAX_LAGS)
        if np.abs(np.roots([1, *-phi])).max() > 1 - 1e-7:
            raise InputError(
                f"coefficients={self.coefficients!r} give a series that is not stationary; "
                "use smaller ones, or RandomWalk for a coefficient of 1."
            )
        self._set_up(phi, len(phi) if self.lags is None else self.lags, stationary=True)


@dataclass(eq=False, repr=False)
class RandomWalk(_Recursion):
    """y_t = y_(t-1) + N(0, noise²) from 0. The features are the last `lags` values, then t."""

    noise: float = 1.0
    _: KW_ONLY
    horizon: int = 20
    lags: int = 0
    time: bool = True

    def __post_init__(self) -> None:
        self._set_up(np.ones(1), self.lags, stationary=False)


def _root(covariances: FloatArray) -> FloatArray:
    """Return symmetric square roots, which unlike Cholesky's exist for singular matrices."""
    values, vectors = np.linalg.eigh(covariances)
    # Rounding leaves a zero eigenvalue near 1e-16, whose root would differ between machines.
    kept = np.where(values > 1e-12 * values[..., -1:], values, 0)
    return np.asarray((vectors * np.sqrt(kept)[..., None, :]) @ vectors.swapaxes(-1, -2))
