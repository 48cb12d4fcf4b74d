from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import check_estimator

from cvstudy.errors import InputError
from cvstudy.learners import BestSubset, ForwardStepwise

LEARNERS = [BestSubset, ForwardStepwise]


def draw(seed, n, p):
    """Correlated features, on which greedy and exhaustive choices often differ."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p)) @ (np.eye(p) + rng.standard_normal((p, p)))
    return X, 3 + X @ (rng.standard_normal(p) * (rng.random(p) < 0.5)) + 2 * rng.standard_normal(n)


def fitted_values(X, y, subset):
    design = np.column_stack([np.ones(len(y)), X[:, list(subset)]])
    return design @ np.linalg.lstsq(design, y)[0]


def rss(X, y, subset):
    return ((y - fitted_values(X, y, subset)) ** 2).sum()


def least_bic(X, y, subsets):
    n = len(y)
    return min(subsets, key=lambda s: n * np.log(rss(X, y, s) / n) + len(s) * np.log(n))


def brute_force(X, y, size):
    return min(combinations(range(X.shape[1]), size), key=lambda subset: rss(X, y, subset))


def greedy(X, y, size):
    if size == 0:
        return ()
    start = greedy(X, y, size - 1)
    longer = [(*start, j) for j in range(X.shape[1]) if j not in start]
    return min(longer, key=lambda subset: rss(X, y, subset))


def assert_chose(model, X, y, subset):
    model.fit(X, y)
    assert np.flatnonzero(model.support_).tolist() == sorted(subset)
    assert not model.coef_[~model.support_].any()
    np.testing.assert_allclose(model.predict(X), fitted_values(X, y, subset), atol=1e-8)


@pytest.mark.parametrize("model", [BestSubset(), BestSubset(2), ForwardStepwise()], ids=repr)
def test_passes_scikit_learns_checks(model):
    check_estimator(model, on_skip=None)


@pytest.mark.parametrize(
    ("learner", "search"), [(BestSubset, brute_force), (ForwardStepwise, greedy)]
)
@given(seed=st.integers(0, 10**6), n=st.integers(12, 60), p=st.integers(1, 9))
def test_every_size_and_bic_match_a_plain_search(learner, search, seed, n, p):
    X, y = draw(seed, n, p)
    best = [search(X, y, size) for size in range(p + 1)]
    for size, subset in enumerate(best):
        assert_chose(learner(size), X, y, subset)
    assert_chose(learner(), X, y, least_bic(X, y, best))
    assert_chose(learner(max_size=3), X, y, least_bic(X, y, best[:4]))


@pytest.mark.parametrize("seed", range(3))
def test_more_features_than_rows(seed):
    X, y = draw(seed, 10, 14)
    best = [brute_force(X, y, size) for size in range(5)]
    for size, subset in enumerate(best):
        assert_chose(BestSubset(size), X, y, subset)
    assert_chose(BestSubset(), X, y, least_bic(X, y, best))


def test_best_subset_finds_the_pair_that_stepwise_misses():
    a, b, noise = np.random.default_rng(0).standard_normal((3, 100))
    X = np.column_stack([10 * a + b, 10 * a, b + noise])
    assert BestSubset(2).fit(X, b).support_.tolist() == [True, True, False]
    assert ForwardStepwise(2).fit(X, b).support_[2]


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_redundant_columns_do_not_mislead_the_search(size):
    X, y = draw(1, 30, 6)
    X = np.column_stack([X, X[:, 0], X[:, 1] - X[:, 2], np.full(30, 0.1)])
    found = np.flatnonzero(BestSubset(size).fit(X, y).support_)
    assert rss(X, y, found) == pytest.approx(rss(X, y, brute_force(X, y, size)))


@pytest.mark.parametrize("learner", LEARNERS)
class TestBoth:
    def test_a_copy_or_a_constant_is_never_added(self, learner):
        X, y = draw(2, 20, 2)
        X = np.column_stack([X, 3 * X[:, 0], np.full(20, 0.1)])
        assert learner(3).fit(X, y).support_.tolist() == [True, True, False, False]

    def test_bic_takes_the_smallest_perfect_fit(self, learner):
        X = np.random.default_rng(0).standard_normal((50, 8))
        model = learner().fit(X, 1 + X[:, 2] - 2 * X[:, 5])
        assert np.flatnonzero(model.support_).tolist() == [2, 5]
        assert not learner().fit(X, np.full(50, 0.1)).support_.any()

    def test_units_and_offsets_change_nothing(self, learner):
        X, y = draw(3, 40, 5)
        moved = X * [1e-200, 1e200, 1, 1, 1e-6] + [0, 0, 1e8, 0, 1]
        expected = learner(3).fit(X, y).predict(X)
        np.testing.assert_allclose(learner(3).fit(moved, y).predict(moved), expected, atol=1e-5)

    def test_one_of_very_many_features_needs_no_square_matrix(self, learner):
        X = np.random.default_rng(0).standard_normal((10, 200_000))
        assert np.flatnonzero(learner(1).fit(X, 2 * X[:, 123_456]).support_) == [123_456]

    def test_keeps_column_names(self, learner):
        X, y = draw(4, 30, 3)
        model = learner(3).fit(pd.DataFrame(X, columns=list("abc")), y)
        assert model.feature_names_in_[model.support_].tolist() == list("abc")

    @pytest.mark.parametrize(
        ("settings", "message"),
        [
            ({"size": "aic"}, "size='aic'"),
            ({"size": -1}, "size=-1"),
            ({"size": 1.5}, "size=1.5"),
            ({"size": 6}, "use at most 5"),
            ({"max_size": -1}, "max_size=-1"),
            ({"size": 2, "max_size": 3}, "leave max_size out"),
        ],
    )
    def test_refuses_bad_settings(self, learner, settings, message):
        with pytest.raises(InputError, match=message):
            learner(**settings).fit(*draw(0, 20, 5))


@pytest.mark.parametrize(
    ("size", "p", "message"),
    [
        (10, 100, "17,310,309,456,440 subsets.*2,000,000,000"),
        ("bic", 100, r"1\.3e\+30 subsets"),
        (499, 500, "values in memory"),
    ],
)
def test_refuses_a_hopeless_search(size, p, message):
    with pytest.raises(InputError, match=f"{message}.*ForwardStepwise"):
        BestSubset(size).fit(*draw(0, 510, p))
