import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from cvstudy.fitting.choice import recognise
from tests.fitting.contract import FEW, check_batching, check_shortcut
from tests.fitting.problems import CLASS_TRAPS, TRAPS, classification, messy

SCALED = make_pipeline(StandardScaler(), LDA())
# The traps on which no fit is safe.
REFITTED = {
    *("float32", "offset of 1e6", "offset of 1e7", "constant column", "nearly constant column"),
    *("copied column", "nearly copied column", "full one-hot", "raw polynomial"),
    "year and its square",
}


@pytest.mark.parametrize(
    ("learner", "name", "n_classes"),
    [
        (LDA(), "97 rows", 2),
        (LDA(), "one feature", 3),
        (LDA(), "tall", 4),
        (LDA(), "mixed scales", 2),
        (LDA(), "correlation 0.99", 2),
        (LDA(priors=[0.2, 0.3, 0.5], n_components=1), "correlated", 3),
        (SCALED, "shifted and scaled", 3),
        (make_pipeline(PolynomialFeatures(2), StandardScaler(), LDA()), "one feature", 2),
        (LDA(), "column of ones", 2),
        (LDA(), "wide", 2),
        (SCALED, "wide", 3),
    ],
    ids=str,
)
def test_ordinary_inputs_take_the_shortcut(learner, name, n_classes):
    check_shortcut(learner, classification(name, n_classes), taken=True)


@pytest.mark.parametrize("name", [*TRAPS, *CLASS_TRAPS])
def test_traps_equal_refitting(name):
    plain = check_shortcut(LDA(), classification(name), kinds=["single rows", "bootstrap"])
    scaled = check_shortcut(SCALED, classification(name, 3), kinds=["2-fold"])
    assert (min(plain, scaled) == 1) == (name in REFITTED)


def test_one_sample_may_have_wide_and_tall_training_sets():
    samples = classification("40 rows of 20 features")
    check_shortcut(LDA(), samples, kinds=["2-fold", "7-fold", "forward"], taken=True)


def test_wide_rows_that_are_copies_are_refitted():
    """Rows that a bootstrap draws twice are counted instead."""
    samples = classification("wide")
    samples.X[0, 0], samples.y[0, 0] = samples.X[0, 1], samples.y[0, 1]
    assert check_shortcut(LDA(), samples, kinds=["single rows"]) == 1 / 3


@pytest.mark.parametrize("learner", [LDA(), SCALED], ids=["plain", "scaled"])
def test_wide_columns_without_spread_are_ignored_only_where_a_refit_ignores_them(learner):
    samples = classification("wide")
    X, y = samples.X[0], samples.y[0]
    X[:] = np.random.default_rng(0).random(X.shape) < 0.2
    X[:, 0], X[:, 1] = np.arange(len(X)) == 0, 3
    check_shortcut(learner, samples, kinds=FEW, taken=True)
    for column in (0.1, y):
        X[:, 1] = column
        assert check_shortcut(learner, samples, kinds=["3-fold"]) == 1


@settings(max_examples=12)
@given(st.sampled_from([2, 3]).flatmap(messy), st.sampled_from([LDA(), SCALED]))
def test_messy_inputs_equal_refitting(samples, learner):
    check_shortcut(learner, samples, kinds=FEW)


def test_class_means_nearly_in_line_are_refitted():
    samples = classification("tall", 3)
    X, y = samples.X[0], samples.y[0]
    for k, off_line in enumerate([0, 3e-5, 0]):
        X[y == k] += np.array([k, off_line, 0, 0, 0]) - X[y == k].mean(axis=0)
    assert check_shortcut(LDA(), samples, kinds=["whole"]) == 1


def test_batching_changes_no_bit():
    check_batching(LDA(), classification("97 rows", size=3))
    check_batching(SCALED, classification("tall", 3, size=3))
    check_batching(LDA(), classification("wide", 3, size=3))


@pytest.mark.parametrize(
    ("learner", "name", "reason"),
    [
        (LDA(solver="lsqr", shrinkage="auto"), "tall", "does not cover"),
        (LDA(tol=0.1), "tall", "tol="),
        (LDA(priors=[1, 3]), "tall", "priors="),
        (LDA(n_components=2), "tall", "n_components="),
    ],
    ids=str,
)
def test_what_is_not_covered_says_why(learner, name, reason):
    assert reason in recognise(learner, classification(name), {"labels"})
