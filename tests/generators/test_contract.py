"""What every generator promises."""

import pickle

import numpy as np
import pytest
from sklearn.model_selection import KFold

from cvstudy import generators
from cvstudy.engine.fingerprint import fingerprint
from tests.by_hand import records_of, small_study
from tests.generators.cases import ALL, block_of, linear_learner, metrics_for, tree_learner, truths

every_generator = pytest.mark.parametrize("generator", ALL.values(), ids=ALL)


def test_every_public_generator_has_a_case():
    public = set(generators.__all__) - {"Generator", "Points", "predictions_at"}
    assert {type(generator).__name__ for generator in ALL.values()} == public


@every_generator
def test_a_draw_has_n_finite_rows_and_follows_its_stream(generator):
    first, other = (generator.draw(37, np.random.default_rng(seed)) for seed in (1, 2))
    again = pickle.loads(pickle.dumps(generator)).draw(37, np.random.default_rng(1))
    assert [len(part) for part in first] == [37] * len(first)
    assert first[0].ndim == 2 and np.isfinite(first[0]).all()
    assert all(np.array_equal(a, b) for a, b in zip(first, again, strict=True))
    assert not np.array_equal(first[1], other[1])


@every_generator
@pytest.mark.parametrize("learner_for", [linear_learner, tree_learner])
def test_a_truth_is_the_same_in_any_batch_and_beside_any_metric(generator, learner_for):
    learner, block, before = (
        learner_for(generator),
        block_of(generator, size=3),
        fingerprint(generator),
    )
    together = truths(generator, learner, block, test_size=201)
    for metric in metrics_for(generator):
        alone = truths(generator, learner, block[1:2], [metric], test_size=201)[metric]
        risk = together[metric]
        assert (alone.value[0], alone.se[0], alone.exact) == (risk.value[1], risk.se[1], risk.exact)
        assert np.isfinite(risk.value).all()
        # Without a signal, any points give the slope 0.
        is_certain = isinstance(generator, generators.NoSignal) and metric == "calibration_slope"
        assert is_certain or ((risk.se == 0).all() if risk.exact else (risk.se > 0).all())
    assert fingerprint(generator) == before


@every_generator
def test_a_sampled_truth_can_be_redone_from_its_test_points(generator):
    metric = "mse" if generator.task == "regression" else "error"
    study = small_study(
        generators={"g": generator},
        learners={"m": tree_learner(generator)},
        schemes={"s": KFold(2)},
        n=40,
        replicates=2,
        test_points=200,
    )
    row, sample = records_of(study, shortcuts=False).iloc[1], study.sample("g", 40, 1)
    test = sample.test
    predicted = sample.learner("m").fit(sample.X, sample.y).predict(test.X)
    if test.probabilities is not None:
        losses = 1 - test.probabilities[np.arange(len(predicted)), predicted]
    elif test.mean is not None:
        losses = (test.mean - predicted) ** 2 + test.noise_variance
    else:
        losses = (test.y - predicted) ** 2 if metric == "mse" else test.y != predicted
    allowed = 1e-10 if row.truth_se else 4 * losses.std() / np.sqrt(len(losses)) + 1e-10
    assert abs(row.truth - losses.mean()) < allowed


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("linear", "Linear(p=3, noise=0.5, signal=2)"),
        ("curve", "Curve(function=exp, noise=0.2, low=-1, high=2)"),
        ("shifted", "Shifted(train=Linear(p=3), test=Linear(p=3, coefficients=[1], mean=2))"),
        ("custom", "Custom(named_classes, 'classification')"),
        ("table", "Table(442 rows, 10 features)"),
        ("resampled table", "Table(442 rows, 10 features, replace=True)"),
        ("nonlinear", "Nonlinear(p=3, signal=2, nonlinearity=0.5, prevalence=0.4)"),
    ],
)
def test_repr_shows_what_is_not_a_default(name, text):
    assert repr(ALL[name]) == text


def test_repr_abbreviates_long_lists():
    text = repr(generators.Linear(500, coefficients=np.arange(500)))
    assert text == "Linear(p=500, coefficients=[0, 1, 2, 3, 4, 5, ... 500 in all])"


def test_only_independent_rows_of_the_tested_population_are_called_iid():
    dependent = {"plane", "coin", "clustered", "clustered labels", "shifted", "custom groups"}
    dependent |= {name for name, generator in ALL.items() if generator.continues_sample}
    assert {name for name, generator in ALL.items() if not generator.iid} == dependent
