"""Real processes are killed, interrupted and starved of disk; the records come out the same."""

import os
import signal
import sys

import psutil
import pytest

import cvstudy
from cvstudy import InputError, StudyWarning
from cvstudy.engine.running import schedule
from cvstudy.errors import WorkerError
from tests.runs import PATIENCE, Mean, assert_same, fitters, parts, python, small, wait_for

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")

STUDY = """
from tests.runs import Mean, small
study = small(learners={"mean": Mean()}, replicates=200, intervals=["fold_t"], test_points=20)
"""


@pytest.fixture(scope="module")
def study():
    exec(STUDY, names := {})
    return names["study"]


@pytest.fixture(scope="module")
def expected(study):
    return study.run(1)


@pytest.fixture
def command(tmp_path):
    (tmp_path / "s.py").write_text(STUDY, encoding="utf-8")
    return "run", tmp_path / "s.py", "--out", tmp_path, "--jobs"


def assert_resumes(study, out, expected):
    with pytest.warns(StudyWarning, match="has not finished"):
        assert 0 < len(cvstudy.load(out).records) < len(expected.records)
    saved = parts(out)
    assert_same(study.run(1, out), expected)
    assert set(saved) < set(parts(out))


def test_a_second_run_is_turned_away_and_a_killed_one_resumes(tmp_path, command, study, expected):
    out = tmp_path / "s"
    with python("-m", "cvstudy", *command, 1, FITS=tmp_path / "fits", PAUSE=0.02) as driver:
        wait_for(lambda: len(parts(out)) >= 2, driver)
        for fresh in (False, True):
            with pytest.raises(InputError, match="Another run is writing"):
                study.run(1, out, fresh=fresh)
        driver.kill()
        assert driver.wait() == -signal.SIGKILL
    assert_resumes(study, out, expected)


def test_a_run_stopped_by_ctrl_c_resumes(tmp_path, command, study, expected):
    out, log = tmp_path / "s", tmp_path / "log"
    slowly = {"FITS": tmp_path / "fits", "PAUSE": 0.02}
    # A shell's background job, and so whatever it starts, ignores Ctrl-C.
    code = (
        "import signal; from cvstudy.cli import main; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); main()"
    )
    with python("-c", code, *command, 2, log=log, **slowly) as driver:
        wait_for(lambda: parts(out) and len(set(fitters(tmp_path / "fits"))) == 3, driver)
        os.killpg(driver.pid, signal.SIGINT)
        assert driver.wait(PATIENCE) == 130
    assert "Stopped." in log.read_text(encoding="utf-8")
    assert_resumes(study, out, expected)


def test_workers_end_when_their_driver_is_killed(tmp_path, command):
    log = tmp_path / "fits"
    with python("-m", "cvstudy", *command, 2, FITS=log, PAUSE=0.02) as driver:
        wait_for(lambda: len(set(fitters(log))) == 3, driver)
        workers = [psutil.Process(pid) for pid in set(fitters(log)) - {driver.pid}]
        driver.kill()
        wait_for(lambda: all(map(has_ended, workers)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_full_disk_loses_nothing_saved(tmp_path, command, study, expected):
    code = (
        "import resource; from cvstudy.cli import main; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)); main()"
    )
    with python("-B", "-c", code, *command, 1, log=tmp_path / "log") as driver:
        assert driver.wait(PATIENCE) == 1
    (message,) = (tmp_path / "log").read_text(encoding="utf-8").splitlines()
    assert message.startswith("Error: Could not write to")
    assert not list(tmp_path.rglob(".writing"))
    assert_resumes(study, tmp_path / "s", expected)


class Fatal(Mean):
    """Kills a worker that fits it: once if given a file to create, and otherwise always."""

    def __init__(self, driver, marker=None):
        self.driver, self.marker, self.shift = driver, marker, 0.0

    def fit(self, X, y):
        if os.getpid() != self.driver and y[0] > 2 and not (self.marker and self.marker.exists()):
            if self.marker:
                self.marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(X, y)


def test_a_killed_worker_is_replaced_but_not_for_ever(tmp_path, monkeypatch):
    study = small(learners={"fatal": Fatal(os.getpid(), tmp_path / "died")}, replicates=100)
    assert_same(study.run(2, tmp_path / "out"), study.run(1))
    assert (tmp_path / "died").exists()

    monkeypatch.setattr(schedule, "RETRIES", 0)
    with pytest.raises(WorkerError, match=r"worker died.*learner 'fatal'"):
        small(learners={"fatal": Fatal(os.getpid())}, replicates=100).run(2)
