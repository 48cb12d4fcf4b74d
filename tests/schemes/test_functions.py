"""Schemes, intervals and tests that are plain functions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cvstudy
from cvstudy import InputError, k_sweep
from cvstudy.generators import Custom, GaussianClasses, Linear
from cvstudy.intervals import Nested
from cvstudy.schemes import BiasCorrected, Bootstrap, Leaky, OutOfBag, Resubstitution

TWO = {"ridge": Ridge(), "neighbours": KNeighborsRegressor()}
CLASSES = {
    "generators": {"g": GaussianClasses(3, 1.5)},
    "learners": {"a": LDA(), "b": GaussianNB()},
}


def study(**changes):
    usual = {"generators": {"g": Linear(3)}, "learners": {"ridge": Ridge()}, "n": 30}
    return cvstudy.Study(**usual | {"schemes": k_sweep([5]), "replicates": 6} | changes)


def optimism(data):
    draws = data.rng.integers(data.n, size=(4, data.n))
    whole, *fits = data.predict([np.arange(data.n), *draws])
    gains = [
        data.score(data.y[d], f[d]) - data.score(data.y, f)
        for d, f in zip(draws, fits, strict=True)
    ]
    return data.score(data.y, whole) - np.mean(gains)


def first_half(data):
    half = np.arange(data.n) < data.n // 2
    (predicted,) = data.predict([half])
    return data.score(data.y[~half], predicted[~half])


def t_interval(data, level):
    scores = data.fold_scores
    return stats.t.interval(level, len(scores) - 1, scores.mean(), stats.sem(scores))


def around(data, level):
    return data.estimate - 1, data.estimate + 1


def words(n, rng):
    X = rng.normal(size=(n, 2))
    return X, np.where(X[:, 0] + rng.normal(size=n) > 0, "yes", "no")


def test_a_function_gets_each_metrics_own_predictions_and_the_users_labels():
    design = study(
        generators={"g": Custom(words, "classification")},
        learners={"lda": LDA()},
        schemes={"half": first_half},
        metrics=["error", "auc", "brier"],
    )
    records = design.run(1).records.query("replicate == 2").set_index("metric")
    one = design.sample("g", 30, 2)
    fitted, X, y = LDA().fit(one.X[:15], one.y[:15]), one.X[15:], one.y[15:]
    expected = [
        np.mean(fitted.predict(X) != y),
        roc_auc_score(y, fitted.decision_function(X)),
        np.mean((fitted.predict_proba(X)[:, 1] - (y == "yes")) ** 2),
    ]
    np.testing.assert_allclose(records.estimate, expected)
    assert records[["fits", "rows_fitted"]].to_numpy().tolist() == [[1, 15]] * 3


def test_a_function_takes_shortcuts_is_counted_and_resumes(tmp_path):
    def mine(replicates):
        return study(schemes={"mine": optimism}, metrics=["mse", "r2"], replicates=replicates)

    (plan,) = mine(40).plan().itertuples()
    assert (plan.fits, plan.refitted) == (40 * 6, 0)
    mine(11).run(1, tmp_path)
    resumed, refitted = mine(40).run(2, tmp_path), mine(40).run(1, shortcuts=False)
    pd.testing.assert_frame_equal(resumed.records, refitted.records, rtol=1e-8)
    assert set(resumed.records.fits) == {5}
    assert resumed.records.estimate.nunique() == 80


def test_every_learner_gets_the_same_random_numbers_and_may_spoil_its_data():
    def spoil(data):
        total = data.y.sum()
        data.X[:], data.y[:] = 0, 0
        return data.rng.random() + total

    schemes = {"spoil": spoil, **k_sweep([5])}
    found = study(learners=TWO, schemes=schemes).run(1).records.set_index(["scheme", "learner"])
    first, second = (found.estimate.sort_index()["spoil", name].tolist() for name in TWO)
    assert first == second
    plain = study(learners=TWO).run(1).records
    assert found.loc["5-fold"].estimate.tolist() == plain.estimate.tolist()


def test_an_unseeded_splitter_in_a_function_varies_by_partition_and_not_by_learner():
    def one_fold(data):
        train, test = next(KFold(3, shuffle=True).split(data.X))
        (predicted,) = data.predict([train])
        return data.score(data.y[test], predicted[test])

    twins = {"a": Ridge(), "b": Ridge()}
    found = study(learners=twins, schemes={"s": one_fold}, partitions=3).run(1).records
    assert (found.partition_var > 1e-6).all()
    first, second = (own.estimate.tolist() for _, own in found.groupby("learner"))
    assert first == second


def test_a_function_from_no_module_runs():
    found = study(schemes={"s": eval("lambda data: data.n", {})}).run(1).records
    assert (found.estimate == 30).all()


def test_one_model_computed_in_two_ways_is_never_told_from_itself():
    learners = {"plain": LinearRegression(), "rotated": make_pipeline(PCA(), LinearRegression())}
    tests = ["paired_t", "corrected_t", "5x2_t", "5x2_f"]
    found = study(learners=learners, schemes=k_sweep([2], repeats=5), tests=tests).run(1).tests
    assert found.p_value.tolist() == [1.0] * 24


@pytest.mark.filterwarnings("ignore::cvstudy.errors.StudyWarning")
def test_a_failed_fit_or_an_undefined_answer_marks_its_row_alone():
    class Fussy(DummyRegressor):
        def fit(self, X, y):
            if len(y) == 15 and y[0] > 0:
                raise RuntimeError("no")
            return super().fit(X, y)

    def later(data):
        if data.y[0] != first[0] and data.y[0] > 0:
            raise ValueError("not here")
        return 1.0

    design = study(learners={"m": Fussy()}, replicates=12)
    first = np.array([design.sample("g", 30, r).y[0] for r in range(12)])
    schemes = {"half": first_half, "later": later}
    records = study(learners={"m": Fussy()}, schemes=schemes, replicates=12).run(1).records
    half, other = (records[records.scheme == name] for name in schemes)
    assert half.status.tolist() == ["fit: RuntimeError: no" if y > 0 else "ok" for y in first]
    assert other.estimate.isna().tolist() == [False, *(first[1:] > 0)]
    assert set(other.warning) == {"", "ValueError: not here"}


def test_a_function_gives_the_built_in_interval_on_every_scheme_with_folds():
    schemes = k_sweep([5]) | {"leaky": Leaky(ShuffleSplit(4)), "training": Resubstitution()}
    schemes |= {"corrected": BiasCorrected(ShuffleSplit(4)), "draws": Bootstrap(3), "own": optimism}
    learners = {"m": make_pipeline(StandardScaler(), Ridge())}
    intervals = ["fold_t", t_interval, around, "conservative_z"]
    ends = study(learners=learners, schemes=schemes, intervals=intervals).run(1).intervals
    served = ends.groupby("interval").scheme.agg(set)
    assert served["fold_t"] == served["t_interval"] == {"5-fold", "leaky"}
    assert served["around"] == served["conservative_z"] == set(schemes)
    ours, theirs = (
        ends[ends.interval == name][["lower", "upper"]] for name in ("fold_t", "t_interval")
    )
    np.testing.assert_allclose(ours, theirs)
    assert set(ends.query("interval == 'conservative_z' and scheme == 'own'").fits) == {100}


def test_two_intervals_of_one_kind_share_a_study(tmp_path):
    def refitting(data, level):
        (predicted,) = data.predict([range(10)])
        return 0, data.score(data.y, predicted)

    study(intervals={"few": Nested(2), "more": Nested(4), "own": refitting}).run(1, tmp_path)
    fits = cvstudy.load(tmp_path).intervals.groupby("interval").fits.mean()
    assert fits.to_dict() == {"few": 30, "more": 60, "own": 1}


def test_the_tests_equal_their_formulas_on_scikit_learns_scores():
    schemes = k_sweep([5]) | k_sweep([2], repeats=5)
    design = study(
        **CLASSES,
        schemes=schemes,
        n=80,
        tests=["paired_t", "corrected_t", "5x2_t", "5x2_f", "mcnemar"],
    )
    found = design.run(1).tests
    assert found.groupby("test").scheme.agg(set).to_dict() == {
        "paired_t": set(schemes),
        "corrected_t": set(schemes),
        "5x2_t": {"5x2-fold"},
        "5x2_f": {"5x2-fold"},
        "mcnemar": {"5-fold"},
    }
    assert set(zip(found.rival, found.learner, strict=True)) == {("a", "b")}
    one, learners = design.sample("g", 80, 1), CLASSES["learners"].values()
    p = found.query("replicate == 1").set_index(["scheme", "test"]).p_value
    a, b = (cross_val_score(m, one.X, one.y, cv=one.splits("5x2-fold")) for m in learners)
    t, d = stats.ttest_rel(a, b), (a - b).reshape(5, 2)
    spread = ((d - d.mean(axis=1, keepdims=True)) ** 2).sum()
    expected = {
        "paired_t": t.pvalue,
        "corrected_t": 2 * stats.t.sf(abs(t.statistic) * np.sqrt(0.1 / 1.1), 9),
        "5x2_t": 2 * stats.t.sf(abs(d[0, 0]) / np.sqrt(spread / 5), 5),
        "5x2_f": stats.f.sf((d**2).sum() / (2 * spread), 10, 5),
    }
    assert p["5x2-fold"].to_dict() == pytest.approx(expected)
    right = [
        np.concatenate(
            [
                clone(m).fit(one.X[i], one.y[i]).predict(one.X[j]) == one.y[j]
                for i, j in one.splits("5-fold")
            ]
        )
        for m in learners
    ]
    wins, differ = (right[0] & ~right[1]).sum(), (right[0] != right[1]).sum()
    assert p["5-fold", "mcnemar"] == pytest.approx(stats.binomtest(wins, differ).pvalue)


def test_tests_change_no_record_and_extend_a_saved_study(tmp_path):
    def sign(a, b):
        return float(a.estimate < b.estimate)

    three = TWO | {"mean": DummyRegressor()}
    plain = study(learners=three).run(1, tmp_path)
    study(learners=TWO, tests=[sign]).run(1, tmp_path)
    study(learners=three, tests=[sign, "paired_t"], alpha=0.1).run(2, tmp_path)
    saved, afresh = cvstudy.load(tmp_path), study(learners=three, tests=[sign, "paired_t"]).run(1)
    pd.testing.assert_frame_equal(saved.records, plain.records)
    pd.testing.assert_frame_equal(saved.tests, afresh.tests)
    estimates = plain.records.pivot(index="replicate", columns="learner", values="estimate")
    signs = saved.tests.query("test == 'sign'")
    assert len(signs) == 3 * 6
    for row in signs.itertuples():
        own = estimates.loc[row.replicate]
        assert row.p_value == (own[row.rival] < own[row.learner])


def test_an_edited_function_is_noticed(tmp_path):
    study(learners=TWO, tests={"t": lambda a, b: 0.5}).run(1, tmp_path)
    with pytest.raises(cvstudy.StaleRecordsError, match="p_value"):
        study(learners=TWO, tests={"t": lambda a, b: 0.25}).run(1, tmp_path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"schemes": {"s": lambda X, y: 0}}, "scheme function <lambda> takes the wrong arguments"),
        ({"intervals": [first_half]}, "interval function first_half takes the wrong arguments"),
        ({"schemes": {"s": lambda d: d.predict([[0, d.n]])}}, "row 30; rows go from 0 to 29"),
        ({"schemes": {"s": lambda d: d.predict([[-1, 2]])}}, "row -1"),
        ({"schemes": {"s": lambda d: d.predict(range(9))}}, r"shape \(\).*a list of training sets"),
        ({"schemes": {"s": lambda d: d.predict([d.X])}}, r"shape \(30, 3\)"),
        ({"schemes": {"s": lambda d: d.score(d.y, d.predict([range(9)]))}}, r"shape \(1, 30\)"),
        ({"schemes": {"s": lambda d: d.y}}, "return one number"),
        ({"schemes": {"s": lambda d: None}}, "returned None"),
        ({"schemes": {"s": lambda d: d.fold_scores}}, "only intervals and tests"),
        ({"schemes": {"s": lambda d: d.losses}, "metrics": "r2"}, "only intervals and tests"),
        ({"schemes": {"s": max}}, "function max takes the wrong arguments"),
        ({"schemes": {"s": lambda d: d.y[:3] + d.y}}, r"failed \(ValueError.*return NaN"),
        ({"schemes": {"s": lambda d: d.nothing}}, r"failed \(AttributeError"),
        ({"intervals": [lambda d, level: (2, 1)]}, "two ends, the lower first"),
        ({"learners": TWO, "tests": [lambda a, b: 2.3]}, "return a p-value"),
        ({"learners": TWO, "tests": [lambda a, b: a.estimate < b.estimate]}, "return a p-value"),
    ],
)
def test_a_wrong_function_is_refused_with_a_right_one(changes, message):
    with pytest.raises(InputError, match=f"(?s){message}.*Here is one that works:\n\ndef "):
        study(**changes).run(1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tests": ["paired_t"]}, "only 'ridge'; add another"),
        ({"learners": TWO, "tests": ["t"]}, "Unknown test 't'"),
        ({"learners": TWO, "tests": ["5x2_f"]}, "test '5x2_f' works with no scheme"),
        ({"learners": TWO, "tests": ["5x2_t"], "schemes": k_sweep([10])}, "test '5x2_t' works"),
        ({"learners": TWO, "tests": ["paired_t"], "alpha": 5}, "alpha=5"),
        ({"intervals": ["pointwise"], "metrics": "r2"}, "interval 'pointwise' works with no"),
        ({"intervals": [t_interval], "schemes": {"b": Bootstrap(2)}}, "interval 't_interval'"),
        ({"schemes": {"s": OutOfBag()}}, "OutOfBag a forest with bootstrap=True"),
        ({"intervals": [Nested(2), Nested(3)]}, "its own name in a dict"),
    ],
)
def test_a_method_that_cannot_run_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        study(**changes).run(1)
