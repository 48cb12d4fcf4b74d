"""Where features repeat values, rounding chooses among equally good splits. Any of them will do."""

import numpy as np
import pytest
from sklearn import clone
from sklearn.datasets import load_diabetes
from sklearn.ensemble import (
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import cvstudy
from cvstudy.core.samples import Samples
from cvstudy.core.splits import Splits
from cvstudy.generators import Table
from tests.fitting.contract import fitter_for

N = 40


def best_splits(X, Y, w):
    """Return by brute force every feature and threshold that leaves the least squared error."""

    def error(side):
        return w[side] @ ((Y[side] - np.average(Y[side], axis=0, weights=w[side])) ** 2).sum(axis=1)

    errors = {}
    for feature, values in enumerate(map(np.unique, X.T)):
        for threshold in (values[1:] + values[:-1]) / 2:
            left = X[:, feature] <= threshold
            errors[feature, threshold] = error(left) + error(~left)
    return [split for split, own in errors.items() if own <= min(errors.values()) + 1e-9]


def is_greedy(X, Y, w, points, predicted):
    """Say whether some full tree of best splits gives these predictions at these points."""
    if len(points) == 0:
        return True
    if not (splits := best_splits(X, Y, w)) or np.ptp(Y, axis=0).max() == 0:
        return np.allclose(predicted, np.average(Y, axis=0, weights=w), atol=1e-12)
    return any(
        all(
            is_greedy(X[rows], Y[rows], w[rows], points[own], predicted[own])
            for side in (np.less_equal, np.greater)
            for rows, own in [(side(X[:, feature], cut), side(points[:, feature], cut))]
        )
        for feature, cut in splits
    )


def coarse(seed):
    rng = np.random.default_rng(seed)
    X, points = rng.integers(0, 4, (2, N, 4)).astype(float)
    return X, X[:, 0] + rng.standard_normal(N), points


def at_points(learner, samples, points, output):
    models = fitter_for(learner, samples).fit(Splits.whole(1, N))
    predicted = models.predict(0, points)[output][0].reshape(len(points), -1)
    assert not models.refitted
    return predicted


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "learner",
    [
        DecisionTreeRegressor(),
        RandomForestRegressor(1),
        GradientBoostingRegressor(n_estimators=1, learning_rate=1, max_depth=None),
    ],
    ids=["tree", "forest", "boosting"],
)
def test_every_split_is_a_best_split(learner, seed):
    X, y, points = coarse(seed)
    learner, w = clone(learner).set_params(random_state=seed), np.ones(N)
    if isinstance(learner, RandomForestRegressor):
        w = np.bincount(clone(learner).fit(X, y).estimators_samples_[0], minlength=N)
    predicted = at_points(learner, Samples(X[None], y[None]), points, "labels")
    assert is_greedy(X[w > 0], y[w > 0, None], w[w > 0], points, predicted)


@pytest.mark.parametrize("seed", range(4))
def test_so_is_every_split_with_class_weights(seed):
    X, y, points = coarse(seed)
    y, weights = np.digitize(y, [1, 2]), np.array([0.3, 1.1, 2.7])
    learner = DecisionTreeClassifier(class_weight=dict(enumerate(weights)), random_state=seed)
    predicted = at_points(learner, Samples(X[None], y[None], np.arange(3)), points, "probabilities")
    assert is_greedy(X, np.eye(3)[y], weights[y], points, predicted)


def test_a_tree_of_worse_splits_would_be_noticed():
    X, y, points = coarse(0)
    worse = DecisionTreeRegressor(max_features=3, random_state=0).fit(X, y).predict(points)
    assert not is_greedy(X, y[:, None], np.ones(N), points, worse[:, None])


@pytest.mark.parametrize(
    ("learner", "replicates"),
    [
        (DecisionTreeRegressor(), 400),
        (RandomForestRegressor(2), 120),
        (GradientBoostingRegressor(n_estimators=5, learning_rate=0.5), 120),
        (RandomForestClassifier(2, class_weight="balanced_subsample"), 120),
    ],
    ids=["tree", "forest", "boosting", "class weights"],
)
def test_a_real_table_stays_fast_and_its_estimates_do_not_shift(learner, replicates):
    X, y = load_diabetes(return_X_y=True)
    table = Table(X, y > 180 if hasattr(learner, "predict_proba") else np.log(y))
    study = cvstudy.Study(
        {"diabetes": table}, {"m": learner}, {"cv": KFold(2)}, 60, replicates=replicates
    )
    assert study.plan().refitted.item() == 0
    ours, theirs = (
        study.run(n_jobs=1, progress=False, shortcuts=taken).records for taken in (True, False)
    )
    for column in ("estimate", "truth"):
        shift = ours[column] - theirs[column]
        assert 0 < shift.std() < theirs[column].std() / 2
        assert abs(shift.mean()) < 3 * shift.sem()
