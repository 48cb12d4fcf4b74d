import numpy as np
import pytest
from scipy.stats import chi2_contingency
from sklearn import model_selection as ms
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.tree import ExtraTreeClassifier

import cvstudy
from cvstudy.core.randomness import Stream, seeded
from cvstudy.core.samples import Block, Samples
from cvstudy.generators import Custom, GaussianClasses
from cvstudy.schemes.cross_validation import CrossValidation
from cvstudy.schemes.splitters import obstacle
from tests.by_hand import fold_losses, grouped_classes, pooled, records_of, small_study


class EveryOther:
    """A user's splitter: masks, no base class and no get_n_splits."""

    def split(self, X, y=None, groups=None):
        odd = np.arange(len(X)) % 2 == 1
        yield odd, ~odd
        yield ~odd, odd


DRAWN_AS_ARRAYS = [
    ms.KFold(4, shuffle=True),
    ms.RepeatedKFold(n_splits=3, n_repeats=2),
    ms.StratifiedKFold(4, shuffle=True),
    ms.RepeatedStratifiedKFold(n_splits=3, n_repeats=2),
    ms.ShuffleSplit(3),
    ms.ShuffleSplit(2, test_size=0.3, train_size=7),
    ms.StratifiedShuffleSplit(3, test_size=0.3),
    ms.StratifiedShuffleSplit(2, test_size=4, train_size=7),
    ms.GroupKFold(3, shuffle=True),
    ms.GroupShuffleSplit(3),
    ms.GroupShuffleSplit(2, train_size=3, test_size=2),
]
DETERMINED = [
    ms.KFold(4),
    ms.KFold(4, shuffle=True, random_state=3),
    ms.StratifiedKFold(4),
    ms.ShuffleSplit(1, test_size=0.25, random_state=1),
    ms.LeaveOneOut(),
    ms.TimeSeriesSplit(3),
    ms.TimeSeriesSplit(3, max_train_size=8, gap=2, test_size=3),
    ms.GroupKFold(3),
    ms.LeaveOneGroupOut(),
    ms.StratifiedGroupKFold(3),
]
OTHERS = [ms.LeavePGroupsOut(2), ms.StratifiedGroupKFold(3, shuffle=True), EveryOther()]
GROUPED = {"g": Custom(grouped_classes, "classification")}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "cv", DRAWN_AS_ARRAYS + DETERMINED + OTHERS, ids=lambda cv: type(cv).__name__
)
def test_rows_can_be_redone_with_scikit_learn(cv):
    learners = {"m": RidgeClassifier(), "tree": ExtraTreeClassifier(max_features=1)}
    study = small_study(
        generators=GROUPED, learners=learners, schemes={"s": cv}, n=33, replicates=2
    )
    for row in records_of(study).itertuples():
        losses = fold_losses(study.sample("g", 33, row.replicate), "s", row.learner)
        assert row.estimate == pytest.approx(pooled(losses), abs=1e-12)
        assert row.fits == len(losses)
        if len(losses) > 1:
            assert row.fold_sd == pytest.approx(np.std([one.mean() for one in losses], ddof=1))


def test_leave_p_out_can_be_redone_with_scikit_learn():
    study = small_study(learners={"m": Ridge()}, schemes={"s": ms.LeavePOut(2)}, n=9)
    row = records_of(study).iloc[2]
    assert row.fits == 36
    assert row.estimate == pytest.approx(
        pooled(fold_losses(study.sample("g", 9, 2), "s")), abs=1e-9
    )


@pytest.mark.filterwarnings("ignore:The groups parameter")
@pytest.mark.parametrize("cv", DETERMINED, ids=lambda cv: type(cv).__name__)
def test_a_splitter_with_no_open_seed_gives_its_own_splits(cv):
    study = small_study(generators=GROUPED, learners={"m": RidgeClassifier()}, schemes={"s": cv})
    for replicate in range(3):
        sample = study.sample("g", 23, replicate)
        expected = cv.split(sample.X, sample.y, sample.groups)
        for (train, test), (own_train, own_test) in zip(sample.splits("s"), expected, strict=True):
            assert train.tolist() == own_train.tolist()
            assert test.tolist() == sorted(own_test)


@pytest.mark.filterwarnings("ignore:The groups parameter")
@pytest.mark.parametrize("cv", DRAWN_AS_ARRAYS, ids=lambda cv: type(cv).__name__)
def test_splits_drawn_as_arrays_are_distributed_as_scikit_learns(cv):
    y = np.array([2, 0, 0, 1, 2, 0, 1, 0, 1, 2, 0, 0, 1, 2, 0, 1, 0, 0])
    groups = np.array([5, 5, 1, 1, 1, 2, 3, 3, 4, 4, 4, 4, 6, 6, 7, 7, 7, 2])
    size, X = 300, np.zeros((18, 1))
    samples = Samples([X] * size, np.tile(y, (size, 1)), np.arange(3), np.tile(groups, (size, 1)))
    drawn = CrossValidation(cv).splits(Block(samples, range(size), Stream((0,))))
    ours = [list(drawn.pairs(sample)) for sample in range(size)]
    theirs = [list(seeded(cv, seed).split(X, y, groups)) for seed in range(size)]

    def shapes(draws):
        """Each split's place, and what the splitter promises about its two sides."""
        if "Group" in type(cv).__name__:
            summary = lambda rows: len(set(groups[rows]))  # noqa: E731
        elif "Stratified" in type(cv).__name__:
            summary = lambda rows: tuple(np.bincount(y[rows]))  # noqa: E731
        else:
            summary = len
        return {(i, summary(a), summary(b)) for draw in draws for i, (a, b) in enumerate(draw)}

    def times_tested(draws):
        return np.bincount(np.concatenate([draw[-1][1] for draw in draws]), minlength=18)

    assert shapes(ours) == shapes(theirs)
    assert all(not set(train) & set(test) for draw in ours for train, test in draw)
    if "Group" in type(cv).__name__:
        assert all(not set(groups[a]) & set(groups[b]) for draw in ours for a, b in draw)
    one_a_group = np.unique(groups, return_index=True)[1]
    table = np.array([times_tested(ours), times_tested(theirs)])[:, one_a_group]
    assert chi2_contingency(table).pvalue > 1e-4


def test_groups_reach_an_inner_search():
    search = ms.GridSearchCV(RidgeClassifier(), {"alpha": [0.1, 100]}, cv=ms.GroupKFold(2))
    study = small_study(
        generators=GROUPED, learners={"m": search}, schemes={"s": ms.GroupKFold(2)}, n=60
    )
    row, sample = records_of(study).iloc[1], study.sample("g", 60, 1)
    predicted = ms.cross_val_predict(
        search, sample.X, sample.y, cv=sample.splits("s"), params={"groups": sample.groups}
    )
    assert row.estimate == pytest.approx(np.mean(predicted != sample.y))


@pytest.mark.filterwarnings("ignore")
def test_a_class_smaller_than_k_is_counted_and_the_run_goes_on():
    study = small_study(
        generators={"g": GaussianClasses(2, 1.0, prior=0.2)},
        learners={"m": ExtraTreeClassifier()},
        schemes=cvstudy.k_sweep([5], stratify=True),
        metrics=["auc", cvstudy.FoldMean("auc")],
        replicates=12,
    )
    records = records_of(study)
    positives = np.array([study.sample("g", 23, replicate).y.sum() for replicate in range(12)])
    pooled_auc, fold_mean = (rows for _, rows in records.groupby("metric"))
    assert 0 < (positives < 5).sum() < 12
    assert pooled_auc.warning.str.contains("fewer rows").tolist() == (positives < 5).tolist()
    assert pooled_auc.undefined_folds.tolist() == np.maximum(5 - positives, 0).tolist()
    assert (fold_mean.status == "undefined score").tolist() == (positives < 5).tolist()
    assert fold_mean.estimate.isna().tolist() == (positives < 5).tolist()


def test_sweep_names():
    names = cvstudy.k_sweep([2, "loo"]) | cvstudy.k_sweep([10], stratify=True)
    names |= cvstudy.k_sweep([10], repeats=5)
    assert list(names) == ["2-fold", "loo", "stratified 10-fold", "5x10-fold"]


def test_many_classes_leave_room_for_fewer_splits():
    def sample(n_classes):
        y = np.arange(10_000)[None] % n_classes
        return Samples(np.zeros((1, 10_000, 1)), y, np.arange(n_classes))

    assert obstacle(ms.ShuffleSplit(201), sample(2)) is None
    assert obstacle(ms.ShuffleSplit(200), sample(100)) is None
    assert "limit is 2,000,000 rows" in obstacle(ms.ShuffleSplit(201), sample(100))
