"""Bad input is refused before any work, with the value and the remedy."""

import numpy as np
import pytest
from sklearn import model_selection as ms
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier

import cvstudy
from cvstudy import InputError
from cvstudy.generators import Custom, GaussianClasses, Linear
from cvstudy.schemes import NotNested
from tests.by_hand import records_of, small_study

CLASSES = {"generators": {"g": GaussianClasses(2, 1.0)}, "learners": {"m": RidgeClassifier()}}


def own(draw):
    return {"generators": {"g": Custom(draw, "regression")}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"schemes": cvstudy.k_sweep([30])}, "'30-fold' needs 30 folds but n=23; use at most 23"),
        ({"schemes": {"s": ms.LeavePOut(5)}, "n": 100}, "75,287,520 fits.*200,000.*Monte Carlo"),
        ({"schemes": cvstudy.k_sweep([3], stratify=True)}, "regression; use an unstratified"),
        ({"schemes": {"s": ms.GroupKFold(2)}}, "needs groups"),
        ({"schemes": {"s": ms.ShuffleSplit(2, test_size=40)}}, "'s'.*test_size=40"),
        ({"schemes": {"s": ms.TimeSeriesSplit(40)}}, "'s'.*n=23"),
        ({"schemes": {"s": NotNested()}}, "applies to none of the learners"),
        ({"schemes": {"s": 5}}, "5 is not a splitter.*k_sweep"),
        ({"schemes": [ms.KFold(3)]}, "pass a dict"),
        ({"learners": {"m": LogisticRegression()}}, "'m' is a classifier.*use a regressor"),
        ({"learners": {"m": Ridge}}, "pass an instance"),
        ({**CLASSES, "learners": {"m": Ridge()}}, "'m' is a regressor.*use a classifier"),
        ({**CLASSES, "metrics": ["log_loss"]}, "'log_loss' needs probabilities.*'m'"),
        ({"metrics": ["msee"]}, "Unknown metric 'msee'.*'mse', 'rmse'.*'brier'"),
        ({"metrics": ["auc"]}, "does not apply to regression"),
        ({"metrics": ["mse", "mse"]}, "'mse' twice"),
        ({"replicates": 1}, "replicates=1.*2 or more"),
        ({"n": [20.5]}, "n=20.5.*whole number"),
        ({"n": []}, "n is empty"),
        ({"n": 20_000_000}, "limit is 50,000,000"),
        ({"level": 95}, "level=95.*0.95"),
        ({"intervals": ["wald"]}, "Unknown interval 'wald'.*'nested'"),
        ({"generators": {"g": Linear}}, "not a generator"),
        (own(lambda n, rng: (np.ones(n), np.ones(n))), r"'g'.*shape \(23,\).*reshape"),
        (own(lambda n, rng: (np.ones((n, 1)), np.full(n, np.nan))), "NaN"),
        (own(lambda n, rng: (np.random.default_rng().random((n, 1)), np.ones(n))), "only from"),
    ],
)
def test_bad_design_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        small_study(**changes)


@pytest.mark.parametrize("k", [1, 0, 2.5, "LOO", True])
def test_bad_k_is_refused(k):
    with pytest.raises(InputError, match=f"K={k!r}.*2 to n, or 'loo'"):
        cvstudy.k_sweep([k])


def test_a_learner_that_never_fits_is_reported_at_once_with_its_error():
    with pytest.raises(InputError, match=r"'m'.*'alpha' parameter"):
        records_of(small_study(learners={"m": Ridge(alpha=-1)}, replicates=10**6))


def test_an_unknown_name_in_sample_lists_the_known_ones():
    with pytest.raises(InputError, match="Unknown scheme '5-fold'; use one of '3-fold'"):
        small_study().sample("g", 23, 0).splits("5-fold")
