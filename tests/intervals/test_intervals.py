"""Each interval against its published formula, with every fit redone by scikit-learn."""

from contextlib import nullcontext

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import ShuffleSplit

import cvstudy
from cvstudy.generators import GaussianClasses, NoSignal
from cvstudy.intervals import ConservativeZ, Nested
from cvstudy.schemes import Bootstrap
from cvstudy.schemes.array_splits import shuffles
from tests.by_hand import fold_losses, pooled, small_study, squared_errors

N, K, Z = 23, 4, stats.norm.ppf(0.95)


def interval_study(interval, **changes):
    arguments = {"learners": {"m": Ridge()}, "schemes": cvstudy.k_sweep([K]), "replicates": 6}
    return small_study(intervals=[interval], level=0.9, **arguments | changes)


def ends(study):
    return study.run(n_jobs=1, progress=False).recording.intervals


def orders(study, replicate, labels, count):
    stream = study.scenarios[0].source.stream.child(*labels)
    return shuffles(lambda c: stream.uniforms(range(replicate, replicate + 1), c), count, N)[0]


def assert_interval(row, centre, reach):
    np.testing.assert_allclose([row.lower, row.upper], [centre - reach, centre + reach])


@pytest.mark.parametrize(("name", "overlap"), [("fold_t", 0), ("corrected_t", 5 / 18)])
def test_t_intervals(name, overlap):
    study = interval_study(name, schemes={"s": ShuffleSplit(6, test_size=5)})
    scores = [losses.mean() for losses in fold_losses(study.sample("g", N, 1), "s")]
    se = np.std(scores, ddof=1) * np.sqrt(1 / 6 + overlap)
    assert_interval(ends(study).iloc[1], np.mean(scores), stats.t.ppf(0.95, 5) * se)


def test_pointwise_interval():
    study = interval_study("pointwise")
    losses = fold_losses(study.sample("g", N, 1), f"{K}-fold")
    assert_interval(ends(study).iloc[1], pooled(losses), Z * stats.sem(np.concatenate(losses)))


def test_conservative_z_reruns_the_scheme_on_halves():
    study = interval_study(ConservativeZ(halvings=2), schemes=cvstudy.k_sweep(["loo"]))
    sample = study.sample("g", N, 1)

    def leave_one_out(rows):
        rests = [rows[rows != row] for row in rows]
        models = [Ridge().fit(sample.X[rest], sample.y[rest]) for rest in rests]
        return np.mean([squared_errors(m, sample, [r]) for m, r in zip(models, rows, strict=True)])

    differences = [
        leave_one_out(order[:11]) - leave_one_out(order[11:22])
        for order in orders(study, 1, ("halvings", 2), 2)
    ]
    row = ends(study).iloc[1]
    assert_interval(
        row, leave_one_out(np.arange(N)), Z * np.sqrt(np.sum(np.square(differences)) / 4)
    )
    assert row.fits == 44


def test_nested_interval():
    study = interval_study(Nested(partitions=3))
    inflations = []
    for row in ends(study).itertuples():
        sample = study.sample("g", N, row.replicate)

        def losses(test, *others, sample=sample):
            train = np.setdiff1d(np.arange(N), np.concatenate([test, *others]))
            return squared_errors(Ridge().fit(sample.X[train], sample.y[train]), sample, test)

        excess, all_inner, all_outer = [], [], []
        for partition in range(3):
            folds = np.array_split(orders(study, row.replicate, ("nested", K, partition), 1)[0], K)
            for outer in folds:
                inner = np.concatenate([losses(fold, outer) for fold in folds if fold is not outer])
                held_out = losses(outer)
                excess.append((inner.mean() - held_out.mean()) ** 2 - stats.sem(held_out) ** 2)
                all_inner.extend(inner)
                all_outer.extend(held_out)
        spread, inner_mean = np.std(all_inner, ddof=1), np.mean(all_inner)
        inflations.append(np.sqrt(max(0, np.mean(excess))) / (spread / np.sqrt(N * (K - 1) // K)))
        ordinary = np.mean(all_outer)
        centre = inner_mean - (1 + ((K - 2) / K) ** 1.5) * (inner_mean - ordinary)
        reach = Z * np.clip(inflations[-1], 1, np.sqrt(K)) * spread / np.sqrt(N)
        assert_interval(row, centre, reach)
    assert max(inflations) > 1, "the inflation was never in play"


def test_an_interval_is_left_out_where_it_is_not_defined():
    study = small_study(
        schemes=cvstudy.k_sweep([2, 3, "loo"]) | {"holdout": ShuffleSplit(1), "boot": Bootstrap(5)},
        metrics=["mse", "rmse"],
        intervals=["fold_t", "pointwise", Nested(2)],
    )
    found = set(ends(study)[["scheme", "metric", "interval"]].itertuples(index=False, name=None))
    assert found == {
        *(
            (scheme, metric, "fold_t")
            for scheme in ("2-fold", "3-fold", "loo")
            for metric in ("mse", "rmse")
        ),
        *((scheme, "mse", "pointwise") for scheme in ("2-fold", "3-fold", "loo", "holdout")),
        ("3-fold", "mse", "nested"),
    }


@pytest.mark.filterwarnings("ignore::cvstudy.errors.StudyWarning")
@pytest.mark.parametrize("interval", ["fold_t", "pointwise", ConservativeZ(2), Nested(2)], ids=str)
def test_a_failed_fit_is_no_mistake_and_leaves_the_interval_undefined(interval):
    """A failed fit predicts NaN, which the Brier score carries but a wrong label would hide."""
    study = interval_study(
        interval,
        generators={"g": GaussianClasses(2, 2.0, prior=0.15)},
        learners={"m": LogisticRegression()},
        metrics=["error", "brier"],
        replicates=25,
    )
    undefined = ends(study).pivot(index="replicate", columns="metric", values="lower").isna()
    assert 0 < undefined["brier"].sum() < 25
    assert undefined["error"].tolist() == undefined["brier"].tolist()


@pytest.mark.filterwarnings("ignore::cvstudy.errors.StudyWarning")
def test_halves_that_cannot_be_split_give_no_interval():
    study = interval_study(
        ConservativeZ(2),
        generators={"g": NoSignal(2, fixed_counts=True)},
        learners={"m": DummyClassifier()},
        schemes=cvstudy.k_sweep([10], stratify=True),
    )
    results = study.run(n_jobs=1, progress=False)
    assert (results.records["status"] == "ok").all()
    assert results.intervals["lower"].isna().all()
    assert (results.coverage()["failed"] == 6).all()


@pytest.mark.parametrize(
    ("size", "expected"), [(0.1, {10}), (10, {10}), (None, {10}), (0.5, set())]
)
def test_conservative_z_tests_as_many_rows_of_a_half_as_of_the_whole(size, expected):
    tested = []

    class Counting(DummyRegressor):
        def predict(self, X):
            tested.append(len(X))
            return super().predict(X)

    study = small_study(
        learners={"m": Counting()},
        schemes={"s": ShuffleSplit(2, test_size=size)},
        n=100,
        intervals=["conservative_z"],
        test_points=100,
    )
    with (
        nullcontext()
        if expected
        else pytest.raises(cvstudy.InputError, match="works with no scheme")
    ):
        assert len(study.run(1).intervals) == 3
    assert {count for count in tested if count < 50} == expected
