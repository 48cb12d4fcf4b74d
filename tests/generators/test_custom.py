"""Users' own generators."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from cvstudy import InputError
from cvstudy.generators import Custom, Generator, Linear, Shifted, predictions_at
from tests.by_hand import records_of, small_study
from tests.generators.cases import named_classes


def table(n, rng):
    return rng.normal(size=(n, 2))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (None, "not a function"),
        (lambda n: None, r"draw\(n, rng\)"),
        (lambda n, rng: None, "returned a NoneType"),
        (lambda n, rng: (rng.random(n), rng.random(n)), "reshape"),
        (lambda n, rng: (table(23, rng), rng.random(23)), r"X of shape \(23, 2\)"),
        (lambda n, rng: (table(n + 1, rng), rng.random(n + 1)), r"must be \(23, features\)"),
        (lambda n, rng: (table(n, rng), table(n, rng)), "y of shape"),
        (lambda n, rng: (table(n, rng), rng.random(n), [1]), "groups of shape"),
        (lambda n, rng: (table(n, rng) * np.nan, rng.random(n)), "NaN or infinity in X"),
        (lambda n, rng: (table(n, rng), np.full(n, np.inf)), "NaN or infinity in y"),
        (named_classes, "regression needs numbers"),
        (lambda n, rng: (table(n, np.random.default_rng()), rng.random(n)), "only from the `rng`"),
    ],
)
def test_a_bad_draw_is_refused_before_any_work(draw, message):
    with pytest.raises(InputError, match=message):
        small_study(generators={"g": Custom(draw, "regression")})


@pytest.mark.parametrize(
    ("draw", "classes", "message"),
    [
        (Linear(2).draw, None, "task='regression'"),
        (named_classes, ["low", "mid"], "outside the classes"),
        (named_classes, 3, "classes=3"),
        (lambda n, rng: (table(n, rng), np.zeros(n)), None, "one class"),
        (lambda n, rng: (table(n, rng), pd.Series(["a"] * (n - 1) + [None])), None, "in y"),
        (lambda n, rng: (table(n, rng), ["a"] * (n - 1) + [None]), None, "in y"),
    ],
)
def test_bad_labels_are_refused(draw, classes, message):
    with pytest.raises(InputError, match=message):
        generator = Custom(draw, "classification", classes)
        small_study(generators={"g": generator}, learners={"m": DummyClassifier()})


def test_a_draw_of_whole_groups_may_round_the_number_of_test_points():
    def in_sevens(n, rng):
        groups = np.repeat(np.arange(n // 7), 7)
        return table(len(groups), rng), rng.normal(size=len(groups)), groups

    study = small_study(generators={"g": Custom(in_sevens, "regression")}, n=21)
    assert (records_of(study, shortcuts=False).status == "ok").all()
    assert len(study.sample("g", 21, 0).test.y) == 1995


@pytest.mark.parametrize("wrap", [pd.DataFrame, sparse.coo_array, np.ndarray.tolist])
def test_any_kind_of_table_gives_the_same_records(wrap):
    def records(wrap):
        generator = Custom(lambda n, rng: (wrap(table(n, rng)), rng.random(n)), "regression")
        study = small_study(
            generators={"g": Shifted(generator, generator)}, learners={"m": Ridge(tol=1e-12)}
        )
        return records_of(study, shortcuts=False)[["estimate", "truth"]].to_numpy()

    assert records(wrap) == pytest.approx(records(np.asarray))


class Die(Generator):
    """x is the throw of a die and y = x² ± 1, so twelve cases give any model's truth."""

    task = "regression"

    def draw(self, n, rng):
        x = rng.integers(1, 7, n)
        return x[:, None], x**2 + rng.choice([-1, 1], n)

    def exact_risk(self, models, samples, metric):
        x = np.repeat(np.arange(1, 7), 2)
        y = x**2 + np.tile([-1, 1], 6)
        return metric.weighted(y, predictions_at(models, x[:, None]), np.full(12, 1 / 12))


def test_a_subclass_brings_its_own_exact_truth():
    def records(generator):
        learners, metrics = {"m": DecisionTreeRegressor()}, ["mse", "mae", "r2"]
        study = small_study(generators={"g": generator}, learners=learners, metrics=metrics)
        return records_of(study, shortcuts=False)

    exact, sampled = records(Die()), records(Custom(Die().draw, "regression"))
    assert (exact.truth_se == 0).all()
    assert ((exact.truth - sampled.truth).abs() < 4 * sampled.truth_se).all()


def test_an_exact_risk_of_the_wrong_shape_is_refused():
    class OneNumber(Die):
        def exact_risk(self, models, samples, metric):
            return 1.0

    with pytest.raises(InputError, match="one number a model"):
        records_of(small_study(generators={"g": OneNumber()}), shortcuts=False)
