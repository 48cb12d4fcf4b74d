"""One chooser serves studies, the drop-ins and the advice, and refits if a shortcut is broken."""

import logging
import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from cvstudy.core.splits import RowSets, Splits
from cvstudy.fitting.choice import routed
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.shortcuts import SHORTCUTS, Listing
from tests.by_hand import small_study
from tests.fitting.problems import regression

LABELS = frozenset(["labels"])
STUDY = """
import cvstudy
from cvstudy.generators import Linear
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
study = cvstudy.Study({"g": Linear(2)}, {"m": Ridge()}, cvstudy.k_sweep([2]), 80, replicates=2)
found, expected = (study.run(1, shortcuts=on) for on in (True, False))
assert abs(found.records.estimate - expected.records.estimate).max() < 1e-9
print(*found.scenarios[["path", "reason"]].iloc[0])
"""
WITHOUT_PRIVATE_NAMES = """
import numba.core.caching, numba.core.cpu
hidden = vars(numba.core.caching).pop("FunctionCache")
for kind in numba.core.cpu.CPUTargetOptions.__mro__:
    if "_nrt" in vars(kind):
        del kind._nrt
import numpy as np
from cvstudy.fitting.kernels.products import dot
# numba's own code still needs it.
numba.core.caching.FunctionCache = hidden
print(dot(np.ones(3), np.arange(3.0)), len(dot.signatures), "_nrt" in dot.targetoptions)
"""


def output_of(program, **environment):
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, env=os.environ | environment, encoding="utf-8")


def test_a_shortcut_must_repay_its_start_on_the_splits_that_are_all_the_work():
    fitter = Fitter(Ridge(), regression("97 rows"), LABELS)
    halves = RowSets.of([np.arange(48), np.arange(48, 97)])
    assert routed(fitter).route.name == "one least-squares fit, updated for each fold"
    assert (
        routed(fitter, Splits.leave_one_out(1, 97)).route.name
        == "the formula for leave-one-out residuals"
    )
    assert routed(fitter, Splits.holding_out(97, halves, 2)).shortcut is None
    many = Splits.holding_out(97, halves.tiled(50), 100)
    assert routed(fitter, many).route.name == "one least-squares fit, updated for each fold"


def test_without_numba_a_study_refits_and_the_drop_ins_still_answer():
    drop_in = """
one = study.sample("g", 80, 0)
call = {"estimator": KNeighborsRegressor(), "X": one.X, "y": one.y, "cv": LeaveOneOut()}
call["scoring"] = "neg_mean_squared_error"
assert (cvstudy.cross_val_score(**call) == cross_val_score(**call)).all()
"""
    printed = output_of(f"import sys; sys.modules['numba'] = None\n{STUDY}{drop_in}")
    assert printed.startswith("refit the shortcut failed its check: ModuleNotFoundError")


def test_kernels_compile_and_are_kept_without_numbas_private_names(tmp_path):
    assert output_of(WITHOUT_PRIVATE_NAMES, NUMBA_CACHE_DIR=str(tmp_path)) == "3.0 1 False\n"
    assert list(tmp_path.rglob("*.nbc"))


@pytest.mark.parametrize("where", ["dummy:Missing", "subsets:np"])
def test_a_broken_shortcut_is_refitted_with_a_note(where, monkeypatch, caplog):
    monkeypatch.setitem(SHORTCUTS, "Ridge", [Listing(where)])
    with caplog.at_level(logging.INFO, "cvstudy"):
        results = small_study(learners={"m": Ridge()}).run(1)
    assert set(results.scenarios.path) == {"refit"}
    assert set(results.records.status) == {"ok"}
    assert "which is slower, since the shortcut failed its check" in caplog.text
