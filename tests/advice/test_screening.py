import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris, load_wine
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline

import cvstudy
from cvstudy.advice.models import named_model
from cvstudy.advice.reading import Dataset
from tests.advice.alarms import COPIED, INDEPENDENT, alarms, screened
from tests.advice.test_adviser import assert_code_gives_the_same_splits

RNG = np.random.default_rng(0)
NOISE, CLASSES, AMOUNTS = RNG.normal(size=(90, 3)), RNG.integers(0, 2, 90), RNG.gamma(4, size=90)
ORIGINAL = RNG.permutation(np.repeat(np.arange(90), RNG.integers(1, 4, 90)))
X, Y, N = NOISE[ORIGINAL], CLASSES[ORIGINAL], len(ORIGINAL)
MEMORY = KNeighborsClassifier(1)


def assert_apart(advice, X, *labels):
    for train, test in advice.recommended.split(X, Y):
        assert not any(set(own[train]) & set(own[test]) for own in labels)


@pytest.mark.parametrize("metric", ["error", "balanced_accuracy"])
@pytest.mark.parametrize("form", [np.array, pd.DataFrame, sparse.csr_array])
def test_copies_stay_in_one_fold_with_no_groups_passed(form, metric):
    advice = cvstudy.advise(MEMORY, form(X), Y, metric=metric)
    assert advice.interval[0] < 0.5 < advice.interval[1]
    assert (advice.copies, advice.units) == (N - 90, 90)
    assert f"{N - 90} repeat" in advice.cautions[0]
    assert cross_val_score(MEMORY, form(X), Y, cv=advice.recommended).mean() < 0.65
    assert_apart(advice, form(X), ORIGINAL)
    assert_code_gives_the_same_splits(advice, form(X), Y)
    with pytest.raises(ValueError, match=f"{N} rows"):
        next(advice.recommended.split(X[:50], Y[:50]))


def test_neither_a_counter_nor_a_name_nor_a_gap_hides_copies():
    table = pd.DataFrame(X).assign(row=np.arange(N), name=[f"r{at}" for at in range(N)])
    table["gaps"] = np.where(ORIGINAL % 2, np.nan, 1)
    table.columns = table.columns.astype(str)
    model = make_pipeline(make_column_transformer(("passthrough", ["0", "1"])), MEMORY)
    advice = cvstudy.advise(model, table, Y)
    assert_apart(advice, table, ORIGINAL)
    assert_code_gives_the_same_splits(advice, table, Y)


def test_a_discrete_table_pasted_twice_is_noticed():
    rows = np.tile(np.arange(90), 2)
    assert screened(NOISE.round()[rows], CLASSES[rows]).groups_code


def test_groups_that_share_a_copy_are_joined():
    groups = np.where(np.arange(N) < 6, np.arange(N), ORIGINAL // 3).astype(str)
    advice = cvstudy.advise(MEMORY, X, Y, groups)
    assert advice.units < 30
    assert_apart(advice, X, ORIGINAL, groups)
    assert_code_gives_the_same_splits(advice, X, Y, groups=groups)
    with pytest.raises(cvstudy.InputError, match="link all the groups"):
        cvstudy.advise(MEMORY, X, Y, np.arange(N) % 3)


def test_copies_within_groups_or_times_change_nothing():
    for given in ({"groups": ORIGINAL // 3}, {"time": ORIGINAL}):
        assert "together" not in cvstudy.advise(MEMORY, X, Y, **given).code


@pytest.mark.parametrize("groups", [None, np.arange(N) // 2])
def test_a_model_is_not_tested_on_a_later_copy(groups):
    rows = np.argsort(ORIGINAL + 2 * np.random.default_rng(0).random(N))
    advice = cvstudy.advise(MEMORY, X[rows], Y[rows], groups, time=True)
    assert_apart(advice, X, ORIGINAL[rows])
    assert all(train.max() < test.min() for train, test in advice.recommended.split(X))
    assert_code_gives_the_same_splits(advice, X[rows], Y[rows], time=np.arange(N), groups=groups)


def test_new_responses_at_the_same_point_are_no_copies():
    y = X[:, 0] + np.random.default_rng(1).normal(size=N)
    advice = cvstudy.advise(KNeighborsRegressor(), X, y)
    assert (advice.structure, advice.copies) == ("independent", 0)
    assert "give the groups" in advice.cautions[0]


def test_chance_is_seldom_taken_for_copying_and_copying_is_found():
    assert alarms(INDEPENDENT, 3, sizes=(60, 300))[["copies", "counter"]].mean().max() < 0.02
    fine = {name: COPIED[name] for name in COPIED if name != "passengers"}
    assert alarms(fine, 3, copies=0.5, sizes=(60, 300)).copies.mean() > 0.95


THREE = np.digitize(AMOUNTS, [3, 5])
GIVEAWAYS = {
    "copy": (CLASSES, CLASSES),
    "relabelling": (np.array(["x", "z", "y"])[THREE], THREE),
    "finer classes": (CLASSES * 3 + np.arange(90) % 3, CLASSES),
    "copy with gaps": (np.where(np.arange(90) % 9, CLASSES, np.nan), CLASSES),
    "missing for one class": (np.where(CLASSES, AMOUNTS, np.nan), CLASSES),
    "zero for one class": (CLASSES * AMOUNTS, CLASSES),
    "what the classes were cut from": (AMOUNTS, 1 * (AMOUNTS > 4)),
    "other units": (32 - 1.8 * AMOUNTS, AMOUNTS),
    "logarithm, rounded": (np.log(AMOUNTS).round(1), AMOUNTS),
    "reciprocal": (1 / AMOUNTS, AMOUNTS),
    "bands": (np.array(["low", "mid", "high"])[THREE], AMOUNTS),
    "few numbers": (THREE**2, THREE * 1.0),
}
INNOCENT = {
    "names": ([f"p{at}" for at in range(90)], CLASSES),
    "subjects of one class each": (np.arange(90) // 3 * 7, CLASSES[np.arange(90) // 3]),
    "classes far apart": (6 * CLASSES + NOISE[:, 2], CLASSES),
    "right nine times in ten": (CLASSES ^ (np.arange(90) % 10 == 0), CLASSES),
    "correlation 0.999": (AMOUNTS + NOISE[:, 2] / 12, AMOUNTS),
    "a large effect": (THREE, THREE + NOISE[:, 2] / 10),
    "constant": (np.ones(90), CLASSES),
}


def said_of(column, y):
    return " ".join(screened(pd.DataFrame({"a": NOISE[:, 0], "it": column}), y).cautions)


@pytest.mark.parametrize(("column", "y"), GIVEAWAYS.values(), ids=GIVEAWAYS)
def test_a_column_that_gives_the_target_away_is_named(column, y):
    assert said_of(column, y).startswith("Column 'it': the target can be read")


@pytest.mark.parametrize(("column", "y"), INNOCENT.values(), ids=INNOCENT)
def test_identifiers_and_strong_features_are_not(column, y):
    assert said_of(column, y) == ""


@pytest.mark.parametrize(
    "load", [load_breast_cancer, load_diabetes, load_digits, load_iris, load_wine]
)
def test_real_tables_raise_no_alarm(load):
    assert screened(*load(return_X_y=True)).cautions == []


@pytest.mark.parametrize(
    "counter",
    [np.delete(np.arange(91), 40), 5000 - 10 * np.arange(90), RNG.permutation(120)[:90]],
    ids=["a gap", "downwards in tens", "shuffled"],
)
def test_a_counter_is_named(counter):
    assert said_of(counter, np.sort(CLASSES)).startswith("Column 'it': this looks like a row count")


def test_a_counter_that_was_copied_with_its_rows_is_named():
    assert "counter" in screened(np.column_stack([X, ORIGINAL]), Y).cautions[0]


def test_the_commands_models_keep_the_names_of_encoded_columns():
    table = pd.DataFrame({"a": NOISE[:, 0], "shelf": np.array(["x", "z", "y"])[THREE]})
    chosen = named_model("knn", None, Dataset(table, pd.Series(THREE.astype(str)), None, None, []))
    advice = cvstudy.advise(chosen.estimator, chosen.X, chosen.y)
    assert advice.features == ["a", "shelf"]
    assert "'shelf'" in advice.cautions[0]
