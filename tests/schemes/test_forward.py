"""Many forward splits, which keep only the ends of their training sets."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor

from cvstudy.core.splits import Splits
from cvstudy.fitting import in_parts
from cvstudy.generators import Autoregressive, GaussianClasses
from cvstudy.schemes import BiasCorrected, Rebalanced, cross_validation
from tests.by_hand import records_of, small_study

SLIDING = TimeSeriesSplit(11, test_size=2, gap=1, max_train_size=25)


def test_windows_are_the_splitters_own_training_sets():
    pairs = list(SLIDING.split(np.arange(40)))
    windows, plain = Splits.of_windows(40, pairs).tiled(2), Splits.from_pairs(40, [pairs] * 2)
    np.testing.assert_equal(list(windows.pairs(1)), pairs)
    np.testing.assert_equal(windows.train_sizes, plain.train_sizes)
    np.testing.assert_equal(windows.counts(13), plain.counts(13))
    for change in (lambda s: s, lambda s: s.apart(np.array([12, 3])), lambda s: Splits.joined([s])):
        np.testing.assert_equal(change(windows).all_counts(), change(plain).all_counts())


@pytest.mark.parametrize("learner", [Ridge(), KNeighborsRegressor(2)], ids=str)
def test_fitting_in_parts_changes_no_number(learner, monkeypatch):
    study = small_study(
        generators={"g": Autoregressive(lags=2)},
        learners={"m": learner},
        schemes={"step": TimeSeriesSplit(30, test_size=1), "sliding": BiasCorrected(SLIDING)},
        n=40,
        fold_truth=True,
        test_points=50,
    )
    expected = records_of(study, shortcuts=False).select_dtypes("number").astype(float)
    monkeypatch.setattr(cross_validation, "MANY_FORWARD_ROWS", 0)
    monkeypatch.setattr(in_parts, "ROWS_AT_ONCE", 4 * 40)
    np.testing.assert_allclose(records_of(study)[expected.columns].astype(float), expected, 1e-8)


def test_rebalancing_sees_the_rows_that_windows_leave_out(monkeypatch):
    study = small_study(
        generators={"g": GaussianClasses(2, 1)},
        learners={"m": DummyClassifier()},
        schemes={"s": Rebalanced(TimeSeriesSplit(3, test_size=4))},
        n=40,
    )
    expected = list(study.sample("g", 40, 0).splits("s"))
    monkeypatch.setattr(cross_validation, "MANY_FORWARD_ROWS", 0)
    np.testing.assert_equal(list(study.sample("g", 40, 0).splits("s")), expected)
