import json
import shutil
import subprocess
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso, Ridge

import cvstudy
from cvstudy import InputError, StaleRecordsError, StudyWarning, k_sweep
from cvstudy.generators import Custom, Linear, Table
from tests.runs import ROOT, Mean, assert_same, contents, fitters, parts, small

FORMAT_1 = Path(__file__).with_name("format_1")
KEYS = ["generator", "n", "learner", "scheme", "metric", "replicate"]

pytestmark = pytest.mark.filterwarnings("error::cvstudy.errors.StudyWarning")


def manifest(out):
    return json.loads((out / "records" / "_manifest.json").read_bytes())


def test_saved_results_equal_those_in_memory(tmp_path):
    study = small(intervals=["fold_t"], n=[30, 20], metrics=["mse", "r2"])
    expected = study.run(1)
    assert len(expected.intervals)
    assert_same(study.run(1, tmp_path), expected)
    assert_same(cvstudy.load(tmp_path), expected)
    assert [path.name for path in tmp_path.iterdir()] == ["records"]
    assert {path.suffix for path in contents(tmp_path)} == {".json", ".parquet"}


def test_the_manifest_says_where_the_records_came_from(tmp_path):
    small(seed=7).run(1, tmp_path)
    saved = manifest(tmp_path)
    head = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, cwd=ROOT)
    assert saved["format"] == 2
    assert saved["tables"]["settings"][0]["seed"] == 7
    assert saved["design"]["learner"]["ridge"]["spec"] == "Ridge()"
    assert saved["runs"][0]["versions"]["numpy"] == np.__version__
    assert (saved["runs"][0]["git_commit"] is None) == (head.returncode != 0)


EXTENSIONS = {
    "replicates": {"replicates": 70},
    "scheme": {"schemes": k_sweep([2, 3, 5])},
    "learner": {"learners": {"mean": Mean(), "ridge": Ridge()}},
    "size": {"n": [10, 20]},
    "generator": {"generators": {"linear": Linear(p=3), "wide": Linear(p=6)}},
    "metric": {"metrics": ["mae", "mse"]},
    "interval": {"intervals": ["fold_t"], "level": 0.9},
}
EXTENSIONS["several"] = {
    k: v
    for name in ("replicates", "scheme", "metric", "interval")
    for k, v in EXTENSIONS[name].items()
}


@pytest.mark.parametrize("changes", EXTENSIONS.values(), ids=EXTENSIONS)
def test_extending_gives_the_larger_study_and_asking_for_less_the_smaller(tmp_path, changes):
    first = small().run(1, tmp_path)
    expected = small(**changes).run(1)
    assert_same(small(**changes).run(1, tmp_path), expected)
    before = contents(tmp_path)
    assert_same(small().run(1, tmp_path), first)
    assert contents(tmp_path) == before
    assert_same(cvstudy.load(tmp_path), expected)

    by_pandas = pd.read_parquet(tmp_path / "records")
    by_duckdb = duckdb.read_parquet(str(tmp_path / "records" / "*.parquet")).df()
    for read in (by_pandas, by_duckdb):
        assert (
            read.sort_values(KEYS).gap.tolist() == expected.records.sort_values(KEYS).gap.tolist()
        )


def test_other_readers_skip_the_rows_that_failed(tmp_path):
    class Moody(Mean):
        def fit(self, X, y):
            if y[0] > 1:
                raise ValueError("not today")
            return super().fit(X, y)

    with pytest.warns(StudyWarning, match="estimates failed"):
        gaps = small(learners={"moody": Moody()}).run(1, tmp_path).records["gap"]
    saved = duckdb.read_parquet(str(tmp_path / "records" / "*.parquet"))
    (found,) = saved.aggregate("count(gap), avg(gap), count_if(gap > 0)").fetchall()
    assert found == pytest.approx((gaps.count(), gaps.mean(), (gaps > 0).sum()))


def test_only_new_cells_are_computed(tmp_path, monkeypatch):
    monkeypatch.setenv("FITS", str(log := tmp_path / "fits"))

    def fits(**changes):
        log.unlink(missing_ok=True)
        small(learners={"mean": Mean()}, **changes).run(1, tmp_path / "out")
        return len(fitters(log))

    fits()
    checks = fits()
    assert checks < 12 * (1 + 2 + 5)
    assert fits(replicates=50) - checks == 10 * (1 + 2 + 5)
    checks = fits(replicates=50)
    assert fits(replicates=50, schemes=k_sweep([2, 3, 5])) - checks == 50 * (1 + 3)


def test_load_returns_all_of_studies_that_only_overlap(tmp_path):
    small().run(1, tmp_path)
    small(schemes=k_sweep([5, 4]), replicates=10).run(1, tmp_path)
    counts = cvstudy.load(tmp_path).summary().set_index("scheme")["replicates"]
    assert counts.to_dict() == {"2-fold": 40, "5-fold": 40, "4-fold": 10}


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 20] ^= 1
    path.write_bytes(data)


DAMAGE = {
    "flipped": flip_a_bit,
    "cut": lambda path: path.write_bytes(path.read_bytes()[:500]),
    "empty": lambda path: path.write_bytes(b""),
    "deleted": Path.unlink,
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_part_is_named_and_recomputed(tmp_path, damage):
    small(replicates=20).run(1, tmp_path)
    small().run(1, tmp_path)
    damage(part := parts(tmp_path)[0])
    with pytest.warns(StudyWarning, match=part.name):
        assert 0 < len(cvstudy.load(tmp_path).records) < 80
    with pytest.warns(StudyWarning, match=part.name):
        assert_same(small().run(1, tmp_path), small().run(1))
    assert len(pd.read_parquet(tmp_path / "records")) == 80
    assert len(cvstudy.load(tmp_path).records) == 80


def test_a_part_of_another_run_or_a_second_copy_is_not_mixed_in(tmp_path):
    small().run(1, own := tmp_path / "own")
    small(n=[30], seed=1).run(1, tmp_path / "other")
    shutil.copy(parts(tmp_path / "other")[0], own / "records")
    shutil.copy(part := parts(own)[0], part.with_name(part.name.replace("part-0", "part-9")))
    with pytest.warns(StudyWarning, match="Damaged"):
        assert_same(cvstudy.load(own), small().run(1))


TABLE = np.random.default_rng(0).normal(size=(200, 3))
EDITED = TABLE.copy()
EDITED[-1, -1] += 1e-9
CHANGES = {
    r"learner 'ridge' was Ridge\(\) and is now Ridge\(alpha=2\)": {"learners": {"ridge": Ridge(2)}},
    "seed was 0 and is now 1": {"seed": 1},
    "scheme '2-fold' was": {"schemes": {"2-fold": k_sweep([3])["3-fold"]}},
    "metric 'mse' was": {"metrics": {"mse": "mae"}},
    "fold_truth was": {"fold_truth": True},
    "level was": {"level": 0.5},
    "generator 'table' has other": {"generators": {"table": Table(EDITED, TABLE[:, 0])}},
}


@pytest.mark.parametrize("message", CHANGES)
def test_a_name_that_means_something_else_is_refused(tmp_path, message):
    base = {"generators": {"table": Table(TABLE, TABLE[:, 0])}, "intervals": ["fold_t"]}
    small(**base).run(1, tmp_path)
    before = contents(tmp_path)
    with pytest.raises(StaleRecordsError, match=f"(?s){message}.*fresh=True"):
        small(**base | CHANGES[message]).run(1, tmp_path)
    assert contents(tmp_path) == before


def test_a_name_is_remembered_while_a_study_leaves_it_out(tmp_path):
    small().run(1, tmp_path)
    small(learners={"mean": Mean()}).run(1, tmp_path)
    with pytest.raises(StaleRecordsError):
        small(learners={"ridge": Ridge(2)}).run(1, tmp_path)


def test_a_change_that_no_fingerprint_sees_is_found_by_recomputing(tmp_path, monkeypatch):
    small(learners={"mean": Mean()}).run(1, tmp_path)
    monkeypatch.setenv("DRIFT", "0.001")
    with pytest.raises(StaleRecordsError, match=r"replicate 0 of learner 'mean'.* and now has"):
        small(learners={"mean": Mean()}, replicates=50).run(1, tmp_path)


def test_starting_afresh_keeps_the_old_records_readable(tmp_path):
    old = small(intervals=["fold_t"]).run(1, tmp_path)
    for seed in (1, 2):
        assert_same(small(seed=seed).run(1, tmp_path, fresh=True), small(seed=seed).run(1))
    assert_same(cvstudy.load(tmp_path / "records/_old/1"), small(intervals=["fold_t"]).run(1))
    assert len(pd.read_parquet(tmp_path / "records")) == 80
    with pytest.raises(InputError, match="moved"):
        old.summary()


@pytest.mark.parametrize("first", [True, False])
def test_turning_shortcuts_on_or_off_is_no_change_of_design(tmp_path, first):
    # The lasso's refits stop short of the optimum that its shortcut finds.
    study = small(learners={"lasso": Lasso(0.05, tol=1e-4)}, replicates=6)
    saved = study.run(1, tmp_path, shortcuts=first)
    assert saved.scenarios["path"].tolist() == ["shortcut" if first else "refit"]
    assert_same(study.run(1, tmp_path, shortcuts=not first), saved)
    longer = study.with_replicates(9).run(1, tmp_path, shortcuts=not first)
    assert longer.scenarios["reason"].tolist() == [
        "shortcuts were off for some of the saved results"
    ]


@pytest.mark.parametrize("name", ["notes.txt", "summary.csv", "report.md", "records/mine.csv"])
@pytest.mark.parametrize("fresh", [False, True])
def test_a_folder_with_other_files_is_left_alone(tmp_path, name, fresh):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine", encoding="utf-8")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError, match=name):
        small().run(1, tmp_path, fresh=fresh)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_folder_with_only_a_report_is_used(tmp_path):
    small().run(1).tables.save(tmp_path)
    (tmp_path / "report.md").touch()
    assert len(small(seed=1).run(1, tmp_path).records) == 80


@pytest.mark.parametrize("damage", [DAMAGE["cut"], DAMAGE["deleted"]])
def test_records_without_a_manifest_are_not_trusted(tmp_path, damage):
    small().run(1, tmp_path)
    damage(tmp_path / "records" / "_manifest.json")
    with pytest.raises(StaleRecordsError, match=r"_manifest\.json"):
        small().run(1, tmp_path)
    assert len(small().run(1, tmp_path, fresh=True).records) == 80


def test_stacked_studies_share_a_folder(tmp_path):
    studies = {"../b é": small(), "a": small(seed=1, intervals=["fold_t"])}
    expected = cvstudy.run_studies(studies, 1)
    assert_same(cvstudy.run_studies(studies, 1, tmp_path), expected)
    assert_same(cvstudy.load(tmp_path), expected)
    assert set(pd.read_parquet(tmp_path / "records")["study"]) == set(studies)
    with pytest.raises(StaleRecordsError, match="stacked studies"):
        small().run(1, tmp_path)
    with pytest.raises(InputError, match="upper and lower case"):
        cvstudy.run_studies({"A": small()}, 1, tmp_path)


def test_format_1_still_opens():
    before = contents(FORMAT_1)
    results = cvstudy.load(FORMAT_1)
    assert contents(FORMAT_1) == before
    # A sample is r·(0, 1, 2, 3), with truth 1.25·r². Predicting the mean and leaving one out, the
    # squared errors are r²·(4, 4/9, 4/9, 4), and with two unshuffled folds r²·(25, 9, 9, 25)/4.
    records = results.records
    scale = records["truth"] / 1.25
    assert records["scheme"].tolist() == ["halves"] * 3 + ["loo"] * 3
    assert records["replicate"].tolist() == [0, 1, 2] * 2
    assert (records["estimate"] / scale).tolist() == pytest.approx([17 / 4] * 3 + [20 / 9] * 3)
    assert records["fold_weight"].tolist() == [1 / 2] * 3 + [1 / 4] * 3
    assert results.summary()["replicates"].tolist() == [3, 3]
    assert (results.intervals["lower"] < results.intervals["upper"]).sum() == 6


def test_format_1_with_the_users_code_is_not_extended(tmp_path):
    shutil.copytree(FORMAT_1, out := tmp_path / "out")
    saved = manifest(out)
    (name,), settings = saved["order"]["generator"], saved["tables"]["settings"][0]
    own = Custom(lambda n, rng: (rng.normal(size=(n, 1)), rng.normal(size=n)), "regression")
    before = contents(out)
    with pytest.raises(StaleRecordsError, match=r"format 1.*cvstudy\.load opens.*fresh=True"):
        small(generators={name: own}, seed=settings["seed"]).run(1, out)
    assert contents(out) == before


def test_format_1_of_built_in_parts_is_extended(tmp_path):
    shutil.copytree(FORMAT_1.with_name("format_1_built_in"), out := tmp_path / "out")
    study = small(replicates=9, intervals=["fold_t"])
    with pytest.raises(StaleRecordsError, match="learner 'ridge' was"):
        small(learners={"ridge": Ridge(2)}).run(1, out)
    np.testing.assert_allclose(study.run(1, out).records.gap, study.run(1).records.gap)
    assert len(cvstudy.load(out).intervals) == 18


def test_a_newer_format_is_refused_by_name(tmp_path):
    shutil.copytree(FORMAT_1, out := tmp_path / "out")
    (out / "records" / "_manifest.json").write_text('{"format": 7}', encoding="utf-8")
    for use in (cvstudy.load, lambda out: small().run(1, out)):
        with pytest.raises(InputError, match=r"format 7.*upgrade"):
            use(out)


def test_loading_a_folder_without_records_says_so(tmp_path):
    with pytest.raises(InputError, match="no saved records"):
        cvstudy.load(tmp_path)
