"""After an edit to a study's files, a run refuses its saved rows if and only if they changed."""

import shutil
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import GridSearchCV

from cvstudy import StaleRecordsError
from cvstudy.cli.study_file import load_study
from cvstudy.engine.fingerprint import fingerprint
from cvstudy.generators import Table
from tests.runs import assert_same, contents

FILES = {
    "study.py": '''
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import cvstudy
import near
from cvstudy.generators import Custom

HERE = Path(__file__).parent
NOISE, UNUSED = stats.t(5), 1
CALLS = []

def maker(scale):
    def draw(n, rng):
        """Draw a sample."""
        CALLS.append(n)
        features = rng.normal(size=(n, 2))
        y = scale * features[:, 0] + NOISE.rvs(n, random_state=rng) + near.LIFT
        if n == 10 and rng.random() < 0.02:
            y[0] += float((HERE / "rare.txt").read_text())
        return features, y
    return draw

class Middle(RegressorMixin, BaseEstimator):
    floor = -1.9

    def fit(self, X, y):
        self.mean_ = np.median(y)
        return self

    def predict(self, X):
        from late import limit
        return np.full(len(X), min(max(self.mean_, self.floor), limit()))

@dataclass(frozen=True)
class Loss:
    power: float = 2

    def __call__(self, y, predicted):
        return np.minimum(abs(y - predicted), near.CAP) ** self.power

study = cvstudy.Study(
    {"g": Custom(maker(3), "regression")},
    {"l": make_pipeline(FunctionTransformer(partial(np.round, decimals=4)), Middle())},
    cvstudy.k_sweep([2]), 10, {"m": Loss(1.5)}, 100, test_points=20,
)
''',
    "near.py": "LIFT = 1\nCAP = 30\n",
    "late.py": "def limit():\n    return 3.0\n",
    "rare.txt": "50.0",
}
HARMFUL = [
    ("rng.normal", "rng.laplace"),
    ("maker(3)", "maker(4)"),
    ("stats.t(5)", "stats.t(6)"),
    ("LIFT = 1", "LIFT = 1.001"),
    ("50.0", "51.0"),
    ("np.median", "np.mean"),
    ("floor = -1.9", "floor = -1.8"),
    ("return 3.0", "return 3.01"),
    ("decimals=4", "decimals=5"),
    ("Loss(1.5)", "Loss(2.5)"),
    ("CAP = 30", "CAP = 31"),
]
HARMLESS = [
    ("Draw a sample.", "Another\n\n        docstring."),
    ("features", "X"),
    ("draw", "sample"),
    ("Middle", "Median"),
    ("t(5), 1", "t(5), 2"),
    ("np.full(len(X), ", "np.full(X.shape[0], "),
]


@contextmanager
def loaded(folder, old="", new=""):
    assert any(old in text for text in FILES.values())
    for name, text in FILES.items():
        (folder / name).write_text(text.replace(old, new), encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))
        yield load_study(folder / "study.py")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    with loaded(folder) as study:
        study.run(1, folder / "out")
    return folder / "out"


@pytest.mark.parametrize(("old", "new"), HARMFUL)
def test_an_edit_that_changes_a_row_is_refused(tmp_path, saved, old, new):
    before = contents(saved)
    with loaded(tmp_path, old, new) as study, pytest.raises(StaleRecordsError):
        study.with_replicates(101).run(1, saved)
    assert contents(saved) == before


@pytest.mark.parametrize(("old", "new"), HARMLESS)
def test_an_edit_that_changes_none_is_allowed(tmp_path, saved, old, new):
    shutil.copytree(saved, out := tmp_path / "out")
    with loaded(tmp_path, old, new) as study:
        longer = study.with_replicates(101)
        assert_same(longer.run(1, out), longer.run(1))


def table(X):
    return Table(X, [0.5, 1.5])


@pytest.mark.parametrize(
    "make",
    [
        lambda last: table(np.array([[0.0, 1], [2, last]]).T),
        lambda last: table(np.array([["a"], [last]], dtype=object)),
        lambda last: table(pd.DataFrame({"x": [1, 2], "text": ["a", str(last)]})),
        lambda last: table(pd.DataFrame({"x": [None, last]}, dtype="Int64")),
        lambda last: table(pd.DataFrame({"x": pd.to_datetime([0, last], unit="s", utc=True)})),
        lambda last: table(sparse.csr_array([[0], [last]])),
        lambda last: Ridge(random_state=np.random.RandomState(last)),
        lambda last: GridSearchCV(Ridge(), {}, scoring=make_scorer(fbeta_score, beta=last)),
    ],
)
def test_declared_data_and_parameters_are_known_by_their_content(make):
    digests = [fingerprint(make(last))["parameters"] for last in (3, 3, 4)]
    assert digests[0] == digests[1] != digests[2]
