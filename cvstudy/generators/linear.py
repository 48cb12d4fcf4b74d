"""A linear response to Gaussian features."""

from dataclasses import dataclass

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.core.samples import Samples
from cvstudy.fitting.fitter import Models
from cvstudy.generators.base import BatchGenerator
from cvstudy.metrics import Scorer


@dataclass
class Linear(BatchGenerator):
    """x ~ N(0, I) and y = x·β + N(0, noise²), with equal coefficients and Var(x·β) = signal²."""

    p: int
    noise: float = 1.0
    signal: float = 1.0
    task = "regression"

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        X = rng.standard_normal((size, n, self.p))
        beta = np.full(self.p, self.signal / np.sqrt(self.p))
        return Samples(X, X @ beta + self.noise * rng.standard_normal((size, n)))

    def exact_risk(self, models: Models, samples: Samples, metric: Scorer) -> FloatArray | None:
        if metric.kind != "mse" or (form := models.linear) is None:
            return None
        miss = form.coef[:, 0] - self.signal / np.sqrt(self.p)
        return np.asarray(self.noise**2 + (miss**2).sum(axis=1) + form.intercept[:, 0] ** 2)
