"""Gaussian classes with a common covariance."""

from dataclasses import dataclass

import numpy as np

from cvstudy.core.samples import Samples
from cvstudy.generators.base import BatchGenerator


@dataclass
class GaussianClasses(BatchGenerator):
    """Labels are i.i.d. with P(y=1) = prior; the class means are `separation` apart."""

    p: int
    separation: float
    prior: float = 0.5
    task = "classification"

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        y = (rng.random((size, n)) < self.prior).astype(np.int64)
        shift = (y - 0.5) * self.separation / np.sqrt(self.p)
        return Samples(rng.standard_normal((size, n, self.p)) + shift[..., None], y, np.arange(2))
