"""Trees, forests and boosting against refits: equal to the bit, wherever promised."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import clone
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from cvstudy.core.samples import Samples
from cvstudy.core.splits import Splits
from cvstudy.fitting.shortcuts.trees import jobs
from tests.fitting.contract import FEW, KINDS, check_batching, check_shortcut, fitter_for
from tests.fitting.problems import (
    CLASS_TRAPS,
    TRAPS,
    classification,
    regression,
    with_labels,
    with_responses,
)

REGRESSORS = [
    DecisionTreeRegressor(random_state=1),
    RandomForestRegressor(3, random_state=2),
    GradientBoostingRegressor(n_estimators=4, random_state=3),
]
CLASSIFIERS = [
    DecisionTreeClassifier(random_state=4),
    RandomForestClassifier(3, random_state=5),
    GradientBoostingClassifier(n_estimators=4, random_state=6),
]
EVERY = [(one, 0) for one in REGRESSORS] + [(one, k) for one in CLASSIFIERS for k in (2, 3)]
# A row that is drawn twice is a repeated value.
WITHOUT_REPEATS = [kind for kind in KINDS if kind != "bootstrap"]


def problem(name, n_classes, size=1):
    return classification(name, n_classes, size) if n_classes else regression(name, size)


def check_equal(learner, samples, kinds=("3-fold", "single rows"), taken=True, **options):
    return check_shortcut(learner, samples, kinds=kinds, taken=taken, tolerance=0, **options)


@pytest.mark.parametrize(("learner", "n_classes"), EVERY, ids=str)
def test_every_kind_of_split(learner, n_classes):
    is_weighted_sum = isinstance(learner, RandomForestRegressor)
    check_equal(learner, problem("tall", n_classes), WITHOUT_REPEATS if is_weighted_sum else KINDS)


@pytest.mark.parametrize(("learner", "n_classes"), EVERY, ids=str)
def test_batches_and_jobs_change_nothing(learner, n_classes, monkeypatch):
    monkeypatch.setattr(jobs, "VALUES_AT_ONCE", 400)
    check_batching(learner, problem("integer features", n_classes, size=3))


GROWTH = {
    "random_state": st.integers(0, 2**32 - 1),
    "max_depth": st.sampled_from([None, None, 1, 3, 6]),
    "min_samples_split": st.sampled_from([2, 2, 2, 5, 0.15]),
    "min_samples_leaf": st.sampled_from([1, 1, 1, 3, 0.07]),
    "max_features": st.sampled_from([None, None, "sqrt", "log2", 1, 2, 0.6, 1.0, 500]),
}
CLASSES = {
    "criterion": st.sampled_from(["gini", "gini", "entropy", "log_loss"]),
    "class_weight": st.sampled_from([None, None, "balanced", {0: 0.3, 1: 2.5}]),
}
SIZE = {"n_estimators": st.integers(1, 4)}
BAGS = {"max_samples": st.sampled_from([None, None, 7, 0.9, 1.7, 300]), "n_jobs": st.just(1)}
STAGES = {
    "learning_rate": st.sampled_from([0.1, 1.0, 30]),
    "subsample": st.sampled_from([1.0, 1.0, 0.5]),
}
WEIGHTS = {"class_weight": CLASSES["class_weight"] | st.just("balanced_subsample")}
LEARNERS = st.one_of(
    st.builds(DecisionTreeRegressor, **GROWTH),
    st.builds(DecisionTreeClassifier, **GROWTH, **CLASSES),
    st.builds(RandomForestRegressor, **GROWTH, **SIZE, **BAGS),
    st.builds(RandomForestClassifier, **GROWTH, **SIZE, **BAGS, **CLASSES | WEIGHTS),
    st.builds(RandomForestClassifier, **GROWTH, **SIZE, **WEIGHTS, bootstrap=st.just(False)),
    st.builds(GradientBoostingRegressor, **GROWTH, **SIZE, **STAGES),
    st.builds(GradientBoostingClassifier, **GROWTH, **SIZE, **STAGES),
)
SHAPES = st.tuples(st.sampled_from([40, 65, 130, 400]), st.sampled_from([1, 2, 5, 12, 40]))


@settings(max_examples=100)
@given(LEARNERS, SHAPES, st.sampled_from([2, 2, 3, 4, 8]), st.integers(0, 2**32 - 1))
def test_continuous_features_give_the_same_bits(learner, shape, n_classes, seed):
    rng = np.random.default_rng(seed)
    tables = [rng.standard_normal(shape)]
    if hasattr(learner, "predict_proba"):
        samples = with_labels(rng, tables, n_classes)
    else:
        samples = with_responses(rng, tables)
    check_equal(learner, samples, ("holdout", "single rows"))


@pytest.mark.parametrize("name", sorted((TRAPS | CLASS_TRAPS).keys() - {"float32"}))
def test_classification_trees_and_forests_are_equal_on_any_table(name):
    for learner in CLASSIFIERS[:2]:
        check_equal(learner, classification(name, 3), ("2-fold", "bootstrap"))


@pytest.mark.parametrize("learner", REGRESSORS[:2], ids=str)
@pytest.mark.parametrize("name", ["integer features", "duplicated rows", "offset of 1e7"])
def test_whole_responses_are_equal_on_repeated_values(learner, name):
    samples = regression(name)
    check_equal(learner, Samples(samples.X, np.round(3 * samples.y)), FEW, exact=True)


@pytest.mark.parametrize("learner", REGRESSORS[:2], ids=str)
@pytest.mark.parametrize("spoilt", ["X", "y", "offset of y", "tiny y"])
def test_a_subtree_of_nearly_tied_rows_is_grown_and_not_counted(learner, spoilt):
    """Such a subtree has fewer splits than rows less one, which would shift every later draw."""
    samples = regression("tall")
    X, y = samples.X / 100, samples.y.copy()
    if spoilt == "X":
        X[0, 30:] = X[0, :30] + 3e-8
    elif spoilt == "y":
        X[0, 30:], y[0, 30:] = X[0, :30] + 1e-5, y[0, :30] + 1e-9
    else:
        y = y + 1e7 if spoilt == "offset of y" else y * 1e-7
    check_equal(learner, Samples(X, y), ("7-fold", "single rows"), exact=True)


@pytest.mark.parametrize(("learner", "n_classes"), EVERY, ids=str)
def test_the_order_of_the_training_rows_is_kept(learner, n_classes):
    samples, rng = problem("tall", n_classes), np.random.default_rng(0)
    X, y = samples.X[0], samples.y[0]
    pairs = [np.split(rng.permutation(60), [45]) for _ in range(3)]
    models = fitter_for(learner, samples).fit(Splits.from_pairs(60, [pairs]))
    output, method = ("probabilities", "predict_proba") if n_classes else ("labels", "predict")
    fitted = [getattr(clone(learner).fit(X[a], y[a]), method)(X[b]) for a, b in pairs]
    np.testing.assert_array_equal(models.held_out[output], np.concatenate(fitted))
    assert not models.refitted


@pytest.mark.parametrize(("learner", "n_classes"), [EVERY[1], EVERY[5]], ids=str)
def test_leave_one_out_folds_share_a_tree_only_if_their_bags_are_the_same(learner, n_classes):
    check_equal(learner, problem("correlated", n_classes), ["loo"])


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_boosting_stays_equal_through_many_stages_and_large_leaves(n_classes):
    """A leaf of over 128 rows is summed by halves, and any other last bit would soon show."""
    rng = np.random.default_rng(0)
    tables = [rng.standard_normal((900, 2))]
    samples = with_labels(rng, tables, n_classes) if n_classes else with_responses(rng, tables)
    kind = GradientBoostingClassifier if n_classes else GradientBoostingRegressor
    check_equal(kind(n_estimators=40, random_state=0), samples, ["holdout"])


@pytest.mark.parametrize("learner", REGRESSORS, ids=str)
def test_exact_fits_on_repeated_values_are_handed_back(learner):
    assert check_equal(learner, regression("integer features"), taken=False, exact=True) == 1
    assert check_equal(learner, regression("tall"), ["bootstrap"], taken=False, exact=True) == 1


def test_fits_that_scikit_learn_treats_apart_are_handed_back():
    def handed_back(learner, samples):
        return check_equal(learner, samples, ["single rows"], taken=False)

    rare, tall = classification("class in one row", 3), regression("tall")
    assert handed_back(CLASSIFIERS[2], rare) == 1 / 3
    assert handed_back(DecisionTreeClassifier(class_weight={2: 3}, random_state=0), rare) == 1 / 3
    assert handed_back(DecisionTreeClassifier(class_weight="balanced", random_state=0), rare) == 0
    assert handed_back(RandomForestRegressor(2, max_samples=0.1, random_state=0), tall) == 1
    with np.errstate(all="ignore"):
        assert handed_back(REGRESSORS[0], Samples(tall.X * 1e39, tall.y)) == 1
        assert handed_back(REGRESSORS[0], Samples(tall.X, tall.y * 1e120)) == 1


def test_stateless_steps_are_covered():
    learner = make_pipeline(PolynomialFeatures(2), CLASSIFIERS[1])
    check_equal(learner, classification("tall"))


@pytest.mark.parametrize(
    ("learner", "reason"),
    [
        (DecisionTreeRegressor(criterion="absolute_error"), "criterion='absolute_error'"),
        (DecisionTreeRegressor(ccp_alpha=0.1), "ccp_alpha=0.1"),
        (DecisionTreeRegressor(splitter="random"), "splitter='random'"),
        (DecisionTreeRegressor(random_state=np.random.RandomState(0)), "random_state="),
        (DecisionTreeClassifier(class_weight={0: 0, 1: 1}), "class_weight="),
        (RandomForestRegressor(max_leaf_nodes=4), "max_leaf_nodes=4"),
        (RandomForestRegressor(bootstrap=False, max_samples=9), "max_samples=9"),
        (GradientBoostingRegressor(loss="huber"), "loss='huber'"),
        (GradientBoostingRegressor(n_iter_no_change=3), "n_iter_no_change=3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_anything_else_is_refitted_with_its_reason(learner, reason):
    samples = problem("tall", 2 if hasattr(learner, "predict_proba") else 0)
    assert reason in fitter_for(learner, samples).route


def test_a_scaler_in_front_is_fitted_in_the_fold():
    learner = make_pipeline(StandardScaler(), RandomForestClassifier(3, random_state=0))
    check_shortcut(learner, problem("tall", 2), taken=True, tolerance=0)
