"""The space of problems. It was fixed before any of its results were seen.

Problems with odd numbers choose the recommendations, and those with even numbers judge them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import loguniform, uniform

import cvstudy
from cvstudy.generators import GaussianClasses, Generator, Linear, Logistic, Nonlinear

SEED, EACH_TASK = 2027, 100
# The rarest class expects at least this many rows, so that nearly every fold can hold it.
LEAST_OF_A_CLASS = 10
# The signal is never spread over more features than this.
MOST_INFORMATIVE = 50

SHARED = {
    "rows": loguniform(30, 500),
    "features": loguniform(3, 120),
    "signal": loguniform(0.4, 4),
    # The share of the features that carry the signal.
    "density": loguniform(0.05, 1),
    "rho": [0.0, 0.0, 0.3, 0.6, 0.9],
    "nonlinearity": uniform(0.3, 0.7),
    "shape": ["thresholds", "interactions"],
}
REGRESSION = SHARED | {
    "form": ["linear", "linear", "heavy tails", "uneven noise", "nonlinear", "nonlinear"],
    # Below 5 degrees of freedom, an estimate of the squared error has little or no variance.
    "df": [6, 8, 12],
}
CLASSIFICATION = SHARED | {
    "form": ["logistic", "Gaussian classes", "Gaussian classes", "nonlinear"],
    "classes": [2, 3, 3, 5],
    "spread": [1.0, 1.0, 2.0],
    # The rarest class's share, as a multiple of an equal share.
    "balance": [1.0, 1.0, 0.6, 0.4, 0.2],
}


@dataclass(frozen=True)
class Problem:
    """A distribution and a sample size. `factors` are the values in force, after any limit."""

    generator: Generator
    n: int
    p: int
    factors: dict[str, Any]
    # 0 for regression.
    classes: int = 0

    @property
    def task(self) -> str:
        return self.generator.task


def regression(rows, features, signal, density, rho, nonlinearity, shape, form, df) -> Problem:
    n, p = round(rows), round(features)
    informative = _informative(p, density, least=2 if form == "nonlinear" else 1)
    shared = {"signal": signal, "informative": informative}
    if form == "nonlinear":
        own = {"nonlinearity": nonlinearity, "shape": shape}
        generator = Nonlinear(p, **shared, **own, correlation=rho, task="regression")
    else:
        noises = {"heavy tails": {"noise_df": df}, "uneven noise": {"heteroscedasticity": 0.4}}
        own = noises.get(form, {})
        generator = Linear(p, **shared, **own, correlation=rho)
    return Problem(generator, n, p, {"form": form, "rho": rho} | shared | own)


def classification(
    rows, features, signal, density, rho, nonlinearity, shape, form, classes, spread, balance
) -> Problem:
    n, p = round(rows), round(features)
    classes = min(classes, n // LEAST_OF_A_CLASS, p + 1) if form == "Gaussian classes" else 2
    rarest = max(balance / classes, LEAST_OF_A_CLASS / n)
    informative = _informative(p, density, least=2 if form == "nonlinear" else classes - 1)
    shared, own = {"informative": informative, "correlation": rho}, {}
    if form == "Gaussian classes":
        own = {"spread": spread}
        prior = [(1 - rarest) / (classes - 1)] * (classes - 1) + [rarest]
        generator = GaussianClasses(p, signal, prior, **shared, **own)
    elif form == "nonlinear":
        own = {"nonlinearity": nonlinearity, "shape": shape}
        generator = Nonlinear(p, signal, prevalence=rarest, **shared, **own)
    else:
        generator = Logistic(p, signal, prevalence=rarest, **shared)
    factors = {"form": form, "rho": rho, "signal": signal, "informative": informative}
    return Problem(generator, n, p, factors | own | {"rarest": rarest}, classes)


def _informative(p: int, density: float, least: int) -> int:
    return int(np.clip(round(density * p), least, MOST_INFORMATIVE))


def simulated(count: int = EACH_TASK, seed: int = SEED) -> dict[str, Problem]:
    """Return `count` problems of each task, in turn: "R1", "C1", "R2" and so on."""
    of_numbers = cvstudy.random_grid(regression, REGRESSION, count, seed)
    of_classes = cvstudy.random_grid(classification, CLASSIFICATION, count, seed + 1)
    pairs = enumerate(zip(of_numbers.values(), of_classes.values(), strict=True), 1)
    return {f"{task}{i}": one for i, pair in pairs for task, one in zip("RC", pair, strict=True)}
