"""Users' objects may do nearly anything, and the numbers stay right."""

import random
import signal
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from imblearn import pipeline as imbalanced
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMRegressor
from scipy import stats
from sklearn import model_selection as ms
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer
from sklearn.tree import DecisionTreeRegressor

import cvstudy
from cvstudy import InputError, StudyWarning
from cvstudy.generators import Curve, Custom, GaussianClasses, Generator, Linear, NoSignal, Shifted
from cvstudy.schemes import BiasCorrected, Bootstrap, Leaky, NotNested, Resubstitution, Scheme
from tests.by_hand import grouped_classes, records_of, small_study
from tests.runs import Mean

# ruff: noqa: NPY002

CV = ms.KFold(3, shuffle=True)
NUMBERS = ["estimate", "truth", "fold_truth"]


def numbers(shortcuts=True, **parts):
    parts = {"learners": {"m": Ridge()}, "fold_truth": True, "test_points": 50} | parts
    return records_of(small_study(**parts), shortcuts=shortcuts)[NUMBERS].to_numpy()


def regression(draw):
    return {"g": Custom(draw, "regression")}


def plain_draw(n, rng):
    X = rng.normal(size=(n, 2))
    return X, X[:, 0] + rng.normal(size=n)


@pytest.mark.parametrize("step", [MinMaxScaler, Normalizer])
@pytest.mark.parametrize("shortcuts", [True, False])
def test_a_step_that_works_in_place_changes_nothing(step, shortcuts):
    schemes = {"plain": CV, "corrected": BiasCorrected(CV), "leaky": Leaky(CV), "b": Bootstrap(3)}
    found, expected = (
        numbers(
            shortcuts,
            generators={"g": Linear(3, mean=5.0)},
            learners={
                "m": make_pipeline(step(copy=copy), Ridge()),
                "later": make_pipeline(step(), Ridge()),
            },
            schemes=schemes,
        )
        for copy in (False, True)
    )
    np.testing.assert_array_equal(found, expected)


def test_the_callers_data_survive_the_drop_ins_and_the_advice():
    X, y = plain_draw(200, np.random.default_rng(0))
    kept, learner = X.copy(), make_pipeline(Normalizer(copy=False), Ridge(copy_X=False))
    cvstudy.cross_val_predict(learner, X, y, cv=ms.LeaveOneOut())
    cvstudy.advise(learner, X, y, progress=False)
    np.testing.assert_array_equal(X, kept)


class Halves:
    def __init__(self, spoils):
        self._spoils = spoils

    def split(self, X, y=None, groups=None):
        if self._spoils:
            X[:], y[:] = 0, 0
        yield np.arange(10), np.arange(10, len(X))


class Apparent(Scheme):
    def __init__(self, spoils):
        self._spoils = spoils

    def evaluate(self, trial):
        outcome = Resubstitution().evaluate(trial)
        trial.block.samples.y[:] *= 1 - self._spoils
        return outcome


@pytest.mark.parametrize("scheme", [Halves, Apparent])
def test_a_scheme_that_changes_its_sample_spoils_no_other(scheme):
    found, expected = (numbers(schemes={"own": scheme(it), "next": CV}) for it in (True, False))
    np.testing.assert_array_equal(found, expected)


def test_an_exact_truth_that_works_in_place_spoils_nothing():
    class Own(Generator):
        task, draw = "regression", staticmethod(plain_draw)

        def __init__(self, spoils):
            self.spoils = spoils

        def exact_risk(self, models, samples, metric):
            coef = models.linear.coef[:, 0]
            coef = np.subtract(coef, [1, 0], out=coef if self.spoils else None)
            samples.y[:] *= 1 - self.spoils
            return 1 + (coef**2).sum(axis=1)

    np.testing.assert_array_equal(*(numbers(generators={"g": Own(it)}) for it in (True, False)))


@pytest.mark.parametrize("wrap", [lambda one: one, lambda one: Shifted(one, one)])
def test_a_draw_may_reuse_its_arrays(wrap):
    X, y = np.empty((400, 2)), np.empty(400)

    def reusing(n, rng):
        X[:n], y[:n] = plain_draw(n, rng)
        return X[:n], y[:n]

    found, expected = (
        numbers(generators={"g": wrap(Custom(draw, "regression"))})
        for draw in (reusing, plain_draw)
    )
    np.testing.assert_array_equal(found, expected)


def test_a_metric_and_a_curve_may_reuse_their_arrays():
    buffer = np.empty(100_000)

    def loss(y, predicted):
        return np.square(y - predicted, out=buffer[: len(y)])

    found = numbers(
        generators={"g": Curve(lambda x: np.sin(x, out=buffer[: len(x)]))},
        learners={"m": KNeighborsRegressor()},
        metrics={"m": loss},
    )
    expected = numbers(
        generators={"g": Curve(np.sin)},
        learners={"m": KNeighborsRegressor()},
        metrics={"m": lambda y, predicted: (y - predicted) ** 2},
    )
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("rarely", [["b", "a"], ["a", "b", "c"], ["a", "c"]])
@pytest.mark.parametrize("where", ["samples", "test points"])
def test_columns_that_change_between_draws_are_refused(rarely, where):
    def draw(n, rng):
        is_odd = rng.random() < 0.1 and (n == 23) == (where == "samples")
        names = rarely if is_odd else ["a", "b"]
        return pd.DataFrame(rng.normal(size=(n, len(names))), columns=names), rng.normal(size=n)

    with pytest.raises(InputError, match="different columns"):
        numbers(generators=regression(draw), replicates=60)


class Noisy(Mean):
    def fit(self, X, y):
        return super().fit(X, y + np.random.normal() + random.random())

    def predict(self, X):
        return super().predict(X) + np.random.normal(size=len(X))


class RandomHalves:
    def split(self, X, y=None, groups=None):
        yield np.array_split(np.random.permutation(len(X)), 2)


class Jittered(Scheme):
    def evaluate(self, trial):
        outcome = Resubstitution().evaluate(trial)
        outcome.estimates["mse"] = outcome.estimates["mse"] + np.random.rand(len(trial.block))
        return outcome


USERS_OF_GLOBAL_STATE = {
    "learner": lambda: {"learners": {"m": Noisy()}},
    "splitter": lambda: {"schemes": {"s": RandomHalves()}},
    "scheme": lambda: {"schemes": {"s": Jittered()}},
    "metric": lambda: {"metrics": [lambda y, p: np.abs(y - p).mean() * random.uniform(1, 2)]},
    "generator": lambda: {"generators": regression(lambda n, rng: plain_draw(n, np.random))},
}


@pytest.mark.parametrize("parts", USERS_OF_GLOBAL_STATE.values(), ids=USERS_OF_GLOBAL_STATE)
def test_global_random_state_is_seeded_by_replicate_and_put_back(parts):
    found = []
    for seed, replicates in ((1, 3), (2, 12)):
        np.random.seed(seed)
        random.seed(seed)
        found.append(numbers(**parts(), replicates=replicates))
        assert np.random.rand() == np.random.RandomState(seed).rand()
        assert random.random() == random.Random(seed).random()
    np.testing.assert_array_equal(found[0], found[1][:3])
    assert len(set(found[1][:, 0])) == 12


def test_a_library_with_threads_of_its_own_is_given_one():
    inner = LGBMRegressor(n_jobs=8, num_threads=8)
    search = ms.GridSearchCV(Pipeline([("m", LGBMRegressor())]), {"m": [inner]})
    given = small_study(learners={"m": search}).sample("g", 23, 0).learner("m")
    assert given.estimator[0].n_jobs == 1
    assert [given.param_grid["m"][0].get_params()[k] for k in ("n_jobs", "num_threads")] == [1, 1]
    assert inner.get_params()["num_threads"] == 8


def test_ctrl_c_stops_a_run_even_if_a_fit_swallows_it(tmp_path):
    fits = []

    class Interrupted(MLPRegressor):
        def _backprop(self, *arguments):
            fits.append(self)
            if len(fits) == 30:
                signal.raise_signal(signal.SIGINT)
            return super()._backprop(*arguments)

    study = small_study(learners={"m": Interrupted(hidden_layer_sizes=2, max_iter=4)}, replicates=9)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            records_of(study, out=tmp_path)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    with warnings.catch_warnings(action="ignore"):
        assert records_of(study, out=tmp_path).equals(records_of(study))


class Quits(Mean):
    def fit(self, X, y):
        return sys.exit(0) if y[0] > 1 else super().fit(X, y)


@pytest.mark.parametrize(
    "parts",
    [
        {"learners": {"m": Quits()}},
        {"metrics": [lambda y, p: sys.exit() if y[0] > 2 else np.abs(y - p).mean()]},
        {"generators": regression(lambda n, r: sys.exit() if n == 23 else plain_draw(n, r))},
    ],
    ids=["learner", "metric", "generator"],
)
def test_an_exit_is_an_error(parts):
    with pytest.raises(InputError, match="called exit"):
        numbers(**parts, replicates=100)


class NeedsDisk(Mean):
    is_full = False

    def fit(self, X, y):
        if self.is_full and self.shift and y.mean() > 0.4:
            raise OSError(28, "No space left on device")
        return super().fit(X, y)


@pytest.mark.parametrize(
    "learner", [NeedsDisk(0.1), ms.GridSearchCV(NeedsDisk(), {"shift": [0, 0.1]}, cv=2)]
)
def test_a_failure_of_the_machine_is_no_result(learner, tmp_path, monkeypatch):
    study = small_study(learners={"m": learner}, replicates=12, test_points=20)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(NeedsDisk, "is_full", True)
        records_of(study, out=tmp_path)
    assert records_of(study, out=tmp_path).equals(records_of(study))


@pytest.mark.parametrize(
    "scheme",
    [Bootstrap(1), ms.ShuffleSplit(1, test_size=2), ms.StratifiedShuffleSplit(1, test_size=2)],
)
def test_training_rows_come_in_random_order_as_in_scikit_learn(scheme):
    study = small_study(
        generators={"g": GaussianClasses(1, 1.0, fixed_counts=True)},
        learners={"m": RidgeClassifier()},
        n=8,
    )
    first = [study.sample("g", 8, one).splits(scheme)[0][0][0] for one in range(240)]
    assert stats.chisquare(np.bincount(first, minlength=8)).pvalue > 1e-4


def test_a_search_inside_a_bootstrap_sees_the_drawn_order():
    search = ms.GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 8]})
    parts = {"learners": {"m": search}, "schemes": {"b": Bootstrap(3, "naive")}, "n": 40}
    sample = small_study(**parts).sample("g", 40, 0)
    fits = [search.fit(sample.X[a], sample.y[a]).predict(sample.X) for a, _ in sample.splits("b")]
    assert numbers(**parts)[0, 0] == pytest.approx(np.mean((np.array(fits) - sample.y) ** 2))


def huge_at_times(n, rng):
    X, y = plain_draw(n, rng)
    X[0, 1] = 1e39 if n == 23 and y[0] > 0.5 else X[0, 1]
    return X, y


def negative_at_times(n, rng):
    X, y = plain_draw(n, rng)
    return X, y + 2.2


@pytest.mark.parametrize(
    ("draw", "learner"),
    [
        (huge_at_times, RandomForestRegressor(2)),
        (huge_at_times, DecisionTreeRegressor()),
        (negative_at_times, DecisionTreeRegressor(criterion="poisson")),
    ],
)
def test_a_fit_that_scikit_learn_refuses_fails(draw, learner):
    study = small_study(generators=regression(draw), learners={"m": learner}, replicates=16)
    with pytest.warns(StudyWarning):
        failed = (records_of(study).status != "ok").tolist()
    samples = [study.sample("g", 23, one) for one in range(16)]
    assert failed == [
        one.X.max() > 1e38 or (one.y.min() < 0 and draw is negative_at_times) for one in samples
    ]


@pytest.mark.filterwarnings("ignore")
def test_an_invalid_candidate_never_wins_a_search():
    grid = [{"n_neighbors": [1]}, {"n_neighbors": [2], "leaf_size": [-1]}]
    learners = {"m": ms.GridSearchCV(KNeighborsRegressor(), grid, cv=2)}
    np.testing.assert_allclose(numbers(learners=learners), numbers(False, learners=learners))


def test_scores_follow_the_models_own_order_of_classes():
    class Backwards(RidgeClassifier):
        def fit(self, X, y):
            self.inner_, self.classes_ = RidgeClassifier().fit(X, y), np.array([1, 0])
            return self

        classes_ = None

        def decision_function(self, X):
            return -self.inner_.decision_function(X)

    found, expected = (
        numbers(
            False,
            generators={"g": Custom(grouped_classes, "classification")},
            learners={"m": learner},
            metrics=["auc"],
        )
        for learner in (Backwards(), RidgeClassifier())
    )
    np.testing.assert_array_equal(found, expected)


def test_one_samples_gap_changes_no_other_samples_path():
    def draw(n, rng):
        X, y = plain_draw(n, rng)
        X[0, 0] = np.nan if n == 23 and y[0] > 2 else X[0, 0]
        return pd.DataFrame(X), y

    study = small_study(generators=regression(draw), learners={"m": LinearRegression()})
    with pytest.warns(StudyWarning):
        long = records_of(study.with_replicates(60))
    assert long.head(3).equals(records_of(study))


class Subclass(Pipeline):
    pass


def test_leaky_and_not_nested_open_a_subclass_of_pipeline():
    search = ms.GridSearchCV(RidgeClassifier(), {"alpha": [1, 1000]}, cv=2)
    found, expected = (
        numbers(
            generators={"g": NoSignal(50)},
            learners={"m": kind([("select", SelectKBest(k=3)), ("search", search)])},
            schemes={"leaky": Leaky(CV), "own": NotNested()},
        )[:, 0]
        for kind in (Subclass, Pipeline)
    )
    np.testing.assert_allclose(found, expected)


def test_leaky_refuses_a_pipeline_that_is_more_than_its_steps():
    class Doubling(Pipeline):
        def predict(self, X):
            return 2 * super().predict(X)

    learner = Doubling([("scale", MinMaxScaler()), ("ridge", Ridge())])
    with pytest.raises(InputError, match="more than run its steps"):
        small_study(learners={"m": learner}, schemes={"s": Leaky(CV)})


@pytest.mark.parametrize("learner", [Ridge(), Pipeline([("no", "passthrough"), ("r", Ridge())])])
def test_leaky_refuses_a_learner_with_nothing_to_leak(learner):
    with pytest.raises(InputError, match="nothing to leak"):
        small_study(learners={"m": learner}, schemes={"s": Leaky(CV)})


@pytest.mark.parametrize(
    "sampler", [RandomOverSampler(), SMOTE(k_neighbors=1), RandomUnderSampler()]
)
def test_leaky_resamples_before_it_splits(sampler):
    learner = imbalanced.make_pipeline(MinMaxScaler(), sampler, KNeighborsClassifier(1))
    study = small_study(
        generators={"g": NoSignal(3, prior=0.3, fixed_counts=True)},
        learners={"m": learner},
        schemes={"leaky": Leaky(ms.LeaveOneOut())},
    )
    for row in records_of(study).itertuples():
        sample = study.sample("g", 23, row.replicate)
        scaler, sampler, last = (step for _, step in sample.learner("m").steps)
        X, y = sampler.fit_resample(scaler.fit_transform(sample.X), sample.y)
        assert row.fits == len(y) != 23
        assert 1 - row.estimate == pytest.approx(
            ms.cross_val_score(last, X, y, cv=ms.LeaveOneOut()).mean()
        )


def test_oversampling_before_the_split_finds_signal_in_noise():
    study = small_study(
        generators={"g": NoSignal(3, prior=0.2, fixed_counts=True)},
        learners={"m": imbalanced.make_pipeline(RandomOverSampler(), KNeighborsClassifier(1))},
        schemes={"leaky": Leaky(CV), "proper": CV},
        metrics=["balanced_accuracy"],
        n=60,
        replicates=20,
    )
    found = records_of(study).groupby("scheme").estimate.agg(["mean", "sem"]).T
    assert abs(found.proper["mean"] - 0.5) < 4 * found.proper["sem"]
    assert found.leaky["mean"] > 0.75


@pytest.mark.parametrize(
    ("sampler", "ok"), [(RandomOverSampler(), True), (SMOTE(k_neighbors=1), False)]
)
@pytest.mark.filterwarnings("ignore")
def test_resampled_rows_keep_their_groups_or_the_row_fails(sampler, ok):
    study = small_study(
        generators={"g": Custom(grouped_classes, "classification")},
        learners={"m": imbalanced.make_pipeline(sampler, RidgeClassifier())},
        schemes={"s": Leaky(ms.GroupKFold(3))},
    )
    assert records_of(study).status.str.contains("^ok$" if ok else "belong to no group").all()
