from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, RidgeClassifier

import cvstudy
from cvstudy.advice import Advised, AdvisedInterval
from cvstudy.advice.effort import FULL
from cvstudy.advice.evidence import Evidence, Measured
from cvstudy.advice.rule import choose
from cvstudy.advice.structure import Choice, Grouped, Independent
from cvstudy.generators import GaussianClasses, Linear
from tests.advice.coverage import coverage, relative_width, share_covered


def records(schemes, replicates=12, metrics=("error",), shortcuts=True):
    generators = {"three": GaussianClasses(3, 2.0, n_classes=3)}
    study = cvstudy.Study(
        generators, {"ridge": RidgeClassifier()}, schemes, 45, metrics, replicates
    )
    return study.run(n_jobs=1, progress=False, shortcuts=shortcuts).records


pytestmark = pytest.mark.filterwarnings("ignore::cvstudy.errors.StudyWarning")


def test_each_estimate_is_that_of_an_ordinary_scheme_with_as_many_folds():
    rivals = {}
    for k in (2, 3, 5, 10):
        rivals |= cvstudy.k_sweep([k], stratify=True, repeats=120 // k)
    found = records({"advised": Advised()} | rivals, metrics=["error", "f1_macro"])
    advised = found[found["scheme"] == "advised"]
    assert (advised["status"] == "ok").all()
    assert (advised["fits"] == advised["folds"] + 4 * (2 + 5 + 10)).all()
    pairs = advised.merge(found[found["scheme"] != "advised"], on=["replicate", "metric", "folds"])
    same = pairs[np.isclose(pairs["estimate_x"], pairs["estimate_y"], rtol=1e-12)]
    assert len(same.drop_duplicates(["replicate", "metric"])) == len(advised)


def test_neither_other_metrics_nor_the_batch_nor_shortcuts_change_it():
    columns, schemes = ["estimate", "fits"], {"advised": Advised()}
    many = records(schemes, metrics=["accuracy", "error"]).query("metric == 'error'")
    few = records(schemes, replicates=2, shortcuts=False)
    pd.testing.assert_frame_equal(many[columns].head(2).reset_index(drop=True), few[columns])


def test_it_makes_the_choice_that_advise_makes_on_a_clear_case():
    study = cvstudy.Study(
        {"wide": Linear(20)}, {"ols": LinearRegression()}, {"a": Advised()}, 44, None, 2
    )
    sample = study.sample("wide", 44, 0)
    advice = cvstudy.advise(LinearRegression(), sample.X, sample.y)
    row = study.run(n_jobs=1, progress=False).records.iloc[0]
    assert (row["folds"], row["estimate"]) == (44, pytest.approx(advice.estimate))


@pytest.mark.parametrize(
    ("structure", "start", "slope", "expected"),
    [
        # The standard error is 1, and the pessimism slope/(K − 1).
        (Independent(1000, 500, False), 2, 0.9, Choice(2, 60)),
        (Independent(1000, 500, False), 2, 1.1, Choice(3, 40)),
        (Independent(1000, 500, False), 2, -4.1, Choice(10, 12)),
        (Independent(1000, 500, False), 2, np.nan, Choice(10, 12)),
        (Independent(1000, 500, False), 10, 0.0, Choice(10, 12)),
        (Independent(1000, 500, False), 2, 50.0, Choice(20, 6)),
        (Independent(100, 50, False), 2, 50.0, Choice(100)),
        (Independent(30, 15, False), 20, 0.0, Choice(30)),
        (Grouped(50, 25, False), 10, 0.8, Choice(10)),
        (Grouped(50, 25, False), 10, 1.0, Choice(20)),
    ],
)
def test_the_rule_on_evidence_worked_by_hand(structure, start, slope, expected):
    one = Measured(np.zeros((1, 3)), np.full((1, 3), 10**0.5), np.ones((1, 3)))
    by_k = {k: replace(one, estimates=one.estimates + slope / (k - 1)) for k in FULL.ks}
    evidence = Evidence(structure, by_k, per_row=True, rows_tested=1000)
    assert choose(evidence, FULL, start) == [expected]


def test_its_interval_in_a_study_is_the_one_that_advise_gives():
    schemes = {"a": Advised()} | cvstudy.k_sweep([5])
    learners = {"ols": LinearRegression()}
    study = cvstudy.Study(
        {"wide": Linear(20)}, learners, schemes, 44, None, 2, intervals=[AdvisedInterval()]
    )
    sample = study.sample("wide", 44, 0)
    row = study.run(n_jobs=1, progress=False).intervals.query("replicate == 0").squeeze()
    advice = cvstudy.advise(LinearRegression(), sample.X, sample.y)
    # Their evidence comes from other partitions.
    reaches = advice.estimate - row.lower, row.upper - advice.estimate
    assert reaches == pytest.approx(np.abs(np.subtract(advice.interval, advice.estimate)), rel=0.25)


@pytest.mark.parametrize(
    "setting",
    [
        "least squares, p=20, n=40",
        "two classes, n=40",
        "8 groups of 20",
        "random walk from its lag",
    ],
)
def test_the_interval_covers_and_is_not_needlessly_wide(setting):
    samples = coverage(setting, 400)
    assert samples.withheld.mean() < 0.02
    assert share_covered(samples) > 0.95 - 4 * np.sqrt(0.95 * 0.05 / 400)
    assert relative_width(samples) < 3


def test_an_endless_interval_does_not_count():
    samples = pd.DataFrame({"estimate": 1.0, "truth": [0.9, 1.1], "lower": 0.0, "upper": np.inf})
    assert share_covered(samples) == 0
    assert relative_width(samples.assign(upper=100.0)) == pytest.approx(500)
