import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict

import cvstudy
from cvstudy.generators import Autoregressive, GaussianClasses, Linear, RandomWalk


def cautions(generator, seed, **settings):
    X, y = generator.draw(200, np.random.default_rng(seed))
    return " ".join(cvstudy.advise(Ridge(), X, y, **settings).cautions)


@pytest.mark.parametrize("seed", range(3))
def test_a_walk_is_noticed_with_or_without_its_time(seed):
    assert "errors drift" in cautions(RandomWalk(), seed, time=True)
    assert "Neighbouring rows" in cautions(RandomWalk(), seed)


@pytest.mark.parametrize("time", [True, None])
def test_dependent_errors_get_no_interval(time, tmp_path):
    advice = cvstudy.advise(Ridge(), *RandomWalk().draw(200, np.random.default_rng(0)), time=time)
    assert advice.interval is advice.to_dict()["interval"] is None
    for text in (str(advice), advice.report(tmp_path / "page.html").read_text("utf-8")):
        assert "No interval" in text
        assert "95%" not in text


def test_a_table_sorted_by_its_target_keeps_its_interval():
    X, y = Linear(3, noise=5.0).draw(100, np.random.default_rng(0))
    advice = cvstudy.advise(Ridge(), X[np.argsort(y)], np.sort(y))
    assert "merely sorted" in advice.cautions[0]
    assert advice.interval[0] < advice.estimate


@pytest.mark.parametrize("seed", range(3))
def test_well_behaved_errors_get_no_caution(seed):
    assert cautions(Linear(5), seed) == ""
    assert cautions(Autoregressive(), seed, time=True) == ""


@pytest.mark.parametrize("metric", ["mse", "r2"])
def test_outliers_are_named_worst_first(metric):
    X, y = Linear(3).draw(100, np.random.default_rng(0))
    y[[4, 30]] += [25, -40]
    (text,) = cvstudy.advise(Ridge(), X, y, metric=metric).to_dict()["cautions"]
    assert "2 of 100 rows (rows 30, 4)" in text


def test_a_logistic_estimate_is_that_of_the_pasted_code():
    X, y = GaussianClasses(3, 1.0).draw(30, np.random.default_rng(0))
    advice = cvstudy.advise(LogisticRegression(), X, y)
    wrong = [
        cross_val_predict(LogisticRegression(), X, y, cv=folds) != y
        for pairs in [list(advice.recommended.split(X, y))]
        for folds in (pairs[at : at + advice.k] for at in range(0, len(pairs), advice.k))
    ]
    assert advice.refits == 0
    assert advice.estimate == pytest.approx(np.mean(wrong))
    assert advice.cautions == []
