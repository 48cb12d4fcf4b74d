"""Changes are noticed even by a study that asks for none of the saved cells."""

import json
import os
import sys
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

import cvstudy
from cvstudy import StaleRecordsError, k_sweep
from cvstudy.generators import Generator, Linear
from tests.runs import Mean, contents, small

MEAN = {"mean": Mean()}
FORMS = {
    "array": np.asarray,
    "sparse": sparse.csr_array,
    "frame": lambda X: pd.DataFrame(X, columns=["a", "b"]).assign(
        text="a", gaps=pd.array([None] * len(X), "Int64"), wait=pd.Timedelta(days=1)
    ),
}


class Outside(Generator):
    """Depends on something outside its code, as on a data file."""

    task = "regression"

    def __init__(self, form):
        self.form = form

    def draw(self, n, rng):
        X, y = rng.normal(size=(n, 2)), rng.normal(size=n)
        scales = {name: float(os.environ.get(name, "1")) for name in ("X_SCALE", "Y_SCALE")}
        return FORMS[self.form](X * scales["X_SCALE"]), y * scales["Y_SCALE"]


def as_if_saved_by(out, group, name):
    path = out / "records" / "_manifest.json"
    manifest = json.loads(path.read_bytes())
    assert name in manifest["runs"][0][group]
    manifest["runs"][0][group][name] = "0.0.1"
    path.write_text(json.dumps(manifest), encoding="utf-8")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("scale", ["X_SCALE", "Y_SCALE"])
def test_a_new_learner_is_not_given_other_samples(tmp_path, monkeypatch, form, scale):
    def run(name, n):
        learners = {name: DummyRegressor()}
        study = small(generators={"g": Outside(form)}, learners=learners, n=n, replicates=2)
        study.run(1, tmp_path, shortcuts=False)

    run("first", 20)
    monkeypatch.setenv(scale, str(1 + 1e-12))
    run("after other rounding", 20)
    monkeypatch.setenv(scale, "1.001")
    before = contents(tmp_path)
    for n in (20, 30):
        with pytest.raises(
            StaleRecordsError, match="generator 'g' draws another sample for replicate 0"
        ):
            run("third", n)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("changed", [("versions", "scikit-learn"), ("code", "cvstudy's code")])
@pytest.mark.parametrize("new", [{"learners": MEAN}, {"n": [30]}])
def test_other_code_adds_nothing_unless_it_repeats_a_saved_cell(tmp_path, changed, new):
    small(replicates=2).run(1, tmp_path)
    as_if_saved_by(tmp_path, *changed)
    before = contents(tmp_path)
    with pytest.raises(
        StaleRecordsError, match=f"(?s){changed[1]} was 0.0.1.*no saved result that uses"
    ):
        small(replicates=2, **new).run(1, tmp_path)
    assert contents(tmp_path) == before
    small(replicates=2, n=[20, 30]).run(1, tmp_path)
    assert len(cvstudy.load(tmp_path).records) == 8


def test_one_learner_does_not_speak_for_another(tmp_path):
    both = {"ridge": Ridge(), **MEAN}
    small(replicates=2, learners=MEAN).run(1, tmp_path)
    small(replicates=2, n=[30]).run(1, tmp_path)
    as_if_saved_by(tmp_path, "versions", "numpy")
    small(replicates=3, n=[30]).run(1, tmp_path)
    with pytest.raises(StaleRecordsError, match="no saved result that uses learner 'mean'"):
        small(replicates=3, n=[30], learners=both).run(1, tmp_path)


def test_the_library_of_a_learner_is_watched_too(tmp_path, monkeypatch):
    library = ModuleType("boosting")
    library.__file__ = str(tmp_path / "site-packages" / "boosting.py")
    library.__version__ = "1.0"
    monkeypatch.setitem(sys.modules, "boosting", library)
    learners = {"boosted": type("Boosted", (Mean,), {"__module__": "boosting"})()}
    small(replicates=2, learners=learners).run(1, tmp_path / "out")
    library.__version__ = "2.0"
    with pytest.raises(StaleRecordsError, match="no saved result that uses learner 'boosted'"):
        small(replicates=2, learners=learners, generators={"b": Linear(2)}).run(1, tmp_path / "out")


def test_a_new_scheme_is_not_given_another_learner(tmp_path, monkeypatch):
    small(replicates=2, learners=MEAN).run(1, tmp_path)
    monkeypatch.setenv("DRIFT", "0.001")
    with pytest.raises(StaleRecordsError, match="had truth"):
        small(replicates=2, learners=MEAN, schemes=k_sweep([3])).run(1, tmp_path)
