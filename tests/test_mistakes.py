"""What a newcomer tries first, and what they are told."""

import os
from functools import partial

import joblib
import numpy as np
import pytest
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge

import cvstudy
from cvstudy import InputError
from cvstudy.generators import Custom, Linear
from tests.by_hand import small_study

X, Y = make_regression(200, 3, random_state=0)


def study(generator):
    return cvstudy.Study({"g": generator}, {"ridge": Ridge()}, cvstudy.k_sweep([2, 5]), 20, None, 9)


@pytest.fixture(scope="module")
def results():
    return study(Linear(3)).run(n_jobs=1, shortcuts=False)


def test_a_generator_with_its_own_seed_is_refused():
    def draw(n, rng):
        return make_regression(n, 3, random_state=0)

    with pytest.raises(InputError, match="same sample"):
        study(Custom(draw, "regression"))


def test_fixed_features_with_fresh_noise_are_allowed():
    def draw(n, rng):
        return np.linspace(0, 1, n)[:, None], rng.normal(size=n)

    drawn = study(Custom(draw, "regression"))
    assert (drawn.sample("g", 20, 0).y != drawn.sample("g", 20, 1).y).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: study((X, Y)), r"Table\(X, y\)"),
        (lambda: study(Linear), "the class Linear itself"),
        (lambda: cvstudy.advise(X, Y, Ridge()), "not an estimator"),
        (lambda: cvstudy.advise(Ridge(), X, Y, groups="site"), r"frame\['site'\]"),
        (lambda: cvstudy.advise(Ridge(), X, Y, time="day"), r"frame\['day'\]"),
    ],
)
def test_messages_are_short_and_give_the_remedy(call, message):
    with pytest.raises(InputError, match=message) as caught:
        call()
    assert len(str(caught.value)) < 300


def test_a_report_is_no_single_file(results, tmp_path):
    with pytest.raises(InputError, match="folder"):
        results.report(tmp_path / "report.html")
    assert list(tmp_path.iterdir()) == []


def test_objects_say_what_they_hold(results):
    assert "schemes: 2-fold, 5-fold" in repr(study(Linear(3)))
    assert "gaps()" in repr(results.plot)
    assert results.plot().data.equals(results.plot.tradeoff().data)
    with pytest.raises(InputError, match="savefig"):
        results.plot().show()


def run(**options):
    return small_study().run(**{"n_jobs": 1} | options)


@pytest.mark.parametrize("wrong", ["False", 1.5, [], np.array([True, False])], ids=repr)
@pytest.mark.parametrize(
    ("call", "names"),
    [
        (run, ["n_jobs", "shortcuts", "precision", "progress", "fresh"]),
        (partial(cvstudy.run_studies, {"a": small_study()}), ["shortcuts", "progress", "fresh"]),
        (small_study().plan, ["shortcuts"]),
        (small_study, ["fold_truth", "partitions", "test_points", "replicates", "seed", "level"]),
        (partial(cvstudy.k_sweep, [2]), ["stratify", "repeats"]),
        (partial(cvstudy.Metric, max), ["needs", "greater_is_better", "bounded"]),
        (cvstudy.FoldMean, ["metric"]),
        (cvstudy.schemes.Bootstrap, ["draws", "rule"]),
        (partial(cvstudy.generators.NoSignal, 2), ["task", "fixed_counts", "noise"]),
    ],
)
def test_an_argument_of_the_wrong_type_is_refused_by_name(call, names, wrong):
    for name in names:
        with pytest.raises(InputError, match=name):
            call(**{name: wrong})


def test_text_and_paths_are_not_taken_for_each_other_or_for_numbers(results):
    for name, call in {
        "folder": lambda: cvstudy.load(3),
        "folder=None": lambda: results.report(None),
        "path": lambda: cvstudy.to_csv(results.summary(), True),
        "caption": lambda: cvstudy.to_latex(results.summary(), caption=1),
        "rows": lambda: cvstudy.to_latex(results.summary(), rows=1.5, values="rmse"),
        "name": lambda: cvstudy.Metric(max, name=1),
        "coefficients": lambda: Linear(2, coefficients="3"),
    }.items():
        with pytest.raises(InputError, match=name):
            call()


def test_numpys_booleans_and_integers_serve_as_pythons(tmp_path):
    def records(flag, count, out):
        study = small_study(
            schemes=cvstudy.k_sweep([count(3)], flag(False), count(2)),
            fold_truth=flag(True),
            **dict.fromkeys(["n", "replicates", "seed", "test_points"], count(20)),
        )
        return study.run(count(1), out, flag(True), progress=flag(False), fresh=flag(True)).records

    assert records(np.bool_, np.int32, tmp_path / "a").equals(records(bool, int, tmp_path / "b"))


@pytest.mark.parametrize("configured", [None, 2])
def test_no_number_of_jobs_means_one_unless_joblib_is_configured(configured, tmp_path):
    driver = os.getpid()

    def note_any_worker(y, predicted):
        if os.getpid() != driver:
            (tmp_path / "worker").touch()
        return (y - predicted) ** 2

    with joblib.parallel_config(n_jobs=configured):
        small_study(metrics=[note_any_worker]).run(n_jobs=None)
    assert (tmp_path / "worker").exists() == (configured is not None)
