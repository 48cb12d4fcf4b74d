"""Sizes that are refused or must fit, in one real process under caps on memory and time."""

import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_large_studies_fit_in_a_gigabyte_and_larger_ones_are_refused():
    from tests.oversized import FITTING, REFUSED

    command, root = [sys.executable, "-m", "tests.oversized"], Path(__file__).parents[1]
    done = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8", check=False)
    answers = dict(map(json.loads, done.stdout.splitlines()))
    assert list(answers) == [*FITTING, *REFUSED], done.stderr
    for name in FITTING:
        statuses, peak = answers[name]
        assert statuses == ["ok"]
        assert peak < 1e9, name
    assert {words: answers[words] for words in REFUSED if words not in answers[words]} == {}
