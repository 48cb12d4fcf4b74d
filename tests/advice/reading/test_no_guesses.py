"""No row is dropped and no value changed on a guess, and ordinary files open."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cvstudy.advice.reading import read_dataset
from cvstudy.errors import InputError

FORMATS = ["data.csv", "data.xlsx", "data.parquet"]
SEEDS = st.integers(0, 10**6)


def frame(n=40, seed=0, **columns):
    rng = np.random.default_rng(seed)
    cycled = {name: np.resize(np.array(cells, dtype=object), n) for name, cells in columns.items()}
    numbers = {name: rng.normal(50, 9, n).round(2) for name in ("x", "price") if name not in cycled}
    return pd.DataFrame(cycled | numbers)


@given(
    SEEDS,
    st.lists(
        st.sampled_from(
            ["Total", "mean", "-", "None", "NA", "price", "a, b", "c;d", 'e "f"', "New York", "é"]
        ),
        min_size=2,
        max_size=4,
        unique=True,
    ),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ","), ("|", "."), (" ", ".")]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "The price of things, in 2024\n\n"]),
    st.booleans(),
)
def test_what_pandas_writes_comes_back(read, seed, labels, marks, quoting, title, index):
    table = frame(20, seed, kind=labels)
    text = table.to_csv(sep=marks[0], decimal=marks[1], quoting=quoting, index=index)
    dataset = read(title + text)
    assert dataset.X.assign(price=dataset.y).to_dict("list") == table.to_dict("list")


@given(
    st.text(st.characters(categories=["Lu", "Ll", "Lo", "So"], min_codepoint=0xA1), min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_unicode_is_never_taken_for_another_encoding(read, word, encoding):
    text = frame(6, kind=[word, "plain"]).to_csv(index=False)
    found = read(text.encode(encoding)).X["kind"]
    assert found.iloc[0] == pd.Series([word], dtype=object).str.normalize("NFC")[0]


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "utf-16-le", "utf-8-sig"])
def test_a_stated_encoding_is_used(read, encoding):
    data = frame(kind=["Москва", "Омск"]).to_csv(index=False).encode(encoding)
    assert read(data, encoding=encoding).X["kind"].iloc[0] == "Москва"


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("label", ["-", "None", ".", "Total", "price"])
def test_a_class_is_kept_whatever_it_is_called(read, name, label):
    assert read(frame(price=["other", label]), name=name).y.tolist() == ["other", label] * 20


@pytest.mark.parametrize(
    ("role", "cells"), [("price", ["EU", "NA"]), ("site", ["EU", "NA"]), ("price", ["1", "-"])]
)
def test_a_mark_that_would_decide_a_rows_fate_is_settled_by_the_user(read, role, cells):
    table = frame(**{"site": ["a", "b"], role: cells})
    with pytest.raises(InputError, match=r"row 3.*--categorical.*--missing"):
        read(table, groups="site")
    assert len(read(table, groups="site", categorical=[role]).y) == 40
    assert len(read(table, groups="site", missing=cells[1:]).y) == 20
    assert len(read(table, groups="site", name="data.parquet").y) == 40


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "codes",
    [["007", "7", "07"], ["9007199254740992", "9007199254740993"], ["1A", "2A"], ["1", "B2", "C3"]],
)
def test_codes_stay_apart(read, name, codes):
    table = frame(code=codes, site=codes, price=codes)
    dataset = read(table, name=name, groups="site")
    for found in (dataset.X["code"], dataset.groups, dataset.y):
        assert found.tolist() == table["code"].tolist()


@pytest.mark.parametrize("name", FORMATS[1:])
def test_declared_types_are_kept(read, name):
    table = frame(version=["1.1", "1.10"], dose=[1.234, 2.125], rate=["0,5", "1,5"])
    dataset = read(table, name=name, decimal="comma", numeric=["rate"])
    assert dataset.X.iloc[:2, :3].to_numpy().tolist() == [["1.1", 1.234, 0.5], ["1.10", 2.125, 1.5]]


def test_times_of_many_digits_stay_apart(read):
    times = [1_700_000_000_000_000_000 + at for at in range(40)]
    assert read(frame(t=times), time="t").time.tolist() == times


def test_years_of_two_digits_need_their_century(read):
    for years in (range(1950, 2010), range(1920, 2020), [1968, 2005]):
        table = frame(len(years), day=[f"01/15/{year % 100:02}" for year in years])
        with pytest.raises(InputError, match="--first-year"):
            read(table, time="day")
        assert read(table, time="day", first_year=years[0]).time.dt.year.tolist() == list(years)


def test_the_order_of_day_and_month_can_be_stated(read):
    table = frame(2, day=["01/02/2024", "02/01/2024"])
    assert read(table, time="day", date_order="dmy").time.dt.month.tolist() == [2, 1]
    assert read(table, time="day", date_order="mdy").time.dt.month.tolist() == [1, 2]


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), (" ", "."), (" ", ",")])
def test_a_file_with_no_header_keeps_its_first_row(read, separator, decimal):
    table = frame()
    dataset = read(table.to_csv(sep=separator, decimal=decimal, header=False, index=False), "2")
    assert dataset.y.tolist() == table["price"].tolist()


@pytest.mark.parametrize(("cells", "target"), [([1, 0], "1"), (["spam", "ham"], "spam")])
def test_a_row_that_may_be_names_or_data_is_settled_by_the_user(read, cells, target):
    text = frame(kind=cells).to_csv(header=False, index=False)
    with pytest.raises(InputError, match=r"--header 1 .* --header 0"):
        read(text, target)
    assert len(read(text, "1", header=0).y) == 40
    assert len(read(text, target, header=1).y) == 39


@pytest.mark.parametrize("last", [["Total", 7, 3], ["Max", 7, 3], ["Jo", 3, 12]])
def test_a_last_row_that_may_be_a_total_is_settled_by_the_user(read, last):
    table = pd.DataFrame(
        [["Al", 1, 3], ["Bo", 5, 4], ["Cy", 2, 5], last], None, ["a", "x", "price"]
    )
    with pytest.raises(InputError, match=r"--drop-row 5 .* --keep-row 5"):
        read(table)
    assert (len(read(table, drop_row=[5]).y), len(read(table, keep_row=[5]).y)) == (3, 4)


def test_a_total_below_a_category_named_total_is_the_only_row_left_out(read):
    table = frame(kind=["Partial", "Total"])
    table.loc[40] = ["Total", table["x"].sum(), table["price"].sum()]
    assert read(table).y.tolist() == table["price"].tolist()[:40]


def test_a_last_row_with_only_its_class_is_data(read):
    assert read("price,x\na,1\nb,2\na,4\nrare,\n").y.tolist() == ["a", "b", "a", "rare"]


def test_a_tab_files_last_cell_may_be_empty(read):
    assert read("price\tx\n1\t5\n4\t2\n3\t\n").y.tolist() == [1, 4, 3]


R_EXPORTS = {
    "write.csv": '"","x","kind","price"\n"1",1.5,"a b",2\n"2",NA,"c",3.5\n"3",4,"c",1\n',
    "write.csv2": '"";"x";"kind";"price"\n"1";1,5;"a b";2\n"2";NA;"c";3,5\n"3";4;"c";1\n',
    "write.table": '"x" "kind" "price"\n"1" 1.5 "a b" 2\n"2" NA "c" 3.5\n"3" 4 "c" 1\n',
    "with commas": '"x","kind","price"\n"1",1.5,"a b",2\n"2",NA,"c",3.5\n"3",4,"c",1\n',
    "unquoted": "x\tkind\tprice\nFiat 128\t1.5\ta b\t2\nVolvo\tNA\tc\t3.5\nDino\t4\tc\t1\n",
}


@pytest.mark.parametrize("content", R_EXPORTS.values(), ids=R_EXPORTS)
def test_rs_exports_open(read, content):
    dataset = read(content)
    assert dataset.X.fillna(0).to_dict("list") == {"x": [1.5, 0, 4], "kind": ["a b", "c", "c"]}
    assert dataset.y.tolist() == [2, 3.5, 1]
    assert "Unnamed: 0" in read(content, keep=["Unnamed: 0"]).X


@pytest.mark.parametrize("name", FORMATS[:2])
def test_a_passenger_list_opens(read, name):
    tickets = [f"PC {17000 + at}" if at % 4 == 0 else 340000 + at * at for at in range(59)]
    table = frame(
        60,
        PassengerId=range(1, 61),
        Survived=[0, 1, 0],
        Name=[f'Family{at}, Mr. "Given"' for at in range(60)],
        Age=[22, None, 0.42, 38],
        Ticket=[*tickets, "LINE"],
        Embarked=["S", "C", None],
    )
    dataset = read(table, "Survived", name)
    assert (len(dataset.y), list(dataset.X)) == (60, ["Age", "Embarked", "x", "price"])


def test_an_old_excel_file_opens_with_its_types():
    dataset = read_dataset(Path(__file__).with_name("prices.xls"), "price")
    assert dataset.X.to_dict("list") == {"code": ["1", "2", "1"], "weight": [1.234, 2.5, 4]}
    assert dataset.y.tolist() == [10.5, 3, 8]


@given(
    st.integers(-1000, 10**9),
    st.sampled_from([1, -1, 2, 10, -7, 0.5, 0.1]),
    st.sets(st.integers(0, 44), max_size=6),
    st.sampled_from(["No", "weight", ""]),
)
def test_any_counter_is_left_out_and_named(read, start, step, gaps, name):
    values = [round(start + step * at, 1) for at in range(45) if at not in gaps]
    table, shown = frame(len(values), **{name: values}), name or "Unnamed: 0"
    dataset = read(table)
    assert list(dataset.X) == ["x"]
    assert f"Left out column {shown!r}" in dataset.notes[0]
    assert read(table, keep=[shown]).X[shown].tolist() == values


def test_a_shuffled_counter_is_left_out(read):
    assert list(read(frame(No=np.random.default_rng(0).permutation(45)[:40])).X) == ["x"]


@given(SEEDS)
def test_a_sorted_measurement_is_a_feature(read, seed):
    rng = np.random.default_rng(seed)
    table = frame(age=np.sort(rng.integers(20, 50, 40)), mass=np.sort(rng.normal(70, 9, 40)))
    assert list(read(table).X) == ["age", "mass", "x"]


def test_whole_numbers_in_strict_order_are_settled_by_the_user(read):
    table = frame(size=np.sort(np.random.default_rng(0).choice(5000, 40, replace=False)))
    with pytest.raises(InputError, match=r"--drop 'size'.*--keep 'size'"):
        read(table)
    assert list(read(table, keep=["size"]).X) == ["size", "x"]
    assert list(read(table, drop=["size"]).X) == ["x"]
