import importlib
import io
import logging
import os
import re
import sys
import threading
import time
import warnings

import joblib
import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.tree import ExtraTreeRegressor
from threadpoolctl import threadpool_info, threadpool_limits

from cvstudy import InputError, StudyWarning, k_sweep
from cvstudy.engine.running import workers
from cvstudy.errors import WorkerError
from cvstudy.generators import Custom
from tests.runs import Mean, assert_same, small


class Witness(Mean):
    """Warns with what it sees of the process that fits it."""

    def fit(self, X, y):
        threads = max(pool["num_threads"] for pool in threadpool_info()) if self.shift else ""
        warnings.warn(f"{os.getpid()} {threads}", stacklevel=1)
        return super().fit(X, y)


class Picky(Mean):
    """Fails on training sets of up to `shift` rows."""

    def fit(self, X, y):
        if len(y) <= self.shift:
            raise ValueError("too few rows")
        return super().fit(X, y)


def witnessed(n_jobs, replicates=30, threads=False):
    study = small(learners={"w": Witness(threads)}, schemes=k_sweep([2]), replicates=replicates)
    with pytest.warns(StudyWarning):
        notes = study.run(n_jobs).records["warning"]
    return {int(note.split()[-1]) for note in notes}


def mixed():
    learners = {"ridge": Ridge(), "tree": ExtraTreeRegressor(max_features=1), "own": Mean()}
    return small(learners=learners, intervals=["pointwise"], metrics=["mse", "r2"], test_points=50)


def test_records_are_the_same_for_any_workers_and_back_end(tmp_path):
    expected = mixed().run(1)
    assert_same(mixed().run(2), expected)
    assert_same(mixed().run(2, tmp_path), expected)
    with joblib.parallel_config("threading"):
        assert_same(mixed().run(2), expected)


def test_threads_do_not_swallow_warnings():
    class Slow(Picky):
        def fit(self, X, y):
            time.sleep(0.002)
            return super().fit(X, y)

    study = small(learners={"bad": Slow(19), "good": Slow()}, test_points=20)
    with joblib.parallel_config("threading"), pytest.warns(StudyWarning) as caught:
        records = study.run(2).records
    assert "failed on all of its first" in str(caught[0].message)
    assert set(records["warning"]) == {""}


def test_workers_are_kept_for_the_next_study():
    processes = witnessed(2) | witnessed(2) | witnessed(2)
    assert os.getpid() not in processes
    assert len(processes) <= 2


def test_by_default_workers_start_only_if_they_would_save_time(monkeypatch):
    monkeypatch.setattr(workers, "effective_n_jobs", lambda n_jobs: 2)
    for start, expected in ((1e6, False), (0.0, True)):
        monkeypatch.setattr(workers, "COLD_START", start)
        monkeypatch.setattr(workers, "WARM_START", start)
        assert bool(witnessed(-1, replicates=80) - {os.getpid()}) == expected


def test_fits_have_one_thread_and_the_callers_setting_comes_back():
    with threadpool_limits(2):
        before = threadpool_info()
        assert witnessed(1, replicates=2, threads=True) == {1}
        assert threadpool_info() == before


class Unpicklable(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} {second}")


def failing_generator(is_due):
    def draw(n, rng):
        if is_due(rng):
            raise Unpicklable("bad", "draw")
        return rng.normal(size=(n, 1)), rng.normal(size=n)

    return small(generators={"g": Custom(draw, "regression")}, replicates=400, test_points=20)


def test_an_error_on_a_worker_is_raised_as_itself():
    with pytest.raises(Unpicklable) as caught:
        failing_generator(lambda rng: rng.random() < 0.02).run(2)
    assert caught.traceback[-1].name == "draw"


def test_an_error_that_only_workers_meet_comes_with_their_traceback():
    driver = os.getpid()
    with pytest.raises(WorkerError, match=r"(?s)in draw.*bad"):
        failing_generator(lambda rng: os.getpid() != driver).run(2)


def test_what_cannot_be_sent_to_a_worker_is_refused_with_a_remedy():
    lock = threading.Lock()
    with pytest.raises(InputError, match="n_jobs=1"):
        failing_generator(lambda rng: lock.locked()).run(2)


def test_failures_and_warnings_are_counted_in_one_warning():
    with pytest.warns(StudyWarning) as caught:
        small(learners={"picky": Picky(10), "loud": Witness()}).run(1)
    (message,) = (str(warning.message) for warning in caught)
    assert "'picky' on 'linear' at n=20: 40 of 80 estimates failed" in message
    assert "too few rows" in message
    assert "'loud' on 'linear' at n=20: 80 of 80 estimates warned" in message
    assert caught[0].filename == __file__


def test_a_scenario_whose_first_replicates_all_fail_is_reported_at_once():
    study = small(learners={"picky": Picky(19)}, replicates=1_000_000)
    with warnings.catch_warnings(action="error"), pytest.raises(StudyWarning, match="its first"):
        study.run(1)


def test_fits_that_a_shortcut_hands_back_are_logged(caplog):
    def draw(n, rng):
        return rng.normal(size=(n, 2)) * [1e-3, 1e3], rng.normal(size=n)

    generators = {"scaled": Custom(draw, "regression")}
    study = small(generators=generators, learners={"ols": LinearRegression()}, replicates=4)
    with caplog.at_level(logging.INFO, "cvstudy"):
        small().run(1)
        assert not caplog.text
        study.run(1)
    assert re.search(r"'ols' on 'scaled' at n=20: \d+ of 32 fits", caplog.text)


@pytest.mark.parametrize(("terminal", "progress"), [(True, True), (True, False), (False, True)])
def test_the_bar_shows_on_a_terminal_only(monkeypatch, terminal, progress):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    small().run(1, progress=progress)
    assert "100%" in screen.getvalue() if terminal and progress else not screen.getvalue()


@pytest.mark.parametrize(
    "options",
    [{"n_jobs": 0}, {"n_jobs": "2"}, {"precision": 0}, {"precision": 5}, {"out": 3}, {"out": ""}],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        small().run(**options)


def test_a_study_past_the_limits_is_refused_before_it_starts(tmp_path):
    with pytest.raises(InputError, match="out="):
        small(replicates=10**7).run()
    for start in (lambda study: study.run(out=tmp_path / "out"), lambda study: study.plan()):
        with pytest.raises(InputError, match="limit is 100,000,000"):
            start(small(replicates=10**9))
    assert not (tmp_path / "out").exists()


def test_with_replicates_leaves_the_study_alone():
    study = small()
    first = study.with_replicates(3).run(1).records
    assert np.array_equal(first["gap"], study.run(1).records.query("replicate < 3")["gap"])
    assert study.replicates == 40
    with pytest.raises(InputError, match="replicates=1"):
        study.with_replicates(1)


def test_the_plan_counts_fits_and_foresees_the_size_on_disk(tmp_path):
    study = small(learners={"ridge": Ridge(), "own": Mean()}, replicates=3000)
    plan = study.plan().set_index("learner")
    assert plan["fits"].tolist() == [3000 * (1 + 2 + 5)] * 2
    assert plan["path"].tolist() == ["shortcut", "refit"]
    assert plan["refitted"].tolist() == [0, 1]
    assert plan.loc["own", "reason"] == "Mean has no shortcut"
    assert (plan["seconds"] > 0).all()
    small(replicates=3000).run(1, tmp_path)
    saved = sum(path.stat().st_size for path in tmp_path.rglob("*.parquet")) / 1e6
    assert 0.5 < plan.loc["ridge", "disk_mb"] / saved < 2


def test_the_plan_does_not_run_a_long_replicate_of_a_shortcut():
    rows = []

    def loss(y, predicted):
        rows.append(len(y))
        return (y - predicted) ** 2

    forest, schemes = {"m": RandomForestRegressor(4)}, k_sweep([2], repeats=20_000)
    study = small(learners=forest, schemes=schemes, n=1000, metrics=[loss])
    (plan,) = study.plan().itertuples()
    assert (plan.path, plan.refitted, max(rows)) == ("shortcut", 0, 1000)


def test_the_plan_does_not_run_a_long_replicate():
    study = small(learners={"d": DummyRegressor()}, schemes=k_sweep(["loo"]), n=150_000)
    assert study.plan(shortcuts=False)["fits"].tolist() == [40 * 150_001]


def draw_by_module(n, rng):
    import settings_of_a_study

    return rng.normal(size=(n, 1)), settings_of_a_study.NOISE * rng.normal(size=n)


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path / "settings_of_a_study.py"
    del sys.modules["settings_of_a_study"]


def test_kept_workers_run_the_present_code(module):
    for noise in (1, 100):
        module.write_text(f"NOISE = {noise}", encoding="utf-8")
        importlib.invalidate_caches()
        importlib.reload(importlib.import_module(module.stem))
        study = small(generators={"g": Custom(draw_by_module, "regression")}, test_points=20)
        assert_same(study.run(2, shortcuts=False), study.run(1, shortcuts=False))


def test_rows_from_a_worker_with_other_code_are_not_saved(module, tmp_path):
    module.write_text("NOISE = 1", encoding="utf-8")
    importlib.import_module(module.stem).NOISE = 2
    study = small(generators={"g": Custom(draw_by_module, "regression")}, test_points=20)
    with pytest.raises(WorkerError, match="other numbers"):
        study.run(2, tmp_path / "out", shortcuts=False)
    assert not list(tmp_path.rglob("*.parquet"))


def test_a_learner_that_cannot_be_seeded_runs_on_workers_with_a_warning():
    class Unseeded(Mean):
        def fit(self, X, y):
            return super().fit(X, y + np.random.default_rng().normal())

    with pytest.warns(StudyWarning, match="without a seed"):
        assert len(small(learners={"u": Unseeded()}, test_points=20).run(2).records) == 80
