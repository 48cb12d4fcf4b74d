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
    ],
    ids=str,
)
def test_ordinary_inputs_take_the_shortcut(learner, name, n_classes):
    check_shortcut(learner, classification(name, n_classes), taken=True)


@pytest.mark.parametrize("name", [*TRAPS, *CLASS_TRAPS])
def test_traps_equal_refitting(name):
    check_shortcut(LDA(), classification(name), kinds=["single rows", "bootstrap"])
    check_shortcut(SCALED, classification(name, 3), kinds=["2-fold"])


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


@pytest.mark.parametrize(
    ("learner", "name", "reason"),
    [
        (LDA(), "wide", "singular"),
        (LDA(solver="lsqr", shrinkage="auto"), "tall", "does not cover"),
        (LDA(tol=0.1), "tall", "tol="),
        (LDA(priors=[1, 3]), "tall", "priors="),
        (LDA(n_components=2), "tall", "n_components="),
    ],
    ids=str,
)
def test_what_is_not_covered_says_why(learner, name, reason):
    assert reason in recognise(learner, classification(name), {"labels"})
