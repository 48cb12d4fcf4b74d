from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from cvstudy import Study, k_sweep
from cvstudy.core.samples import Samples
from cvstudy.core.splits import Splits
from cvstudy.generators import GaussianClasses, Linear
from tests.fitting.contract import FEW, check_batching, check_shortcut, fitter_for
from tests.fitting.problems import (
    CLASS_TRAPS,
    TRAPS,
    classification,
    messy,
    regression,
    with_labels,
)

TOLERANCE = 2e-6
# scikit-learn computes the first in float32, and libsvm's distances lose their digits on the rest.
REFITTED = {"float32", "offset of 1e6"}


def scaled(learner, **options):
    return make_pipeline(StandardScaler(**options), learner)


def check(learner, samples, **options):
    return check_shortcut(learner, samples, tolerance=TOLERANCE, **options)


def normal(n, p, size=1):
    rng = np.random.default_rng(0)
    return with_labels(rng, list(rng.standard_normal((size, n, p))), 2)


def test_every_kind_of_split_stops_where_a_refit_does():
    check(SVC(), classification("97 rows"), taken=True)
    check(scaled(SVC()), classification("tall", 3), taken=True)
    check(scaled(SVR()), regression("shifted and scaled"), taken=True)


@pytest.mark.parametrize(
    ("learner", "name", "n_classes"),
    [
        # Here gamma="scale" is far from 1 / p, and differs from one training set to the next.
        (SVC(), "shifted and scaled", 2),
        (SVC(gamma="auto", C=0.01), "correlated", 4),
        (SVC(gamma=0.3, tol=0.1), "tall", 2),
        (SVC(), "wide", 2),
        (SVC(class_weight="balanced"), "imbalanced", 3),
        (SVC(class_weight={1: 3.0}), "tall", 2),
        (SVC(kernel="linear"), "tall", 3),
        (scaled(SVC(kernel="linear")), "wide", 2),
        (scaled(SVC(), with_mean=False), "shifted and scaled", 2),
        (scaled(SVC(), with_std=False), "shifted and scaled", 2),
        # A constant column, in the sample or in one training set, lowers the scaled variance.
        (scaled(SVC()), "column of ones", 2),
        (scaled(SVC()), "level in one row", 2),
        (SVR(C=10, epsilon=0), "correlated", 0),
        (SVR(epsilon=50), "tall", 0),
        (SVR(kernel="linear"), "97 rows", 0),
    ],
    ids=str,
)
def test_ordinary_inputs_take_the_shortcut(learner, name, n_classes):
    samples = classification(name, n_classes) if n_classes else regression(name)
    check(learner, samples, kinds=FEW, taken=True)


@pytest.mark.parametrize("shrinking", [True, False])
def test_a_long_path_is_followed_through_its_shrinking(shrinking):
    learner, samples = SVC(C=1000, shrinking=shrinking), normal(120, 2)
    assert learner.fit(samples.X[0], samples.y[0]).n_iter_[0] > 50 * samples.n
    check(learner, samples, kinds=["3-fold", "bootstrap", "whole"], taken=True)


def test_the_order_of_the_training_rows_is_kept():
    samples = classification("97 rows")
    splits = Splits.from_pairs(97, [list(ShuffleSplit(4, random_state=0).split(samples.X[0]))])
    fitter = fitter_for(SVC(), samples)
    found, expected = fitter.fit(splits), replace(fitter, route="").fit(splits)
    unordered = fitter.fit(replace(splits, ordered_train=None))
    scores = expected.held_out["scores"]
    np.testing.assert_allclose(found.held_out["scores"], scores, atol=1e-10)
    assert np.abs(unordered.held_out["scores"] - scores).max() > 10 * TOLERANCE
    assert not found.refitted


@pytest.mark.parametrize("name", [*TRAPS, *CLASS_TRAPS])
def test_traps_equal_refitting(name):
    shares = [check(SVC(), classification(name), kinds=["3-fold"])]
    if name in TRAPS:
        shares.append(check(scaled(SVR()), regression(name), kinds=["3-fold"]))
    assert min(shares) == 1 if name in REFITTED else min(shares) < 0.5


def test_doubtful_roundings_of_the_kernel_are_kept_only_if_they_change_nothing():
    samples = normal(60, 4, size=8)
    shares = [
        check(SVC(), replace(samples, X=samples.X + offset), kinds=["3-fold"])
        for offset in (0, 100, 1e4)
    ]
    assert 0 == shares[0] < shares[1] < shares[2] == 1


def test_a_linear_fit_whose_intercept_rounding_decides_is_refitted():
    """With few rows, often no variable ends free, or only one that rounding left off its bound."""
    share = check(scaled(SVC(kernel="linear")), normal(20, 1, size=40), kinds=["2-fold", "whole"])
    assert 0 < share < 0.4


def test_a_fit_may_end_as_all_its_variables_are_shrunk_away():
    X = np.random.default_rng(107).standard_normal((1, 4, 1))
    samples, learner = Samples(X, np.array([[0, 1, 0, 1]]), np.arange(2)), SVC(kernel="linear")
    fitted = learner.fit(X[0], samples.y[0])
    assert fitted.n_iter_[0] == 4 and (np.abs(fitted.dual_coef_) == 1).all()
    # No variable is free, so the shortcut ends by handing the fit back.
    assert fitter_for(learner, samples).shortcut and check(learner, samples, kinds=["whole"]) == 1


def test_messy_inputs_equal_refitting():
    shares = []

    @settings(max_examples=30)
    @given(st.sampled_from([0, 2, 3]).flatmap(messy), st.sampled_from([0.1, 1, 30]), st.booleans())
    def compare(samples, C, scale):
        learner = SVC(C=C) if samples.n_classes else SVR(C=C)
        kinds = ["2-fold", "bootstrap"]
        shares.append(check(scaled(learner) if scale else learner, samples, kinds=kinds))

    compare()
    assert np.mean(shares) < 0.3


def test_a_training_set_without_a_class_is_refitted():
    assert check(SVC(), classification("class in one row"), kinds=["single rows"]) == 1 / 3


def test_a_label_on_the_boundary_is_refitted():
    X = np.array([0.0, -1, 1]).reshape(1, 3, 1)
    samples = Samples(X, np.array([[0, 0, 1]]), np.arange(2))
    assert check(SVC(), samples, kinds=["whole"]) == 0
    models = fitter_for(SVC(), samples).fit(Splits.from_pairs(3, [[(np.r_[1, 2], np.r_[0])]]))
    assert np.isfinite(models.held_out["labels"]).all() and models.refitted == {0}


def test_batching_changes_no_bit():
    check_batching(SVC(), classification("tall", 3, size=3))
    check_batching(scaled(SVR()), regression("tall", size=3))


@pytest.mark.parametrize(
    ("learner", "generator"), [(SVC(), GaussianClasses(4, 2.0)), (scaled(SVR()), Linear(4))]
)
def test_a_study_takes_the_shortcut(learner, generator):
    plan = Study({"data": generator}, {"svm": learner}, k_sweep([5]), 30).plan()
    assert set(plan.path) == {"shortcut"}, plan.reason


@pytest.mark.parametrize(
    ("learner", "n", "n_classes", "reason"),
    [
        (SVC(kernel="poly"), 20, 2, "kernel="),
        (SVC(max_iter=5), 20, 2, "max_iter="),
        (SVC(break_ties=True), 20, 3, "break_ties="),
        (SVC(decision_function_shape="ovo"), 20, 3, "decision_function_shape="),
        (SVC(gamma=0), 20, 2, "gamma="),
        (SVC(C=np.inf), 20, 2, "C="),
        (SVR(), 20, 2, "regressor"),
        (SVC(), 20_000, 2, "memory"),
        (SVC(), 200, 30, "as fast"),
        (scaled(SVC(kernel="linear")), 1000, 2, "rounding"),
    ],
    ids=str,
)
def test_what_is_not_covered_says_why(learner, n, n_classes, reason):
    samples = Samples(np.zeros((1, n, 2)), np.arange(n)[None] % n_classes, np.arange(n_classes))
    assert reason in fitter_for(learner, samples).route
