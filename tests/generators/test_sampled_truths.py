"""A sampled truth is unbiased, and `truth_se` is its standard error."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error

from cvstudy import generators as g
from cvstudy.fitting.fitter import Fitter
from cvstudy.metrics import scorer_for
from tests.by_hand import small_study
from tests.generators import cases
from tests.generators.cases import ALL, block_of, truths

DRAWS = 200


def redrawn_truths(generator, learner, metrics, size):
    """Return, by metric, the values and errors of one model's truth on many sets of points."""
    sample, rng = block_of(generator).samples, np.random.default_rng(3)
    scorers = [scorer_for(metric, sample) for metric in metrics]
    models = Fitter(learner, sample, frozenset(scorer.needs for scorer in scorers)).full
    sets = [generator.test_points(sample, size, rng) for _ in range(DRAWS)]
    at_all = models.predict(0, np.concatenate([points.X for points in sets]))
    found = {}
    for scorer in scorers:
        parts = np.split(at_all[scorer.needs], DRAWS, axis=1)
        risks = [scorer.risk(points, part) for points, part in zip(sets, parts, strict=True)]
        found[scorer.name] = np.array(risks)[..., 0].T
    return found


def assert_calibrated(values, errors):
    excess = (values - values.mean()) ** 2 * DRAWS / (DRAWS - 1) - errors**2
    assert abs(excess.mean()) < 4 * excess.std() / np.sqrt(DRAWS)


@pytest.mark.parametrize(
    "name",
    [
        *("sparse", "given", "uneven", "logistic", "steep", "classes", "plane", "three", "curve"),
        *("friedman", "clustered", "ar, too few lags", "walk with lags", "drift"),
        *("wider", "three wider"),
    ],
)
def test_test_points_centre_on_the_exact_truth_with_the_stated_error(name):
    generator = ALL[name]
    learner = cases.linear_learner(generator)
    metrics = [m for m in cases.metrics_for(generator) if m not in ("accuracy", "f1", "brier")]
    if name == "steep":
        # With one feature, any points give the same slope, and there is no error to measure.
        metrics.remove("calibration_slope")
    exact = truths(generator, learner, block_of(generator), metrics)
    for metric, (values, errors) in redrawn_truths(generator, learner, metrics, 600).items():
        assert_calibrated(values, errors)
        if exact[metric].exact:
            gap = values.mean() - exact[metric].value[0]
            assert abs(gap) < 4 * values.std() / np.sqrt(DRAWS), metric


@pytest.mark.parametrize("name", ["curve", "plane", "ar", "custom", "custom groups"])
def test_the_error_is_calibrated_for_a_tree(name):
    generator = ALL[name]
    metrics = ["mse", "r2"] if generator.task == "regression" else ["error", "auc"]
    found = redrawn_truths(generator, cases.tree_learner(generator), metrics, 600)
    for values, errors in found.values():
        assert_calibrated(values, errors)


def test_the_error_of_a_whole_set_function_allows_for_groups():
    def mean_absolute(y, predicted):
        return np.abs(y - predicted).mean()

    generator = ALL["custom groups"]
    found = redrawn_truths(generator, cases.tree_learner(generator), [mean_absolute], 600)
    assert_calibrated(*found["mean_absolute"])


@pytest.mark.parametrize(("generator", "gain"), [(g.Curve(), 5), (g.GaussianClasses(2, 2), 3)])
def test_stratified_points_beat_as_many_fresh_rows(generator, gain):
    metric = "mse" if generator.task == "regression" else "error"
    plain, block = g.Custom(generator.draw, generator.task), block_of(generator)
    stratified, fresh = (
        truths(one, cases.tree_learner(generator), block, [metric])[metric]
        for one in (generator, plain)
    )
    assert stratified.se[0] * gain < fresh.se[0]
    assert abs(stratified.value[0] - fresh.value[0]) < 4 * fresh.se[0]


def test_a_function_of_whole_sets_agrees_with_the_exact_truth_of_its_named_twin():
    generator = ALL["sparse"]
    learner, metrics = cases.linear_learner(generator), ["mae", mean_absolute_error]
    exact, sampled = truths(generator, learner, block_of(generator), metrics).values()
    assert abs(exact.value[0] - sampled.value[0]) < 4 * sampled.se[0]


def test_the_summarys_rmse_does_not_move_with_the_number_of_test_points():
    def run(test_points):
        study = small_study(
            generators={"g": g.Custom(g.Linear(3).draw, "regression")},
            learners={"m": Ridge()},
            n=100,
            replicates=1000,
            test_points=test_points,
        )
        results = study.run(n_jobs=1, progress=False)
        return results.summary().iloc[0], np.sqrt((results.records.gap**2).mean())

    (few, uncorrected), (many, _) = run(40), run(2000)
    allowed = 4 * np.hypot(few.rmse_mcse, many.rmse_mcse)
    assert abs(few.rmse - many.rmse) < allowed < uncorrected - many.rmse
