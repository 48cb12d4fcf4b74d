import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, ShuffleSplit

from cvstudy import InputError, k_sweep
from cvstudy.generators import Linear
from tests.analysis.recordings import assert_near, cell, results_of, run


def test_what_does_not_apply_is_left_out_with_its_reason():
    schemes = k_sweep([5]) | k_sweep([5], repeats=2) | {"holdout": ShuffleSplit(1)}
    results = run(Linear(p=2), Ridge(), schemes, 30, 20, metrics=["mse", "r2"])
    assert results.decompose()[["scheme", "metric"]].to_numpy().tolist() == [["5-fold", "mse"]]
    reasons = " ".join(results.notes().query("analysis == 'decompose'")["note"])
    for remedy in ("a mean over rows", "partitions=2", "fold_truth=True"):
        assert remedy in reasons
    with pytest.raises(InputError, match=r"Study\(partitions=2\)"):
        results.decompose("partition")
    with pytest.raises(InputError, match=r"Study\(fold_truth=True\)"):
        results.decompose("bias")


def test_dependent_rows_have_no_training_size_part():
    records = cell([1.0, 2.0, 4.0], fold_truth=1.0, partition_var=0.5)
    assert results_of(records).decompose()["size_bias"].tolist() == [1]
    dependent = results_of(records, iid=False)
    assert dependent.decompose()[["size_bias", "other_bias"]].isna().all(axis=None)
    assert dependent.notes()["note"].str.contains("depend on each other").any()
    assert "learning_curve" not in dependent.tables


@pytest.mark.parametrize("sizes", [(2, 2, 1, 1), (7, 3, 1, 1)], ids=str)
def test_the_sample_means_parts_with_unequal_folds(sizes):
    fold, n = np.repeat(np.arange(4), sizes), sum(sizes)
    same = fold[:, None] == fold
    # The residuals are A·y, and Gaussian ones have Cov(rᵢ², rⱼ²) = 2·Cov(rᵢ, rⱼ)².
    A = np.eye(n) - ~same / (~same).sum(axis=1, keepdims=True)
    covariance = A @ A.T
    offsets = covariance.diagonal() - covariance.diagonal().mean()
    pairs = (2 * covariance**2 + np.outer(offsets, offsets)) / n**2
    exact = {
        "sigma_part": pairs.trace(),
        "omega_part": pairs[same].sum() - pairs.trace(),
        "gamma_part": pairs[~same].sum(),
    }
    schemes = {"s": PredefinedSplit(fold)}
    table = run(Linear(p=1, signal=0), DummyRegressor(), schemes, n, 100_000).decompose()
    for part, value in exact.items():
        assert_near(table, part, value)
