"""Steps that are fitted in the fold, against scikit-learn's own pipelines."""

import tracemalloc
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from sklearn import clone
from sklearn import feature_selection as fs
from sklearn import model_selection as ms
from sklearn import preprocessing as pre
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import cvstudy
from cvstudy.core.samples import Samples, take_rows
from cvstudy.core.splits import Splits
from cvstudy.fitting.choice import routed
from cvstudy.fitting.fitter import Fitter
from cvstudy.generators import GaussianClasses, Table
from tests.fitting.contract import (
    FEW,
    check_batching,
    check_shortcut,
    make_splits,
    mostly_answered,
)
from tests.fitting.problems import TRAPS, classification, regression

KNOWN, BY_LIBRARY = "fast preprocessing in each fold", "preprocessing by scikit-learn"
NUMBERS, TEXTS = ["age", "dose", "visits"], ["site", "grade"]
NUMERIC_STEPS = [
    pre.StandardScaler(with_mean=False),
    pre.MinMaxScaler((-1, 2), clip=True),
    pre.MaxAbsScaler(),
    pre.RobustScaler(quantile_range=(10, 80)),
    PCA(2),
    PCA(0.8, whiten=True),
    fs.SelectKBest(fs.f_regression, k=2),
    fs.SelectPercentile(fs.f_regression, percentile=50),
]


def one_hot(**settings):
    return pre.OneHotEncoder(**{"handle_unknown": "ignore", "sparse_output": False} | settings)


def table(rng, n=45, gaps=0.1, text="str"):
    """Return a messy table, in which row 0 has the only one of a level."""
    frame = pd.DataFrame(
        {
            "age": rng.normal(50, 10, n),
            "site": rng.choice(["north", "Süd", "east", "missing"], n),
            "dose": rng.lognormal(size=n),
            "grade": rng.choice(["low", "high"], n),
            "visits": rng.integers(0, 4, n),
            "seen": pd.Timestamp("2020-01-01"),
        },
        index=rng.permutation(n),
    )
    frame.iloc[0, 1] = "rare"
    for name in ("age", "site", "dose"):
        frame[name] = frame[name].mask((rng.random(n) < gaps) & (np.arange(n) > 0))
    return frame.astype(dict.fromkeys(TEXTS, text))


def sample_of(frame, rng, n_classes=0):
    y = (
        frame.age.fillna(50) / 10 + (frame.grade == "low") + rng.normal(size=len(frame))
    ).to_numpy()
    if not n_classes:
        return Samples([frame], y[None])
    return Samples([frame], y.argsort().argsort()[None] * n_classes // len(y), np.arange(n_classes))


def by_kind(numbers, texts, **options):
    parts = (make_pipeline(*numbers), NUMBERS), (make_pipeline(*texts), TEXTS)
    return make_column_transformer(*parts, **options)


def plain(learner, X, y, train, points):
    """Return scikit-learn's own answers; NaN if it fails, and whether it warned."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return clone(learner).fit(take_rows(X, train), y[train]).predict(points), bool(caught)
        except (ValueError, TypeError):
            return np.full(len(points), np.nan), True


def compare(learner, samples, points, kinds=FEW, route=KNOWN):
    """Compare every split with a plain pipeline, and return the share that was handed back."""
    fitter = routed(Fitter(learner, samples, frozenset(["labels"])))
    if isinstance(fitter.route, str):
        assert route is None, fitter.route
        assert "failed its check" not in fitter.route
        return 1
    assert route is None or fitter.route.name.startswith(route)
    X, y, shares = samples.X[0], samples.y[0], []
    for kind in kinds:
        splits = make_splits(kind, samples.n, [0])
        tested, asked = fitter.fit(splits), fitter.fit(splits)
        held_out, at_points = tested.held_out["labels"], asked.predict(0, points)["labels"]
        for split in range(len(splits)):
            own = take_rows(X, splits.test[split])
            for models, rows, found in (
                (tested, own, held_out[splits.test.span(split)]),
                (asked, points, at_points[split]),
            ):
                expected, warned = plain(learner, X, y, splits.train(split), rows)
                np.testing.assert_allclose(found, expected, 1e-8, 1e-8 * y.std())
                assert split in models.refitted or not warned
                shares.append(split in models.refitted)
    return np.mean(shares)


@pytest.mark.parametrize("step", NUMERIC_STEPS, ids=lambda step: type(step).__name__)
def test_each_step_takes_the_shortcut_with_its_coefficients(step):
    check_shortcut(make_pipeline(step, Ridge()), regression("shifted and scaled"), taken=True)


@pytest.mark.parametrize(
    "steps",
    [
        [fs.SelectKBest(k=5), LDA()],
        [pre.StandardScaler(), fs.SelectKBest(k=5), KNeighborsClassifier(3)],
        [PCA(3), pre.StandardScaler(), GaussianNB()],
        [pre.StandardScaler(), PCA(4), fs.SelectKBest(k=2), RidgeClassifier()],
    ],
    ids=repr,
)
@pytest.mark.parametrize("name", ["wide", "97 rows"])
def test_chains_take_the_shortcut_in_any_batch(steps, name):
    check_shortcut(make_pipeline(*steps), classification(name, 3), kinds=FEW, taken=True)
    check_batching(make_pipeline(*steps), classification(name, size=2), kinds=["7-fold", "ragged"])


@pytest.mark.parametrize("step", NUMERIC_STEPS[::2], ids=lambda step: type(step).__name__)
def test_traps_equal_refitting(step):
    learner, kinds = make_pipeline(step, Ridge()), ["single rows", "bootstrap"]
    shares = [check_shortcut(learner, regression(name), kinds=kinds) for name in TRAPS]
    assert np.mean(shares) < 0.4


def test_columns_that_tie_for_the_last_place_are_left_to_scikit_learn():
    samples = regression("one feature")
    copies = replace(samples, X=samples.X * [1.0, 3.0])
    learner = make_pipeline(fs.SelectKBest(fs.f_regression, k=1), Ridge())
    assert check_shortcut(learner, copies, kinds=FEW) == 1


@pytest.mark.parametrize("text", ["str", object, "category"])
@pytest.mark.parametrize("last", [Ridge(), KNeighborsRegressor(3)], ids=repr)
def test_a_level_that_training_lacks_needs_no_refit(text, last):
    rng = np.random.default_rng(0)
    front = by_kind([SimpleImputer(), pre.StandardScaler()], [one_hot()])
    samples, points = sample_of(table(rng, text=text), rng), table(rng, 9, text=text)
    points = points.assign(grade=pd.Series(["new", "low", "high"] * 3, points.index, text))
    assert compare(make_pipeline(front, last), samples, points) == 0


def test_an_unknown_level_fails_only_the_folds_that_meet_it():
    rng = np.random.default_rng(1)
    learner = make_pipeline(by_kind([SimpleImputer()], [one_hot(handle_unknown="error")]), Ridge())
    fitter = routed(Fitter(learner, sample_of(table(rng), rng), frozenset(["labels"])))
    models = fitter.fit(Splits.leave_one_out(1, 45))
    assert np.isnan(models.held_out["labels"]).nonzero()[0].tolist() == [0]
    assert models.refitted == set(models.failures) == {0}


def test_sparse_output_is_taken_only_where_it_changes_nothing():
    rng = np.random.default_rng(2)
    frame = table(rng)
    front = make_column_transformer(
        (pre.OneHotEncoder(handle_unknown="ignore"), TEXTS), sparse_threshold=1
    )
    fitter = Fitter(make_pipeline(front, Ridge()), sample_of(frame, rng), frozenset(["labels"]))
    assert "sparse_output=False" in routed(fitter).route
    learner = make_pipeline(front, LogisticRegression())
    assert compare(learner, sample_of(frame, rng, 2), table(rng, 9)) < 0.2


@pytest.mark.parametrize(
    "steps",
    [
        [by_kind([KNNImputer()], [one_hot()])],
        [by_kind([SimpleImputer()], [pre.TargetEncoder(cv=ms.KFold(3))]), pre.MinMaxScaler()],
        [by_kind([SimpleImputer()], [one_hot(min_frequency=3)]), fs.VarianceThreshold(0.2)],
    ],
    ids=range(3),
)
def test_unknown_steps_are_fitted_by_scikit_learn_in_front_of_the_shortcut(steps):
    rng = np.random.default_rng(3)
    samples, points = sample_of(table(rng), rng), table(rng, 9)
    assert compare(make_pipeline(*steps, Ridge()), samples, points, route=BY_LIBRARY) == 0


def test_randomised_pca_is_fitted_by_scikit_learn():
    rng = np.random.default_rng(4)
    samples = Samples(rng.normal(size=(1, 30, 600)), rng.normal(size=(1, 30)))
    learner = make_pipeline(PCA(3, random_state=0), Ridge())
    assert compare(learner, samples, samples.X[0, :4] + 1, ["3-fold"], BY_LIBRARY) == 0


NUMBER_FRONTS = st.tuples(
    st.sampled_from([[], [pre.RobustScaler()], [pre.MinMaxScaler()], [pre.StandardScaler()]]),
    st.builds(
        SimpleImputer,
        strategy=st.sampled_from(["mean", "median", "most_frequent", "constant"]),
        add_indicator=st.booleans(),
    ),
    st.sampled_from(
        [[], [pre.PolynomialFeatures(include_bias=False)], *([s] for s in NUMERIC_STEPS)]
    ),
).map(lambda parts: [*parts[0], parts[1], *parts[2]])
TEXT_FRONTS = st.tuples(
    st.sampled_from(
        [
            [],
            [SimpleImputer(strategy="most_frequent")],
            [SimpleImputer(strategy="constant")],
            [SimpleImputer(strategy="constant", fill_value="missing")],
        ]
    ),
    st.sampled_from(
        [
            [one_hot()],
            [one_hot(sparse_output=True)],
            [one_hot(drop="first")],
            [one_hot(drop="if_binary", handle_unknown="error")],
            [one_hot(categories=[["north", "west", "east"], ["low", "high"]])],
            [pre.OrdinalEncoder(), SimpleImputer()],
            [
                pre.OrdinalEncoder(
                    handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
                )
            ],
        ]
    ),
).map(lambda parts: [*parts[0], *parts[1]])


@mostly_answered(
    NUMBER_FRONTS,
    TEXT_FRONTS,
    st.lists(st.sampled_from([pre.StandardScaler(), pre.Normalizer(), *NUMERIC_STEPS]), max_size=2),
    st.sampled_from([Ridge(), KNeighborsRegressor(3, weights="distance")]),
    st.sampled_from(["str", object, "category"]),
    st.sampled_from([0, 0.1, 0.4]),
    st.integers(0, 2**32 - 1),
    examples=30,
)
def test_random_pipelines_equal_scikit_learns(numbers, texts, later, last, text, gaps, seed):
    rng = np.random.default_rng(seed)
    learner = make_pipeline(by_kind(numbers, texts), *later, last)
    samples, points = sample_of(table(rng, 45, gaps, text), rng), table(rng, 5, gaps, text)
    return compare(learner, samples, points, ["2-fold", "bootstrap"], route=None)


@pytest.mark.parametrize(
    "columns",
    [
        make_column_selector(dtype_include="number"),
        [0, -2],
        slice("dose", "dose"),
        [True, False, True, False, False, False],
    ],
    ids=range(4),
)
def test_columns_may_be_named_in_any_way(columns):
    rng = np.random.default_rng(5)
    front = make_column_transformer(
        (SimpleImputer(), columns),
        ("drop", ["age", "dose", "seen", *TEXTS]),
        remainder="passthrough",
    )
    assert compare(make_pipeline(front, Ridge()), sample_of(table(rng), rng), table(rng, 5)) == 0


def test_memory_does_not_grow_with_the_splits():
    rng = np.random.default_rng(6)
    samples = Samples(rng.normal(size=(1, 1500, 12)), rng.normal(size=(1, 1500)))
    learner = make_pipeline(pre.MinMaxScaler(), Ridge())
    fitter = routed(Fitter(learner, samples, frozenset(["labels"])))
    tracemalloc.start()
    models = fitter.fit(Splits.leave_one_out(1, 1500))
    assert np.isfinite(models.held_out["labels"]).all()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not models.refitted
    # Every split's own copy of the rows would take 216 MB.
    assert peak < 40e6


def studies():
    rng = np.random.default_rng(7)
    frame = table(rng, 300)
    front = by_kind([SimpleImputer(), pre.StandardScaler()], [one_hot()])
    forest = RandomForestClassifier(5)
    search = ms.GridSearchCV(
        make_pipeline(fs.SelectKBest(), LDA()), {"selectkbest__k": [1, 4]}, cv=3
    )
    yield Table(frame, sample_of(frame, rng, 2).y[0]), make_pipeline(front, forest)
    yield GaussianClasses(12, 2.0), make_pipeline(fs.SelectKBest(k=3), LDA())
    yield GaussianClasses(12, 2.0), make_pipeline(fs.VarianceThreshold(0.9), PCA(2), LDA())
    yield GaussianClasses(12, 2.0), search
    yield GaussianClasses(12, 2.0), make_pipeline(pre.MinMaxScaler(), search)


@pytest.mark.parametrize(("generator", "learner"), list(studies()), ids=range(5))
def test_a_study_is_the_same_either_way(generator, learner):
    schemes = {"3-fold": ms.KFold(3, shuffle=True), "draws": cvstudy.schemes.Bootstrap(2, ".632")}
    options = {"metrics": ["error", "auc"], "replicates": 2, "fold_truth": True, "test_points": 200}
    study = cvstudy.Study({"g": generator}, {"m": learner}, schemes, 40, **options)
    found, expected = study.run(1), study.run(1, shortcuts=False)
    pd.testing.assert_frame_equal(found.records, expected.records, rtol=1e-7)
    (plan,) = study.plan().itertuples()
    assert (plan.path, plan.refitted < 0.5) == ("shortcut", True), plan.reason


def test_the_drop_ins_take_a_table_with_texts_and_gaps(monkeypatch):
    rng = np.random.default_rng(8)
    frame = table(rng, 90)
    y = sample_of(frame, rng).y[0]
    learner = make_pipeline(by_kind([SimpleImputer()], [one_hot()]), Ridge())
    expected = ms.cross_val_predict(learner, frame, y, cv=ms.LeaveOneOut())
    monkeypatch.delattr(ms, "cross_val_predict")
    found = cvstudy.cross_val_predict(learner, frame, y, cv=ms.LeaveOneOut())
    np.testing.assert_allclose(found, expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("steps", "route"),
    [
        ([pre.StandardScaler(), fs.SelectKBest(k=4), SVC(kernel="linear")], KNOWN),
        ([pre.MinMaxScaler(), SVC()], KNOWN),
        ([PCA(4), SVC()], KNOWN),
        ([PCA(4), SVC(kernel="linear")], BY_LIBRARY),
    ],
    ids=range(4),
)
def test_a_linear_kernel_is_given_no_rounded_features(steps, route):
    learner, samples = make_pipeline(*steps), classification("97 rows")
    outputs = frozenset(["scores"])
    fitter, splits = routed(Fitter(learner, samples, outputs)), make_splits("7-fold", 97, [0])
    assert fitter.route.name.startswith(route)
    found, expected = fitter.fit(splits), Fitter(learner, samples, outputs).fit(splits)
    np.testing.assert_allclose(found.held_out["scores"], expected.held_out["scores"], atol=2e-6)
    assert len(found.refitted) <= 2


@pytest.mark.parametrize(
    ("steps", "route"),
    [
        ([fs.SelectKBest(k=3)], KNOWN),
        ([pre.StandardScaler(), fs.SelectKBest(k=3)], KNOWN),
        ([pre.StandardScaler(), fs.SelectKBest(k=3), pre.FunctionTransformer(np.tanh)], BY_LIBRARY),
    ],
)
def test_an_f_test_of_short_integers_rounds_as_in_scikit_learn(steps, route):
    rng = np.random.default_rng(0)
    years = (2000 + 2 * rng.normal(size=(70, 12))).astype(np.int32)
    samples = Samples(years[None, :40], np.arange(40)[None] % 2, np.arange(2))
    compare(make_pipeline(*steps, LDA()), samples, years[40:], route=route)


@pytest.mark.parametrize(
    "steps",
    [
        [pre.StandardScaler(), DecisionTreeClassifier()],
        [pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), LDA()],
    ],
    ids=["cut", "level"],
)
def test_a_mean_that_equals_a_decimal_value_falls_as_in_scikit_learn(steps):
    rng = np.random.default_rng(0)
    X = np.round(3 * rng.normal(size=(300, 3))) * 0.1 + 0.7
    y = (X.sum(axis=1) + rng.normal(0, 0.5, 300) > 2.1).astype(int)
    frame = pd.DataFrame(X).mask(rng.random(X.shape) < 0.15)
    learners = {"steps": make_pipeline(SimpleImputer(), *steps)}
    schemes = {"bootstrap": cvstudy.schemes.Bootstrap(15, "naive")}
    study = cvstudy.Study({"t": Table(frame, y)}, learners, schemes, 20, replicates=25)
    fast, slow = (study.run(1, shortcuts=way).records for way in (True, False))
    np.testing.assert_allclose(fast[["estimate", "truth"]], slow[["estimate", "truth"]])


@pytest.mark.parametrize("scaler", [pre.RobustScaler(), pre.MinMaxScaler((-1, 1))], ids=repr)
def test_a_value_at_a_scalers_centre_goes_to_the_refits_side_of_a_cut(scaler):
    learner, shares = make_pipeline(scaler, DecisionTreeClassifier(random_state=0)), []
    for start in range(40):
        X = (start + np.array([0, 1, 2, 3, 4, 5, 6.0]))[None, :, None] / 10
        samples = Samples(X, np.array([[0, 0, 0, 1, 1, 1, 1]]), np.arange(2))
        shares.append(check_shortcut(learner, samples, kinds=["loo"], outputs=["labels"]))
    assert 0 < np.mean(shares) < 1
