"""Small real studies for the figures and pages to be drawn from."""

import warnings
from functools import cache

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import ShuffleSplit

from cvstudy import Results, Study, grid, k_sweep
from cvstudy.errors import StudyWarning
from cvstudy.generators import GaussianClasses, Linear, Table
from cvstudy.schemes import Bootstrap, Resubstitution

LONG = "a very long name that goes on and on, well past the width of any panel, and ends in "


class Broken(RegressorMixin, BaseEstimator):
    """Fits the whole sample of 40 rows, and no fold of it."""

    def fit(self, X, y):
        if len(y) < 40:
            raise ValueError("too few <b>rows</b> | $x_$")
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


def run(*args, **kwargs):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", StudyWarning)
        return Study(*args, **kwargs).run(n_jobs=1, progress=False)


@cache
def full(replicates=400):
    """Everything recorded; least squares has no mean at K=2."""
    learners = {"least squares": LinearRegression(), "ridge": Ridge(10)}
    extras = {"fold_truth": True, "partitions": 2, "intervals": ["fold_t", "pointwise"]}
    schemes = k_sweep([2, 5, 10, "loo"])
    return run({"dense": Linear(20)}, learners, schemes, 40, ["mse"], replicates, 1, **extras)


@cache
def majority(replicates=1000):
    """The variance rises with K."""
    generators, learners = {"coin": GaussianClasses(1, 0.0)}, {"majority": DummyClassifier()}
    return run(generators, learners, k_sweep([2, 10, "loo"]), 60, ["error"], replicates, 1)


@cache
def without_k():
    schemes = {
        "holdout": ShuffleSplit(1, test_size=0.3),
        "bootstrap": Bootstrap(10),
        "training": Resubstitution(),
    }
    return run({"dense": Linear(3)}, {"ridge": Ridge()}, schemes, 30, ["mse"], 100, 1)


@cache
def hostile():
    """Stacked studies, names that look like markup, a finite table and cells that all fail."""
    X = np.random.default_rng(0).normal(size=(200, 2))
    folds = dict(zip(["_first", "=a|b", LONG + "C"], k_sweep([2, 5, "loo"]).values(), strict=True))
    first = run(
        {"$x_$": Table(X, X.sum(axis=1) + np.sin(9 * X[:, 0]))},
        {"<b>Δ модель": Ridge(), LONG + "A": DummyRegressor()},
        folds | {"../x": Resubstitution()},
        *(20, {"$\\m|": "mse"}, 40, 1),
        fold_truth=True,
        partitions=2,
        intervals=["fold_t"],
        tests={"$t_$ <i>": "paired_t"},
    )
    second = run({"g": Linear(2)}, {"broken": Broken()}, k_sweep([2, 4]), 40, ["mae"], 3, 1)
    return Results.stacked({"../up": first, "_*second*": second})


@cache
def factorial():
    """18 cases, with a learner from outside the grid."""
    generators = grid(Linear, {"signal": [1 / 3, 1, 3]}, p=3)
    learners = grid(Ridge, {"alpha": [1, 30]}) | {"least squares": LinearRegression()}
    extras = {"intervals": ["fold_t"], "tests": ["paired_t"]}
    return run(generators, learners, k_sweep([2, 5]), [20, 40], ["mse"], 100, 1, **extras)
