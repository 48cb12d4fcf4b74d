"""What every named metric promises: scikit-learn's value, or NaN where there is none."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold

from cvstudy import FoldMean, InputError
from cvstudy.core.samples import Points
from cvstudy.generators import GaussianClasses, Linear
from cvstudy.metrics.resolve import ALIASES, CALIBRATION, NAMES, named_scorer
from cvstudy.schemes import Bootstrap
from tests.by_hand import fold_models, records_of, small_study

REGRESSION = {
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "mae": sk.mean_absolute_error,
    "r2": sk.r2_score,
}
CLASSIFICATION = {
    "error": sk.zero_one_loss,
    "accuracy": sk.accuracy_score,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "f1": sk.f1_score,
    "f1_macro": partial(sk.f1_score, average="macro"),
    "auc": partial(sk.roc_auc_score, multi_class="ovr"),
    "log_loss": sk.log_loss,
    "brier": sk.brier_score_loss,
}
TWINS = REGRESSION | CLASSIFICATION
CASES = [(name, 0) for name in REGRESSION] + [
    (name, n_classes)
    for name in CLASSIFICATION
    for n_classes in (2, 3, 9)
    if name != "f1" or n_classes == 2
]
every_metric = pytest.mark.parametrize(("name", "n_classes"), CASES)


def fold(scorer, n_classes, size, rng):
    """Return responses with every class, and predictions with ties and zero probabilities."""
    if n_classes == 0:
        y = 1e6 + rng.normal(size=size)
        return y, y + rng.normal(size=size)
    y = rng.permutation(np.r_[:n_classes, rng.integers(n_classes, size=size)])
    votes = rng.multinomial(3, np.full(n_classes, 1 / n_classes), len(y)) + np.eye(n_classes)[y]
    votes[0] = np.eye(n_classes)[y[0] - 1] * 4
    outputs = {"labels": 1.0 * votes.argmax(axis=1), "scores": votes[:, 1]}
    return y, outputs.get(scorer.needs, votes / 4)


def score(scorer, y, predicted):
    return scorer.score(np.array(y), np.array(predicted, float), np.array([0, len(y)]))[0]


def test_every_name_has_a_twin():
    assert set(TWINS) == set(NAMES) - set(CALIBRATION)


@every_metric
@settings(max_examples=4)
@given(sizes=st.lists(st.integers(2, 30), min_size=2, max_size=3), seed=st.integers(0, 1000))
def test_each_segment_scores_as_in_scikit_learn_and_as_it_does_alone(name, n_classes, sizes, seed):
    scorer, rng = named_scorer(name, n_classes), np.random.default_rng(seed)
    folds = [fold(scorer, n_classes, size, rng) for size in sizes]
    y, predicted = map(np.concatenate, zip(*folds, strict=True))
    found = scorer.score(y, predicted, np.cumsum([0, *(len(one[0]) for one in folds)]))
    assert found == pytest.approx([TWINS[name](*one) for one in folds], rel=1e-9)
    assert list(found) == [score(scorer, *one) for one in folds]


@every_metric
def test_traits_and_truths_agree_with_the_score(name, n_classes):
    scorer = named_scorer(name, n_classes)
    y, predicted = fold(scorer, n_classes, 200, np.random.default_rng(0))
    value = score(scorer, y, predicted)
    assert (value > score(scorer, y, predicted[::-1])) == scorer.greater_is_better
    assert scorer.risk(Points(None, y), predicted[None])[0] == pytest.approx([value])
    if scorer.per_row:
        assert scorer.losses(y, predicted).mean() == pytest.approx(value)
    if name != "auc":
        weights = np.random.default_rng(1).dirichlet(np.ones(len(y)))
        expected = TWINS[name](y, predicted, sample_weight=weights)
        assert scorer.weighted(y, predicted[None], weights) == pytest.approx([expected])


@every_metric
def test_an_empty_segment_is_undefined_and_leaves_its_neighbour_alone(name, n_classes):
    scorer = named_scorer(name, n_classes)
    y, predicted = fold(scorer, n_classes, 10, np.random.default_rng(0))
    found = scorer.score(y, predicted, np.array([0, 0, len(y), len(y)]))
    assert np.isnan(found[[0, 2]]).all() and found[1] == score(scorer, y, predicted)


@pytest.mark.parametrize(
    ("name", "n_classes", "y", "predicted"),
    [
        ("r2", 0, [0.1], [0.2]),
        ("r2", 0, [0.1] * 3, [0.1, 0.2, 0.3]),
        ("auc", 2, [1, 1], [0.2, 0.3]),
        ("auc", 3, [0, 1], [[1, 0, 0], [0, 1, 0]]),
        ("f1", 2, [0, 0], [0, 0]),
        ("f1_macro", 3, [0, 1], [0, 1]),
        ("balanced_accuracy", 2, [0, 0], [0, 1]),
    ],
)
def test_an_undefined_score_is_nan(name, n_classes, y, predicted):
    assert np.isnan(score(named_scorer(name, n_classes), y, predicted))


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_study_pools_and_averages_folds_as_scikit_learn_does(n_classes):
    names = [name for name, count in CASES if count == n_classes]
    study = small_study(
        generators={"g": GaussianClasses(3, 2, n_classes=n_classes) if n_classes else Linear(3)},
        learners={"m": LogisticRegression() if n_classes else Ridge()},
        schemes={"s": KFold(3, shuffle=True)},
        metrics=[*names, *map(FoldMean, names)],
        n=61,
        replicates=2,
    )
    found = records_of(study, shortcuts=False).query("replicate == 1").set_index("metric").estimate
    sample = study.sample("g", 61, 1)
    fitted = fold_models(sample, "s")
    methods = {"labels": "predict", "scores": "decision_function", "probabilities": "predict_proba"}
    for name in names:
        method = methods[named_scorer(name, n_classes).needs]
        folds = [(sample.y[test], getattr(m, method)(sample.X[test])) for m, _, test in fitted]
        pooled = TWINS[name](*map(np.concatenate, zip(*folds, strict=True)))
        averaged = np.mean([TWINS[name](*one) for one in folds])
        assert [found[name], found[f"fold-mean {name}"]] == pytest.approx([pooled, averaged])


@pytest.mark.parametrize(
    ("name", "n_classes", "message"),
    [
        ("msa", 0, "'mse', 'rmse'"),
        ("auc", 0, "use mse"),
        ("mse", 2, "use error"),
        ("f1", 3, "macro"),
        ("roc_auc", 3, "use 'roc_auc_ovr'"),
        ("roc_auc_ovr", 2, "use 'roc_auc'"),
        ("calibration_slope", 3, "two classes"),
        ("neg_log_loss", 0, "use mse"),
        ("average", 2, "get_scorer_names"),
    ],
)
def test_a_metric_that_does_not_apply_is_refused_with_those_that_do(name, n_classes, message):
    with pytest.raises(InputError, match=message):
        named_scorer(name, n_classes)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_scikit_learns_names_mean_what_its_scorers_do(n_classes):
    other = "roc_auc" if n_classes == 3 else "roc_auc_ovr"
    names = [a for a, own in ALIASES.items() if (own, n_classes) in CASES and a != other]
    study = small_study(
        generators={"g": GaussianClasses(3, 2, n_classes=n_classes) if n_classes else Linear(3)},
        learners={"m": LogisticRegression() if n_classes else Ridge()},
        schemes={"s": KFold(3, shuffle=True), "mixed": Bootstrap(4, ".632+")},
        metrics={name: FoldMean(name) for name in names}
        | {f"own {name}": FoldMean(ALIASES[name]) for name in names},
        n=61,
        replicates=2,
    )
    results, sample = study.run(n_jobs=1, progress=False, shortcuts=False), study.sample("g", 61, 1)
    rows = results.records.query("replicate == 1").set_index(["metric", "scheme"]).sort_index()
    fitted = fold_models(sample, "s")
    for name in names:
        scores = [sk.get_scorer(name)(m, sample.X[test], sample.y[test]) for m, _, test in fitted]
        assert rows.estimate[name, "s"] == pytest.approx(np.mean(scores))
        sign, own = -1 if name.startswith("neg_") else 1, rows.loc[f"own {name}"]
        found = rows.loc[name, ["estimate", "truth", "truth_se"]]
        np.testing.assert_allclose(found, own[found.columns] * [sign, sign, 1])
    assert results.recording.metrics.set_index("metric").greater_is_better[names].all()
