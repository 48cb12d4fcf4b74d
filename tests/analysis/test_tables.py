from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import ShuffleSplit

from cvstudy import InputError, Results, grid, k_sweep, to_csv, to_latex
from cvstudy.analysis.catalogue import ANALYSES
from cvstudy.analysis.tables import Tables
from cvstudy.generators import Linear
from cvstudy.report.tables import column_types, csv_bytes, read_csv
from tests.analysis.recordings import cell, recording_of, results_of, run


@pytest.fixture(scope="module")
def results():
    learners = {"NA": Ridge(1.0), "1": Ridge(3.0), "=1+1": Ridge(9.0)}
    schemes = k_sweep([2, 5, 10, "loo"]) | {"holdout": ShuffleSplit(1, test_size=0.3)}
    settings = {"fold_truth": True, "partitions": 2, "intervals": ["fold_t"], "seed": 2**70}
    learners |= grid(Ridge, {"solver": ["auto"]})
    return run(Linear(p=3), learners, schemes, 20, 300, tests=["paired_t"], **settings)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("stack", [False, True])
def test_every_table_survives_saving(results, stack, tmp_path):
    tables = (Results.stacked({"007": results, "": results}) if stack else results).tables
    tables.save(tmp_path / "first")
    loaded = Tables.load(tmp_path / "first")
    assert list(loaded) == list(ANALYSES)
    for name in loaded.keys() - {"settings"}:
        pd.testing.assert_frame_equal(loaded[name], tables[name], check_dtype=False, rtol=1e-6)
    assert int(loaded["settings"]["seed"][0]) == 2**70
    loaded.save(tmp_path / "second")
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_names_stay_text_in_a_spreadsheet(results, tmp_path):
    results.tables.save(tmp_path, ["summary"])
    saved = pd.read_csv(tmp_path / "summary.csv", keep_default_na=False)
    assert saved["learner"].unique().tolist()[:3] == ["NA", "'1", "'=1+1"]
    assert saved["scheme"][0] == "2-fold"
    assert "was not saved" in Tables.load(tmp_path).reason("best")


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), min_size=1))
@example(["", " ", "'", "''a", "a\rb", "a\r\nb", '"', "nan", "TRUE", "-x", "1e5", "\ufeffé,"])
def test_any_name_survives_exactly(tmp_path_factory, names):
    table = pd.DataFrame({"name": names, "value": 1.5})
    path = tmp_path_factory.mktemp("names") / "table.csv"
    path.write_bytes(csv_bytes(table))
    assert read_csv(path, column_types(table))["name"].tolist() == names


def test_an_absent_table_keeps_its_reason_and_leaves_no_stale_file(results, tmp_path):
    results.tables.save(tmp_path)
    results_of(cell([1.0, 2.0])).tables.save(tmp_path)
    tables = Tables.load(tmp_path)
    assert "coverage" not in tables
    assert tables.get("coverage") is None
    assert not (tmp_path / "tables" / "coverage.csv").exists()
    with pytest.raises(InputError, match=r"^No intervals.*Study\(intervals="):
        tables["coverage"]


def test_a_wrong_folder_or_name_is_refused(results, tmp_path):
    with pytest.raises(InputError, match="holds no saved tables"):
        Tables.load(tmp_path)
    with pytest.raises(InputError, match="Unknown table 'sumary'"):
        results.tables.save(tmp_path, ["summary", "sumary"])
    assert not contents(tmp_path)
    results.tables.save(tmp_path)
    (tmp_path / "summary.csv").write_text("something,else\n1,2\n", encoding="utf-8")
    with pytest.raises(InputError, match="missing or damaged"):
        Tables.load(tmp_path)["summary"]


def test_the_scatter_shows_real_rows_of_three_schemes(results):
    points = results.tables["estimate_truth"]
    assert set(points["scheme"]) == {"2-fold", "10-fold", "loo"}
    assert len(points.merge(results.records)) == len(points) < len(results.records) / 2


def test_an_interval_that_does_not_apply_is_noted(results):
    assert results.notes().query("analysis == 'coverage'")["where"].tolist() == ["scheme holdout"]


def test_the_tables_of_150_scenarios_take_a_few_megabytes(tmp_path):
    rng = np.random.default_rng(0)
    cells = [
        cell(rng.chisquare(20, (150, 300)), rng.random((150, 300)), f"{k}-fold", k=k)
        for k in (2, 3, 5, 10, 20, 100)
    ]
    results_of(*cells, reach=1.0).tables.save(tmp_path)
    assert sum(map(len, contents(tmp_path).values())) < 3e6


def test_categorical_keys_give_the_same_tables():
    recording = recording_of(cell([1.0, 2.0, 4.0]), cell([1.0, 5.0, 4.0], scheme="b"))
    texts = dict.fromkeys(["generator", "learner", "scheme", "status", "warning"], "category")
    compact = Results(replace(recording, records=recording.records.astype(texts)))
    for name, table in Results(recording).tables.items():
        assert compact.tables[name].astype(str).equals(table.astype(str))


@pytest.mark.parametrize("kind", ["float64", "float32", "Float64"])
def test_a_zero_is_written_without_its_sign(kind):
    table = pd.DataFrame({"a": [-0.0, -0.0], "b": -0.0, "b_mcse": [0.1, -0.0]}, dtype=kind)
    assert csv_bytes(table) == b"a,b,b_mcse\n0,0,0.1\n0,0,0\n"
    assert "-" not in to_csv(table) + to_latex(table)
