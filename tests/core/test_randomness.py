import numpy as np
from sklearn.ensemble import BaggingRegressor
from sklearn.feature_selection import SelectKBest, mutual_info_regression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.tree import ExtraTreeRegressor

from cvstudy.core.describe import describe
from cvstudy.core.randomness import Stream, seeded
from tests.by_hand import records_of, small_study


def deeply_random_learner():
    pipeline = Pipeline(
        [("pick", SelectKBest(mutual_info_regression, k=2)), ("fit", ExtraTreeRegressor())]
    )
    grid = {"fit": [BaggingRegressor(ExtraTreeRegressor(), n_estimators=2)]}
    return GridSearchCV(pipeline, grid, cv=KFold(2, shuffle=True))


def test_a_replicates_uniforms_do_not_depend_on_its_batch():
    stream = Stream((1, "a"))
    assert np.array_equal(stream.uniforms(range(9), 7)[4:6], stream.uniforms(range(4, 6), 7))
    assert not np.array_equal(stream.seeds(range(3)), stream.child("b").seeds(range(3)))


def test_seeding_fills_only_what_was_left_open_and_copies():
    learner = BaggingRegressor(ExtraTreeRegressor(random_state=7))
    filled = seeded(learner, 3)
    assert filled.random_state is not None
    assert filled.estimator.random_state == 7
    assert learner.random_state is None
    assert seeded(KFold(3), 3).random_state is None


def test_a_study_neither_reads_nor_changes_the_global_random_state():
    estimates = []
    for global_seed in (0, 1):
        np.random.seed(global_seed)  # noqa: NPY002
        before = describe(np.random.get_state())  # noqa: NPY002
        study = small_study(learners={"m": deeply_random_learner()}, replicates=2, test_points=20)
        estimates.append(records_of(study).estimate.tolist())
        assert describe(np.random.get_state()) == before  # noqa: NPY002
    assert estimates[0] == estimates[1]


def test_descriptions_tell_apart_parameters_that_repr_abbreviates():
    long, other = np.zeros(5000), np.zeros(5000)
    other[2500] = 1
    assert describe(long) != describe(other)
    assert describe(KFold(3, shuffle=True)) == describe(KFold(np.int64(3), shuffle=True))
