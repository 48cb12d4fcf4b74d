import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from cvstudy import FoldMean, k_sweep
from cvstudy.generators import GaussianClasses
from tests.analysis.recordings import cell, results_of, run


def test_causes_are_counted_and_their_numbers_ignored():
    records = cell(
        [1.0, np.nan, np.nan, np.nan],
        k=None,
        status=["ok", "rcond=1e-17", "one class", "rcond=2.5e-18"],
        warnings=[3, 0, 2, 0],
        warning=["slow", "", "slow", ""],
        undefined_folds=[4, 0, 0, 0],
    )
    table = results_of(records).problems()
    assert table[["kind", "replicates", "count"]].to_numpy().tolist() == [
        ["failure", 2, 2],
        ["failure", 1, 1],
        ["undefined folds", 1, 4],
        ["warning", 2, 5],
    ]
    assert table["cause"][0] == "rcond=1e-17"


@pytest.mark.filterwarnings("ignore:Some estimates failed")
def test_a_real_studys_failures_add_up_to_the_summarys():
    generator = GaussianClasses(p=2, separation=1.0, prior=0.15)
    metrics = ["error", FoldMean("auc")]
    results = run(generator, LogisticRegression(), k_sweep([3]), 15, 40, metrics=metrics)
    failures = results.problems().query("kind == 'failure'").groupby("metric")["replicates"].sum()
    assert failures.to_dict() == results.summary().set_index("metric")["failed"].to_dict()
    assert 0 < failures["error"] < failures.max() < 40


def test_a_clean_study_has_an_empty_table():
    assert results_of(cell([1.0, 2.0])).problems().empty
