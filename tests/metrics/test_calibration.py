"""Calibration against independent logistic fits, and metrics with an ideal value."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import cvstudy
from cvstudy import InputError, Metric
from cvstudy.advice.advised import Advised
from cvstudy.core.samples import Points
from cvstudy.generators import Logistic
from cvstudy.metrics import scorer_for
from cvstudy.metrics.resolve import named_scorer
from cvstudy.schemes import Bootstrap
from tests.by_hand import small_study
from tests.generators.cases import block_of

SLOPE, INTERCEPT = (named_scorer(f"calibration_{part}", 2) for part in ("slope", "intercept"))
EPSILON = np.finfo(float).eps


def by_hand(y, p, weights=None):
    x = logit(p.clip(EPSILON, 1 - EPSILON))
    fit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-13)
    fit.fit((x[:, None] - x.mean()) / x.std(), y, sample_weight=weights)
    slope = fit.coef_.item() / x.std()
    return slope, brentq(lambda a: np.average(y - expit(a + x), weights=weights), -99, 99)


def scores(*folds):
    y, p = map(np.concatenate, zip(*folds, strict=True))
    starts = np.cumsum([0, *(len(one[0]) for one in folds)])
    both = [s.score(y.astype(int), np.column_stack([1 - p, p]), starts) for s in (SLOPE, INTERCEPT)]
    return np.transpose(both)


def fold(rng, size, stretch, shift):
    """The first four rows keep the classes from being separated."""
    x = np.r_[-1, 1, -1, 1, rng.normal(size=size)]
    y = np.r_[0, 0, 1, 1, rng.random(size) < expit(3 * x[4:] - 1)]
    return y, expit(stretch * x + shift)


@settings(max_examples=25)
@given(
    seed=st.integers(0, 1000),
    stretch=st.sampled_from([1e-3, 1, -2, 8, 100]),
    shift=st.sampled_from([0, -8, 3]),
)
def test_each_segment_is_a_logistic_fit_and_the_same_as_alone(seed, stretch, shift):
    rng = np.random.default_rng(seed)
    folds = [fold(rng, 5, stretch, shift), fold(rng, 200, 1, 0), fold(rng, 40, stretch, shift)]
    found = scores(*folds)
    np.testing.assert_allclose(found, [by_hand(*one) for one in folds], rtol=1e-6, atol=1e-7)
    assert found.tolist() == [scores(one)[0].tolist() for one in folds]


@pytest.mark.parametrize("stretch", [1e-6, 1e6], ids=["nearly constant", "0 or 1"])
def test_extreme_probabilities_have_a_fit(stretch):
    rng = np.random.default_rng(0)
    assert np.isfinite(scores(*(fold(rng, 10, stretch, -1) for _ in range(300)))).all()


def test_weights_are_those_of_a_weighted_fit():
    rng = np.random.default_rng(0)
    (y, p), weights = fold(rng, 50, 2, 1), rng.dirichlet(np.ones(54))
    found = [s.weighted(y, np.column_stack([1 - p, p])[None], weights) for s in (SLOPE, INTERCEPT)]
    assert np.ravel(found) == pytest.approx(by_hand(y, p, weights))


def test_the_slopes_error_is_that_of_the_information_matrix():
    rng = np.random.default_rng(0)
    # Rare events put the log odds far from 0, which ties the slope to the intercept.
    x = rng.normal(-2, 1, 20_000)
    p, design = expit(x), np.column_stack([np.ones(len(x)), x])
    covariance = np.linalg.inv(design.T * p * (1 - p) @ design)
    points = Points(None, 1 * (rng.random(len(x)) < p))
    _, error = SLOPE.risk(points, np.column_stack([1 - p, p])[None])
    assert error.item() == pytest.approx(np.sqrt(covariance[1, 1]), rel=0.05)


@pytest.mark.parametrize(
    ("y", "p", "has_intercept"),
    [
        ([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4], True),
        ([1, 1, 0, 0], [0.1, 0.2, 0.3, 0.4], True),
        ([0, 0, 1, 1], [0.1, 0.2, 0.2, 0.4], True),
        ([0, 1, 0, 1], [0.3] * 4, True),
        ([1, 1], [0.2, 0.6], False),
        ([0, 1, 0, 1], [0.1, 0.2, 0.3, np.nan], False),
        ([], [], False),
    ],
)
def test_separation_leaves_the_slope_undefined_and_other_segments_alone(y, p, has_intercept):
    other = fold(np.random.default_rng(0), 20, 1, 0)
    (slope, intercept), neighbour = scores((np.array(y), np.array(p)), other)
    assert np.isnan(slope) and np.isfinite(intercept) == has_intercept
    assert neighbour.tolist() == scores(other)[0].tolist()


def observed_over_expected(y, probabilities):
    return y.mean() / probabilities[:, 1].mean()


def test_a_metric_may_have_an_ideal_value_instead_of_a_direction():
    samples = block_of(Logistic(2)).samples
    scorer = scorer_for(cvstudy.FoldMean(Metric(observed_over_expected, ideal=1)), samples)
    assert (scorer.ideal, SLOPE.ideal, INTERCEPT.ideal) == (1, 1, 0)
    with pytest.raises(InputError, match="`ideal`"):
        scorer_for(observed_over_expected, samples)
    with pytest.raises(InputError, match="leave one of them out"):
        Metric(observed_over_expected, ideal=1, greater_is_better=False)
    for ideal in ("1", np.nan, True):
        with pytest.raises(InputError, match="finite number"):
            Metric(observed_over_expected, ideal=ideal)


@pytest.mark.parametrize("metric", ["calibration_slope", Metric(observed_over_expected, ideal=1)])
def test_what_needs_a_direction_refuses_an_ideal_value(metric):
    parts = {"generators": {"g": Logistic(2)}, "learners": {"m": LogisticRegression()}}
    for scheme in (Bootstrap(5, ".632+"), Advised(metric)):
        with pytest.raises(InputError, match="best at 1"):
            small_study(**parts, schemes={"s": scheme}, metrics=[metric])
    X, y = Logistic(2).draw(40, np.random.default_rng(0))
    with pytest.raises(InputError, match=r"best at 1.*use 'brier'"):
        cvstudy.advise(LogisticRegression(), X, y, metric=metric)


def test_the_advice_names_the_loss_behind_a_negated_one():
    X, y = Logistic(2).draw(40, np.random.default_rng(0))
    with pytest.raises(InputError, match="use 'log_loss'"):
        cvstudy.advise(LogisticRegression(), X, y, metric="neg_log_loss")
