import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import ShuffleSplit

from cvstudy import InputError, k_sweep
from cvstudy.generators import Linear
from tests.analysis.recordings import assert_near, cell, results_of, run


def test_what_does_not_apply_is_left_out_with_its_reason():
    schemes = k_sweep([5]) | k_sweep([5], repeats=2) | {"holdout": ShuffleSplit(1)}
    results = run(Linear(p=2), Ridge(), schemes, 30, 20, metrics=["mse", "r2"])
    assert results.decompose()[["scheme", "metric"]].to_numpy().tolist() == [["5-fold", "mse"]]
    reasons = " ".join(results.notes().query("analysis == 'decompose'")["note"])
    for remedy in ("per-row metric", "partitions=2", "fold_truth=True"):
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
    assert dependent.notes()["note"].str.contains("not i.i.d.").any()
    assert "learning_curve" not in dependent.tables


def test_unequal_folds_count_their_own_pairs():
    rng, fold = np.random.default_rng(0), np.arange(100) % 70
    size = 20_000
    losses = 5 + rng.normal(size=(size, 100)) + rng.normal(size=(size, 70))[:, fold]
    losses += 0.1 * rng.normal(size=(size, 1))
    fold_means = losses @ (fold[:, None] == fold) / np.bincount(fold)[fold]
    squares = {
        "mean_sq_loss": (losses**2).mean(axis=1),
        "mean_sq_fold": (fold_means**2).mean(axis=1),
    }
    results = results_of(cell(losses.mean(axis=1), folds=70, **squares))
    # σ² = 2.01, ω = 1.01 and γ = 0.01, with 60 ordered pairs inside folds.
    exact = {"sigma_part": 100 * 2.01, "omega_part": 60 * 1.01, "gamma_part": 9840 * 0.01}
    for part, total in exact.items():
        assert_near(results.decompose(), part, total / 100**2)
    assert results.notes()["note"].str.contains("K does not divide n").any()
