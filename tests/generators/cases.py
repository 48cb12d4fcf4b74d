"""One example of every generator and option, and short ways to get at a truth."""

from dataclasses import dataclass

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from cvstudy import generators as g
from cvstudy.engine.source import Source
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.linear import LinearForm
from cvstudy.generators.truth import risks
from cvstudy.metrics import scorer_for

REGRESSION = ["mse", "rmse", "mae", "r2"]
MULTICLASS = ["error", "accuracy", "balanced_accuracy", "f1_macro", "auc", "log_loss", "brier"]
BINARY = [*MULTICLASS, "f1", "calibration_slope", "calibration_intercept"]


def unequal_groups(n, rng):
    groups = rng.integers(0, max(2, n // 8), n)
    effect = rng.normal(size=groups.max() + 1)[groups]
    X = rng.normal(size=(n, 3))
    return X, X[:, 0] + 2 * effect + 0.3 * rng.normal(size=n), groups


def named_classes(n, rng):
    y = rng.integers(0, 3, n)
    return rng.normal(size=(n, 2)) + y[:, None], np.array(["low", "mid", "high"])[y]


OF_FRESH_ROWS = {
    "linear": g.Linear(3, noise=0.5, signal=2),
    "sparse": g.Linear(4, informative=2, correlation=0.7, mean=1, intercept=-3),
    "given": g.Linear(3, coefficients=[2, -1], correlation=0.4, structure="equal", noise_df=6),
    "uneven": g.Linear(2, heteroscedasticity=0.5, correlation=-0.5),
    "outliers": g.Linear(3, outliers=0.05),
    "messy": g.Linear(1, outliers=0.1, outlier_features=False, noise_df=9, heteroscedasticity=0.3),
    "logistic": g.Logistic(3, 2, intercept=-1, correlation=0.5, mean=0.2, noise=1),
    "steep": g.Logistic(1, 8),
    "classes": g.GaussianClasses(3, 1.5, 0.3, correlation=0.6, informative=2),
    "plane": g.GaussianClasses(2, 2, fixed_counts=True),
    "three": g.GaussianClasses(3, 2, [0.5, 0.3, 0.2]),
    "four": g.GaussianClasses(3, 2, n_classes=4),
    "blocks": g.Logistic(5, 1.5, prevalence=0.4, correlation=0.6, block_size=2, mean=1),
    "wider": g.GaussianClasses(
        3, 1, 0.4, informative=2, correlation=0.5, sparse_means=True, spread=2
    ),
    "three wider": g.GaussianClasses(
        3, 2, n_classes=3, correlation=0.5, structure="equal", block_size=2, spread=0.5
    ),
    "nonlinear": g.Nonlinear(3, 2, nonlinearity=0.5, prevalence=0.4),
    "coin": g.NoSignal(3, fixed_counts=True),
    "noise": g.NoSignal(3, "regression", noise=2),
    "curve": g.Curve(np.exp, 0.2, low=-1, high=2),
    "friedman": g.Friedman(6),
    "clustered": g.Clustered(3, group_effect=2),
    "clustered labels": g.Clustered(3, signal=2, group_effect=2, task="classification"),
    "shifted": g.Shifted(g.Linear(3), g.Linear(3, coefficients=[1], mean=2)),
    "custom": g.Custom(named_classes, "classification"),
    "custom groups": g.Custom(unequal_groups, "regression"),
}
SERIES = {
    "ar": g.Autoregressive([0.5, 0.3], horizon=5),
    "ar, too few lags": g.Autoregressive([0.9, -0.5, 0.3], 2, lags=1, time=True, horizon=10),
    "ar, one step": g.Autoregressive(0.7, lags=3, horizon=1),
    "walk": g.RandomWalk(0.5),
    "walk with lags": g.RandomWalk(lags=2, horizon=4),
    "drift": g.Drift(3, drift=0.3, time=True, horizon=10),
}
TABLES = {
    "table": g.Table(*load_diabetes(return_X_y=True)),
    "resampled table": g.Table(*load_diabetes(return_X_y=True), replace=True),
}
ALL = OF_FRESH_ROWS | SERIES | TABLES


def metrics_for(generator):
    if generator.task == "regression":
        return REGRESSION
    return BINARY if len(generator.classes or [0, 1]) == 2 else MULTICLASS


def linear_learner(generator):
    return Ridge() if generator.task == "regression" else LogisticRegression()


def tree_learner(generator):
    kind = ExtraTreeRegressor if generator.task == "regression" else ExtraTreeClassifier
    return kind(min_samples_leaf=4, splitter="best", max_features=None, random_state=0)


def block_of(generator, n=40, size=1):
    return next(Source("g", generator, n, seed=1).blocks(range(size)))


def truths(generator, learner, block, metrics=None, test_size=2000):
    """Return the `Risk`, by metric, of the learner fitted to each whole sample."""
    scorers = [scorer_for(metric, block.samples) for metric in metrics or metrics_for(generator)]
    fitter = Fitter(learner, block.samples, frozenset(scorer.needs for scorer in scorers))
    return risks(generator, fitter.full, block, scorers, test_size)


@dataclass
class Given:
    """One linear model with chosen coefficients."""

    linear: LinearForm

    def __len__(self):
        return 1


def exact_risk(generator, metric, coef, intercept):
    samples = generator.draw_batch(1, 10, np.random.default_rng(0))
    form = LinearForm(np.array(coef, float, ndmin=3), np.array(intercept, float, ndmin=2))
    return generator.exact_risk(Given(form), samples, scorer_for(metric, samples))[0]
