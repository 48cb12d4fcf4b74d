"""Safeguards whose loss would not show in an ordinary study."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.tree import ExtraTreeRegressor

import cvstudy
from cvstudy.engine.simulate import simulate
from tests.by_hand import fold_losses, pooled, records_of, small_study


def test_a_random_learner_has_one_seed_under_every_scheme():
    learners = {"m": ExtraTreeRegressor(max_features=1)}
    study = small_study(learners=learners, schemes=cvstudy.k_sweep([2, 3]))
    for row in records_of(study).itertuples():
        sample = study.sample("g", 23, row.replicate)
        assert row.estimate == pytest.approx(pooled(fold_losses(sample, row.scheme)))


def test_a_shortcut_that_differs_from_the_library_is_not_taken(monkeypatch):
    study = small_study(learners={"m": Ridge()})
    assert study.run(1).scenarios["path"].tolist() == ["shortcut"]
    predict = Ridge.predict
    monkeypatch.setattr(Ridge, "predict", lambda self, X: predict(self, X) + 1e-5)
    (scenario,) = study.run(1).scenarios.itertuples()
    assert scenario.path == "refit"
    assert "failed its check" in scenario.reason


def test_the_variance_over_partitions_is_unbiased():
    study = small_study(partitions=3)
    scenario = study.scenarios[0]
    trial = scenario.trial(scenario.source.replicate(0))
    blocks = [trial.block, *(trial.block.redrawn("partition", number) for number in (1, 2))]
    outcomes = [scenario.schemes["3-fold"].evaluate(replace(trial, block=one)) for one in blocks]
    expected = np.var([outcome.estimates["mse"][0] for outcome in outcomes], ddof=1)
    assert records_of(study)["partition_var"][0] == pytest.approx(expected)


def test_jobs_on_a_workers_threads_take_turns():
    fitting, together = [], []

    class Watched(DummyRegressor):
        def fit(self, X, y):
            fitting.append(self)
            time.sleep(0.005)
            together.append(len(fitting))
            fitting.pop()
            return super().fit(X, y)

    scenario = small_study(learners={"m": Watched()}).scenarios[0].prepared(shortcuts=False)
    job = scenario.span(range(3))
    with ThreadPoolExecutor(2) as threads:
        assert len(list(threads.map(lambda one: simulate(scenario, one), [job, job]))) == 2
    assert set(together) == {1}


@pytest.mark.filterwarnings("ignore::cvstudy.errors.StudyWarning")
def test_names_stay_text_in_a_notebooks_table_and_notes():
    class Failing(DummyRegressor):
        def fit(self, X, y):
            if len(y) < 23:
                raise ValueError("too few rows")
            return super().fit(X, y)

    learners = {"<i>name": Failing(), "other": DummyRegressor()}
    table, notes = small_study(learners=learners).run(1)._repr_html_().split("</table>")
    assert "&lt;i&gt;name" in table
    assert "&lt;i&gt;name" in notes
    assert "<i>" not in table + notes
