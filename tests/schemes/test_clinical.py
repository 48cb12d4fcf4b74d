"""The optimism bootstrap, leave-pair-out and rebalanced folds, against their definitions."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as ms
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from cvstudy import InputError
from cvstudy.generators import GaussianClasses, Linear, NoSignal
from cvstudy.schemes import Bootstrap, LeavePairOut, Rebalanced, leave_pair_out
from tests.by_hand import fold_models, records_of, small_study

LOO = ms.LeaveOneOut()
LEARNERS = [LinearDiscriminantAnalysis(), KNeighborsClassifier(3)]


def study_of(scheme, learner=LEARNERS[0], **changes):
    parts = {"generators": {"g": GaussianClasses(3, 1)}, "metrics": ["auc"], "n": 16}
    return small_study(schemes={"s": scheme}, learners={"m": learner}, **parts | changes)


def chances(model, X):
    return model.predict_proba(X)[:, 1]


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_optimism_is_the_gain_of_each_fit_on_its_own_resample(learner):
    study = study_of(Bootstrap(6, "optimism"), learner, metrics=["auc", "brier"], n=30)
    sample, rows = study.sample("g", 30, 1), records_of(study).query("replicate == 1")
    X, y = sample.X, sample.y
    fitted = [(chances(model, X), drawn) for model, drawn, _ in fold_models(sample, "s")]
    for metric, score in {"auc": roc_auc_score, "brier": brier_score_loss}.items():
        optimism = np.mean([score(y[drawn], p[drawn]) - score(y, p) for p, drawn in fitted])
        expected = score(y, chances(sample.learner("m").fit(X, y), X)) - optimism
        assert rows.set_index("metric").estimate[metric] == pytest.approx(expected)
    assert (rows.fits == 7).all()


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_leave_pair_out_ranks_every_pair_by_the_model_without_it(learner):
    study = study_of(LeavePairOut(), learner, n=12)
    sample, row = study.sample("g", 12, 1), records_of(study).iloc[1]
    wins = []
    for pair in map(list, product(*(np.flatnonzero(sample.y == label) for label in (0, 1)))):
        model = sample.learner("m").fit(np.delete(sample.X, pair, 0), np.delete(sample.y, pair))
        wins.append((1 + np.sign(np.diff(chances(model, sample.X[pair])))) / 2)
    assert (row.estimate, row.fits, row.train_size) == pytest.approx((np.mean(wins), len(wins), 10))


def test_random_pairs_are_distinct_unbiased_and_at_most_all():
    schemes = {"all": LeavePairOut(), "few": LeavePairOut(8), "many": LeavePairOut(1000)}
    study = small_study(
        generators={"g": GaussianClasses(2, 1, fixed_counts=True)},
        learners={"m": LEARNERS[0]},
        schemes=schemes,
        metrics=["auc"],
        n=12,
        replicates=300,
    )
    for replicate in range(10):
        assert len({tuple(test) for _, test in study.sample("g", 12, replicate).splits("few")}) == 8
    found = records_of(study).pivot(index="replicate", columns="scheme", values="estimate")
    assert found["many"].equals(found["all"])
    gaps = found["few"] - found["all"]
    assert abs(gaps.mean()) < 4 * gaps.sem()


@pytest.mark.parametrize(
    "cv", [LOO, ms.RepeatedKFold(n_splits=5, n_repeats=2), ms.ShuffleSplit(4, train_size=0.7)]
)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_rebalancing_drops_the_fewest_rows_that_equalise_the_class_counts(cv, n_classes):
    generators = {"g": GaussianClasses(3, 1, n_classes=n_classes)}
    study = study_of(Rebalanced(cv), generators=generators, metrics=["error"], n=30)
    sample = study.sample("g", 30, 1)
    plain = sample.splits(cv)
    least = np.min([np.bincount(sample.y[train]) for train, _ in plain], axis=0)
    for (train, test), (kept, same_test) in zip(plain, sample.splits("s"), strict=True):
        assert list(test) == list(same_test)
        assert list(kept) == [row for row in train if row in kept]
        assert list(np.bincount(sample.y[kept])) == list(least)
    wrong = [m.predict(sample.X[test]) != sample.y[test] for m, _, test in fold_models(sample, "s")]
    assert records_of(study).estimate[1] == pytest.approx(np.concatenate(wrong).mean())


def test_the_dropped_row_is_any_of_the_other_class():
    sample = study_of(Rebalanced(LOO), n=400).sample("g", 400, 0)
    splits = sample.splits("s")
    dropped = np.ravel([np.setdiff1d(np.arange(400), np.r_[train, test]) for train, test in splits])
    assert (sample.y[dropped] != sample.y).all()
    assert abs(dropped.mean() - 199.5) < 4 * np.arange(400).std() / np.sqrt(400)
    assert len(set(dropped)) > 200


@pytest.mark.filterwarnings("ignore::cvstudy.StudyWarning")
@pytest.mark.parametrize("scheme", [LeavePairOut(), LeavePairOut(3), Rebalanced(LOO)])
def test_a_sample_with_one_positive_fails_alone_and_the_batch_changes_nothing(scheme):
    rare = {"generators": {"g": NoSignal(2, prior=0.15)}, "n": 12}
    study = study_of(scheme, DummyClassifier(), replicates=12, **rare)
    records = records_of(study)
    positives = np.array([study.sample("g", 12, at).y.sum() for at in range(12)])
    assert {0, 1, 2} <= set(positives)
    assert list(records.status == "ok") == list(positives > 1)
    assert records.status[positives == 1].str.startswith("split: ").all()
    block = next(study.scenarios[0].source.blocks(range(12)))
    for at in np.flatnonzero(positives > 1):
        together, alone = scheme.splits(block).pairs(at), scheme.splits(block[at : at + 1]).pairs(0)
        assert [list(train) for train, _ in together] == [list(train) for train, _ in alone]
    pd.testing.assert_frame_equal(records, records_of(study, shortcuts=False))


@pytest.mark.filterwarnings("ignore::cvstudy.StudyWarning")
def test_a_later_sample_with_too_many_pairs_fails_alone(monkeypatch):
    study = study_of(LeavePairOut(), replicates=8)
    monkeypatch.setattr(leave_pair_out, "MAX_SPLITS", 63)
    is_even = [study.sample("g", 16, at).y.sum() == 8 for at in range(8)]
    assert any(is_even)
    assert list(records_of(study).status.str.contains("64 pairs")) == is_even


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: LeavePairOut(0), "pairs=0"),
        (lambda: LeavePairOut(10**6), "200,000 or less"),
        (lambda: study_of(LeavePairOut(), n=1000), r"limit is 200,000.*pairs=1000"),
        (lambda: study_of(LeavePairOut(), n=3), "larger n"),
        (lambda: study_of(LeavePairOut(), metrics=["brier"]), "only the AUC"),
        (lambda: study_of(LeavePairOut(), generators={"g": NoSignal(2, n_classes=3)}), "are 3"),
        (lambda: small_study(schemes={"s": LeavePairOut()}), "regression"),
        (lambda: small_study(generators={"g": Linear(2)}, schemes={"s": Rebalanced(LOO)}), "alone"),
        (lambda: study_of(Rebalanced(LOO), n=10_000), "fewer splits"),
        (lambda: study_of(Rebalanced(ms.KFold(20))), "needs 20 folds"),
        (lambda: Rebalanced(5), "not a splitter"),
    ],
)
def test_what_cannot_be_served_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_on_noise_pooled_leave_one_out_collapses_and_the_others_stay_at_one_half():
    """Austin, Pe'er and Korem report 0.00, and 0.48 when rebalanced, for one such sample."""
    study = small_study(
        generators={"g": NoSignal(10)},
        learners={"m": LogisticRegression(C=1e-4)},
        schemes={"pooled": LOO, "pairs": LeavePairOut(100), "rebalanced": Rebalanced(LOO)},
        metrics=["roc_auc"],
        n=100,
        replicates=100,
    )
    found = study.run(n_jobs=1, progress=False).summary().set_index("scheme")
    assert found.estimate["pooled"] < 0.005
    for row in found.loc[["pairs", "rebalanced"]].itertuples():
        assert abs(row.estimate - 0.5) < 4 * row.estimate_mcse < 0.05


def test_other_metrics_skip_leave_pair_out(tmp_path):
    def both(metrics):
        schemes = {"pairs": LeavePairOut(20), "loo": LOO}
        classes = {"generators": {"g": NoSignal(2)}, "learners": {"m": LogisticRegression()}}
        return small_study(**classes, schemes=schemes, metrics=metrics).run(1, tmp_path)

    alone = both(["auc"]).records
    results = both(["brier", "auc"])
    cells = results.summary()[["scheme", "metric"]].to_numpy().tolist()
    assert cells == [["pairs", "auc"], ["loo", "brier"], ["loo", "auc"]]
    assert results.records.query("metric == 'auc'").estimate.tolist() == alone.estimate.tolist()
    assert results.report(tmp_path).exists()
