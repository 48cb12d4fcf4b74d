import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

import cvstudy
from cvstudy.engine.simulate import simulate
from cvstudy.generators import Custom, GaussianClasses, Linear
from cvstudy.schemes import Bootstrap
from tests.by_hand import fold_losses, fold_models, pooled, records_of, small_study

KEYS = ["generator", "n", "learner", "scheme", "metric", "replicate"]


def wavy(n, rng):
    X = rng.normal(size=(n, 3))
    return X, np.sin(X[:, 0]) + rng.normal(size=n)


def linear_risk(model):
    return 1 + np.sum((model.coef_ - 3**-0.5) ** 2) + model.intercept_**2


@pytest.mark.parametrize("shortcuts", [True, False])
def test_every_column_of_a_row_can_be_redone(shortcuts):
    study = small_study(learners={"m": Ridge()}, schemes=cvstudy.k_sweep([5]), fold_truth=True)
    row, sample = records_of(study, shortcuts=shortcuts).iloc[2], study.sample("g", 23, 2)
    losses, sizes = fold_losses(sample, "5-fold"), np.array([5, 5, 5, 4, 4])
    means = np.array([one.mean() for one in losses])
    truth = linear_risk(Ridge().fit(sample.X, sample.y))
    risks = [linear_risk(model) for model, _, _ in fold_models(sample, "5-fold")]
    expected = {
        "k": 5,
        "replicate": 2,
        "estimate": pooled(losses),
        "truth": truth,
        "truth_se": 0,
        "gap": pooled(losses) - truth,
        "fold_truth": np.average(risks, weights=sizes),
        "fold_sd": means.std(ddof=1),
        "fits": 5,
        "train_size": 23 - 23 / 5,
        "rows_fitted": 4 * 23,
        "mean_sq_loss": np.mean(np.concatenate(losses) ** 2),
        "mean_sq_fold": np.average(means**2, weights=sizes**2),
        "mean_fold": np.average(means, weights=sizes**2),
        "fold_weight": np.sum((sizes / 23) ** 2),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-9)


def test_a_sampled_truth_uses_fresh_points_that_learners_share():
    learners = {"m": Ridge(), "tree": ExtraTreeRegressor(max_features=1)}
    study = small_study(generators={"g": Custom(wavy, "regression")}, learners=learners)
    for row in records_of(study).itertuples():
        sample = study.sample("g", 23, row.replicate)
        X, y = sample.test
        losses = (sample.learner(row.learner).fit(sample.X, sample.y).predict(X) - y) ** 2
        assert row.truth == pytest.approx(losses.mean())
        assert row.truth_se == pytest.approx(losses.std(ddof=1) / np.sqrt(2000))
    first, second = (study.sample("g", 23, replicate) for replicate in (0, 1))
    assert not np.isin(first.test.y, [*second.test.y, *first.y]).any()


def test_adding_anything_changes_no_existing_number():
    learners = {"ridge": Ridge(), "tree": ExtraTreeRegressor(max_features=1)}
    generators = {"g": Linear(3), "own": Custom(wavy, "regression")}
    schemes = cvstudy.k_sweep([3, "loo"]) | {"boot": Bootstrap(4)}
    small = small_study(generators=generators, learners=learners, schemes=schemes, n=12)
    large = small_study(
        generators={"new": Linear(2)} | generators,
        learners={"new": LinearRegression()} | learners,
        schemes=cvstudy.k_sweep([2]) | schemes,
        metrics=["mae", "mse"],
        n=[10, 12],
        replicates=5,
    )
    expected = records_of(small)
    found = expected[KEYS].merge(records_of(large))[expected.columns]
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_rows_do_not_depend_on_how_replicates_are_batched():
    study = small_study(
        learners={"m": Ridge()},
        schemes=cvstudy.k_sweep([2, 7, "loo"]),
        metrics=["mse", "r2"],
        partitions=2,
        fold_truth=True,
    )
    scenario = study.scenarios[0].prepared(shortcuts=True)
    whole = simulate(scenario, scenario.span(range(300))).records.to_pandas()
    for replicates in (range(7, 8), range(250, 263)):
        part = simulate(scenario, scenario.span(replicates)).records.to_pandas()
        expected = whole[whole.replicate.isin(replicates)].reset_index(drop=True)
        pd.testing.assert_frame_equal(part, expected, check_exact=True)


def test_samples_and_folds_differ_between_replicates_seeds_and_names():
    def fingerprint(name="g", replicate=0, seed=5):
        sample = small_study(generators={name: Linear(3)}, seed=seed).sample(name, 23, replicate)
        return sample.y[0], tuple(sample.splits("3-fold")[0][1])

    found = [fingerprint(), fingerprint("h"), fingerprint(seed=6)]
    found += [fingerprint(replicate=replicate) for replicate in (1, 256)]
    assert all(len(set(column)) == 5 for column in zip(*found, strict=True))


def test_only_random_splits_vary_over_partitions():
    schemes = cvstudy.k_sweep([3, "loo"]) | {"in order": KFold(3)}
    records = records_of(small_study(schemes=schemes, partitions=3))
    assert ((records.partition_var > 0) == (records.scheme == "3-fold")).all()
    assert records.estimate.equals(records_of(small_study(schemes=schemes)).estimate)


@pytest.mark.filterwarnings("ignore")
def test_a_one_class_training_set_marks_its_row_and_is_not_redrawn():
    study = small_study(
        generators={"g": GaussianClasses(2, 1.0, prior=0.15)},
        learners={"m": LogisticRegression()},
        n=12,
        replicates=30,
    )
    records = records_of(study)
    for row in records.itertuples():
        sample = study.sample("g", 12, row.replicate)
        fails = any(len(set(sample.y[train])) == 1 for train, _ in sample.splits("3-fold"))
        assert ("class" in row.status) == fails == np.isnan(row.estimate)
    assert len(records) == 30
    assert 0 < (records.status == "ok").sum() < 30


def test_text_labels_reach_the_learner_as_the_user_wrote_them():
    def draw(n, rng):
        y = rng.integers(0, 3, n)
        return rng.normal(size=(n, 2)) + y[:, None], np.array(["oak", "ash", "elm"])[y]

    learner = ExtraTreeClassifier(max_depth=2, class_weight={"oak": 5, "ash": 1, "elm": 1})
    study = small_study(generators={"g": Custom(draw, "classification")}, learners={"m": learner})
    row, sample = records_of(study).iloc[0], study.sample("g", 23, 0)
    assert row.estimate == pytest.approx(pooled(fold_losses(sample, "3-fold")))
    predicted = sample.learner("m").fit(sample.X, sample.y).predict(sample.test.X)
    assert row.truth == pytest.approx(np.mean(predicted != sample.test.y))


@pytest.mark.filterwarnings("ignore")
def test_a_failure_to_give_probabilities_leaves_other_metrics_alone():
    rare = {
        "generators": {"g": GaussianClasses(2, 2.0, prior=0.12)},
        "learners": {"m": LinearDiscriminantAnalysis()},
        "schemes": cvstudy.k_sweep([2]),
        "n": 16,
        "replicates": 30,
        "intervals": ["pointwise"],
    }
    alone = records_of(small_study(metrics=["error"], **rare))
    both = records_of(small_study(metrics=["error", "log_loss"], **rare))
    pd.testing.assert_frame_equal(both[both.metric == "error"], alone, check_exact=True)
    assert (both.status[both.metric == "log_loss"] != "ok").sum() > (alone.status != "ok").sum()


@pytest.mark.filterwarnings("ignore")
def test_a_failed_second_partition_has_no_variance():
    study = small_study(
        generators={"g": GaussianClasses(2, 3.0, prior=0.12)},
        learners={"m": LogisticRegression()},
        schemes=cvstudy.k_sweep([2]),
        replicates=60,
        partitions=2,
    )
    spreads = records_of(study).query("status == 'ok'").partition_var
    assert spreads.isna().any()
    assert spreads.max() < 0.05
