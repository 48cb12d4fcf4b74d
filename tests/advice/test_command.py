import json
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import cvstudy
from cvstudy import InputError
from cvstudy.advice.command import advise_command
from cvstudy.advice.effort import FULL, LEAN, effort_for
from cvstudy.advice.inputs import sample_of
from cvstudy.advice.models import named_model
from cvstudy.advice.reading import Dataset
from tests.benchmarks.advice import save_table


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def dataset(y, n=40):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=n), "site": rng.choice(list("ABC"), n)})
    return Dataset(X, pd.Series(np.resize(y, n), name="y"), None, None, [])


def test_json_is_all_that_is_printed(tmp_path):
    save_table(tmp_path / "my data.csv", 100, "regression")
    command = [sys.executable, "-m", "cvstudy", "advise", "my data.csv", "--target", "Y", "--json"]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (found["rows"], found["task"], len(found["features"])) == (100, "regression", 20)
    assert found["recommended"] in [row["scheme"] for row in found["schemes"]]
    assert all(row["estimate"] > 0 for row in found["schemes"])
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        ".cvstudy.json",
        "my data-advice.html",
        "my data.csv",
    ]


def test_the_positive_class_can_be_chosen_and_a_users_page_is_kept(tmp_path, capsys):
    dataset([0], 60).X.assign(y=["no", "no", "yes"] * 20).to_csv("data.csv", index=False)
    for asked, used in ((None, "yes"), ("no", "no")):
        advise_command(tmp_path / "data.csv", "y", metric="f1", positive=asked, as_json=True)
        assert json.loads(capsys.readouterr().out)["positive"] == used
    (tmp_path / "data-advice.html").write_text("mine")
    with pytest.raises(InputError, match="no record of writing"):
        advise_command(tmp_path / "data.csv", "y")
    assert (tmp_path / "data-advice.html").read_text() == "mine"


def test_the_command_imports_nothing_heavy_until_it_runs():
    program = "import sys, cvstudy.advice.command; print({'numpy', 'duckdb'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"set()"


def test_the_page_holds_the_advice_and_keeps_names_as_text(tmp_path, capsys):
    table = dataset([0]).X.assign(
        **{"<b>y</b>": np.arange(40) % 17 / 3, "<i>": 1, "day": np.arange(40)[::-1] // 2}
    )
    table.loc[3, "x"] = np.nan
    table.to_csv("data.csv", index=False)
    advise_command(tmp_path / "data.csv", "<b>y</b>", time="day", out=tmp_path / "new/page.html")
    page, printed = (tmp_path / "new/page.html").read_text("utf-8"), capsys.readouterr().out
    for text in ("Measured on these data", "How far to trust it", "SimpleImputer", "row 5"):
        assert text in page
        assert text in printed
    assert "data:image/png" in page
    assert "&lt;b&gt;y" in page
    assert "<b>" not in page
    assert "<i>" not in page


def test_a_caution_names_the_spreadsheets_row_in_print_and_on_the_page(tmp_path, capsys):
    table = dataset([0], 100).X.assign(y=np.random.default_rng(1).normal(size=100))
    table.loc[7, "y"] = 60
    table.to_csv("data.csv", index=False)
    advise_command(tmp_path / "data.csv", "y")
    assert "(row 9)" in " ".join(capsys.readouterr().out.split())
    assert "(row 9)" in (tmp_path / "data-advice.html").read_text("utf-8")


def test_a_patients_number_is_no_feature(tmp_path, capsys):
    table = dataset([0]).X.assign(y=np.arange(40) / 3, Patient=100 + np.arange(40) // 4)
    table.to_csv("data.csv", index=False)
    advise_command(tmp_path / "data.csv", "y", as_json=True)
    found = json.loads(capsys.readouterr().out)
    assert found["features"] == ["x", "site"]
    assert any("'Patient'" in note and "--groups" in note for note in found["notes"])


def test_reading_options_reach_the_reader(tmp_path):
    rng = np.random.default_rng(0)
    lines = [
        f"01/{1 + at % 2:02}/{(1980 + at) % 100:02};{rng.integers(99):03};{rng.normal():.2f}\n"
        for at in range(40)
    ]
    (tmp_path / "data.txt").write_text("".join(["a title\n", *lines]))
    options = (
        "--target 3 --time 1 --numeric 2 --header 0 --separator semicolon --drop-row 1 "
        "--keep-row 41 --date-order dmy --first-year 1980 --json"
    )
    command = [sys.executable, "-m", "cvstudy", "advise", "data.txt", *options.split()]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (found["rows"], found["features"], found["structure"]) == (40, ["2"], "time")


def test_the_page_cannot_replace_the_data(tmp_path):
    with pytest.raises(InputError, match=r"ends in \.html"):
        advise_command(tmp_path / "data.csv", "y", out=tmp_path / "data.csv")


@pytest.mark.parametrize("model", ["linear", "ridge", "knn"])
def test_categories_are_as_if_encoded_within_each_fold(model):
    data = dataset(np.random.default_rng(1).normal(size=40))
    data.X.loc[7, "site"] = "Z"
    chosen = named_model(model, None, data)
    encoder = OneHotEncoder(drop=None if model == "knn" else "first", handle_unknown="ignore")
    by_fold = make_column_transformer((encoder, ["site"]), remainder="passthrough")
    advice = cvstudy.advise(chosen.estimator, chosen.X, chosen.y)
    with warnings.catch_warnings(action="ignore"):
        scores = cross_val_score(
            make_pipeline(by_fold, chosen.estimator),
            data.X,
            data.y,
            cv=advice.recommended,
            scoring="neg_mean_squared_error",
        )
    sizes = [len(test) for _, test in advice.recommended.split(data.X)]
    assert advice.estimate == pytest.approx(-np.average(scores, weights=sizes))


@pytest.mark.parametrize(
    ("y", "model", "task", "expected"),
    [
        (["cat", "dog"], None, None, "LogisticRegression"),
        ([0.0, 1, 2], "tree", None, "DecisionTreeClassifier"),
        ([0.0, 1, 2], "forest", "regression", "RandomForestRegressor"),
        ([0.0, 1], "linear", None, "LinearRegression"),
        ([3.0, 4, 5, 6], None, None, "Ridge"),
    ],
)
def test_the_task_follows_the_target(y, model, task, expected):
    estimator = named_model(model, task, dataset(y)).estimator
    assert f"{expected}(" in repr(estimator)


def test_a_model_that_does_not_suit_is_refused():
    with pytest.raises(InputError, match="use one of logistic"):
        named_model("linear", None, dataset(["cat", "dog"]))
    with pytest.raises(InputError, match="Unknown model 'lasso'"):
        named_model("lasso", None, dataset([1.5, 2.5]))


def test_a_forest_gets_fewer_fits_even_inside_a_pipeline():
    chosen = named_model("tree", None, dataset(np.arange(40.0)))
    sample = sample_of(chosen.estimator, chosen.X, chosen.y, None)
    assert effort_for(chosen.estimator, sample) == FULL
    assert effort_for(make_pipeline(RandomForestRegressor()), sample) == LEAN
