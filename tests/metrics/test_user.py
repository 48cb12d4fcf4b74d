"""Users' own metrics."""

import math
from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor

from cvstudy import InputError, Metric
from cvstudy.core.samples import Samples
from cvstudy.generators import Custom, GaussianClasses
from cvstudy.metrics import scorer_for
from cvstudy.schemes import Resubstitution
from tests.by_hand import records_of, small_study

RESPONSES = Samples(None, np.array([[0.1, 0.7, 0.2, 0.4]]))
LABELS = Samples(None, np.array([[0, 1]]), np.arange(2))


def yes_or_no(n, rng):
    X, y = GaussianClasses(2, 2).draw(n, rng)
    return X, np.array(["no", "yes"])[y]


def brier(y, probabilities):
    return (probabilities[:, 1] - (y == "yes")) ** 2


def spoiler(y, predicted):
    predicted -= y
    y[:] = 0
    return predicted**2


def assert_twins(records, columns=("estimate", "truth")):
    own, named = (records[records.metric == name][list(columns)] for name in ("own", "named"))
    assert own.to_numpy() == pytest.approx(named.to_numpy())


@pytest.mark.parametrize(
    ("own", "named"),
    [
        (lambda y, predicted: y != predicted, "error"),
        (partial(sk.f1_score, pos_label="yes"), "f1"),
        (sk.roc_auc_score, "auc"),
        (sk.log_loss, "log_loss"),
        (brier, "brier"),
        (Metric(lambda y, p: brier(y, p).mean(), needs="probabilities"), "brier"),
    ],
)
def test_a_function_of_text_labels_equals_its_named_twin(own, named):
    study = small_study(
        generators={"g": Custom(yes_or_no, "classification")},
        learners={"m": LogisticRegression()},
        metrics={"own": own, "named": named},
        replicates=2,
        test_points=100,
    )
    assert_twins(records_of(study, shortcuts=False))


def test_a_function_that_changes_its_arguments_spoils_no_other_metric():
    study = small_study(metrics={"own": spoiler, "named": "mse"})
    assert_twins(records_of(study, shortcuts=False), ["estimate", "fold_sd"])


@pytest.mark.parametrize(
    ("function", "samples", "traits"),
    [
        (sk.r2_score, RESPONSES, ("labels", True, False)),
        (sk.max_error, RESPONSES, ("labels", False, False)),
        (spoiler, RESPONSES, ("labels", False, True)),
        (sk.matthews_corrcoef, LABELS, ("labels", True, False)),
        (sk.average_precision_score, LABELS, ("scores", True, False)),
        (sk.hinge_loss, LABELS, ("scores", False, False)),
        (sk.brier_score_loss, LABELS, ("probabilities", False, False)),
    ],
)
def test_input_direction_and_kind_are_found(function, samples, traits):
    scorer = scorer_for(function, samples)
    assert (scorer.needs, scorer.greater_is_better, scorer.per_row) == traits


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("function", [sk.precision_score, sk.roc_auc_score, sk.log_loss])
def test_what_scikit_learn_calls_undefined_is_nan_and_not_zero(function):
    scorer = scorer_for(function, LABELS)
    predicted = np.full((2, 2), 0.5) if scorer.needs == "probabilities" else np.zeros(2)
    assert np.isnan(scorer.score(np.zeros(2, int), predicted, np.array([0, 2]))).all()


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (3, "not a metric"),
        (lambda estimator, X, y: 0, "make_scorer"),
        (lambda y: 0, "cannot be called"),
        (lambda y, predicted: np.zeros(2), r"shape \(2,\)"),
        (lambda y, predicted: np.mean(y - predicted), "direction is unknown"),
        (Metric(sk.r2_score, needs="scores"), "regression does not give"),
    ],
)
def test_a_bad_metric_is_refused(metric, message):
    with pytest.raises(InputError, match=message):
        scorer_for(metric, RESPONSES)


def odds_ratio(y, predicted):
    counts = [int(((y == a) & (predicted == b)).sum()) for a in (0, 1) for b in (0, 1)]
    return counts[0] * counts[3] / (counts[1] * counts[2])


def log_error(y, predicted):
    return [math.log(abs(a - b)) for a, b in zip(y, predicted, strict=True)]


@pytest.mark.filterwarnings("ignore")
def test_a_metric_may_be_undefined_on_perfect_predictions():
    classes = {"generators": {"g": GaussianClasses(2, 2.0)}, "learners": {"m": GaussianNB()}}
    results = small_study(**classes, metrics=[odds_ratio], n=60).run(1)
    assert results.recording.metrics.greater_is_better.item()
    assert results.records.estimate.min() > 1

    schemes = {"seen": Resubstitution(), "unseen": KFold(2)}
    study = small_study(
        learners={"m": KNeighborsRegressor(1)}, schemes=schemes, metrics=[log_error]
    )
    assert records_of(study).status.tolist() == ["undefined score"] * 3 + ["ok"] * 3


def test_a_loss_that_looks_at_other_rows_is_refused():
    with pytest.raises(InputError, match="depends on the other rows"):
        small_study(metrics=[lambda y, predicted: (y - predicted) ** 2 / y.var()])


def test_a_function_of_whole_sets_is_examined_in_few_replicates_and_summarised_from_those():
    calls = []

    def own(y, predicted):
        calls.append(len(y))
        return np.mean(np.abs(y - predicted))

    study = small_study(
        metrics={"own": own, "twin": sk.mean_absolute_error},
        replicates=302,
        test_points=100,
        intervals=["corrected_t"],
    )
    results = study.run(1)
    slow, twin = (results.records.query(f"metric == '{name}'") for name in ("own", "twin"))
    examined = [*range(10), 100, 200, 300]
    for column in ("truth_se", "fold_sd"):
        assert slow.replicate[slow[column].notna()].tolist() == examined
        assert slow[column].dropna().tolist() == pytest.approx(twin[column].iloc[examined].tolist())
    assert calls.count(95) == 20 * len(examined)
    assert slow.gap.tolist() == pytest.approx(twin.gap.tolist())

    row = results.summary().set_index("metric").loc["own"]
    assert row.rmse**2 == pytest.approx((slow.gap**2).mean() - (slow.truth_se**2).mean())
    assert row.fold_sd == pytest.approx(slow.fold_sd.mean())
    # The truth's noise is allowed for in every replicate, as it is for the twin.
    misses = results.coverage().query("target == 'conditional'").coverage
    assert misses.iloc[0] == pytest.approx(misses.iloc[1], abs=0.005)


def test_a_function_of_whole_sets_counts_its_undefined_folds():
    def own(y, predicted):
        return sk.r2_score(y, predicted)

    records = records_of(small_study(metrics=[own], schemes={"uneven": KFold(20)}))
    assert records.undefined_folds.tolist() == [17] * 3
