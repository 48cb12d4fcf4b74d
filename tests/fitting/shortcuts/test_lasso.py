import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import ElasticNet, Lasso
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cvstudy.core.samples import Samples
from cvstudy.fitting.kernels import gram_rows
from tests.fitting.contract import FEW, check_batching, check_shortcut, fitter_for
from tests.fitting.problems import ORDINARY, TRAPS, WIDE, messy, regression

LEARNERS = {
    "lasso": lambda **stop: Lasso(0.05, **stop),
    "scaled net": lambda **stop: make_pipeline(StandardScaler(), ElasticNet(0.1, **stop)),
    "no intercept": lambda **stop: make_pipeline(
        StandardScaler(with_mean=False), Lasso(0.05, fit_intercept=False, **stop)
    ),
    "all zero": lambda **stop: Lasso(50, precompute=True, **stop),
}


def check_optimum(make, samples, **options):
    converged = make(tol=1e-10, max_iter=100_000)
    return check_shortcut(make(), samples, reference=converged, tolerance=1e-7, **options)


@pytest.mark.parametrize("name", ORDINARY)
@pytest.mark.parametrize("learner", ["lasso", "scaled net"])
def test_ordinary_inputs_take_the_shortcut(learner, name):
    check_optimum(LEARNERS[learner], regression(name), taken=True)


@pytest.mark.parametrize("learner", ["no intercept", "all zero"])
def test_other_settings_take_the_shortcut(learner):
    check_optimum(LEARNERS[learner], regression("97 rows"), taken=True)


@pytest.mark.parametrize("name", WIDE)
def test_wide_inputs_mostly_take_the_shortcut(name):
    assert check_optimum(lambda **stop: Lasso(0.2, **stop), regression(name)) < 0.25


def test_more_columns_than_the_store_of_rows_holds(monkeypatch):
    monkeypatch.setattr(gram_rows, "STORED_VALUES", 0)
    X = np.random.default_rng(0).standard_normal((1, 30, 100))
    samples = Samples(X, X[..., ::30].sum(axis=2))
    assert check_optimum(lambda **stop: Lasso(0.3, **stop), samples, kinds=FEW) < 0.25


@pytest.mark.parametrize("name", TRAPS)
def test_traps_give_the_optimum_or_the_refit(name):
    check_optimum(LEARNERS["lasso"], regression(name), kinds=FEW)


@pytest.mark.parametrize("name", TRAPS)
def test_traps_stay_close_to_a_default_refit(name):
    check_shortcut(LEARNERS["scaled net"](), regression(name), kinds=FEW, tolerance=0.01)


@given(messy(), st.sampled_from([0.001, 0.05, 0.5]))
def test_messy_inputs_stay_close_to_a_default_refit(samples, alpha):
    check_shortcut(Lasso(alpha), samples, kinds=FEW, tolerance=0.01)


@pytest.mark.parametrize("learner", [Lasso(0.01, max_iter=2), Lasso(0.01, tol=0.3)], ids=repr)
def test_a_solver_that_stops_early_is_refitted(learner):
    assert check_shortcut(learner, regression("correlated"), kinds=FEW) == 1


def test_a_penalty_just_under_the_largest_is_refitted():
    """scikit-learn accepts all zeros there, though the optimum has one coefficient."""
    samples = regression("tall")
    X, y = samples.X[0], samples.y[0]
    largest = np.abs(X.T @ (y - y.mean())).max() / len(y)
    assert check_shortcut(Lasso(0.99 * largest), samples, kinds=["whole"]) == 1


@pytest.mark.parametrize(
    "learner",
    [
        *(Lasso(0), ElasticNet(l1_ratio=0), Lasso(tol=0), Lasso("small")),
        *(Lasso(positive=True), Lasso(selection="random")),
        make_pipeline(StandardScaler(), Lasso(fit_intercept=False)),
    ],
    ids=repr,
)
def test_uncovered_settings_have_no_shortcut(learner):
    assert fitter_for(learner, regression("tall")).shortcut is None


@pytest.mark.parametrize("name", ["tall", "wide"])
def test_batching_changes_no_bit(name):
    check_batching(LEARNERS["scaled net"](), regression(name, size=3))
