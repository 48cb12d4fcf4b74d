import pytest
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cvstudy.fitting.choice import recognise
from tests.fitting.contract import FEW, check_batching, check_shortcut, check_trap, mostly_answered
from tests.fitting.problems import CLASS_TRAPS, TOO_FEW_DIGITS, TRAPS, classification, messy

SCALED = make_pipeline(StandardScaler(), GaussianNB())


@pytest.mark.parametrize(
    ("learner", "name", "n_classes"),
    [
        (GaussianNB(), "97 rows", 2),
        (GaussianNB(), "one feature", 3),
        (GaussianNB(), "wide", 2),
        (GaussianNB(), "mixed scales", 2),
        (GaussianNB(priors=[0.2, 0.3, 0.5]), "tall", 3),
        (GaussianNB(var_smoothing=0.3), "shifted and scaled", 2),
        (make_pipeline(StandardScaler(), GaussianNB(var_smoothing=0.3)), "shifted and scaled", 3),
        (SCALED, "column of ones", 2),
    ],
    ids=str,
)
def test_ordinary_inputs_take_the_shortcut(learner, name, n_classes):
    check_shortcut(learner, classification(name, n_classes), taken=True)


@pytest.mark.parametrize("output", ["labels", "scores", "probabilities"])
def test_each_output_alone_is_the_same(output):
    check_shortcut(
        GaussianNB(), classification("tall", 3), kinds=["3-fold"], taken=True, outputs=[output]
    )


@pytest.mark.parametrize("name", [*TRAPS, *CLASS_TRAPS])
def test_traps_equal_refitting(name):
    kinds = ["single rows", "bootstrap"]
    check_trap(GaussianNB(), classification(name), name, TOO_FEW_DIGITS, kinds=kinds)
    check_trap(SCALED, classification(name, 3), name, TOO_FEW_DIGITS, kinds=["2-fold"])


@mostly_answered(
    st.sampled_from([2, 3]).flatmap(messy), st.sampled_from([GaussianNB(), SCALED]), examples=12
)
def test_messy_inputs_equal_refitting(samples, learner):
    return check_shortcut(learner, samples, kinds=FEW)


def test_batching_changes_no_bit():
    check_batching(GaussianNB(), classification("97 rows", size=3))
    check_batching(SCALED, classification("tall", 3, size=3))


@pytest.mark.parametrize("setting", [{"priors": [0.5, 0.6]}, {"var_smoothing": -1}], ids=str)
def test_invalid_settings_are_left_to_scikit_learn(setting):
    reason = recognise(GaussianNB(**setting), classification("tall"), {"labels"})
    assert next(iter(setting)) in reason
