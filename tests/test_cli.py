import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import joblib
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from typer.testing import CliRunner

import cvstudy
from cvstudy.cli import app
from cvstudy.generators import Linear

HEAD = """
import cvstudy
from cvstudy.generators import Custom, Linear
from sklearn.linear_model import Ridge

def make(generator=Linear(p=2), learner=Ridge(), k=2, **more):
    return cvstudy.Study({"g": generator}, {"l": learner}, cvstudy.k_sweep([k]), 20, **more)
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def without_figures(monkeypatch):
    monkeypatch.setattr(cvstudy.Results, "report", lambda self, folder: self.tables.save(folder))


def cli(*arguments, code=0):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def write(name, text, head=HEAD):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(head + text, encoding="utf-8")


def test_help_needs_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "cvstudy", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in ("new", "run", "plan", "report", "advise"))
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "sklearn", "matplotlib", "pyarrow"}


def test_version():
    assert cli("--version") == f"cvstudy {version('cvstudy')}\n"


def test_the_starter_gives_a_plan_a_table_and_figures():
    cli("new", "s.py")
    assert "In all: 19,200 fits" in cli("plan", "s.py", "--replicates", "50")
    output = cli("run", "s.py", "--replicates", "50", "--jobs", "1")
    assert all(text in output for text in ("least squares", "10-fold", "±", "report.html"))
    assert set(pd.read_csv("results/s/summary.csv")["replicates"]) == {50}
    assert list(Path("results/s/figures").glob("*.png"))


@pytest.mark.parametrize("name", ["report.md", "summary.csv", "figures/gaps.pdf"])
def test_a_report_that_would_lose_a_file_is_refused_before_the_study_runs(name):
    write("s.py", "study = make(replicates=5)")
    study = cvstudy.Study({"g": Linear(2)}, {"l": Ridge()}, cvstudy.k_sweep([2]), 20, None, 5)
    study.run(1).tables.save("results/s")
    write(f"results/s/{name}", "mine", head="")
    assert Path(name).name in cli("run", "s.py", code=1)
    assert not Path("results/s/records").exists()


def test_new_never_overwrites():
    write("s.py", "mine", head="")
    assert "never overwritten" in cli("new", "s.py", code=1)
    assert Path("s.py").read_text(encoding="utf-8") == "mine"


@pytest.mark.usefixtures("without_figures")
def test_a_dict_of_studies_is_stacked_and_redrawn_with_or_without_its_records():
    write("s.py", 'study = {"a": make(), "b": make(seed=1)}')
    assert "study" in cli("plan", "s.py", "--replicates", "9")
    cli("run", "s.py", "--replicates", "9", "--out", "there")
    assert cvstudy.load("there/s").summary()["study"].tolist() == ["a", "b"]
    page, texts = Path("there/s/report.md"), []
    for removed in ("tables", "records"):
        shutil.rmtree(Path("there/s", removed))
        cli("report", "there/s")
        texts.append(page.read_bytes())
        page.unlink()
    assert texts[0] == texts[1]


@pytest.mark.usefixtures("without_figures")
def test_each_file_imports_its_own_neighbours_and_may_define_dataclasses():
    text = """
import settings
from dataclasses import dataclass

@dataclass
class Choice:
    k: int

study = make(k=Choice(settings.K).k, replicates=5)
"""
    for folder, name, k in (("a", "select", 3), ("b", "second", 4)):
        write(f"{folder}/settings.py", f"K = {k}", head="")
        write(f"{folder}/{name}.py", text, head=f"from __future__ import annotations{HEAD}")
    cli("run", "a/select.py", "b/second.py")
    assert [cvstudy.load(f"results/{name}").records.k[0] for name in ("select", "second")] == [3, 4]


@pytest.mark.usefixtures("without_figures")
def test_a_changed_study_is_refused_until_told_to_start_afresh():
    write("s.py", "study = make(replicates=5)")
    cli("run", "s.py")
    assert "5 of 5 result rows are already saved" in cli("run", "s.py", "--fresh-if-stale")
    write("s.py", "study = make(replicates=5, seed=1)")
    assert "--fresh" in cli("run", "s.py", code=1)
    assert "set aside" in cli("run", "s.py", "--fresh-if-stale")
    assert "set aside" in cli("run", "s.py", "--fresh")


@pytest.mark.usefixtures("without_figures")
def test_a_warning_is_one_plain_message():
    write("s.py", "study = make(replicates=30)")
    assert "\nWarning: All " in "\n" + cli("run", "s.py", "--precision", "0.001")


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("", ["run", "s.py"], "no `study`"),
        ("raise SystemExit(0)", ["run", "s.py"], "called exit(0)"),
        ("study = 3", ["plan", "s.py"], "is a int"),
        ("study = {}", ["run", "s.py"], "at least one"),
        ("study = {'a': 3}", ["run", "s.py"], "Study 'a'"),
        ("study = make(k=21)", ["run", "s.py"], "line 7"),
        ("study = make(metrics='nope')", ["run", "s.py"], "'mae'"),
        ("study = make(learner=Ridge(alpha=-1))", ["run", "s.py"], "alpha"),
        ("study = make(Custom(lambda n, rng: ([1], [2]), 'regression'))", ["run", "s.py"], "'g'"),
        ("study = make()", ["run", "s.py", "missing.py"], "no file missing.py"),
        ("study = make()", ["run", "s.py", "other/s.py"], "both be saved"),
        ("study = make()", ["run", "s.py", "--replicates", "1"], "replicates=1"),
        ("study = make()", ["run", "s.py", "--jobs", "0"], "n_jobs=0"),
        ("study = make()", ["run", "s.py", "--out", "s.py"], "is a file"),
        ("", ["report", "."], "no saved"),
        ("", ["new", "notes.txt"], "Python file"),
        ("", ["new", "s.py/t.py"], "s.py"),
    ],
)
def test_bad_input_gets_one_message(text, arguments, message):
    write("s.py", text)
    (line,) = cli(*arguments, code=1).splitlines()
    assert line.startswith("Error: ")
    assert message in line
    assert not list(Path().rglob("*.parquet"))


OWN_ERRORS = {
    "on import": "study = 1 / 0",
    "syntax": "study = 1 / 0 0",
    "in a learner": """
class Broken(Ridge):
    def fit(self, X, y):
        return 1 / 0
study = make(learner=Broken())
""",
    "in a later draw": """
def draw(n, rng):
    if rng.random() < 0.02:
        return 1 / 0
    return rng.normal(size=(n, 2)), rng.normal(size=n)
study = make(Custom(draw, "regression"), test_points=20)
""",
}


@pytest.mark.parametrize("text", OWN_ERRORS.values(), ids=OWN_ERRORS)
def test_an_error_in_the_users_code_gets_its_traceback(text):
    write("s.py", text)
    with joblib.parallel_config("threading"):
        output = cli("run", "s.py", "--jobs", "2", code=1)
    assert 's.py", line' in output
    assert "1 / 0" in output
    assert "cli.py" not in output
