import pytest
from sklearn.linear_model import LinearRegression, Ridge

from cvstudy import StudyWarning, k_sweep
from cvstudy.generators import Linear
from tests.runs import assert_same, small

pytestmark = pytest.mark.filterwarnings("error::cvstudy.errors.StudyWarning")


def capped_at(replicates):
    learners = {"ridge": Ridge(), "stiff": Ridge(30)}
    return small(learners=learners, n=[30, 100], replicates=replicates)


def test_each_size_runs_until_all_its_learners_are_precise():
    summary = capped_at(10**12).run(1, precision=0.03).summary()
    summary["share"] = summary["rmse_mcse"] / summary["rmse"]
    by_size = summary.groupby("n")
    assert by_size["share"].max().between(0.02, 0.03).all()
    assert (summary["rmse_expected_mcse"] <= 0.03 * summary["rmse_expected"]).all()
    assert (by_size["replicates"].nunique() == 1).all()
    assert summary["replicates"].nunique() == 2


def test_the_stopping_point_depends_on_neither_workers_nor_what_is_saved(tmp_path):
    study = capped_at(5000)
    expected = study.run(1, precision=0.03)
    assert_same(study.run(2, precision=0.03), expected)
    for saved in (333, 5000):
        study.with_replicates(saved).run(1, tmp_path)
        assert_same(study.run(1, tmp_path, precision=0.03), expected)


def test_those_that_hit_the_cap_are_named():
    with pytest.warns(StudyWarning, match=r"(?s)All 300 .*n=30: reached.*n=100: reached"):
        summary = capped_at(300).run(1, precision=0.001).summary()
    assert set(summary["replicates"]) == {300}


def test_an_rmse_that_does_not_exist_is_never_called_precise():
    learners = {"ols": LinearRegression(fit_intercept=False)}
    study = small(generators={"g": Linear(p=9)}, learners=learners, schemes=k_sweep([2]))
    with pytest.warns(StudyWarning, match="cannot be measured"):
        study.with_replicates(400).run(1, precision=0.9)
