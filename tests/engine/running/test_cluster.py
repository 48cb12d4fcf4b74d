import json
import os
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import joblib
import pytest
from sklearn.dummy import DummyRegressor
from typer.testing import CliRunner

import cvstudy
from cvstudy import InputError
from cvstudy.cli import app
from cvstudy.cli.study_file import load_study
from cvstudy.engine.running import cluster
from cvstudy.errors import WorkerError
from tests.runs import PATIENCE, assert_same, python, small, wait_for

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")

NODE = Path(__file__).with_name("dask_node.py")
# The workers run in another folder, and can import neither of these files.
NEIGHBOUR = """
from functools import cache

@cache
def slope():
    return 2.0
"""
STUDY = """
import os, signal
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sklearn.dummy import DummyRegressor

import cvstudy, slopes
from cvstudy.generators import Generator

@dataclass
class Line(Generator):
    task = "regression"

    def draw(self, n, rng):
        X = rng.normal(size=(n, 1))
        return X, slopes.slope() * X[:, 0] + rng.normal(size=n)

class Fatal(DummyRegressor):
    def fit(self, X, y):
        if y[0] > 4 and "WORKER" in os.environ:
            with suppress(FileExistsError):
                Path("died").touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(X, y)

study = cvstudy.Study({"line": Line()}, {"fatal": Fatal()}, cvstudy.k_sweep([2, 3]), 12, None, 100)
"""


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack
        self.scheduler = self.start()
        self.address = wait_for(self._address, self.scheduler)

    def start(self, *role):
        started = python(NODE, "scheduler.json", *role, cwd=self.folder, WORKER=1)
        return self._stack.enter_context(started)

    def _address(self):
        with suppress(OSError, ValueError):
            return json.loads((self.folder / "scheduler.json").read_bytes())["address"]


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


def test_a_study_survives_a_killed_worker_and_ends_if_they_keep_dying(dask, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(cvstudy.Results, "report", lambda self, folder: None)
    (tmp_path / "slopes.py").write_text(NEIGHBOUR, encoding="utf-8")
    (file := tmp_path / "s.py").write_text(STUDY, encoding="utf-8")
    assert dask.address.startswith("tcp://127.0.0.1:")
    workers = [dask.start("worker") for _ in range(2)]
    with distributed.Client(dask.address) as client:
        client.wait_for_workers(2, timeout=PATIENCE)

    command = ["run", str(file), "--out", str(tmp_path), "--scheduler", dask.address]
    result = CliRunner().invoke(app, command)
    assert result.exit_code == 0, result.output
    assert sorted(worker.poll() or 0 for worker in workers) == [-9, 0]
    assert_same(cvstudy.load(tmp_path / "s"), load_study(file).run(1))

    first = small().sample("linear", 20, 0).y

    class Poisoned(DummyRegressor):
        def fit(self, X, y):
            if "WORKER" in os.environ and y[0] in first:
                os._exit(1)
            return super().fit(X, y)

    dask.start("worker")
    with distributed.Client(dask.address) as client:
        client.wait_for_workers(2, timeout=PATIENCE)
        with joblib.parallel_config("dask"), pytest.raises(WorkerError, match="died 2 times"):
            small(learners={"poisoned": Poisoned()}).run()
        without_patience = joblib.parallel_config("dask", wait_for_workers_timeout=0.1)
        with without_patience, pytest.raises(WorkerError, match="no worker"):
            small().run()


def test_a_scheduler_that_does_not_answer_is_reported(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler"), cluster.connected(address):
            pass
