from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier

import cvstudy
from cvstudy.analysis.budget import ranked_at_budget
from cvstudy.generators import GaussianClasses, Linear, NoSignal
from tests.analysis.recordings import cell, results_of


@pytest.mark.parametrize(
    ("generator", "learner", "stratify"),
    [(Linear(8), Ridge(), False), (GaussianClasses(4, 1.5), KNeighborsClassifier(1), True)],
)
def test_it_agrees_with_really_repeating(generator, learner, stratify):
    schemes = cvstudy.k_sweep([2, 10], stratify)
    schemes |= cvstudy.k_sweep([2], stratify, 10) | cvstudy.k_sweep([10], stratify, 2)
    results = cvstudy.Study(
        {"g": generator},
        {"l": learner},
        schemes,
        40,
        replicates=1500,
        partitions=3,
        test_points=400,
    ).run(n_jobs=1)
    derived, (once, _, *real) = results.budget(20), results.summary().itertuples()
    assert list(derived.repeats) == [10, 2]
    for row, run in zip(derived.itertuples(), real, strict=True):
        assert abs(row.rmse - run.rmse) < 2 * np.hypot(row.rmse_mcse, run.rmse_mcse)
    assert once.rmse - derived.rmse[0] > 4 * once.rmse_mcse


def test_one_run_of_the_sample_mean_has_its_exact_error():
    n, k = 30, 2
    results = cvstudy.Study(
        {"g": NoSignal(1, "regression")},
        {"mean": DummyRegressor()},
        cvstudy.k_sweep([k]),
        n,
        replicates=20_000,
        partitions=4,
    ).run(n_jobs=1)
    # The estimate depends on deviations from the sample's mean, and the truth on that mean alone.
    variance = 2 / n**2 * (n - k + k**4 / (k - 1) ** 3) + 2 / n**2
    row = results.budget(k).iloc[0]
    assert abs(row.rmse - np.sqrt(variance + (1 / (n - n / k) - 1 / n) ** 2)) < 4 * row.rmse_mcse


def test_its_errors_match_the_spread_over_many_studies():
    rng = np.random.default_rng(0)
    floor = rng.normal(size=(1500, 200, 1))
    cells = []
    for k, noise in (2, 2.0), (10, 1.0):
        runs = floor + noise * rng.normal(size=(1500, 200, 2))
        moments = {"partition_mean": runs.mean(axis=2), "partition_var": runs.var(axis=2, ddof=1)}
        cells.append(cell(runs[..., 0], scheme=f"{k}-fold", k=k, folds=k, **moments))
    rows = results_of(*cells, bounded=True).budget(10).query("k == 2")
    assert (rows.rmse**2).mean() == pytest.approx(1 + 4 / 5, rel=0.02)
    for name in "rmse", "rmse_ratio":
        assert rows[f"{name}_mcse"].mean() == pytest.approx(rows[name].std(), rel=0.08)


@pytest.fixture(scope="module")
def swept():
    schemes = cvstudy.k_sweep([2, 7, "loo"])
    return cvstudy.Study({"g": Linear(3)}, {"l": Ridge()}, schemes, 21, replicates=50, partitions=3)


def test_leave_one_out_is_run_once_and_only_if_affordable(swept):
    results = swept.run(n_jobs=1)
    assert swept.plan().fits.item() == 50 * (1 + 3 * (2 + 7) + 21)
    assert list(results.budget(20).fits) == [20, 14]
    loo = results.budget(100).iloc[-1]
    assert (loo.repeats, loo.fits) == (1, 21)
    assert loo.rmse == pytest.approx(results.summary().rmse.iloc[-1])
    drawn = results.plot.budget(fits=20).data
    assert list(drawn.dropna(subset="budget").rmse) == list(results.budget(20).rmse)


def test_records_with_no_mean_over_partitions_rest_on_the_first(swept):
    recording = swept.run(n_jobs=1).recording
    old = cvstudy.Results(
        replace(recording, records=recording.records.assign(partition_mean=np.nan))
    )
    assert old.budget(2).rmse.item() == pytest.approx(old.summary().rmse[0])


def test_it_names_what_is_missing(swept):
    with pytest.raises(cvstudy.InputError, match="cheapest needs 5"):
        results_of(cell([1.0, 2, 3], k=5, folds=5, partition_var=1.0)).budget(4)
    with pytest.raises(cvstudy.InputError, match="partitions=5"):
        results_of(cell([1.0, 2, 3])).budget()
    with pytest.raises(cvstudy.InputError, match="fits"):
        swept.run(n_jobs=1).budget("60")


def test_each_k_has_its_own_repeats_and_the_truths_noise_is_taken_off():
    moments = {"partition_mean": 2.0, "partition_var": 2.0, "truth_se": 1.0}
    cells = [cell([1.0, 2, 3], scheme=f"{k}-fold", k=k, folds=k, **moments) for k in (2, 10)]
    table = results_of(*cells, bounded=True).budget(20)
    # 2² + (1/r − 1/2)·2 − 1², at r = 10 and r = 2.
    assert list(table.rmse**2) == pytest.approx([2.2, 3])
    assert list(table.rmse_ratio**2) == pytest.approx([2.2 / 3, 1])


@pytest.mark.parametrize(("lead", "is_clear"), [(2.3, False), (2.5, True)])
def test_a_lead_among_three_shares_its_risk_among_three_pairs(lead, is_clear):
    # The normal quantile at 1 − 0.05/6 is 2.39, and the two RMSEs' errors add up to 0.01.
    rmse = np.array([1, 1 + lead / 100, 2])
    parts = pd.DataFrame({"mse_floor": rmse**2, "mse_mcse": rmse / 100, "fits": [2, 5, 10]})
    parts = parts.assign(partition_part=0.0, partition_part_mcse=0.0, replicates=500, metric="m")
    ranked = ranked_at_budget(parts.assign(mse_floor_mcse=parts.mse_mcse), 60, ["metric"])
    assert list(ranked["clear lead"]) == [is_clear, False, False]
