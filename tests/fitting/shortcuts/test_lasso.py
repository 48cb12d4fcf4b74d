import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import ElasticNet, Lasso
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cvstudy.core.samples import Samples
from tests.fitting.contract import FEW, check_batching, check_shortcut, fitter_for
from tests.fitting.problems import ORDINARY, TRAPS, WIDE, messy, regression, with_responses

LASSO = Lasso(0.05)
SCALED_NET = make_pipeline(StandardScaler(), ElasticNet(0.1))
# scikit-learn computes the first in float32, and the others' offsets would cost too many digits.
REFITTED = {"float32", "offset of 1e6", "offset of 1e7", "nearly constant column"}


def normal(n, p):
    rng = np.random.default_rng(0)
    return with_responses(rng, [rng.standard_normal((n, p))])


@pytest.mark.parametrize("name", ORDINARY)
@pytest.mark.parametrize("learner", [LASSO, SCALED_NET], ids=["lasso", "scaled net"])
def test_ordinary_inputs_take_the_shortcut(learner, name):
    check_shortcut(learner, regression(name), taken=True)


@pytest.mark.parametrize("name", ["correlated", "wide"])
@pytest.mark.parametrize(
    "learner",
    [
        make_pipeline(StandardScaler(with_mean=False), Lasso(0.1, fit_intercept=False)),
        Lasso(0.1, precompute=True),
        Lasso(50),
        Lasso(0.01, tol=0.3),
        ElasticNet(0.2, tol=1e-10),
    ],
    ids=["no intercept", "precompute", "all zero", "loose", "tight"],
)
def test_other_settings_take_the_shortcut(learner, name):
    check_shortcut(learner, regression(name), kinds=FEW, taken=True)


@pytest.mark.parametrize("name", WIDE)
def test_wide_inputs_take_the_shortcut(name):
    check_shortcut(Lasso(0.1), regression(name), taken=True)


@pytest.mark.parametrize(("n", "p"), [(30, 1500), (120, 70)])
def test_many_columns_take_the_shortcut_with_large_and_small_folds(n, p):
    check_shortcut(Lasso(0.2), normal(n, p), kinds=["2-fold", "7-fold", "bootstrap"], taken=True)


@pytest.mark.parametrize("name", TRAPS)
def test_traps_equal_refitting(name):
    shares = [check_shortcut(one, regression(name), kinds=FEW) for one in (LASSO, SCALED_NET)]
    assert min(shares) == 1 if name in REFITTED else min(shares) < 0.5


def test_messy_inputs_equal_refitting():
    shares = []

    @given(messy(), st.sampled_from([0.001, 0.05, 0.5]))
    def compare(samples, alpha):
        shares.append(check_shortcut(Lasso(alpha), samples, kinds=FEW))

    compare()
    assert np.mean(shares) < 0.5


def test_a_fit_that_would_warn_is_refitted():
    samples = regression("correlated")
    outcomes = set()
    for max_iter in range(1, 30, 2):
        learner = Lasso(0.01, max_iter=max_iter)
        with warnings.catch_warnings(record=True, action="always") as caught:
            learner.fit(samples.X[0], samples.y[0])
        assert check_shortcut(learner, samples, kinds=["whole"]) == len(caught)
        outcomes.add(len(caught))
    assert outcomes == {0, 1}


def test_a_penalty_just_under_the_largest_gives_zeros():
    """scikit-learn accepts all zeros there, though the optimum has one coefficient."""
    samples = regression("tall")
    X, y = samples.X[0], samples.y[0]
    learner = Lasso(0.99 * np.abs(X.T @ (y - y.mean())).max() / len(y))
    check_shortcut(learner, samples, kinds=["whole"], taken=True)
    assert not fitter_for(learner, samples).full.linear.coef.any()


@pytest.mark.parametrize(
    "learner",
    [
        *(Lasso(0), ElasticNet(l1_ratio=0), Lasso(tol=0), Lasso("small")),
        *(Lasso(positive=True), Lasso(selection="random")),
    ],
    ids=repr,
)
def test_uncovered_settings_have_no_shortcut(learner):
    assert fitter_for(learner, regression("tall")).shortcut is None


def test_a_large_wide_table_is_refitted():
    samples = Samples(np.zeros((1, 2000, 2000)), np.zeros((1, 2000)))
    assert "as fast" in fitter_for(LASSO, samples).route


@pytest.mark.parametrize("name", ["tall", "wide"])
def test_batching_changes_no_bit(name):
    check_batching(SCALED_NET, regression(name, size=3))
