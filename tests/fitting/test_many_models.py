"""Many models at many points: the same answers, in memory that does not grow as their product."""

import tracemalloc

import numpy as np
import pytest
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import LeaveOneOut, LeavePOut
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import ExtraTreeRegressor

from cvstudy import Study
from cvstudy.engine.simulate import simulate
from cvstudy.fitting import fitter
from cvstudy.generators import Curve, GaussianClasses, Linear
from cvstudy.schemes import BiasCorrected, Bootstrap, scores

LOO = LeaveOneOut()
SCHEMES = {"loo": LOO, "corrected": BiasCorrected(LOO), "naive": Bootstrap(5, "naive")}
NUMBERS = Linear(3, mean=50.0, intercept=1e4)


def records(generator, learner, schemes, n, **settings):
    study = Study({"g": generator}, {"m": learner}, schemes, n, fold_truth=True, **settings)
    scenario = study.scenarios[0].prepared(shortcuts=True)
    table = simulate(scenario, scenario.span(range(2))).records
    return np.array([table[name].to_numpy() for name in ("estimate", "truth", "fold_truth")])


@pytest.mark.parametrize(
    ("generator", "learner"),
    [
        (NUMBERS, make_pipeline(StandardScaler(), Ridge())),
        (NUMBERS, make_pipeline(PolynomialFeatures(), Ridge())),
        (NUMBERS, RidgeCV()),
        (NUMBERS, KNeighborsRegressor(3)),
        (NUMBERS, ExtraTreeRegressor()),
        (Curve(), Ridge()),
        (GaussianClasses(3, 2.0, n_classes=3), GaussianNB()),
    ],
    ids=repr,
)
def test_the_ways_of_large_jobs_change_no_answer(monkeypatch, generator, learner):
    metrics = ["mse", "r2", "mae"] if generator.task == "regression" else ["error", "brier"]
    expected = records(generator, learner, SCHEMES, 20, metrics=metrics, test_points=20)
    assert np.isfinite(expected[:2]).all()
    monkeypatch.setattr(fitter, "PREDICTIONS_AT_ONCE", 130)
    monkeypatch.setattr(scores, "MANY_PREDICTIONS", 0)
    found = records(generator, learner, SCHEMES, 20, metrics=metrics, test_points=20)
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("generator", "learner", "scheme"),
    [
        (GaussianClasses(3, 2.0), GaussianNB(), LOO),
        (GaussianClasses(3, 2.0), GaussianNB(), BiasCorrected(LOO)),
        (Linear(3), Ridge(), LeavePOut(1)),
    ],
    ids=["fold truth", "corrected", "a called splitter"],
)
def test_no_array_of_splits_by_rows_is_formed(generator, learner, scheme):
    n = 3000
    records(generator, learner, {"scheme": scheme}, 20)
    tracemalloc.start()
    try:
        records(generator, learner, {"scheme": scheme}, n)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * n**2 / 2
