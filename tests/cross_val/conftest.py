import copy
import warnings
from collections import Counter

import numpy as np
import pytest
from sklearn import model_selection as ms

import cvstudy
from cvstudy.fitting.shortcuts import SHORTCUTS


def outcome(function, arguments, options):
    """Return the answer or error, the warnings, and the next draw from numpy's global state."""
    np.random.seed(0)  # noqa: NPY002
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            answer = function(*arguments, **copy.deepcopy(options))
        except Exception as error:
            answer = type(error), str(error)
    return answer, Counter(one.category for one in caught), np.random.random()  # noqa: NPY002


def assert_same(found, expected, tolerance):
    assert type(found) is type(expected)
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        for key in expected.keys() - {"estimator"}:
            assert_same(found[key], expected[key], np.inf if "_time" in key else tolerance)
    elif isinstance(expected, tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, tolerance)
    else:
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        if expected.dtype.kind != "f":
            np.testing.assert_array_equal(found, expected)
        elif np.isfinite(tolerance):
            np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


@pytest.fixture
def passed_on(monkeypatch):
    """Take shortcuts however small the job, and list the calls that reach scikit-learn."""
    for name, listed in SHORTCUTS.items():
        monkeypatch.setitem(SHORTCUTS, name, [one._replace(start_cost=0) for one in listed])
    calls = []

    def watched(function):
        return lambda *arguments, **options: calls.append(1) or function(*arguments, **options)

    for name in ("cross_validate", "cross_val_score", "cross_val_predict"):
        monkeypatch.setattr(ms, name, watched(getattr(ms, name)))
    return calls


@pytest.fixture
def agree(passed_on, caplog):
    """Compare a call with scikit-learn's. `fast` says whether a shortcut must serve it."""
    caplog.set_level("INFO", "cvstudy")

    def compare(name, *arguments, fast=True, tolerance=1e-8, **options):
        expected, *expected_effects = outcome(getattr(ms, name), arguments, options)
        passed_on.clear()
        caplog.clear()
        found, *found_effects = outcome(getattr(cvstudy, name), arguments, options)
        assert found_effects == expected_effects
        assert caplog.text.count(f"{name} goes to scikit-learn: ") == len(passed_on)
        if isinstance(expected, tuple):
            assert found == expected
            assert not fast, expected
        else:
            assert_same(found, expected, tolerance)
            assert fast is None or fast == (not passed_on), caplog.text

    return compare
