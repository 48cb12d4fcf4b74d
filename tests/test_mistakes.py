"""What a newcomer tries first, and what they are told."""

import numpy as np
import pytest
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge

import cvstudy
from cvstudy import InputError
from cvstudy.generators import Custom, Linear

X, Y = make_regression(200, 3, random_state=0)


def study(generator):
    return cvstudy.Study({"g": generator}, {"ridge": Ridge()}, cvstudy.k_sweep([2, 5]), 20, None, 9)


@pytest.fixture(scope="module")
def results():
    return study(Linear(3)).run(n_jobs=1, shortcuts=False)


def test_a_generator_with_its_own_seed_is_refused():
    def draw(n, rng):
        return make_regression(n, 3, random_state=0)

    with pytest.raises(InputError, match="same sample"):
        study(Custom(draw, "regression"))


def test_fixed_features_with_fresh_noise_are_allowed():
    def draw(n, rng):
        return np.linspace(0, 1, n)[:, None], rng.normal(size=n)

    drawn = study(Custom(draw, "regression"))
    assert (drawn.sample("g", 20, 0).y != drawn.sample("g", 20, 1).y).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: study((X, Y)), r"Table\(X, y\)"),
        (lambda: study(Linear), "the class Linear itself"),
        (lambda: cvstudy.advise(X, Y, Ridge()), "not an estimator"),
        (lambda: cvstudy.advise(Ridge(), X, Y, groups="site"), r"frame\['site'\]"),
        (lambda: cvstudy.advise(Ridge(), X, Y, time="day"), r"frame\['day'\]"),
    ],
)
def test_messages_are_short_and_give_the_remedy(call, message):
    with pytest.raises(InputError, match=message) as caught:
        call()
    assert len(str(caught.value)) < 300


def test_a_report_is_no_single_file(results, tmp_path):
    with pytest.raises(InputError, match="folder"):
        results.report(tmp_path / "report.html")
    assert list(tmp_path.iterdir()) == []


def test_objects_say_what_they_hold(results):
    assert "schemes: 2-fold, 5-fold" in repr(study(Linear(3)))
    assert "gaps()" in repr(results.plot)
    assert results.plot().data.equals(results.plot.tradeoff().data)
    with pytest.raises(InputError, match="savefig"):
        results.plot().show()
