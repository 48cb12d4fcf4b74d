"""Compiling is announced once, by real processes that start with no compiled kernels."""

import os
import subprocess
import sys

import pytest

from cvstudy.core.compiling import MESSAGE

# Each use of `compile_one` compiles a tiny kernel for a new type, or loads it from the cache.
START = """
import logging, os, sys
import numpy as np
from sklearn.dummy import DummyRegressor
import cvstudy
from cvstudy.generators import Friedman
logging.basicConfig(level=logging.INFO, stream=sys.stdout)
DRIVER, kinds = os.getpid(), [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32]

def compile_one():
    from cvstudy.fitting.kernels.products import padded
    padded(kinds[0](1))

class Compiling(DummyRegressor):
    def fit(self, X, y):
        if is_due():
            compile_one()
        return super().fit(X, y)

def case(name, call):
    print("case", name, flush=True)
    call()
    kinds.pop(0)

def study(learner):
    return cvstudy.Study({"g": Friedman()}, {"m": learner}, cvstudy.k_sweep([2]), 20, replicates=4)

is_due = lambda: True
X = np.random.default_rng(0).normal(size=(30, 2))
"""
IN_ONE_PROCESS = """
case("run", lambda: study(Compiling()).run(1))
case("plan", lambda: study(Compiling()).plan())
case("advise", lambda: cvstudy.advise(Compiling(), X, X[:, 0] ** 2))
case("quiet run", lambda: study(Compiling()).run(1, progress=False))
case("quiet advice", lambda: cvstudy.advise(Compiling(), X, X[:, 0] ** 2, progress=False))

from sklearn.model_selection import LeaveOneOut
from sklearn.linear_model import Ridge
class CompilingSplitter(LeaveOneOut):
    def get_n_splits(self, *given):
        compile_one()
        return len(X)
call = {"estimator": Ridge(), "X": X, "y": X[:, 0], "cv": CompilingSplitter()}
case("score", lambda: cvstudy.cross_val_score(**call, scoring="neg_mean_squared_error"))
case("predict", lambda: cvstudy.cross_val_predict(**call))
"""
ON_WORKERS = """
is_due = lambda: os.getpid() != DRIVER
case("workers", lambda: study(Compiling()).run(2))
case("quiet workers", lambda: study(Compiling()).run(2, progress=False))
"""
LOGGED = f"INFO:cvstudy:{MESSAGE}\n"


def run(program, cache, **options):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-c", START + program]
    return subprocess.check_output(command, env=environment, encoding="utf-8", **options)


def notices(output):
    cases = (part.split("\n", 1) for part in output.split("case ")[1:])
    return {name: text.count(LOGGED) for name, text in cases}


def test_compiling_is_logged_once_a_call_and_loading_is_not(tmp_path):
    loud = dict.fromkeys(["run", "plan", "advise", "score", "predict"], 1)
    assert notices(run(IN_ONE_PROCESS, tmp_path)) == loud | {"quiet run": 0, "quiet advice": 0}
    assert notices(run('case("run", study(Compiling()).plan)', tmp_path)) == {"run": 0}


def test_the_driver_says_once_that_workers_compile(tmp_path):
    output = run(ON_WORKERS, tmp_path, stderr=subprocess.STDOUT)
    assert notices(output) == {"workers": 1, "quiet workers": 0}
    assert output.count(MESSAGE) == 1


def test_a_terminal_shows_the_line_in_place_of_the_log(tmp_path):
    screen, terminal = pytest.importorskip("pty").openpty()
    output = run('case("run", lambda: study(Compiling()).run(1))', tmp_path, stderr=terminal)
    shown = os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    assert shown.count(MESSAGE) == 1
    assert MESSAGE not in output
