import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cvstudy.core.samples import Samples
from cvstudy.fitting.choice import recognise
from cvstudy.learners import BestSubset, ForwardStepwise
from tests.fitting.contract import FEW, check_batching, check_shortcut, check_trap, mostly_answered
from tests.fitting.problems import ORDINARY, TOO_FEW_DIGITS, TRAPS, WIDE, messy, regression

BY_BIC = [BestSubset(max_size=4), ForwardStepwise(max_size=4)]


@pytest.mark.parametrize("name", [*ORDINARY, *WIDE])
@pytest.mark.parametrize("learner", [*BY_BIC, BestSubset(1)], ids=repr)
def test_ordinary_inputs_take_the_shortcut(learner, name):
    check_shortcut(learner, regression(name), taken=True)


@pytest.mark.parametrize(
    "learner",
    [BestSubset(0), BestSubset(5), BestSubset(), make_pipeline(StandardScaler(), BestSubset(3))],
    ids=repr,
)
def test_other_settings_take_the_shortcut(learner):
    check_shortcut(learner, regression("tall"), taken=True)


@pytest.mark.parametrize("name", TRAPS)
@pytest.mark.parametrize("learner", [BestSubset(3), ForwardStepwise()], ids=repr)
def test_traps_equal_refitting(learner, name):
    collinear = {"raw polynomial", "year and its square"}
    check_trap(learner, regression(name), name, TOO_FEW_DIGITS | collinear, kinds=FEW)


@mostly_answered(messy())
def test_messy_inputs_equal_refitting(samples):
    return check_shortcut(BestSubset(max_size=3), samples, kinds=FEW)


@pytest.mark.parametrize("learner", BY_BIC, ids=repr)
def test_ties_between_binary_features_fall_as_in_a_refit(learner):
    rng = np.random.default_rng(0)
    X = rng.permuted(np.tile(np.arange(16) % 2, (3, 12, 1)), axis=2).transpose(0, 2, 1)
    check_shortcut(learner, Samples(X, X[..., :3].sum(axis=2) % 3.0), kinds=["loo"], taken=True)


def test_a_training_set_too_small_for_the_size_fails_alone():
    assert (
        0 < check_shortcut(ForwardStepwise(13), regression("wide"), kinds=["2-fold", "whole"]) < 1
    )


def test_a_hopeless_search_is_left_to_refuse_itself():
    reason = recognise(BestSubset(12), regression("wide"), frozenset(["labels"]))
    assert "ForwardStepwise" in reason


@pytest.mark.parametrize("learner", BY_BIC, ids=repr)
def test_batching_changes_no_bit(learner):
    check_batching(learner, regression("tall", size=3))
