import json
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import load_diabetes, load_iris
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeRegressor

import cvstudy
from cvstudy import InputError
from cvstudy.advice.rule import LEAST_UNMEASURED, STARTS
from cvstudy.generators import Clustered, GaussianClasses, Linear

X, Y = (values[:100] for values in load_diabetes(return_X_y=True))


def draw(generator, n):
    return generator.draw(n, np.random.default_rng(0))


def pooled_mse(estimator, X, y, cv, groups=None):
    pairs = list(cv.split(X, y, groups))
    scores = ms.cross_val_score(estimator, X, y, cv=pairs, scoring="neg_mean_squared_error")
    return -np.average(scores, weights=[len(test) for _, test in pairs])


def assert_code_gives_the_same_splits(advice, X, y, **names):
    names |= {"X": X, "y": y}
    exec(advice.code, names)
    groups = names.get("groups")
    pasted = ms.check_cv(names["cv"]).split(X, y, groups)
    for ours, theirs in zip(advice.recommended.split(X, y, groups), pasted, strict=True):
        assert all(map(np.array_equal, ours, theirs))


def test_estimates_are_scikit_learns():
    advice = cvstudy.advise(Ridge(), X, Y)
    assert advice.refits == 0
    assert advice.estimate == pytest.approx(pooled_mse(Ridge(), X, Y, advice.recommended))
    assert advice.interval[0] < advice.estimate < advice.interval[1]
    table = advice.schemes.set_index("scheme")
    assert (
        table.loc["2-fold", "pessimism"] == table.estimate["2-fold"] - table.estimate["10-fold"] > 0
    )
    assert_code_gives_the_same_splits(advice, X, Y)


def test_the_seed_alone_decides_the_result():
    def advised(**settings):
        return cvstudy.advise(ExtraTreeRegressor(max_features=2), X, Y, **settings).to_dict()

    state = np.random.get_state()[1].copy()  # noqa: NPY002
    assert advised() == advised(budget=1e6) != advised(seed=1)
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002


def test_a_steep_learning_curve_gets_more_folds_and_a_flat_one_keeps_the_atlass():
    assert cvstudy.advise(LinearRegression(), *draw(Linear(20), 44)).scheme == "loo"
    noise = GaussianClasses(5, 0.0)
    flat = [
        cvstudy.advise(KNeighborsClassifier(1), *noise.draw(300, np.random.default_rng(seed)))
        for seed in range(30)
    ]
    kept = [one for one in flat if one.scheme == "stratified 60x2-fold"]
    # By chance, about one flat curve in four looks steep.
    assert len(kept) > len(flat) / 2
    assert (kept[0].family, kept[0].fits) == ("neighbours", 188)
    assert "no reason for more" in " ".join(str(kept[0]).split())
    # Each class is many small clusters, which half of the rows are too few to meet.
    rng = np.random.default_rng(0)
    cluster = np.arange(400) % 100
    X = rng.normal(size=(100, 5))[cluster] + 0.01 * rng.normal(size=(400, 5))
    steep = cvstudy.advise(KNeighborsClassifier(1), X, cluster % 2)
    assert (steep.starting_k, steep.k > 3) == (2, True)
    assert "K was raised" in " ".join(str(steep).split())


def test_a_metric_that_the_atlas_lacks_starts_higher():
    X, y = draw(GaussianClasses(2, 1.0), 40)
    measured, other = (
        cvstudy.advise(KNeighborsClassifier(1), X, y, metric=metric).starting_k
        for metric in ("accuracy", "f1")
    )
    assert measured == STARTS["error"]["neighbours"] < other == LEAST_UNMEASURED


def test_a_pessimism_that_only_the_full_run_shows_is_mentioned():
    advice = cvstudy.advise(Ridge(), X, Y)
    for size, is_mentioned in (0.9, False), (1.1, True):
        table = advice.schemes.assign(pessimism=size * advice.standard_error)
        text = " ".join(str(replace(advice, schemes=table)).split())
        assert ("probably pessimistic" in text) == is_mentioned


def test_folds_too_few_to_fit_are_not_recommended():
    advice = cvstudy.advise(KNeighborsClassifier(22), *draw(GaussianClasses(2, 0.0), 30))
    assert (advice.starting_k, advice.k >= 5) == (2, True)


def test_small_classes_with_text_labels_are_stratified():
    X, y = load_iris(return_X_y=True, as_frame=True)
    advice = cvstudy.advise(RidgeClassifier(), X[::7], y[::7].map(str), metric="accuracy")
    assert advice.schemes["scheme"].str.startswith("stratified").all()
    assert advice.features == list(X.columns)
    assert advice.interval[1] <= 1


def test_no_mistakes_does_not_mean_certainty():
    advice = cvstudy.advise(RidgeClassifier(), *draw(GaussianClasses(2, 30.0), 50))
    assert advice.interval == pytest.approx((0, 1.96**2 / (50 + 1.96**2)), abs=1e-4)


def test_auc_is_never_recommended_by_leave_one_out():
    advice = cvstudy.advise(RidgeClassifier(), *draw(GaussianClasses(15, 3.0), 40), metric="auc")
    assert advice.k < 40
    assert 0 <= advice.interval[0] < advice.estimate


def test_preprocessing_stays_inside_the_folds():
    X = np.random.default_rng(0).normal(size=(30, 1000))
    learner = make_pipeline(SelectKBest(k=20), RidgeClassifier())
    assert cvstudy.advise(learner, X, np.arange(30) % 2).estimate > 0.25


def test_groups_are_kept_apart():
    X, y, groups = draw(Clustered(5, noise=0.1, group_effect=3.0, feature_share=0.99), 200)
    names, learner = np.char.add("site ", groups.astype(str)), KNeighborsRegressor(1)
    advice, blind = cvstudy.advise(learner, X, y, names), cvstudy.advise(learner, X, y)
    assert advice.schemes["estimate"].min() > 10 * blind.estimate
    assert advice.interval[0] > blind.interval[1]
    assert advice.estimate == pytest.approx(pooled_mse(learner, X, y, advice.recommended, names))
    for train, test in advice.recommended.split(X, y, names):
        assert not set(names[train]) & set(names[test])
    assert_code_gives_the_same_splits(advice, X, y, groups=names)


@pytest.mark.parametrize("count", [2, 3, 5, 12])
def test_few_groups_of_classes(count):
    X, y = draw(GaussianClasses(3, 2.0), 60)
    advice = cvstudy.advise(RidgeClassifier(), X, y, np.arange(60) % count)
    assert "group" in advice.scheme
    assert advice.interval[0] < advice.estimate < advice.interval[1]


@pytest.mark.parametrize("kind", ["in order", "shuffled with ties", "with groups"])
def test_nothing_is_trained_on_its_future(kind):
    when = np.arange(100)
    if kind != "in order":
        when = np.random.default_rng(0).permutation(100) // 2
    groups = when // 3 if kind == "with groups" else None
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(when, "D")
    advice = cvstudy.advise(Ridge(), X, Y, groups, time=kind == "in order" or dates)
    assert isinstance(advice.recommended, ms.TimeSeriesSplit) == (kind == "in order")
    for train, test in advice.recommended.split(X):
        assert when[train].max() < when[test].min()
        assert groups is None or not set(groups[train]) & set(groups[test])
    assert advice.estimate == pytest.approx(pooled_mse(Ridge(), X, Y, advice.recommended))
    assert_code_gives_the_same_splits(advice, X, Y, time=dates, groups=groups)
    assert "no guarantee" in " ".join(str(advice).split())


def test_sparse_features_reach_the_estimator():
    learner = ExtraTreeRegressor(max_depth=1)
    dense, thin = (cvstudy.advise(learner, x, Y[:20]) for x in (X[:20], sparse.coo_array(X[:20])))
    assert thin.estimate == pytest.approx(dense.estimate)


class Slow(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        time.sleep(0.02)
        return self

    def predict(self, X):
        return np.zeros(len(X))


def test_a_spent_budget_is_reported_and_gives_the_default():
    advice = cvstudy.advise(Slow(), X, Y, budget=0.01)
    assert (advice.complete, advice.fits, advice.scheme) == (False, 2, "24x5-fold")
    assert "a default, not a finding" in " ".join(advice.notes)
    assert json.dumps(advice.to_dict(), allow_nan=False)


REFUSED = {
    "not an estimator": ((Ridge, X, Y), {}, "pass an instance"),
    "flat X": ((Ridge(), Y, Y), {}, "reshape"),
    "short y": ((Ridge(), X, Y[:50]), {}, "each of 100 rows"),
    "missing y": ((Ridge(), X, np.where(Y > 300, np.nan, Y)), {}, "missing at position"),
    "text y": ((Ridge(), X, ["a", "b"] * 50), {}, "use a classifier"),
    "constant y": ((Ridge(), X, np.ones(100)), {}, "always 1"),
    "measurements as classes": ((RidgeClassifier(), X, Y), {}, "too many for classes"),
    "few rows": ((Ridge(), X[:5], Y[:5]), {}, "10 or more"),
    "one group": ((Ridge(), X, Y, np.zeros(100)), {}, "one group"),
    "times as text": ((Ridge(), X, Y), {"time": ["1/2/2024"] * 100}, "numbers or datetimes"),
    "few times": ((Ridge(), X, Y), {"time": np.arange(100) % 3}, "3 different times"),
    "groups at all times": ((Ridge(), X, Y, np.arange(100) % 2), {"time": True}, "groups end"),
    "fits fail": ((Ridge(), X * np.nan, Y), {}, "contains NaN"),
    "no probabilities": ((RidgeClassifier(), X, Y > 99), {"metric": "brier"}, "cannot give"),
    "budget": ((Ridge(), X, Y), {"budget": 0}, "above 0"),
    "seed": ((Ridge(), X, Y), {"seed": -1}, "whole number"),
}


@pytest.mark.parametrize(("given", "settings", "message"), REFUSED.values(), ids=REFUSED)
def test_bad_input_is_refused_with_its_remedy(given, settings, message):
    with pytest.raises(InputError, match=message):
        cvstudy.advise(*given, **settings)
