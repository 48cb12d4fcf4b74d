import pytest
from hypothesis import given, settings
from sklearn.dummy import DummyClassifier, DummyRegressor

from cvstudy.fitting.choice import recognise
from tests.fitting.contract import FEW, check_batching, check_shortcut
from tests.fitting.problems import classification, messy, regression


def test_the_mean_equals_refitting():
    check_shortcut(DummyRegressor(), regression("tall", size=2), taken=True)


@pytest.mark.parametrize("strategy", ["most_frequent", "prior"])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", ["tall", "class in one row"])
def test_tied_and_missing_classes_need_no_refit(strategy, n_classes, name):
    learner, samples = DummyClassifier(strategy=strategy), classification(name, n_classes)
    check_shortcut(learner, samples, taken=True, tolerance=1e-14)


@settings(max_examples=10)
@given(messy(n_classes=4))
def test_messy_inputs_equal_refitting(samples):
    check_shortcut(DummyClassifier(), samples, kinds=FEW, taken=True)


def test_batching_changes_no_bit():
    check_batching(DummyRegressor(), regression("tall", size=3))
    check_batching(DummyClassifier(), classification("tall", 3, size=3))


def test_other_strategies_are_refitted():
    learner = DummyRegressor(strategy="median")
    assert "median" in recognise(learner, regression("tall"), frozenset(["labels"]))
