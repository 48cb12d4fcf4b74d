import subprocess
import sys
from functools import cached_property

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cvstudy.cli.study_file import load_study
from cvstudy.engine.running.fingerprint import digest, fingerprints

FILES = {
    "study.py": '''
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import cvstudy
import near
from cvstudy.generators import Custom

HERE = Path(__file__).parent / "data.csv"
NOISE, UNUSED = stats.t(5), 1
WEIGHTS = np.array([1.0, 2.0])

@cache
def offset():
    return 0.25

def maker(scale):
    def draw(n, rng, p=2):
        """Draw a sample."""
        X = rng.normal(size=(n, p))
        assert HERE.name in {"a", "b", "c", "data.csv"}
        return X, scale * X @ WEIGHTS + NOISE.rvs(n, random_state=rng) + near.lift() + offset()
    return draw

class Base(RegressorMixin, BaseEstimator):
    floor = -9

    def predict(self, X):
        from late import limit
        return np.full(len(X), min(max(self.mean_, self.floor), limit()))

class Middle(Base):
    def fit(self, X, y):
        self.mean_ = np.median(y)
        return self

@dataclass(frozen=True)
class Loss:
    power: float = 2

    def __call__(self, y, predicted):
        return abs(y - predicted) ** self.power

study = cvstudy.Study(
    {"g": Custom(maker(3), "regression")},
    {"l": make_pipeline(FunctionTransformer(partial(np.round, decimals=4)), Middle())},
    cvstudy.k_sweep([2]), 10, {"m": Loss(1.5)}, 2, test_points=20,
)
''',
    "near.py": "STEP = 1\ndef lift():\n    return STEP\n",
    "late.py": "def limit():\n    return 99\n",
}
EDITS = [
    ("rng.normal", "rng.laplace", "generator"),
    ("maker(3)", "maker(4)", "generator"),
    ("p=2", "p=2, q=1", "generator"),
    ("[1.0, 2.0]", "[1.0, 2.5]", "generator"),
    ("stats.t(5)", "stats.t(6)", "generator"),
    ("0.25", "0.5", "generator"),
    ("STEP = 1", "STEP = 1000", "generator"),
    ("np.median", "np.mean", "learner"),
    ("floor = -9", "floor = -8", "learner"),
    ("return 99", "return 9", "learner"),
    ("decimals=4", "decimals=5", "learner"),
    ("Loss(1.5)", "Loss(2.5)", "metric"),
    ("** self.power", "* self.power", "metric"),
    ("Draw a sample.", "Another\n\n        docstring.", None),
    ("        X = rng", "        # A comment.\n\n        X = rng", None),
    ("t(5), 1", "t(5), 2", None),
]


def written(folder, old="", new=""):
    folder.mkdir()
    assert any(old in text for text in FILES.values())
    for name, text in FILES.items():
        (folder / name).write_text(text.replace(old, new), encoding="utf-8")
    return folder / "study.py"


def digests(path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))
        study = load_study(path)
        found = fingerprints(study.design)
        study.run(1)
        assert fingerprints(study.design) == found
    return {kind: [one["digest"] for one in named.values()] for kind, named in found.items()}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return digests(written(tmp_path_factory.mktemp("original") / "checkout"))


@pytest.mark.parametrize(("old", "new", "kind"), EDITS)
def test_an_edit_changes_just_the_digest_of_what_uses_it(tmp_path, original, old, new, kind):
    edited = digests(written(tmp_path / "checkout", old, new))
    assert [one for one in original if edited[one] != original[one]] == ([kind] if kind else [])


def test_digests_are_the_same_in_a_script_with_another_hash_seed(tmp_path, original, monkeypatch):
    ending = (
        "test_points=20,\n)\nfrom cvstudy.engine.running.fingerprint import fingerprints\n"
        "found = fingerprints(study.design).items()\n"
        "print({kind: [one['digest'] for one in named.values()] for kind, named in found})"
    )
    script = written(tmp_path / "elsewhere", "test_points=20,\n)", ending)
    monkeypatch.setenv("PYTHONHASHSEED", "12345")
    assert subprocess.check_output([sys.executable, script], text=True).strip() == str(original)


@pytest.mark.parametrize(
    "make",
    [
        lambda last: np.array([[0.0, 1], [2, last]]).T,
        lambda last: np.array(["a", last], dtype=object),
        lambda last: pd.DataFrame({"x": [1, 2], "text": ["a", str(last)]}),
        lambda last: pd.Series(["a", str(last)], dtype="category"),
        lambda last: pd.Series([None, last], dtype="Int64"),
        lambda last: pd.Series(pd.to_datetime([0, last], unit="s", utc=True)),
        lambda last: sparse.csr_array([[0, last]]),
        lambda last: np.random.RandomState(last),
    ],
)
def test_data_is_known_by_its_content(make):
    assert digest(make(3)) == digest(make(3)) != digest(make(4))


def test_a_cached_property_counts_by_its_code_and_not_by_having_been_used():
    class Lazy:
        @cached_property
        def value(self):
            return 1

    used = Lazy()
    assert used.value == 1
    assert digest(used) == digest(Lazy())
