from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from cvstudy import InputError, Results, k_sweep
from cvstudy.generators import Linear
from cvstudy.records.schema import CELL
from tests.analysis.recordings import (
    assert_near,
    cell,
    error_over_spread,
    only_row,
    recording_of,
    results_of,
    run,
)


def rejections_of(difference, truth, p_value, alpha=0.05):
    """Return the rejections of a learner whose estimate and truth exceed its rival's so."""
    own, rival = cell(difference, truth, learner="b"), cell(np.zeros_like(difference), learner="a")
    tests = own[[*CELL, "replicate"]].assign(test="z", rival="a", p_value=np.ravel(p_value), fits=1)
    settings = pd.DataFrame([{"alpha": alpha}])
    return Results(replace(recording_of(rival, own), tests=tests, settings=settings)).rejections()


def z_tests(effect, studies, replicates):
    """The truths' difference varies as much as the estimates', which is the hard case."""
    difference, truth = np.random.default_rng(0).normal(effect, 1, (2, studies, replicates))
    return rejections_of(difference, truth, 2 * norm.sf(np.abs(difference)))


@pytest.mark.parametrize(("effect", "measures"), [(0, "size"), (1, "power"), (-2, "power")])
def test_a_z_test_has_its_known_size_and_power(effect, measures):
    table = z_tests(effect, 200, 300)
    exact = norm.sf(norm.isf(0.025) - effect) + norm.sf(norm.isf(0.025) + effect)
    assert abs(table.rejected.mean() - exact) < 4 * table.rejected.sem()
    assert abs(table.true_difference.mean() - effect) < 4 * table.true_difference.sem()
    for column in ("rejected", "true_difference", "effect"):
        assert error_over_spread(table, column) == pytest.approx(1, abs=0.2)
    assert (table.measures == measures).mean() > 0.98


def test_at_the_limit_each_verdict_is_given_one_time_in_twenty():
    shares = z_tests(0.3, 1000, 200).measures.value_counts(normalize=True)
    assert np.allclose(shares[["size", "power"]], 0.05, atol=4 * np.sqrt(0.05 * 0.95 / 1000))


def test_few_replicates_cannot_tell():
    assert set(z_tests(0, 20, 50).measures) == {"cannot tell"}


def test_identical_learners_measure_size():
    assert only_row(rejections_of(np.zeros(100), 0.0, np.ones(100))).measures == "size"


def test_failures_are_counted_and_left_out():
    row = only_row(
        rejections_of([1, 1, np.nan, 1, 1], [1, 9, 9, 2, 3], [0.1, np.nan, 0, 0.3, 0.2], 0.2)
    )
    assert (row.replicates, row.failed, row.true_difference, row.fits) == (3, 2, 2, 21)
    assert row.rejected == pytest.approx(2 / 3)


def test_without_tests_it_names_the_argument():
    with pytest.raises(InputError, match=r"Study\(tests="):
        results_of(cell([1.0, 2.0])).rejections()


def test_the_plain_t_test_rejects_equal_learners_far_too_often_and_the_corrected_one_does_not():
    learners = {
        str(i): make_pipeline(make_column_transformer(("passthrough", [i])), LinearRegression())
        for i in (0, 1)
    }
    tests = ["paired_t", "corrected_t"]
    results = run(Linear(2), learners, k_sweep([10], repeats=5), 50, 400, tests=tests)
    table = results.rejections()
    plain, corrected = table.itertuples()
    assert set(table.measures) == {"size"}
    assert_near(table, "true_difference", 0)
    assert plain.rejected - 4 * plain.rejected_mcse > 0.2
    assert corrected.rejected - 2 * corrected.rejected_mcse < 0.05
