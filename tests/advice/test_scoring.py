from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_predict, cross_val_score

import cvstudy
from cvstudy import InputError
from cvstudy.advice.group_splits import DealtGroups
from cvstudy.generators import GaussianClasses
from tests.advice.test_adviser import assert_code_gives_the_same_splits

MODEL = RidgeClassifier()
RARE = np.arange(60) % 5 == 0
X = np.random.default_rng(0).normal(size=(60, 2)) + RARE[:, None]


@pytest.mark.parametrize(
    ("rare", "common", "asked", "expected"),
    [
        ("fraud", "ok", None, "fraud"),
        ("yes", "no", None, "yes"),
        (0, 1, None, 1),
        (0.0, 1.0, None, 1),
        (False, True, None, True),
        ("0", "1", None, "1"),
        (1, 2, None, 1),
        ("fraud", "ok", "ok", "ok"),
        (0.0, 1.0, "0", 0),
        (False, True, "false", False),
        ("1", "01", "01", "01"),
    ],
)
def test_f1_is_that_of_the_named_class(rare, common, asked, expected):
    y = np.where(RARE, rare, common)
    advice = cvstudy.advise(MODEL, X, y, metric="f1", positive=asked)
    assert advice.to_dict()["positive"] == expected
    assert f"class is {expected!r}" in " ".join(str(advice).split())
    pairs = list(advice.recommended.split(X, y))
    runs = [pairs[at : at + advice.k] for at in range(0, len(pairs), advice.k)]
    f1 = partial(metrics.f1_score, y, pos_label=expected)
    assert advice.estimate == pytest.approx(
        np.mean([f1(cross_val_predict(MODEL, X, y, cv=run)) for run in runs])
    )
    exec(advice.code, names := {})
    fitted = RidgeClassifier().fit(X, y)
    assert names["scoring"](fitted, X, y) == f1(fitted.predict(X))


def test_a_function_that_takes_pos_label_gets_it():
    y = np.where(RARE, "fraud", "ok")
    advice = cvstudy.advise(MODEL, X, y, metric=metrics.average_precision_score)
    scoring = metrics.make_scorer(
        metrics.average_precision_score, response_method="decision_function", pos_label="fraud"
    )
    expected = cross_val_score(MODEL, X, y, cv=advice.recommended, scoring=scoring).mean()
    assert (advice.metric, advice.estimate) == ("average_precision_score", pytest.approx(expected))
    own = cvstudy.advise(MODEL, X, y, metric=partial(metrics.f1_score, pos_label="ok"))
    assert own.positive == "ok"
    assert own.estimate > 0.8


@pytest.mark.parametrize(
    "structure",
    [{}, {"groups": np.arange(60) // 3}, {"groups": np.arange(60) // 15}, {"time": True}],
    ids=["rows", "groups", "few groups", "time"],
)
@pytest.mark.parametrize("every", [5, 8, 11])
def test_auc_has_both_classes_in_every_fold_and_is_scikit_learns(structure, every):
    y = np.arange(60) % every == 0
    advice = cvstudy.advise(MODEL, X, y, metric="auc", **structure)
    scores = cross_val_score(MODEL, X, y, cv=advice.recommended, scoring="roc_auc")
    assert advice.estimate == pytest.approx(scores.mean())
    assert advice.schemes["k"].max() <= y.sum()
    assert advice.notes == []
    assert_code_gives_the_same_splits(advice, X, y, **structure)


@given(st.lists(st.sampled_from([(0,), (1,), (0, 1)]), min_size=2), st.integers(0, 99))
@settings(derandomize=True, deadline=None)
def test_dealing_gives_both_classes_to_as_many_folds_as_can_have_them(held, seed):
    groups, y = np.array([(at, one) for at, own in enumerate(held) for one in own]).T
    k = np.bincount(y, minlength=2).min()
    if k >= 2:
        pairs = DealtGroups(k, groups, y, seed).split(y)
        assert [set(y[test]) for _, test in pairs] == [{0, 1}] * k


def test_auc_on_noise_is_a_half_and_its_interval_covers():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [34, 6])
    model = RidgeClassifier(alpha=1000)
    found = [cvstudy.advise(model, rng.normal(size=(40, 2)), y, metric="auc") for _ in range(60)]
    estimates = np.array([one.estimate for one in found])
    assert abs(estimates.mean() - 0.5) < 3 * estimates.std() / np.sqrt(60)
    covered = np.mean([one.interval[0] < 0.5 < one.interval[1] for one in found])
    assert covered > 0.95 - 3 * np.sqrt(0.95 * 0.05 / 60)


def test_a_perfect_score_on_a_small_class_is_not_certain():
    X, y = GaussianClasses(2, 30.0, 0.1).draw(60, np.random.default_rng(0))
    advice = cvstudy.advise(MODEL, X, y, metric="auc")
    assert advice.interval == pytest.approx((y.sum() / (y.sum() + 1.96**2), 1), abs=1e-4)


REFUSED = {
    "one positive": (np.arange(60) == 0, {"metric": "auc"}, "without True.*two rows"),
    "one group": (RARE, {"metric": "f1", "groups": np.arange(60) % 5}, "without True.*two groups"),
    "only early": (np.arange(60) < 9, {"metric": "auc", "time": True}, "without True.*quarter"),
    "unknown class": (RARE, {"positive": "yes"}, "use False or True"),
    "three classes": (np.arange(60) % 3, {"positive": 1}, "needs two classes"),
}


@pytest.mark.parametrize(("y", "options", "message"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_scored_is_refused(y, options, message):
    with pytest.raises(InputError, match=message):
        cvstudy.advise(MODEL, X, y, **options)
