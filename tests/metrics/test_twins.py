"""scikit-learn's metric functions and scorers, computed for many sets at once."""

import warnings
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score

import cvstudy
from cvstudy import FoldMean
from cvstudy.core.arrays import starts_of
from cvstudy.core.samples import Points, Samples
from cvstudy.generators import GaussianClasses
from cvstudy.metrics import scorer_for
from tests.by_hand import records_of, small_study

TWO, WORDS, THREE = np.arange(2), np.array(["no", "yes"]), np.array([2, 5, 9])
SIZES = np.array([1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 6, 9, 40])
SHARES = (sk.precision_score, sk.recall_score, sk.f1_score, sk.jaccard_score)
CASES = [
    *((f, None) for f in (sk.mean_squared_error, sk.root_mean_squared_error, sk.max_error)),
    *((f, None) for f in (sk.mean_absolute_error, sk.median_absolute_error, sk.r2_score)),
    *((f, None) for f in (sk.mean_squared_log_error, sk.root_mean_squared_log_error)),
    *((f, None) for f in (sk.explained_variance_score, sk.mean_absolute_percentage_error)),
    (partial(sk.mean_pinball_loss, alpha=0.9), None),
    *((f, WORDS) for f in (sk.accuracy_score, sk.zero_one_loss, sk.hamming_loss)),
    *(
        (f, classes)
        for f in (sk.matthews_corrcoef, sk.cohen_kappa_score, sk.balanced_accuracy_score)
        for classes in (TWO, THREE)
    ),
    (partial(sk.balanced_accuracy_score, adjusted=True), THREE),
    *((f, TWO) for f in SHARES),
    *((partial(f, average="macro"), THREE) for f in SHARES),
    (partial(sk.f1_score, pos_label="no"), WORDS),
    (partial(sk.fbeta_score, beta=2), TWO),
    (partial(sk.recall_score, zero_division=1), TWO),
    *((partial(sk.precision_score, average=how), THREE) for how in ("micro", "weighted")),
    *(
        (partial(sk.precision_score, average=how, zero_division=value), THREE)
        for how in ("macro", "weighted")
        for value in (0, 1, np.nan)
    ),
    *((f, TWO) for f in (sk.roc_auc_score, sk.average_precision_score)),
    (partial(sk.average_precision_score, pos_label="no"), WORDS),
    *((f, classes) for f in (sk.log_loss, sk.brier_score_loss) for classes in (WORDS, THREE)),
    (partial(sk.log_loss, labels=THREE), THREE),
]


def awkward_rows(needs, classes):
    """Few distinct values give ties, constant sets and absent classes."""
    rng, rows = np.random.default_rng(0), SIZES.sum()
    if classes is None:
        return rng.choice([-0.5, 0, 0.5, 2], rows), rng.choice([-1, 0, 0.5, 2, 2], rows)
    y, labels = rng.integers(len(classes), size=(2, rows))
    if needs == "probabilities":
        weights = rng.integers(3, size=(rows, len(classes))) + np.eye(len(classes))[labels]
        return y, weights / weights.sum(axis=1, keepdims=True)
    return y, 1.0 * (labels if needs == "labels" else rng.integers(4, size=rows))


def theirs(function, needs, classes, y, predicted):
    if classes is not None:
        y, predicted = (
            classes[y],
            classes[predicted.astype(int)] if needs == "labels" else predicted,
        )
    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", UndefinedMetricWarning)
        try:
            value = function(y, predicted)
        except (ValueError, UndefinedMetricWarning):
            return np.nan
    return value if np.isfinite(value) else np.nan


def bound(function, classes):
    y = np.arange(1.0, 7) if classes is None else np.arange(len(classes))
    with warnings.catch_warnings(action="ignore"):
        return scorer_for(function, Samples(None, y[None], classes))


@pytest.mark.parametrize(("function", "classes"), CASES)
def test_a_twin_equals_scikit_learn_on_awkward_sets(function, classes):
    scorer = bound(function, classes)
    assert not scorer.is_slow
    (y, predicted), starts = awkward_rows(scorer.needs, classes), starts_of(SIZES)
    expected = [
        theirs(function, scorer.needs, classes, y[a:b], predicted[a:b]) for a, b in pairwise(starts)
    ]
    np.testing.assert_allclose(scorer.score(y, predicted, starts), expected, 1e-10, 1e-12)


@pytest.mark.parametrize(
    ("function", "classes"),
    [
        (partial(sk.cohen_kappa_score, weights="quadratic"), THREE),
        (partial(sk.f1_score, average="macro", labels=[2, 5]), THREE),
        (partial(sk.log_loss, normalize=False), TWO),
        (sk.mean_absolute_error, THREE),
        ("roc_auc_ovo", THREE),
        # With one of these labels in a set, scikit-learn takes that one for the positive class.
        (sk.make_scorer(sk.brier_score_loss, response_method="predict_proba"), THREE[:2]),
        (cvstudy.Metric(sk.average_precision_score), THREE),
    ],
)
def test_what_no_twin_covers_is_left_to_the_function(function, classes):
    assert bound(function, classes).is_slow


def test_the_auc_of_three_classes_is_undefined_on_scores_that_are_not_probabilities():
    function, y = partial(sk.roc_auc_score, multi_class="ovr"), np.arange(12) % 3
    scores = np.random.default_rng(0).dirichlet(np.ones(3), 12)
    scores[6:] = np.log(scores[6:])
    expected = [theirs(function, "scores", THREE, y[:6], part) for part in (scores[:6], scores[6:])]
    assert np.isnan(expected).tolist() == [False, True]
    scorer = bound(function, THREE)
    assert not scorer.is_slow
    np.testing.assert_allclose(scorer.score(y, scores, np.array([0, 6, 12])), expected)


def test_an_empty_set_or_a_failed_fit_spoils_no_other_set():
    y, predicted = np.array([0, 1, 1, 0, 1]), np.array([0, np.nan, 1, 0, 1])
    found = bound(sk.matthews_corrcoef, TWO).score(y, predicted, np.array([0, 2, 2, 5]))
    np.testing.assert_array_equal(found, [np.nan, np.nan, 1])


def test_the_truth_and_its_error_are_those_of_the_function_itself():
    rng = np.random.default_rng(0)
    points, scores = Points(None, rng.integers(2, size=3000)), rng.normal(size=(2, 3000))
    slow = bound(lambda y, score: sk.average_precision_score(y, score), TWO)
    np.testing.assert_allclose(
        bound(sk.average_precision_score, TWO).risk(points, scores), slow.risk(points, scores)
    )


@pytest.mark.parametrize(
    ("n_classes", "scorers"),
    [
        (0, ["neg_median_absolute_error", sk.get_scorer("r2"), "d2_absolute_error_score"]),
        (3, ["precision_macro", sk.get_scorer("roc_auc_ovr"), sk.get_scorer("neg_log_loss")]),
        (2, ["recall", "average_precision", sk.get_scorer("neg_brier_score"), "d2_brier_score"]),
        (
            2,
            [
                sk.make_scorer(sk.average_precision_score, response_method=method, pos_label=0)
                for method in ("decision_function", "predict_proba")
            ],
        ),
    ],
)
def test_scorers_and_their_names_give_what_cross_val_score_gives(n_classes, scorers):
    generator = {"generators": {"g": GaussianClasses(3, 2, n_classes=n_classes or 2)}}
    study = small_study(
        **generator if n_classes else {},
        learners={"m": LogisticRegression() if n_classes else Ridge()},
        metrics={str(at): FoldMean(one) for at, one in enumerate(scorers)},
        n=90,
        replicates=2,
    )
    results, sample = study.run(1, shortcuts=False), study.sample("g", 90, 0)
    assert results.recording.metrics.greater_is_better.all()
    model, folds = sample.learner("m"), sample.splits("3-fold")
    for at, scorer in enumerate(scorers):
        (row,) = results.records.query(f"replicate == 0 and metric == '{at}'").itertuples()
        scores = cross_val_score(model, sample.X, sample.y, cv=folds, scoring=scorer)
        truth = sk.get_scorer(scorer)(model.fit(sample.X, sample.y), *sample.test)
        assert (row.estimate, row.truth) == pytest.approx((scores.mean(), truth))


def test_a_scorer_is_named_after_its_function_and_sign():
    study = small_study(metrics=[sk.get_scorer("neg_max_error"), "explained_variance"])
    assert set(records_of(study).metric) == {"neg_max_error", "explained_variance"}


def test_the_advice_aims_a_scorer_at_the_positive_class():
    X, y = GaussianClasses(2, 1.0, 0.75).draw(120, np.random.default_rng(0))
    by_name, by_function = (
        cvstudy.advise(LogisticRegression(), X, WORDS[y], metric=metric)
        for metric in ("recall", sk.recall_score)
    )
    assert by_name.estimate == by_function.estimate < 0.5
