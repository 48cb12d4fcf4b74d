"""Small studies, and real processes, for the tests of running and saving."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge

from cvstudy import Study, k_sweep
from cvstudy.generators import Linear

ROOT = Path(__file__).parents[1]
PATIENCE = 180


def small(**changes):
    parts = {
        "generators": {"linear": Linear(p=3)},
        "learners": {"ridge": Ridge()},
        "schemes": k_sweep([2, 5]),
        "n": [20],
        "replicates": 40,
    }
    return Study(**parts | changes)


class Mean(RegressorMixin, BaseEstimator):
    """Predicts the mean. With FITS set, each fit leaves its process's id in that file."""

    def __init__(self, shift=0.0):
        self.shift = shift

    def fit(self, X, y):
        if log := os.environ.get("FITS"):
            with Path(log).open("a", encoding="utf-8") as file:
                file.write(f"{os.getpid()}\n")
            time.sleep(float(os.environ.get("PAUSE", "0")))
        self.mean_ = y.mean() + self.shift + float(os.environ.get("DRIFT", "0"))
        return self

    def predict(self, X):
        return X[:, 0] * 0 + self.mean_


def fitters(log):
    """Return the process of each fit that `Mean` has logged."""
    return list(map(int, log.read_text(encoding="utf-8").split())) if log.exists() else []


def assert_same(found, expected):
    for name, table in vars(expected.recording).items():
        pd.testing.assert_frame_equal(getattr(found.recording, name), table, check_exact=True)


def parts(out):
    return sorted((out / "records").glob("part-*.parquet"))


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != ".lock"]
    return {path: path.read_bytes() for path in files}


def wait_for(condition, process=None):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert process is None or process.poll() is None, "the process ended too soon"
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


@contextmanager
def python(*arguments, cwd=ROOT, log=None, **environment):
    """Start Python in a process group of its own, and end that group afterwards."""
    with Path(log or os.devnull).open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=cwd,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
