import numpy as np
import pytest
from scipy import stats

from cvstudy import InputError, Results
from tests.analysis.recordings import cell, only_row, results_of

pytestmark = pytest.mark.filterwarnings("error")


def sweep(ks):
    rng = np.random.default_rng(0)
    names = {100: "loo", None: "holdout"}
    return results_of(*(cell(rng.normal(size=20), 0.0, names.get(k, f"{k}-fold"), k=k) for k in ks))


def test_only_replicates_where_both_succeeded_are_paired():
    a, b, truth = np.random.default_rng(0).normal(size=(3, 50))
    a[:5] = b[3:9] = np.nan
    results = results_of(cell(a, truth, "a"), cell(b[:45], truth[:45], "b"))
    row = only_row(results.compare("a", "b"))
    a, b, truth = a[9:45], b[9:45], truth[9:45]
    assert row["replicates"] == 36
    assert row["bias_diff"] == pytest.approx((a - b).mean())
    assert row["bias_diff_mcse"] == pytest.approx(stats.sem(a - b))
    assert row["variance_ratio"] == pytest.approx(a.var() / b.var())
    assert row["mse_ratio"] == pytest.approx(((a - truth) ** 2).sum() / ((b - truth) ** 2).sum())


def test_a_scheme_equals_itself_without_error():
    row = only_row(sweep([5]).compare("5-fold", "5-fold"))
    assert row[["variance_ratio", "mse_ratio"]].tolist() == pytest.approx([1, 1])
    assert row[["variance_ratio_mcse", "mse_ratio_mcse"]].tolist() == pytest.approx([0, 0])


def test_each_learner_is_measured_against_its_own_truth():
    estimate = np.random.default_rng(1).normal(size=30)
    results = results_of(cell(estimate, 1.0, learner="a"), cell(estimate, 3.0, learner="b"))
    assert only_row(results.compare("a", "b"))["bias_diff"] == pytest.approx(2)


def test_every_scheme_meets_the_reference_and_the_next_k():
    table = sweep([100, 2, None, 10, 5]).tables["comparisons"]
    pairs = table.groupby("kind")[["a", "b"]].apply(lambda rows: rows.to_numpy().tolist())
    assert pairs["reference"] == [[a, "10-fold"] for a in ("loo", "2-fold", "holdout", "5-fold")]
    assert pairs["next K"] == [["5-fold", "2-fold"], ["10-fold", "5-fold"], ["loo", "10-fold"]]


def test_without_ten_folds_the_nearest_k_is_the_reference():
    table = sweep([None, 2, 5, 100]).tables["comparisons"]
    assert set(table.query("kind == 'reference'")["b"]) == {"5-fold"}


def test_pairing_stays_within_a_study():
    stacked = Results.stacked({"x": sweep([2, 5]), "y": sweep([2, 10]), "z": sweep([5, 2])})
    assert stacked.compare("2-fold", "5-fold")["study"].tolist() == ["x", "z"]
    with pytest.raises(InputError, match="never ran on the same samples"):
        stacked.compare("5-fold", "10-fold")


def test_an_unknown_scheme_gets_the_known_ones():
    with pytest.raises(InputError, match=r"'3-fold'.*'2-fold', '5-fold'"):
        sweep([2, 5]).compare("2-fold", "3-fold")
