"""Records redone with scikit-learn alone, and short ways to build small studies."""

import numpy as np
from sklearn import clone
from sklearn.dummy import DummyRegressor

import cvstudy
from cvstudy.generators import Linear


def small_study(**changes):
    arguments = {
        "generators": {"g": Linear(p=3)},
        "learners": {"m": DummyRegressor()},
        "schemes": cvstudy.k_sweep([3]),
        "n": 23,
        "replicates": 3,
        "seed": 5,
    }
    return cvstudy.Study(**arguments | changes)


def records_of(study, **options):
    return study.run(n_jobs=1, progress=False, **options).records


def fold_models(sample, scheme, learner="m"):
    """Return each split's refitted model, with its training and test rows."""
    return [
        (clone(sample.learner(learner)).fit(sample.X[train], sample.y[train]), train, test)
        for train, test in sample.splits(scheme)
    ]


def squared_errors(model, sample, rows=slice(None)):
    return (model.predict(sample.X[rows]) - sample.y[rows]) ** 2


def fold_losses(sample, scheme, learner="m"):
    """Return each split's per-row losses: squared error, or 0-1 loss for integer labels."""
    fitted = fold_models(sample, scheme, learner)
    if sample.y.dtype.kind == "f":
        return [squared_errors(model, sample, test) for model, _, test in fitted]
    return [1.0 * (model.predict(sample.X[test]) != sample.y[test]) for model, _, test in fitted]


def pooled(losses):
    return np.concatenate(losses).mean()


def grouped_classes(n, rng):
    """Two classes in a number of unequal groups that varies from sample to sample."""
    groups = rng.integers(0, 11, n)
    y = rng.integers(0, 2, n)
    return rng.normal(size=(n, 3)) + y[:, None] + groups[:, None] / 10, y, groups
