"""Each call must give scikit-learn's values, dtype, warnings and errors, by whichever route."""

import inspect
import subprocess
import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn import config_context, datasets
from sklearn import model_selection as ms
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import average_precision_score, fbeta_score, get_scorer_names, make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

import cvstudy
from cvstudy.core.samples import Samples
from cvstudy.cross_val.formulas import formula_for
from cvstudy.fitting.refit import Refit
from cvstudy.learners import BestSubset
from tests.fitting.problems import ORDINARY, TRAPS, regression

SCORE, PREDICT = "cross_val_score", "cross_val_predict"
LOO = ms.LeaveOneOut()

X = np.random.default_rng(0).standard_normal((36, 3))
Y = X.sum(axis=1) + np.random.default_rng(1).standard_normal(36)
TWO, THREE = (np.median(Y) < Y).astype(int), np.argsort(np.argsort(Y)) // 12
GROUPS = np.arange(36) % 6


@pytest.mark.parametrize("name", [SCORE, PREDICT, "cross_validate"])
def test_signatures_are_scikit_learns(name):
    ours, theirs = (inspect.signature(getattr(home, name)).parameters for home in (cvstudy, ms))
    assert [repr((p.name, p.kind, p.default)) for p in ours.values()] == [
        repr((p.name, p.kind, p.default)) for p in theirs.values()
    ]


@pytest.mark.parametrize("name", [SCORE, PREDICT])
@pytest.mark.parametrize(
    ("learner", "y"),
    [
        *((learner, Y) for learner in (Ridge(), LinearRegression(), BestSubset())),
        *((learner, THREE) for learner in (DummyRegressor(), KNeighborsRegressor())),
        (make_pipeline(PolynomialFeatures(2), StandardScaler(), Ridge()), Y),
        *((learner, THREE) for learner in (LogisticRegression(), RidgeClassifier(), LDA())),
        *((learner, TWO) for learner in (GaussianNB(), KNeighborsClassifier(), DummyClassifier())),
    ],
    ids=lambda value: "" if isinstance(value, np.ndarray) else repr(value),
)
def test_learners(agree, name, learner, y):
    agree(name, learner, X, y, cv=5)


def test_the_lasso_is_within_its_tolerance(agree):
    agree(PREDICT, Lasso(0.05), X, Y, cv=5, tolerance=1e-3)


@pytest.mark.parametrize("method", ["predict_proba", "predict_log_proba", "decision_function"])
@pytest.mark.parametrize("y", [TWO, np.array(["z", "bb", "a"])[THREE]], ids=["two", "three"])
def test_methods(agree, method, y):
    agree(PREDICT, LDA(), X, y, method=method)
    agree(PREDICT, LogisticRegression(), X, y, method=method, tolerance=0.01)
    agree(PREDICT, GaussianNB(), X + 9 * TWO[:, None], y, method=method, fast="proba" in method)


def test_class_weights_see_numbered_classes_as_in_scikit_learn(agree):
    learner = RidgeClassifier(class_weight={0: 1, 1: 9, 2: 1})
    agree(PREDICT, learner, X, TWO + 1, method="decision_function")


@pytest.mark.parametrize("scoring", [name for name in get_scorer_names() if "_info" not in name])
def test_every_scorer_name(agree, scoring):
    if "error" in scoring or "deviance" in scoring or scoring in ("r2", "explained_variance"):
        return agree(SCORE, Ridge(), X, Y + 10, scoring=scoring, cv=3)
    fast = not ("top_k" in scoring or "samples" in scoring)
    return agree(SCORE, LDA(), X, TWO, scoring=scoring, cv=3, fast=fast)


def test_own_scorers(agree):
    words = np.array(["no", "yes"])[TWO]
    agree(SCORE, LDA(), X, words, scoring=make_scorer(fbeta_score, beta=2, pos_label="no"))
    agree(SCORE, LDA(), X, TWO, scoring=make_scorer(lambda y, found: (y != found).sum()))
    agree(SCORE, Ridge(), X, Y, scoring=lambda fitted, X, y: fitted.coef_[0], fast=False)


def test_a_search_is_scored_by_its_own_scoring(agree):
    search = ms.GridSearchCV(Ridge(), {"alpha": [0.1, 30]}, scoring="neg_mean_squared_error", cv=3)
    agree(SCORE, search, X, Y, cv=3)


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "f1_macro", "f1", "precision"])
def test_undefined_fold_scores(agree, scoring):
    agree(SCORE, LDA(), X, TWO, scoring=scoring, cv=ms.KFold(12))


def test_undefined_r2_and_log_loss(agree):
    agree(SCORE, Ridge(), X, Y, cv=LOO)
    agree(SCORE, Ridge(), X, np.sort(THREE), cv=4)
    agree(SCORE, LDA(), X, TWO, cv=ms.KFold(12), scoring="neg_log_loss", error_score=-9, fast=False)


@pytest.mark.parametrize(
    "y",
    [
        *(TWO.astype(dtype) for dtype in (bool, np.int8, np.float32, str)),
        [["a", "a longer one"][label] for label in TWO],
        *(pd.Series(TWO, index=Y, dtype=dtype) for dtype in ("Int64", "category")),
        *(pd.Series(np.array(["b", "a"])[TWO], dtype=dtype) for dtype in (object, "category")),
    ],
    ids=range(9),
)
def test_kinds_of_labels_and_tables(agree, y):
    agree(PREDICT, LDA(), pd.DataFrame(X, index=Y).assign(n=GROUPS).rename(columns=str), y, cv=3)
    agree(SCORE, GaussianNB(), X.tolist(), y, cv=3)


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        *((cv, None) for cv in (None, ms.TimeSeriesSplit(3, gap=2), ms.PredefinedSplit(THREE))),
        (ms.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0), None),
        (ms.ShuffleSplit(3, train_size=0.5, test_size=0.2, random_state=0), None),
        ([(list(range(9, 36)) * 2, [3, 1, 2]), (np.arange(30), np.arange(20, 36))], None),
        *((cv, GROUPS) for cv in (ms.GroupKFold(3), ms.LeaveOneGroupOut(), LOO, 3)),
    ],
    ids=range(10),
)
def test_splitters(agree, cv, groups):
    agree(SCORE, LDA(), X, TWO, cv=cv, groups=groups)
    agree(PREDICT, LDA(), X, TWO, cv=cv, groups=groups, fast=None)


@pytest.mark.parametrize("splitter", [ms.ShuffleSplit, ms.RepeatedKFold])
@pytest.mark.parametrize("scoring", ["r2", "accuracy"], ids=["taken", "declined late"])
def test_a_random_state_is_drawn_from_once(passed_on, splitter, scoring):
    ends = []
    for home in (cvstudy, ms):
        cv = splitter(n_splits=2, random_state=(state := np.random.RandomState(0)))
        with warnings.catch_warnings(action="ignore"):
            scores = home.cross_val_score(Ridge(), X, Y, cv=cv, scoring=scoring)
        ends.append([*scores, state.random()])
    np.testing.assert_allclose(*ends)


@pytest.mark.parametrize("state", [None, 0, np.random.RandomState(0)], ids=["none", "int", "own"])
def test_a_searchs_shuffles_are_scikit_learns(passed_on, state):
    inner = ms.KFold(2, shuffle=True, random_state=state)
    search, found = ms.GridSearchCV(Ridge(), {"alpha": [0.1, 2, 5]}, cv=inner), []
    for home in (cvstudy, ms):
        np.random.seed(0)  # noqa: NPY002
        found.append(home.cross_val_predict(search, X, Y, cv=4))
    np.testing.assert_allclose(*found)


def test_short_training_windows_are_left_to_scikit_learn(agree):
    agree(SCORE, Ridge(), X, Y, cv=ms.TimeSeriesSplit(3, max_train_size=8), fast=False)


@pytest.mark.parametrize("learner", [Ridge(), ExtraTreeRegressor(random_state=0)], ids=repr)
def test_a_generator_of_splits_is_not_lost(passed_on, learner):
    found = cvstudy.cross_val_predict(learner, X, Y, cv=ms.KFold(3).split(X))
    np.testing.assert_allclose(found, ms.cross_val_predict(learner, X, Y, cv=3))


@pytest.mark.parametrize("error_score", [np.nan, -1, "raise"])
def test_a_failed_fit(agree, error_score):
    y = (np.arange(36) > 30).astype(int)
    agree(SCORE, LogisticRegression(), X, y, cv=ms.KFold(3), error_score=error_score, fast=False)


def test_a_class_missing_from_a_training_set(agree):
    agree(PREDICT, GaussianNB(), X, np.sort(THREE), cv=ms.KFold(3))
    agree(PREDICT, LDA(), X, np.sort(THREE), cv=ms.KFold(3), method="predict_proba", fast=False)


def test_tied_neighbours_are_refitted_in_the_splitters_order(agree):
    cv = ms.ShuffleSplit(8, random_state=0)
    # With a few rows that do not tie, the shortcut is worth taking.
    tied = np.vstack([X[:4] + 9, X[4:].round()])
    agree(SCORE, KNeighborsClassifier(2), tied, THREE, cv=cv)
    with parallel_config("threading"):
        agree(SCORE, KNeighborsClassifier(2), tied, THREE, cv=cv, n_jobs=2)


@pytest.mark.parametrize("name", [SCORE, PREDICT])
@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        *(((Ridge(), table, Y), {}) for table in (X.astype("f4"), sparse.csr_array(X), X[:, 0])),
        *(((Ridge(), table, Y), {}) for table in (X[:30], np.where(X > 2, np.nan, X), None)),
        *(((Ridge(), X, y), {}) for y in (None, X, Y[:, None], Y.astype("f4"), Y * np.inf)),
        *(((learner, X, Y), {}) for learner in (Ridge(-1), Ridge, "ridge", LDA(), make_pipeline())),
        *(((learner, X, Y), {}) for learner in (Ridge(fit_intercept="yes"), Lasso(max_iter=1.5))),
        *(((Ridge(), X, Y), {"cv": cv}) for cv in (1, 99, "loo", 2.5, ms.GroupKFold(), [])),
        *(((Ridge(), X, Y), {"cv": cv}) for cv in ([(Y > 0, Y <= 0)], [([0, 99], [1])])),
        *(((Ridge(), X, Y), {key: value}) for key, value in [("n_jobs", 0), ("verbose", -1)]),
        ((Ridge(), X, Y), {"params": {"sample_weight": GROUPS + 1.0}}),
    ],
)
def test_the_rest_is_scikit_learns(agree, name, arguments, options):
    agree(name, *arguments, fast=False, **options)


def test_bad_names_and_routing_are_scikit_learns(agree):
    agree(SCORE, Ridge(), X, Y, scoring="mse", fast=False)
    agree(SCORE, Ridge(), X, Y, scoring=["r2"], fast=False)
    agree(SCORE, Ridge(), X, Y, error_score="ignore", fast=False)
    agree(PREDICT, Ridge(), X, Y, method="transform", fast=False)
    agree(PREDICT, Ridge(), X, Y, method="predict_proba", fast=False)
    with config_context(enable_metadata_routing=True):
        agree(SCORE, Ridge(), X, Y, groups=GROUPS, fast=False)


@pytest.mark.parametrize("name", [*ORDINARY, *TRAPS])
def test_leave_one_out_least_squares_on_every_trap(agree, name):
    samples = regression(name)
    for learner in (LinearRegression(), Ridge(1e-3, fit_intercept=len(name) % 2 == 0)):
        agree(PREDICT, learner, samples.X[0, :24], samples.y[0, :24], cv=LOO, fast=None)


SHUFFLED = {"n_splits": 5, "shuffle": True, "random_state": 42}
LOGISTIC = LogisticRegression(max_iter=200)


@pytest.mark.parametrize(
    ("load", "learner", "cv", "expected"),
    [
        (datasets.load_iris, LOGISTIC, ms.KFold(**SHUFFLED), 0.9733),
        (datasets.load_iris, LOGISTIC, ms.StratifiedKFold(**SHUFFLED), 0.9667),
        (datasets.load_iris, LOGISTIC, LOO, 0.9667),
        (
            datasets.load_iris,
            make_pipeline(StandardScaler(), LOGISTIC),
            ms.StratifiedKFold(**SHUFFLED),
            0.9533,
        ),
        (datasets.load_diabetes, LinearRegression(), ms.KFold(**SHUFFLED), 0.4785),
    ],
)
def test_known_scores(passed_on, load, learner, cv, expected):
    scores = cvstudy.cross_val_score(learner, *load(return_X_y=True), cv=cv)
    assert scores.mean() == pytest.approx(expected, abs=5e-5)
    # On unscaled features, rounding would change the solver's path.
    assert bool(passed_on) == (learner is LOGISTIC)


def test_a_fresh_process_needs_no_numba_for_small_jobs_or_leave_one_out_ridge():
    script = """
import sys, cvstudy
from sklearn import datasets, linear_model, model_selection
X, y = (part[:100] for part in datasets.load_diabetes(return_X_y=True))
cvstudy.cross_val_score(linear_model.Ridge(), X, y, cv=5)
assert not {"cvstudy.fitting.fitter", "sklearn.tree"} & set(sys.modules)
model_selection.cross_val_score = None
options = {"cv": model_selection.LeaveOneOut(), "scoring": "neg_mean_squared_error"}
first, again = (cvstudy.cross_val_score(linear_model.Ridge(), X, y, **options) for _ in "12")
assert "numba" not in sys.modules and (first == again).all()
print(-first.mean())
"""
    printed = subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.PIPE)
    assert float(printed.stdout) == pytest.approx(4034.1277, abs=5e-5)


def test_leave_one_out_on_many_rows_takes_linear_memory(monkeypatch):
    monkeypatch.setattr(ms.LeaveOneOut, "split", None)
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((100_000, 50)), rng.standard_normal(100_000)
    tracemalloc.start()
    found = cvstudy.cross_val_predict(Ridge(), X, y, cv=LOO)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * X.nbytes
    assert found[-1] == pytest.approx(Ridge().fit(X[:-1], y[:-1]).predict(X[-1:])[0], abs=1e-10)


def test_few_labels_of_a_nearly_separable_problem_are_refitted(agree, monkeypatch):
    X, y = datasets.load_iris(return_X_y=True)
    refits, refit = [], Refit.fit
    monkeypatch.setattr(Refit, "fit", lambda *given: refits.append(1) or refit(*given))
    agree(PREDICT, make_pipeline(StandardScaler(), LogisticRegression()), X, y, cv=LOO)
    assert len(refits) < 20


def test_leave_one_out_on_a_full_one_hot_encoding(agree):
    agree(PREDICT, LinearRegression(), np.column_stack([X, np.eye(6)[GROUPS]]), Y, cv=LOO)


def test_average_precision_does_not_tie_rows_of_different_splits():
    y, scores = np.array([1, 0, 1, 0, 0, 1]), np.array([3.0, 2, 2, 2, 1, 1])
    formula = formula_for("average_precision", Samples(None, y[None], np.arange(2)))
    expected = [average_precision_score(y[at : at + 3], scores[at : at + 3]) for at in (0, 3)]
    assert formula(y, scores, np.array([0, 3, 6])) == pytest.approx(expected)


def test_a_binary_score_fails_on_three_classes_though_the_first_fold_has_two(agree):
    rows, apart = np.arange(36), X + 9 * THREE[:, None]
    cv = [(rows, rows[THREE < 2]), (rows, rows)]
    agree(SCORE, LDA(), apart, THREE, scoring="f1", cv=cv, fast=False)


def test_negative_row_numbers_count_from_the_end(agree):
    cv = [(np.arange(24), np.arange(-12, 0)), (np.arange(12, 36), np.arange(-36, -24))]
    agree(SCORE, DecisionTreeRegressor(random_state=0), X, Y, cv=cv, fast=None)


def test_balanced_bags_count_only_the_classes_that_training_holds(agree):
    forest = RandomForestClassifier(5, class_weight="balanced", max_samples=0.8, random_state=0)
    agree(PREDICT, forest, X, np.sort(THREE), cv=ms.KFold(3))
