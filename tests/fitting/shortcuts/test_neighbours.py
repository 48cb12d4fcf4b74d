import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.base import is_classifier
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cvstudy import k_sweep
from cvstudy.core.samples import Samples
from cvstudy.core.splits import Splits
from cvstudy.fitting.choice import recognise
from cvstudy.fitting.shortcuts.neighbours.nearest_rows import lifted, nearest_rows
from cvstudy.generators import GaussianClasses, Linear, RandomWalk
from cvstudy.schemes import Bootstrap
from tests.by_hand import records_of, small_study
from tests.fitting.contract import (
    FEW,
    check_batching,
    check_shortcut,
    check_trap,
    fitter_for,
    mostly_answered,
)
from tests.fitting.problems import (
    ORDINARY,
    TOO_FEW_DIGITS,
    TRAPS,
    WIDE,
    classification,
    messy,
    regression,
    with_labels,
)

SHORT = ("single rows", "bootstrap")


def scaled(learner, **options):
    return make_pipeline(StandardScaler(**options), learner)


@pytest.mark.parametrize(
    ("learner", "name", "n_classes"),
    [
        (KNeighborsClassifier(), "97 rows", 2),
        (KNeighborsClassifier(1), "one feature", 2),
        (KNeighborsClassifier(4), "wide", 3),
        (KNeighborsClassifier(15), "tall", 2),
        (KNeighborsClassifier(3, weights="distance"), "correlated", 3),
        (scaled(KNeighborsClassifier(2)), "shifted and scaled", 2),
        (scaled(KNeighborsClassifier(weights="distance"), with_mean=False), "97 rows", 2),
        (KNeighborsRegressor(), "tall", 0),
        (KNeighborsRegressor(weights="distance"), "one feature", 0),
        (scaled(KNeighborsRegressor(3)), "mixed scales", 0),
        (scaled(KNeighborsRegressor(3), with_std=False), "offset of 1e6", 0),
    ],
    ids=str,
)
def test_ordinary_inputs_take_the_shortcut(learner, name, n_classes):
    samples = classification(name, n_classes) if n_classes else regression(name)
    check_shortcut(learner, samples, taken=True)


@pytest.mark.parametrize("name", TRAPS)
def test_traps_equal_refitting(name):
    tied = {*TOO_FEW_DIGITS, "integer features", "duplicated rows"}
    lopsided = {*tied, "raw polynomial", "year and its square", "sentinel"}
    check_trap(KNeighborsClassifier(4), classification(name, 3), name, lopsided, kinds=SHORT)
    weighted, kinds = KNeighborsRegressor(3, weights="distance"), ["2-fold", "whole"]
    check_trap(weighted, regression(name), name, {*lopsided, *WIDE}, kinds=kinds)
    check_trap(scaled(KNeighborsRegressor(3)), regression(name), name, tied, kinds=["single rows"])


@mostly_answered(
    messy(), st.integers(1, 9), st.sampled_from(["uniform", "distance"]), st.booleans(), examples=12
)
def test_messy_inputs_equal_refitting(samples, k, weights, scale):
    learner = KNeighborsRegressor(k, weights=weights)
    return check_shortcut(scaled(learner) if scale else learner, samples, kinds=FEW)


@pytest.mark.parametrize(
    "learner",
    [
        KNeighborsClassifier(algorithm="brute"),
        KNeighborsClassifier(algorithm="ball_tree"),
        scaled(KNeighborsClassifier(), with_std=False),
    ],
    ids=str,
)
def test_ties_that_no_plain_tree_would_break_are_refitted(learner):
    assert check_shortcut(learner, classification("integer features"), kinds=["3-fold"]) == 1


@pytest.mark.parametrize(
    "learner",
    [
        KNeighborsRegressor(1),
        KNeighborsRegressor(3, leaf_size=4),
        KNeighborsRegressor(3, weights="distance"),
        KNeighborsClassifier(3),
        GridSearchCV(
            KNeighborsRegressor(), {"n_neighbors": [1, 3]}, cv=ShuffleSplit(3, random_state=0)
        ),
    ],
    ids=str,
)
def test_ties_on_a_time_index_fall_as_in_a_refit(learner):
    rng, times = np.random.default_rng(0), np.arange(90.0).reshape(1, -1, 1)
    samples = Samples(times, rng.standard_normal((1, 90)))
    if is_classifier(learner):
        samples = Samples(times, rng.integers(2, size=(1, 90)), np.arange(2))
    check_shortcut(learner, samples, taken=type(learner) is not GridSearchCV)


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_distances_that_underflow_or_overflow_are_left_open(unit):
    drawn = regression("tall")
    shortcut = fitter_for(KNeighborsRegressor(), Samples(drawn.X * unit, drawn.y)).shortcut
    with np.errstate(all="ignore"):
        assert np.isnan(shortcut.fit(Splits.leave_one_out(1, 60)).held_out()["labels"]).all()


def test_duplicates_that_share_a_label_are_no_tie():
    rows, drawn = np.random.default_rng(0).integers(30, size=60), classification("tall")
    samples = Samples(drawn.X[:, rows], drawn.y[:, rows], drawn.classes)
    check_shortcut(KNeighborsClassifier(3), samples, kinds=FEW, taken=True)


def test_a_class_that_training_lacks_gets_no_votes():
    samples = classification("class in one row", 3)
    check_shortcut(KNeighborsClassifier(), samples, kinds=SHORT, taken=True)


def test_more_neighbours_than_training_rows_fails_as_a_refit_does():
    assert check_shortcut(KNeighborsRegressor(35), regression("tall"), kinds=["2-fold"]) == 1


def test_neighbours_past_the_end_of_the_ordering_are_found():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((120, 3)) + 9 * (np.arange(120)[:, None] < 60)
    samples, near, far = with_labels(rng, [X], 2), np.arange(60), np.arange(60, 120)
    models = fitter_for(KNeighborsClassifier(), samples).fit(
        Splits.from_pairs(120, [[(near, far)]])
    )
    expected = KNeighborsClassifier().fit(X[near], samples.y[0, near]).predict_proba(X[far])
    np.testing.assert_allclose(models.held_out["probabilities"], expected)
    assert not models.refitted


@pytest.mark.parametrize("p", [2, 8])
def test_large_samples_take_the_shortcut(p):
    rng = np.random.default_rng(0)
    samples = with_labels(rng, list(rng.standard_normal((2, 1300, p))), 2)
    kinds = ["2-fold", "holdout", "ragged"]
    check_shortcut(KNeighborsClassifier(1), samples, kinds=kinds, taken=True, outputs=["labels"])
    check_batching(scaled(KNeighborsClassifier()), samples, kinds=kinds)


@pytest.mark.parametrize(
    ("n", "p", "depth"), [(50, 3, 4), (50, 3, 30), (5, 2, 9), (900, 1, 1), (1300, 6, 5)]
)
def test_every_way_of_ordering_agrees_with_a_full_sort(n, p, depth):
    rng = np.random.default_rng(0)
    X, points = rng.standard_normal((n, p)), rng.standard_normal((700, p))
    frame, distances = (X.mean(axis=0), np.ones(p)), cdist(points, X, "sqeuclidean")
    ordering = nearest_rows(lifted(X, *frame), lifted(points, *frame), depth)
    np.testing.assert_array_equal(ordering.rows, distances.argsort()[:, :depth])
    np.testing.assert_allclose(ordering.distances, np.sort(distances)[:, :depth], atol=1e-11)


@pytest.mark.parametrize("name", list(ORDINARY)[:3])
def test_batching_changes_no_bit(name):
    check_batching(KNeighborsClassifier(), classification(name, size=3))
    check_batching(scaled(KNeighborsRegressor(weights="distance")), regression(name, size=3))


@pytest.mark.parametrize(
    "setting", [{"p": 1}, {"metric": "cosine"}, {"weights": np.sqrt}, {"n_neighbors": 0}], ids=str
)
def test_other_settings_are_refitted(setting):
    reason = recognise(KNeighborsClassifier(**setting), classification("tall"), {"labels"})
    assert next(iter(setting)) in reason


def assert_equals_refitting(study):
    columns = ["estimate", "truth", "fold_truth"]
    found, expected = (records_of(study, shortcuts=one)[columns] for one in (True, False))
    np.testing.assert_allclose(found, expected, 1e-10)


def test_ties_follow_the_order_in_which_the_rows_were_drawn():
    learner = KNeighborsRegressor(1, leaf_size=5)
    steps = {"alone": learner, "selected": make_pipeline(SelectKBest(f_regression, k=1), learner)}
    schemes = {"shuffled": ShuffleSplit(3, test_size=0.3), "drawn": Bootstrap(3, "out-of-bag")}
    study = small_study(generators={"g": RandomWalk()}, learners=steps, schemes=schemes, n=70)
    assert_equals_refitting(study)


@pytest.mark.parametrize("labels", [True, False])
def test_fold_truths_from_shared_orderings_equal_refitting(labels):
    study = small_study(
        generators={"g": GaussianClasses(3, 1.5) if labels else Linear(3)},
        learners={"m": (KNeighborsClassifier if labels else KNeighborsRegressor)(3)},
        schemes=k_sweep([15, 2, "loo"]),
        metrics=["error", "brier"] if labels else ["mse"],
        n=30,
        replicates=2,
        test_points=200,
        fold_truth=True,
    )
    assert_equals_refitting(study)


def test_an_ordering_is_not_kept_for_other_points_of_the_same_shape():
    samples, learner = regression("tall"), KNeighborsRegressor(3)
    models = fitter_for(learner, samples).full
    learner.fit(samples.X[0], samples.y[0])
    for points in np.random.default_rng(0).normal(size=(2, 10, samples.p)):
        np.testing.assert_allclose(models.predict(0, points)["labels"][0], learner.predict(points))


def test_copies_of_a_row_take_all_the_weight_when_further_neighbours_tie():
    times = np.repeat(np.arange(30.0), 2).reshape(1, -1, 1)
    samples = Samples(times, np.random.default_rng(0).standard_normal((1, 60)))
    learner = KNeighborsRegressor(3, weights="distance")
    found = fitter_for(learner, samples).full.held_out["labels"]
    np.testing.assert_allclose(found, samples.y.reshape(-1, 2).mean(axis=1).repeat(2))
