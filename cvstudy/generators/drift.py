"""A regression whose coefficients wander."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.core.samples import Points, Samples
from cvstudy.fitting.fitter import Models
from cvstudy.generators.features import dot, squared_norm
from cvstudy.generators.integrals import from_mse
from cvstudy.generators.parameters import feature_count, require_number
from cvstudy.generators.series import Series
from cvstudy.metrics import Scorer
from cvstudy.metrics.means import SQUARED


@dataclass(eq=False, repr=False)
class Drift(Series):
    """x_t ~ N(0, I) and y_t = x_t·β_t + N(0, noise²), where β_t is a random walk.

    It starts at the β of `Linear`, and each step has expected squared length drift². With `time`,
    t is one more feature, after the p others.
    """

    p: int
    noise: float = 1.0
    signal: float = 1.0
    _: KW_ONLY
    drift: float = 0.1
    horizon: int = 20
    time: bool = False

    def __post_init__(self) -> None:
        self._check_shared()
        self.p = feature_count(self.p)
        require_number("signal", self.signal, 0)
        require_number("drift", self.drift, 0)

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        X, moves = rng.standard_normal((2, size, n, self.p))
        moves[:, 0] = 0
        beta = (self.signal + self.drift * moves.cumsum(axis=1)) / np.sqrt(self.p)
        y = dot(X, beta) + self.noise * rng.standard_normal((size, n))
        return Samples(self._with_time(X, np.arange(n, dtype=np.float64)), y, state=beta[:, -1])

    def test_points(self, sample: Samples, size: int, rng: np.random.Generator) -> Points:
        """Given x and the step, the coming moves of β are just more normal noise."""
        assert sample.state is not None
        steps, X = rng.integers(self.horizon, size=size), rng.standard_normal((size, self.p))
        mean = X @ sample.state[0]
        variance = self.noise**2 + (steps + 1) * self.drift**2 * squared_norm(X) / self.p
        y = mean + np.sqrt(variance) * rng.standard_normal(size)
        X = self._with_time(X, sample.n + steps.astype(np.float64))
        return Points(X, y, mean=mean, noise_variance=variance, normal_noise=True)

    def exact_risk(self, models: Models, samples: Samples, metric: Scorer) -> FloatArray | None:
        if metric.kind not in SQUARED or (form := models.linear) is None:
            return None
        assert samples.state is not None
        coef, beta = form.coef[:, 0], samples.state[models.splits.sample]
        trend = coef[:, -1] if self.time else 0.0
        offset = form.intercept[:, 0] + trend * (samples.n + (self.horizon - 1) / 2)
        from_time = offset**2 + trend**2 * (self.horizon**2 - 1) / 12
        floor = self.noise**2 + self.drift**2 * (self.horizon + 1) / 2
        mse = floor + squared_norm(beta - coef[:, : self.p]) + from_time
        return from_mse(metric, mse, floor + squared_norm(beta))
