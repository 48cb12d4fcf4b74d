"""A real table as the population."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_iris
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from cvstudy import InputError
from cvstudy.engine.fingerprint import fingerprint
from cvstudy.generators import Table
from tests.by_hand import records_of, small_study
from tests.generators.cases import block_of

X, Y = load_diabetes(return_X_y=True, as_frame=True)
NUMBERED = np.arange(100.0)[:, None]


def drawn_and_tested(table, n, seed=0):
    rng = np.random.default_rng(seed)
    sample = table.draw_batch(1, n, rng)
    return sample.X[0][:, 0].astype(int), table.test_points(sample, 20, rng).X[:, 0].astype(int)


def test_the_sample_and_its_test_rows_split_the_table():
    drawn, tested = drawn_and_tested(Table(NUMBERED, NUMBERED), 20)
    assert len(drawn) == 20 and sorted([*drawn, *tested]) == list(range(100))


def test_every_row_is_equally_likely_at_every_position():
    y = Table(NUMBERED, NUMBERED).draw_batch(4000, 5, np.random.default_rng(0)).y
    assert (np.abs(y.mean(axis=0) - 49.5) < 4 * NUMBERED.std() / np.sqrt(4000)).all()


@given(n=st.integers(2, 20), seed=st.integers(0, 1000))
def test_whole_groups_stay_on_one_side(n, seed):
    groups = np.random.default_rng(seed).choice(list("abcdefghijklmno"), 100)
    drawn, tested = drawn_and_tested(Table(NUMBERED, NUMBERED, groups), n, seed)
    assert len(set(drawn)) == n
    assert list(tested) == list(np.flatnonzero(~np.isin(groups, groups[drawn])))
    assert len(set(np.delete(groups, [*drawn, *tested]))) <= 1


@pytest.mark.parametrize(
    "features", [X, X.to_numpy(), X.astype("float32"), X.astype("Float64")], ids=range(4)
)
def test_a_numeric_table_takes_the_shortcut_and_its_truth_is_the_undrawn_rows(features):
    study = small_study(generators={"g": Table(features, Y)}, learners={"m": Ridge(0.1)}, n=60)
    results, sample = study.run(n_jobs=1, progress=False), study.sample("g", 60, 2)
    losses = (Ridge(0.1).fit(sample.X, sample.y).predict(sample.test.X) - sample.test.y) ** 2
    row = results.records.iloc[2]
    assert list(results.scenarios.path) == ["shortcut"] and len(losses) == 442 - 60
    assert row.truth == pytest.approx(losses.mean(), rel=1e-8)
    assert row.truth_se == pytest.approx(losses.std(ddof=1) / np.sqrt(382), rel=1e-8)
    assert results.summary().correlation.isna().all()


def test_categories_and_gaps_reach_the_pipeline_intact():
    frame = pd.DataFrame(
        {"band": pd.qcut(X.bmi, 3, labels=["a", "b", "c"]), "s5": X.s5.where(X.age < 0.05)}
    ).set_axis(np.arange(442)[::-1] // 2)
    labels = pd.Series(np.where(Y > 140, "high", "low"))
    prepare = make_column_transformer((OneHotEncoder(), ["band"]), (SimpleImputer(), ["s5"]))
    study = small_study(
        generators={"g": Table(frame, labels)},
        learners={"m": make_pipeline(prepare, LogisticRegression())},
        n=60,
        replicates=2,
    )
    sample = study.sample("g", 60, 1)
    predicted = sample.learner("m").fit(sample.X, sample.y).predict(sample.test.X)
    assert sample.X.dtypes.equals(frame.dtypes) and sample.X.s5.isna().any()
    assert records_of(study).truth[1] == pytest.approx((predicted != sample.test.y).mean())


@pytest.mark.parametrize("features", [X.where(X < 0.1).to_numpy(), sparse.coo_array(X.to_numpy())])
def test_arrays_with_gaps_and_sparse_matrices_work(features):
    learners = {"m": make_pipeline(SimpleImputer(), Ridge())}
    study = small_study(generators={"g": Table(features, Y)}, learners=learners)
    assert (records_of(study).status == "ok").all()


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (Y[:150], None),
        (load_iris().target, [0, 1, 2]),
        (load_iris().target / 2, None),
        (load_iris().target > 0, [False, True]),
        (pd.Series(["b", "a"] * 75, dtype="string"), ["a", "b"]),
        (pd.Series(np.arange(150) % 30, dtype="category"), list(range(30))),
    ],
)
def test_the_task_follows_the_target(y, classes):
    table = Table(X[:150], y)
    assert (table.task, table.classes) == ("classification" if classes else "regression", classes)
    assert set(block_of(table, n=20).samples.targets(0)) <= set(y)


def test_a_regressor_on_a_target_of_few_values_is_told_how_to_set_the_task():
    with pytest.raises(InputError, match=r"task=\.\.\."):
        small_study(generators={"g": Table(*load_iris(return_X_y=True))})
    assert Table(*load_iris(return_X_y=True), task="regression").classes is None


def test_the_table_is_copied_and_its_content_is_in_its_fingerprint():
    frame = X.copy()
    table, before = Table(frame, Y), fingerprint(Table(X, Y))
    frame.iloc[200, 3] += 1
    assert fingerprint(table) == before != fingerprint(Table(frame, Y))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: small_study(generators={"g": Table(X, Y)}, n=89), "use n from 2 to 88"),
        (lambda: Table(X, Y, X.sex).check_size(20), "two whole groups"),
        (lambda: Table(X, Y[:-1]), "442 rows"),
        (lambda: Table(X, Y, [1, 2]), "groups has shape"),
        (lambda: Table(X.bmi, Y), "one-column table"),
        (lambda: Table([[1, 2], [3]], [1, 2]), "equal length"),
        (lambda: Table(X, Y.mask(Y.index == 7)), "first at position 7"),
        (lambda: Table(X, np.ones(442)), "1 distinct values"),
        (lambda: Table(X, [f"row {i}" for i in range(442)]), "several rows each"),
        (lambda: Table(X, ["a", "b"] * 221, task="regression"), "needs numbers"),
        (lambda: Table(X, Y, task="ranking"), "Unknown task"),
    ],
)
def test_bad_tables_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_with_replacement_any_n_is_drawn_and_the_truth_is_exact_on_all_rows():
    table = Table(X, Y, replace=True)
    study = small_study(generators={"g": table}, learners={"m": Ridge()}, n=1000)
    results, sample = study.run(n_jobs=1, progress=False), study.sample("g", 1000, 1)
    errors = (Ridge().fit(sample.X, sample.y).predict(X) - Y) ** 2
    assert results.records.truth[1] == pytest.approx(errors.mean())
    assert (results.records.truth_se == 0).all()
    scenario = results.scenarios.iloc[0]
    assert (scenario.population_rows, scenario.finite_population) == (0, False)


def test_with_replacement_the_mean_has_its_textbook_error():
    y = np.array([0.0, 0.5, 1.0, 3.5, 9.0])
    study = small_study(generators={"g": Table(y[:, None], y, replace=True)}, n=6, replicates=3000)
    row = study.run(n_jobs=1, progress=False).summary().iloc[0]
    assert abs(row.truth - y.var() * (1 + 1 / 6)) < 4 * row.truth_mcse
    assert abs(row.estimate - y.var() * (1 + 1 / 4)) < 4 * row.estimate_mcse


def test_with_replacement_gaps_are_kept_and_groups_refused():
    gaps = np.where(NUMBERED % 3 == 0, np.nan, NUMBERED)
    study = small_study(
        generators={"g": Table(gaps, NUMBERED, replace=True)},
        learners={"m": make_pipeline(SimpleImputer(), Ridge())},
    )
    assert (records_of(study).status == "ok").all()
    with pytest.raises(InputError, match="cannot keep groups"):
        Table(NUMBERED, NUMBERED, np.arange(100) // 5, replace=True)
