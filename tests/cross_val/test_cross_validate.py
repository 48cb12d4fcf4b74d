"""Several metrics, training scores, random states and the choice of route."""

import logging
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from joblib import parallel_config
from sklearn import datasets, ensemble
from sklearn import model_selection as ms
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.metrics import cohen_kappa_score, make_scorer, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import cvstudy
from cvstudy.cross_val import held_out
from cvstudy.fitting.refit import Refit

VALIDATE = "cross_validate"
X, Y = datasets.make_classification(60, 4, n_redundant=0, flip_y=0.2, random_state=0)
FOREST = ensemble.RandomForestClassifier(6)
LOGISTIC = make_pipeline(StandardScaler(), LogisticRegression())

CLASSIFIERS = [
    *(LOGISTIC, LDA(), GaussianNB(), KNeighborsClassifier(3), SVC(), DecisionTreeClassifier()),
    *(FOREST, make_pipeline(StandardScaler(), FOREST)),
    ensemble.GradientBoostingClassifier(n_estimators=6),
]
REGRESSORS = [
    *(Ridge(), Lasso(0.05), SVR(), KNeighborsRegressor(3), DecisionTreeRegressor()),
    *(ensemble.RandomForestRegressor(6), ensemble.GradientBoostingRegressor(n_estimators=6)),
]
FOR_CLASSES = [
    *("accuracy", "balanced_accuracy", "f1", "precision", "recall_macro", "f1_weighted"),
    *("roc_auc", "roc_auc_ovr", "average_precision", "neg_log_loss", "neg_brier_score"),
]
FOR_NUMBERS = ["r2", "neg_mean_squared_error", "neg_median_absolute_error"]
SPLITTERS = [
    *(3, ms.KFold(4, shuffle=True), ms.RepeatedKFold(n_splits=2, n_repeats=2)),
    *(ms.ShuffleSplit(3, test_size=0.3), ms.TimeSeriesSplit(2, test_size=8)),
    [(np.arange(60) % 25, np.arange(20, 36))],
]


@st.composite
def calls(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    X = rng.standard_normal((draw(st.integers(36, 60)), draw(st.integers(2, 5))))
    y = X[:, 0] + rng.standard_normal(len(X))
    X = X.round() if draw(st.booleans()) else X
    if classes := draw(st.sampled_from([2, 0, 3])):
        labels = draw(st.sampled_from([[0, 1, 2], [1, 2, 3], ["b", "a", "cc"]]))
        y = np.array(labels)[y.argsort().argsort() * classes // len(y)]
    if draw(st.booleans()):
        X, y = pd.DataFrame(X).rename(columns=str), pd.Series(y)
    metrics = st.sampled_from(FOR_CLASSES if classes else FOR_NUMBERS)
    options = {
        "scoring": draw(st.lists(metrics, min_size=1, max_size=3, unique=True) | st.none()),
        "cv": draw(st.sampled_from(SPLITTERS)),
        "return_train_score": draw(st.booleans()),
        "return_indices": draw(st.booleans()),
    }
    return (draw(st.sampled_from(CLASSIFIERS if classes else REGRESSORS)), X, y), options


def test_any_call_is_scikit_learns(agree, passed_on):
    by_shortcut = []

    @settings(max_examples=100)
    @given(calls())
    def compare(call):
        agree(VALIDATE, *call[0], fast=None, tolerance=1e-6, **call[1])
        by_shortcut.append(not passed_on)

    compare()
    assert np.mean(by_shortcut) > 0.4


@pytest.mark.parametrize(
    "scoring",
    [
        ["accuracy", "roc_auc", "neg_log_loss"],
        ("average_precision",),
        {"kappa": make_scorer(cohen_kappa_score), "f1": "f1"},
        make_scorer(roc_auc_score, response_method="predict_proba", max_fpr=0.3),
    ],
    ids=["list", "tuple", "dict", "scorer"],
)
@pytest.mark.parametrize("learner", [LOGISTIC, FOREST], ids=["logistic", "forest"])
def test_forms_of_scoring(agree, learner, scoring):
    agree(VALIDATE, learner, X, Y, scoring=scoring, return_train_score=True, return_indices=True)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"return_estimator": True}, "return_estimator=True"),
        ({"scoring": lambda fitted, X, y: {"a": fitted.score(X, y), "b": 1}}, "fitted estimator"),
        ({"scoring": ["accuracy", "accuracy"]}, "Duplicate"),
        ({"scoring": {"accuracy"}}, "make_scorer"),
        ({"scoring": []}, "Empty list"),
        ({"return_train_score": "yes"}, "return_train_score='yes'"),
    ],
)
def test_the_reason_for_going_to_scikit_learn_is_logged(agree, caplog, options, reason):
    agree(VALIDATE, LDA(), X, Y, fast=False, **options)
    assert reason in caplog.text
    assert {record.levelno for record in caplog.records} == {logging.INFO}


@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision"])
def test_scores_that_tie_are_ranked_as_in_a_refit(agree, scoring):
    for learner in (LOGISTIC, GaussianNB(), KNeighborsClassifier(), DecisionTreeClassifier()):
        agree(VALIDATE, learner, X.round()[:, :2], Y, scoring=scoring, tolerance=1e-14)


@pytest.mark.parametrize("train", [False, True])
def test_copies_of_a_row_are_ranked_by_a_refits_last_digit(agree, train):
    """That digit depends on a row's place among those that are predicted together."""
    copies = np.tile(np.random.default_rng(0).standard_normal((15, 13)), (4, 1))
    options = {"cv": ms.ShuffleSplit(6, test_size=23), "return_train_score": train}
    agree(VALIDATE, LogisticRegression(), copies, Y, scoring="roc_auc", **options)


def test_steps_that_overwrite_their_input_spoil_later_scores_as_in_scikit_learn(agree):
    learner = make_pipeline(StandardScaler(copy=False), LDA())
    agree(VALIDATE, learner, X + 3, Y, return_train_score=True, fast=False)
    agree(VALIDATE, learner, X + 3, Y, scoring=["accuracy", "roc_auc"], fast=False)


@pytest.mark.parametrize("learner", [*CLASSIFIERS, *REGRESSORS], ids=range(16))
@pytest.mark.parametrize("indices", [False, True])
def test_fits_and_splits_draw_from_the_global_state_in_turn(agree, learner, indices):
    cv, y = ms.ShuffleSplit(3, test_size=0.4), np.arange(60) % 3
    agree(VALIDATE, learner, X, y, cv=cv, return_indices=indices, tolerance=1e-6)


def test_a_search_draws_once_for_each_of_its_fits(agree):
    search = ms.GridSearchCV(SVC(), {"C": [0.1, 1, 10]}, cv=3)
    agree(VALIDATE, search, X, Y, cv=ms.ShuffleSplit(2))


def test_a_shortcut_that_would_refit_everything_is_not_taken(agree, caplog):
    agree(VALIDATE, LDA(), np.column_stack([X, X.sum(axis=1)]), Y, fast=False)
    assert "left every fit to scikit-learn" in caplog.text


def test_draws_that_cannot_be_replayed_are_left_to_scikit_learn(agree):
    boosting = ensemble.GradientBoostingClassifier(n_estimators=5, subsample=0.5)
    for learner in (boosting, ms.GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 2]})):
        agree(VALIDATE, learner, X, Y, cv=2, fast=False)


@pytest.mark.parametrize("learner", [FOREST, ensemble.ExtraTreesClassifier(3)], ids=repr)
def test_a_generator_of_splits_draws_once(passed_on, learner):
    found = []
    for home in (cvstudy, ms):
        np.random.seed(0)  # noqa: NPY002
        found.append(home.cross_val_score(learner, X, Y, cv=ms.ShuffleSplit(3).split(X)))
    np.testing.assert_array_equal(*found)


def test_with_workers_a_forest_is_random_and_leaves_the_global_state(passed_on):
    np.random.seed(0)  # noqa: NPY002
    with parallel_config("threading"):
        first, second = (
            cvstudy.cross_val_predict(FOREST, X, Y, n_jobs=2, method="predict_proba") for _ in "12"
        )
    assert not passed_on and (first != second).any()
    assert np.random.random() == np.random.RandomState(0).random()  # noqa: NPY002


@pytest.mark.parametrize("learner", [LDA(), FOREST], ids=repr)
def test_splits_in_several_batches(agree, monkeypatch, learner):
    monkeypatch.setattr(held_out, "VALUES_AT_ONCE", 750)
    agree(VALIDATE, learner, X, Y, cv=7, scoring="roc_auc", return_train_score=True)
    agree("cross_val_predict", learner, X, Y, cv=7, method="predict_log_proba")


def test_training_scores_of_leave_one_out(agree):
    options = {"scoring": "neg_mean_squared_error", "return_train_score": True}
    agree(VALIDATE, Ridge(), X, Y, cv=ms.LeaveOneOut(), **options)


def test_every_fit_gives_its_warnings(agree):
    agree(VALIDATE, LogisticRegression(penalty="l2"), X, Y, fast=None)
    for trees in (5, 50):
        forest = ensemble.RandomForestClassifier(trees, oob_score=True)
        agree(VALIDATE, forest, X, Y, cv=2, fast=trees == 50)
    agree(VALIDATE, LogisticRegression(max_iter=2), X, Y, fast=False)
    agree(VALIDATE, LDA(), X, np.arange(60) < 3, scoring=["precision", "roc_auc"])


def test_a_warning_that_is_an_error_fails_the_score_as_in_scikit_learn(passed_on):
    found = []
    for home in (cvstudy, ms):
        with warnings.catch_warnings(action="ignore"):
            warnings.filterwarnings("error", "Precision is ill-defined")
            found.append(home.cross_val_score(LDA(), X, np.arange(60) < 6, scoring="precision"))
    assert np.isnan(found[1]).any()
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize("last", [LogisticRegression(), FOREST], ids=repr)
def test_a_table_with_text_and_gaps_is_left_as_it_was(agree, last):
    table = pd.DataFrame({"x": np.where(X[:, 1] > 1, np.nan, X[:, 0]), "site": list("ABC") * 20})
    numbers = make_pipeline(SimpleImputer(copy=False), StandardScaler(copy=False))
    steps = make_column_transformer((numbers, ["x"]), (OneHotEncoder(), ["site"]))
    y, kept = pd.Series(np.array(["no", "yes"])[Y]), table.copy()
    agree(VALIDATE, make_pipeline(steps, last), table, y, scoring="roc_auc")
    pd.testing.assert_frame_equal(table, kept)
    assert not hasattr(steps, "transformers_") and not hasattr(last, "classes_")
    assert last.random_state is None


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        (ensemble.RandomForestClassifier(), {"cv": 5}),
        (
            LOGISTIC,
            {"cv": ms.RepeatedStratifiedKFold(n_splits=10, n_repeats=10), "scoring": "roc_auc"},
        ),
    ],
    ids=["forest", "logistic"],
)
def test_an_ordinary_script_makes_only_small_real_fits(learner, options, monkeypatch, caplog):
    X, y = datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    fitted, fit, found = [], Refit.fit, []
    monkeypatch.setattr(Refit, "fit", lambda *given: fitted.append(fit(*given)) or fitted[-1])
    caplog.set_level("INFO", "cvstudy")
    for home in (cvstudy, ms):
        np.random.seed(0)  # noqa: NPY002
        found.append([*home.cross_val_score(learner, X, y, **options), np.random.random()])  # noqa: NPY002
    np.testing.assert_allclose(*found, rtol=1e-14)
    assert not caplog.text
    assert len(fitted) == 2 and all(getattr(one, "n_estimators", 0) < 10 for one in fitted)
