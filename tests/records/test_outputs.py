"""Every writer replaces what cvstudy wrote, and nothing else."""

import hashlib
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import cvstudy
from cvstudy import InputError
from cvstudy.generators import Linear
from cvstudy.records.outputs import COPIES, LEDGER, is_own, write_files
from cvstudy.report import NARROW, Chart, Page, Paragraph, Picture, save_figure
from cvstudy.schemes import Resubstitution
from tests.analysis.recordings import cell, results_of


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def table(value):
    return pd.DataFrame({"value": [value]})


def chart(value):
    figure = Chart(NARROW, value, table(value))
    figure.subplots().set_axis_off()
    return figure


def page(value):
    return Page("Notes", [Paragraph(str(value)), Picture(chart(value), "f")])


def study(seed):
    schemes = {"training": Resubstitution()}
    return cvstudy.Study({"g": Linear(2)}, {"r": Ridge()}, schemes, 20, None, 9, seed)


# By one of the files that it writes.
WRITERS = {
    "data.csv": lambda out, value: cvstudy.to_csv(table(value), out / "data.csv"),
    "table.tex": lambda out, value: cvstudy.to_latex(table(value), out / "table.tex"),
    "f.csv": lambda out, value: save_figure(chart(value), out, "f"),
    "page.html": lambda out, value: page(value).write_html(out / "page.html"),
    "report.md": lambda out, value: page(value).write(out),
    "figures/f.png": lambda out, value: page(value).write(out),
    "summary.csv": lambda out, value: results_of(cell([value, 7.0])).tables.save(out),
}


@pytest.mark.parametrize("name", WRITERS)
def test_writing_again_gives_what_a_first_writing_does(tmp_path, name):
    for out, value in (("again", 1), ("again", 2), ("first", 2)):
        WRITERS[name](tmp_path / out, value)
    assert contents(tmp_path / "again") == contents(tmp_path / "first")


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("whose", ["the user's", "edited", "a link"])
def test_another_file_is_refused_before_anything_is_written(tmp_path, name, whose):
    out, path = tmp_path / "out", tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    if whose != "the user's":
        WRITERS[name](out, 1)
    if whose == "a link":
        path.symlink_to(path.rename(tmp_path / "elsewhere"))
    else:
        with path.open("ab") as file:
            file.write(b"mine\n")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{path.name}. Move or delete it"):
        WRITERS[name](out, 2)
    assert contents(tmp_path) == before


def test_a_table_that_is_now_absent_does_not_delete_the_users(tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables" / "coverage.csv").write_bytes(b"mine")
    WRITERS["summary.csv"](tmp_path, 1)
    assert (tmp_path / "tables" / "coverage.csv").read_bytes() == b"mine"


def test_a_file_that_already_holds_the_output_is_no_obstacle(tmp_path):
    (tmp_path / "data.csv").write_bytes(cvstudy.to_csv(table(1)).encode())
    for value in (1, 2):
        WRITERS["data.csv"](tmp_path, value)
    assert (tmp_path / "data.csv").read_bytes() == b"value\n2\n"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for seed in (1, 2):
        study(seed).run(1).report(folder / str(seed))
    return folder


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_clone_with_other_line_endings_is_rewritten(tmp_path, reports):
    def git(*arguments):
        settings = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
        subprocess.run(["git", *settings, *arguments], cwd=tmp_path / "origin", check=True)

    shutil.copytree(reports / "1", tmp_path / "origin")
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--message", "Results")
    git("clone", "--quiet", "--config", "core.autocrlf=true", ".", "../clone")
    clone = tmp_path / "clone"
    assert b"\r\n" in (clone / "summary.csv").read_bytes()
    study(2).run(1, clone).report(clone)
    assert contents(reports / "2").items() <= contents(clone).items()


def test_a_report_of_0_1_0_is_replaced_and_nothing_of_the_users_is_lost(tmp_path, reports, caplog):
    # That release listed its figures alone, by the checksums of their bytes.
    out = shutil.copytree(reports / "1", tmp_path / "out", ignore=shutil.ignore_patterns(LEDGER))
    figures = {p.name: hashlib.sha256(p.read_bytes()).hexdigest() for p in out.glob("figures/*")}
    (out / "figures" / ".written.json").write_text(json.dumps(figures), encoding="utf-8")
    mine = {Path(name): b"mine" for name in ("a.md", "tables/coverage.csv", "figures/mine.png")}
    for path, data in mine.items():
        (out / path).write_bytes(data)
    edited = (out / "report.md").read_bytes() + b"My remark: ![](figures/mine.png)\n"
    (out / "report.md").write_bytes(edited)

    study(2).run(1, out).report(out)
    left = contents(out)
    apart = {COPIES, "records"}
    assert {p: data for p, data in left.items() if not apart & set(p.parts)} == (
        contents(reports / "2") | mine
    )
    assert edited in left.values()
    assert str(out / COPIES) in caplog.text


@pytest.mark.parametrize("renames", range(5))
def test_a_process_that_dies_halfway_leaves_whole_files_that_can_be_replaced(tmp_path, renames):
    code = f"""
import os, pathlib, sys
from cvstudy.records.outputs import write_files
steps = iter(range({renames}))
sys.addaudithook(lambda event, _: event == "os.rename" and next(steps, -1) < 0 and os._exit(9))
write_files({{pathlib.Path(name): b"2" for name in "abc"}})
"""
    paths = [tmp_path / name for name in "abc"]
    write_files(dict.fromkeys(paths[:2], b"1"))
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 9
    assert {path.read_bytes() for path in paths[:2]} <= {b"1", b"2"}
    write_files(dict.fromkeys(paths, b"3"))
    assert {path.name for path in tmp_path.iterdir()} == {*"abc", LEDGER}


def test_exports_to_one_folder_at_once_are_all_remembered(tmp_path):
    paths = [tmp_path / f"{number}.csv" for number in range(24)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: cvstudy.to_csv(table(1), path), paths))
    assert all(map(is_own, paths))
