"""The atlas's design, its table, and the means and choices that the report takes from it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import cvstudy
from cvstudy.generators import GaussianClasses
from studies.atlas import choices, design, explanations, means, tabulate, trial
from studies.atlas.problems import LEAST_OF_A_CLASS, simulated
from studies.atlas.saved import COMMITTED, Atlas
from studies.report import verification

KS = [2, 3, 5, 10, 20]


def cells_with(mse_floor, partition_part=lambda k: 0.0, problems=8, family="f", n=100):
    """Each function takes K, and `mse_floor` the problem's number too."""
    rows = pd.DataFrame(
        {"problem": f"R{i}", "chooses": i % 2 == 1, "k": k, "folds": k % n}
        | {"mse_floor": mse_floor(k, i), "partition_part": partition_part(k)}
        for i in range(1, problems + 1)
        for k in [*KS, n]
    )
    rows = rows.assign(learner=family, family=family, metric="mse", n=n)
    rows = rows.assign(rmse=np.sqrt(rows.mse_floor + rows.partition_part))
    return rows.assign(rmse_mcse=0.01, mse_floor_mcse=0.01, partition_part_mcse=0.0)


def test_the_committed_table_is_the_whole_design():
    cells, problems = Atlas(COMMITTED).every_cell, design.problems()
    planned = {
        (name, learner, one.n, one.p)
        for name, one in problems.items()
        for learner, own in design.learners(one).items()
        if name in design.with_ensembles() or own.family not in design.ENSEMBLES
    }
    assert set(cells[["problem", "learner", "n", "p"]].itertuples(index=False)) == planned
    main = cells[cells.metric.isin(["mse", "error"])]
    assert len(main) == 6 * len(planned) > 6 * 1200
    assert set(Atlas(COMMITTED).trial.problem) == set(trial.problems())


def test_problems_keep_their_limits_and_the_fresh_ones_are_new():
    problems = simulated()
    assert all(30 <= one.n <= 500 and one.p >= 3 for one in problems.values())
    rare = [one.n * one.factors["rarest"] for one in problems.values() if one.classes]
    assert (len(rare), min(rare)) == (100, pytest.approx(LEAST_OF_A_CLASS))
    signals = [{one.factors["signal"] for one in p.values()} for p in (problems, trial.problems())]
    assert not signals[0] & signals[1]


def test_a_problems_rows_agree_with_the_public_analyses():
    problem = design.problems()["R1"]
    learners = {"ridge": design.learners(problem)["ridge"].estimator}
    study = cvstudy.Study(
        {"R1": problem.generator}, learners, design.schemes(problem), problem.n, partitions=5
    )
    results = cvstudy.run_studies({"main": study}, n_jobs=1)
    rows, summary = tabulate.cell_rows("R1", problem, results), results.summary()
    for name in "bias", "variance", "rmse":
        assert (abs(rows[name] - summary[name]) <= 2 * summary[f"{name}_mcse"]).all()
    repeated = means.repeated(rows.assign(folds=rows.k % problem.n), 60)
    assert list(repeated.rmse) == pytest.approx(list(results.budget(60).rmse), rel=1e-4)
    assert list(repeated.rmse_mcse) == pytest.approx(list(results.budget(60).rmse_mcse), rel=0.02)


def test_the_error_is_over_problems_however_many_learners_share_one():
    rows = pd.DataFrame({"problem": list("aaab"), "all": 0})
    found = means.mean(rows, pd.Series([1.0, 2, 3, 6]), ["all"]).iloc[0]
    assert list(found) == [4, 2, 2]
    found = means.geometric_mean(rows, pd.Series([1.0, 1, 1, 4]), ["all"]).iloc[0]
    assert (found.value, found.se) == pytest.approx((2, 2 * np.log(2)))


def test_a_ratio_of_means_has_the_error_that_repeating_shows():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(np.indices((2000, 50)).reshape(2, -1).T, columns=["run", "problem"])
    below = pd.Series(rng.normal(2, 1, len(rows)))
    found = means.ratio_of_means(rows, 3 * below + rng.normal(size=len(rows)), below, ["run"])
    assert found.value.mean() == pytest.approx(3, abs=0.01)
    assert found.se.mean() == pytest.approx(found.value.std(), rel=0.06)


def test_a_choice_is_made_on_one_half_and_judged_on_the_other():
    # Three folds halve the RMSE on the odd problems, and double it on the even ones.
    cells = cells_with(lambda k, i: (0.25 if i % 2 else 4.0) if k == 3 else 1.0, lambda k: 1e-12)
    row = choices.recommendations(cells, 60, ["family"]).iloc[0]
    assert (row.folds, row.repeats, row.problems) == (3, 20, 4)
    assert (row.value, row.equal_cost, row.worst) == pytest.approx((0.5, 2, 2))


def test_repeats_are_paid_for_out_of_the_fits():
    cells = cells_with(lambda k, i: 1.0 + k / 100, lambda k: 6.0 / k**0.5)
    row = choices.recommendations(cells, 10, ["family"]).iloc[0]
    assert (row.folds, row.repeats) == (2, 5)
    assert row.value == pytest.approx(np.sqrt((1.1 + 6 / 10**0.5) / (1.02 + 6 / 2**0.5 / 5)))


def test_an_unknown_learner_gets_the_least_worst_and_not_the_best_on_average():
    likes_few = {2: 1, 3: 1.1, 5: 1.3, 10: 2, 20: 3, 100: 3}
    likes_many = {2: 3, 3: 2, 5: 1.3, 10: 1, 20: 1, 100: 1}
    families = [("a", likes_few), ("b", likes_many), ("c", likes_many), ("d", likes_many)]
    parts = [cells_with(lambda k, i, by=by: by[k], family=name) for name, by in families]
    cells = pd.concat(parts, ignore_index=True)
    assert choices.best_folds(cells, 60, ["metric"]).mse == 10
    assert choices.least_worst_folds(cells, 60).mse == 5


def test_the_bias_law_holds_for_an_error_that_falls_as_one_over_the_rows():
    cells = cells_with(lambda k, i: 1.0)
    cells["bias"] = 7 / (cells.n * (1 - 1 / cells.k))
    assert list(explanations.bias_against_law(cells, [])["ratio"].value) == pytest.approx([1] * 4)


@pytest.mark.parametrize("is_shared", [True, False])
def test_stability_gets_credit_only_for_what_holds_in_other_families(is_shared):
    parts = []
    for family, slope in ("a", 1), ("b", 1 if is_shared else -1):
        cells = cells_with(lambda k, i: 1.0, family=family).assign(loss_variance=100.0)
        x = cells.problem.str[1:].astype(float) - 4.5
        variance = np.exp(slope * x).where(cells.folds == 0, 1)
        parts.append(cells.assign(partition_part=np.exp(x), variance=variance))
    found = explanations.variance_from_stability(pd.concat(parts, ignore_index=True))
    assert found.value["stability", "mse"] == pytest.approx(1 if is_shared else -3)


def test_the_smoothed_estimate_is_right_for_a_calibrated_model():
    (thirds,) = cvstudy.k_sweep([3], stratify=True, repeats=2).values()
    row = (
        cvstudy.Study(
            {"g": GaussianClasses(2, 2.0)},
            {"l": LogisticRegression()},
            {"smoothed": trial.Smoothed(thirds)},
            400,
            replicates=40,
        )
        .run(n_jobs=1)
        .summary()
        .iloc[0]
    )
    assert abs(row.bias) < 4 * row.bias_mcse < 0.015


def test_verification_notices_a_changed_cell():
    path = COMMITTED / "cells.csv"
    rows = pd.read_csv(path).query("problem == 'R3'").reset_index(drop=True)
    assert verification.differences(path, rows, verification.ATLAS_TOLERANCE, ["R3"]) == []
    rows.loc[1, "rmse"] *= 1.001
    (message,) = verification.differences(path, rows, verification.ATLAS_TOLERANCE, ["R3"])
    assert "problem=R3" in message
