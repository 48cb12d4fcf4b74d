"""The schemes that are more than a split, against their definitions and published figures."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression, r_regression
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, RepeatedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import cvstudy
from cvstudy import schemes
from cvstudy.core.samples import Samples
from cvstudy.generators import GaussianClasses
from cvstudy.metrics import scorer_for
from cvstudy.schemes import BiasCorrected, Bootstrap, Leaky, NotNested, Resubstitution, bootstrap
from tests.by_hand import (
    fold_losses,
    fold_models,
    pooled,
    records_of,
    small_study,
    squared_errors,
)

CV = KFold(4, shuffle=True)
RULES = ["naive", "out-of-bag", ".632", ".632+"]
EVERY_SCHEME = {
    "plain": CV,
    "training": Resubstitution(),
    "corrected": BiasCorrected(CV),
    "leaky": Leaky(CV),
    "not nested": NotNested(),
    "forest's own": schemes.OutOfBag(),
} | {rule: Bootstrap(6, rule) for rule in [*RULES, "optimism"]}
OF_CLASSES = {"pairs": schemes.LeavePairOut(9), "rebalanced": schemes.Rebalanced(CV)}
EVERY_SCHEME |= OF_CLASSES


def selecting(last):
    return make_pipeline(SelectKBest(f_regression, k=2), last)


def tuned_ridge():
    grid = {"alpha": [0.1, 30.0]}
    return GridSearchCV(Ridge(), grid, cv=KFold(2, shuffle=True), scoring="neg_mean_squared_error")


def estimates(study, replicate=1):
    return records_of(study).query(f"replicate == {replicate}").set_index("scheme").estimate


def test_the_contract_covers_every_public_scheme():
    covered = {type(scheme).__name__ for scheme in EVERY_SCHEME.values()}
    assert set(schemes.__all__) - covered == {"Scheme", "k_sweep"}


@pytest.mark.parametrize("name", EVERY_SCHEME)
def test_scheme_contract(name):
    special = {"not nested": tuned_ridge(), "forest's own": RandomForestRegressor(4)}
    learner = special.get(name, selecting(Ridge()))
    arguments = {"learners": {"m": learner}, "metrics": ["mse", "r2"]}
    if name in OF_CLASSES:
        classes = {"g": GaussianClasses(3, 1)}
        arguments = {"generators": classes, "learners": {"m": GaussianNB()}, "metrics": ["auc"]}
    study = small_study(schemes={name: EVERY_SCHEME[name]}, **arguments)
    records = records_of(study)
    assert (records.status == "ok").all()
    assert (records.gap == records.estimate - records.truth).all()
    sample = study.scenarios[0].source.replicate(0).samples
    assert (records.fits == study.schemes[name].count_fits(sample)).all()
    refitted = records_of(study, shortcuts=False)
    pd.testing.assert_frame_equal(records, refitted, atol=1e-8, rtol=1e-8)
    larger = small_study(
        schemes={"first": CV, "renamed": EVERY_SCHEME[name]}, **arguments, replicates=5
    )
    same_cells = records_of(larger).query("scheme == 'renamed' and replicate < 3")
    assert same_cells.estimate.tolist() == records.estimate.tolist()


def test_training_error_and_burmans_correction():
    study = small_study(
        learners={"m": Ridge()},
        schemes={k: EVERY_SCHEME[k] for k in ("plain", "training", "corrected")},
    )
    sample, found = study.sample("g", 23, 1), estimates(study)
    training = squared_errors(Ridge().fit(sample.X, sample.y), sample).mean()
    on_all_rows = sum(
        len(test) / 23 * squared_errors(model, sample).mean()
        for model, _, test in fold_models(sample, "plain")
    )
    assert found["training"] == pytest.approx(training)
    assert found["corrected"] == pytest.approx(found["plain"] + training - on_all_rows)


@pytest.mark.parametrize("learner", [Ridge(), DecisionTreeRegressor(max_depth=2)], ids=repr)
def test_bootstrap_rules_follow_their_definitions(learner):
    study = small_study(
        learners={"m": learner}, schemes={rule: Bootstrap(15, rule) for rule in RULES}
    )
    sample, found = study.sample("g", 23, 1), estimates(study)
    fitted = fold_models(sample, "naive")
    assert all(len(train) == 23 and len(set(train)) + len(test) == 23 for _, train, test in fitted)
    losses = np.array([squared_errors(model, sample) for model, _, _ in fitted])
    unseen = np.array([np.isin(np.arange(23), test) for _, _, test in fitted])
    out_of_bag = np.ma.array(losses, mask=~unseen).mean(axis=0).mean()
    predicted = sample.learner("m").fit(sample.X, sample.y).predict(sample.X)
    training = np.mean((predicted - sample.y) ** 2)
    chance = np.mean((predicted[:, None] - sample.y) ** 2)
    capped = min(out_of_bag, chance)
    weight = 0.632 / (1 - 0.368 * (capped - training) / (chance - training))
    expected = [
        losses.mean(),
        out_of_bag,
        0.368 * training + 0.632 * out_of_bag,
        0.368 * training + 0.632 * out_of_bag + (weight - 0.632) * (capped - training),
    ]
    np.testing.assert_allclose(found[RULES], expected)


def test_the_632_plus_rule_treats_accuracy_as_one_minus_error():
    study = small_study(
        generators={"g": GaussianClasses(3, 1.0)},
        learners={"m": KNeighborsClassifier(1)},
        schemes={"s": Bootstrap(10)},
        metrics=["error", "accuracy"],
    )
    np.testing.assert_allclose(records_of(study).groupby("replicate").estimate.sum(), 1)


def test_leaky_selects_on_all_rows_with_the_same_folds():
    study = small_study(
        learners={"m": selecting(Ridge())}, schemes={"plain": CV, "leaky": Leaky(CV)}, replicates=6
    )
    for row in records_of(study).query("scheme == 'leaky'").itertuples():
        sample = study.sample("g", 23, row.replicate)
        leaked = SelectKBest(f_regression, k=2).fit_transform(sample.X, sample.y)
        predicted = cross_val_predict(Ridge(), leaked, sample.y, cv=sample.splits("plain"))
        assert row.estimate == pytest.approx(np.mean((predicted - sample.y) ** 2))


def test_not_nested_is_the_searchs_best_score_and_skips_other_learners():
    study = small_study(
        learners={"m": tuned_ridge(), "plain": Ridge()}, schemes={"own": NotNested(), "nested": CV}
    )
    records, sample = records_of(study), study.sample("g", 23, 1)
    found = records.query("replicate == 1 and learner == 'm'").set_index("scheme").estimate
    assert found["own"] == pytest.approx(-sample.learner("m").fit(sample.X, sample.y).best_score_)
    assert found["nested"] == pytest.approx(pooled(fold_losses(sample, "nested")))
    assert set(records.query("learner == 'plain'").scheme) == {"nested"}


def test_a_repeated_scheme_pools_within_each_repeat_and_fold_mean_averages_folds():
    study = small_study(
        generators={"g": GaussianClasses(3, 1.0)},
        learners={"m": GaussianNB()},
        schemes={"s": RepeatedKFold(n_splits=2, n_repeats=3)},
        metrics=["auc", cvstudy.FoldMean("auc")],
        n=41,
    )
    sample = study.sample("g", 41, 1)
    folds = [
        (
            sample.y[test],
            GaussianNB().fit(sample.X[train], sample.y[train]).predict_proba(sample.X[test])[:, 1],
        )
        for train, test in sample.splits("s")
    ]
    by_repeat = [roc_auc_score(*np.hstack(folds[at : at + 2])) for at in (0, 2, 4)]
    by_fold = [roc_auc_score(*fold) for fold in folds]
    np.testing.assert_allclose(estimates(study), [np.mean(by_repeat), np.mean(by_fold)])


def test_the_selection_leak_of_the_elements_of_statistical_learning():
    learner = make_pipeline(SelectKBest(r_regression, k=100), KNeighborsClassifier(1))
    five = KFold(5, shuffle=True)
    study = small_study(
        generators={"g": cvstudy.generators.NoSignal(5000, "classification", fixed_counts=True)},
        learners={"m": learner},
        schemes={"proper": five, "leaky": Leaky(five)},
        n=50,
        replicates=60,
    )
    records = records_of(study)
    found = records.groupby("scheme").estimate.agg(["mean", "sem"])
    assert records.truth.tolist() == [0.5] * 120
    for scheme, published in (("leaky", 0.03), ("proper", 0.5)):
        assert abs(found["mean"][scheme] - published) < 4 * found["sem"][scheme]


def test_the_bootstrap_figures_of_the_elements_of_statistical_learning():
    study = small_study(
        generators={"g": GaussianClasses(2, 0.0)},
        learners={"m": KNeighborsClassifier(1)},
        schemes={rule: Bootstrap(50, rule) for rule in ("naive", ".632", ".632+")},
        n=50,
        replicates=1000,
        test_points=20,
    )
    found = records_of(study).groupby("scheme").estimate.agg(["mean", "sem"])
    # The book's 0.184 is ½·e⁻¹, the limit of ½(1 − 1/n)ⁿ.
    for rule, known in (("naive", 0.5 * 0.98**50), (".632", 0.316), (".632+", 0.48)):
        assert abs(found["mean"][rule] - known) < 4 * found["sem"][rule]


def test_leaky_refuses_preprocessing_that_it_cannot_reach():
    learner = TransformedTargetRegressor(selecting(Ridge()))
    with pytest.raises(cvstudy.InputError, match="inside a TransformedTargetRegressor"):
        small_study(learners={"m": learner}, schemes={"s": Leaky(CV)})


@pytest.mark.parametrize("metric", ["mse", "r2", "mae", "error", "brier", "f1", "own"])
def test_the_no_information_rate_is_taken_over_all_pairs(metric, monkeypatch):
    monkeypatch.setattr(bootstrap, "MAX_PAIRS", 3000)
    rng, n = np.random.default_rng(0), 300
    n_classes = 2 * (metric in ("error", "brier", "f1"))
    y = np.sort(rng.integers(2, size=n) if n_classes else rng.normal(size=n))
    predicted = np.eye(2)[y] * 0.8 + 0.1 if metric == "brier" else 1.0 * y
    if not n_classes:
        predicted = 0.8 * predicted + 0.3
    sample = Samples(np.zeros((1, n, 1)), y[None], np.arange(2) if n_classes else None)
    scorer = scorer_for(mean_absolute_error if metric == "own" else metric, sample)
    every_pair = scorer.score(np.tile(y, n), predicted.repeat(n, axis=0), np.array([0, n * n]))
    # Ten partners a row, one of them the row itself, would be too low.
    assert bootstrap._over_pairs(scorer, y, predicted, n_classes) == pytest.approx(
        every_pair[0], rel=0.02 if metric == "own" else 1e-10
    )
