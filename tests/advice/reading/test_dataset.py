import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cvstudy.advice.reading import Hints, files, read_dataset
from cvstudy.advice.reading.numbers import number
from cvstudy.errors import InputError

ROWS = [
    ["price", "weight", "région"],
    ["10.5", "1234.5", "Zürich"],
    ["3.25", "87.125", "Genève"],
    ["-7.75", "", "Zürich"],
    ["8", "5.5", "Genève"],
    ["1.5", "66", "Zürich"],
]
CLEAN = "".join(",".join(row) + "\n" for row in ROWS)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
PRICES = [10.5, 3.25, -7.75, 8, 1.5]
WEIGHTS = [1234.5, 87.125, np.nan, 5.5, 66]


def assert_is_the_clean_table(dataset):
    assert dataset.y.tolist() == PRICES
    assert [name.lower() for name in dataset.X] == ["weight", "région"]
    np.testing.assert_array_equal(dataset.X.iloc[:, 0], WEIGHTS)
    assert dataset.X.iloc[:, 1].tolist() == [row[2] for row in ROWS[1:]]


def table(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234,5", "1.234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "title": "The price of things, by weight, in 2024\n\n" + EUROPEAN,
    "title that is the target": "Price\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "blank rows": CLEAN.replace("8,5.5", "\n,,\n  \n8,5.5") + "\n\n",
    "stray spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("price,weight", "PRICE,Weight"),
    "separate accents": CLEAN.replace("ü", "u\u0308", 1),
    "accountant's minus": CLEAN.replace("-7.75", "(7.75)"),
    "labelled total": CLEAN + "Total,1393.125,\n",
    "unlabelled total": CLEAN + "15.5,1393.125,\n",
    "total and mean": CLEAN + "Total,1393.125,\nMean,348.28,\n",
    "subtotal": CLEAN.replace("-7.75,", "Subtotal,1321.625,\n-7.75,"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "  "),
    "separator at the end of each row": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "remark": CLEAN + "\nSource: a survey\n",
    **{f"missing as {m}": CLEAN.replace(",,", f",{m},") for m in ("NA", "?", "#N/A", "None", "-")},
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_saved_another_way_gives_the_same_table(read, content):
    assert_is_the_clean_table(read(content))


def test_workbook_is_read_from_its_largest_sheet_with_the_sheets_row_numbers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Data")
    for row in (["Prices"], [], ROWS[0]):
        sheet.append(row)
    for price, weight, row in zip(PRICES, WEIGHTS, ROWS[1:], strict=True):
        sheet.append([price, None if np.isnan(weight) else weight, row[2]])
    book.save(tmp_path / "data.xlsx")
    dataset = read_dataset(tmp_path / "data.xlsx", "price")
    assert_is_the_clean_table(dataset)
    assert dataset.y.index.tolist() == [4, 5, 6, 7, 8]
    assert "'Data'" in dataset.notes[0]
    with pytest.raises(InputError, match="nearest are 'Data'"):
        read_dataset(tmp_path / "data.xlsx", "price", hints=Hints(sheet="Dta"))


def test_parquet_keeps_its_types(tmp_path):
    frame = pd.DataFrame(
        {
            "price": PRICES,
            "weight": WEIGHTS,
            "région": pd.Categorical([row[2] for row in ROWS[1:]]),
            "day": pd.date_range("2024-01-01", periods=5)[::-1],
        },
        index=[9, 3, 5, 1, 2],
    )
    frame.to_parquet(tmp_path / "data.parquet")
    dataset = read_dataset(tmp_path / "data.parquet", "price", time="day")
    assert_is_the_clean_table(dataset)
    assert dataset.time.rank().tolist() == [5, 4, 3, 2, 1]


REFUSED = {
    "stray word": (CLEAN.replace("\n8,5.5", "\n\n8,heavy"), "'weight'.*row 6 has 'heavy'"),
    "infinity": (CLEAN.replace("66", "inf"), "row 6 has 'inf'"),
    "two decimal marks": (EUROPEAN.replace("3,25", "3.25"), "row 3 has '3.25'"),
    "letter case": (CLEAN.replace("66,Zürich", "66,ZÜRICH"), "letter case.*--categorical"),
    "decimal commas between commas": ("n,price\n1,2,5\n2,3,5\n", "2 columns, but row 2 has 3"),
    "one number with a unit": (CLEAN.replace("66", "66 lb"), "row 6 has '66 lb'"),
    "thousands or decimals": ("price;n\n1.234;1\n2.500;3\n", "1.234 or 1234.*--decimal"),
    "quoted thousands or decimals": ('price,n\n"1,234",1\n7,3\n', "1234 or 1.234"),
    "duplicate names": (CLEAN.replace("région", "weight"), "Columns 2, 3 are all named 'weight'"),
    "short row": (CLEAN.replace("8,5.5,", "8,"), "3 columns, but row 5 has 2"),
    "long row": (CLEAN.replace("8,5.5", "8,5,5"), "3 columns, but row 5 has 4"),
    "open quotation": (CLEAN.replace("5.5,G", '5.5,"G'), "row 5 is never closed"),
    "misspelt target": (CLEAN.replace("price", "prices"), "nearest are 'prices'"),
    "empty": ("\n\n", "empty"),
    "header alone": ("price,weight\n", "must be a row with data below"),
    "target alone": ("price\n1\n2\n", "No column is left"),
    "not text": (bytes(range(256)) * 9, "not text|not the name"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_doubtful_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_doubtful_number_is_settled_by_its_own_column_or_by_the_user(read):
    assert read("price;n\n1.234;1\n2.5;3\n").y.tolist() == [1.234, 2.5]
    assert read("price,n\n1.234,1\n7,3\n").y.tolist() == [1.234, 7]
    assert read("price\tn\n1.234\t1\n2.500\t3\n").y.tolist() == [1.234, 2.5]
    assert read("price;n\n1.234;1\n2.500;3\n", decimal="comma").y.tolist() == [1234, 2500]


@pytest.mark.parametrize(
    "content",
    [
        "price;n\n1.234;0,5\n2.500;3\n",
        "price;n\n1,234;0.5\n2,500;3\n",
        "price\tn\n1.234\t0,5\n2.500\t3\n",
        "price\tn\n1.234\t1\n987\t3\n",
    ],
)
def test_another_column_never_settles_a_decimal_mark(read, content):
    with pytest.raises(InputError, match="--decimal"):
        read(content)


@given(st.integers(-(10**11), 10**11), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_survive_every_way_of_writing_them(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    right, wrong = ("point", "comma") if marks[1] == "." else ("comma", "point")
    assert number(text, right) == cents / 100
    assert np.isnan(number(text, wrong))


def test_each_remedy_for_a_stray_word_works(read):
    content = CLEAN.replace("5.5", "heavy")
    assert read(content, missing=["heavy"]).X["weight"].isna().sum() == 2
    assert "heavy" in read(content, categorical=["WEIGHT"]).X["weight"].tolist()
    assert "weight" not in read(content, drop=["weight"]).X
    assert read(CLEAN.replace("66", "-999.0"), missing=["-999"]).X["weight"].min() == 5.5


def test_whatever_is_left_out_is_named_with_its_reason(read):
    content = table(
        row=range(1, 13),
        patient_id=[5, 5, 7, 7, 9, 9] * 2,
        remark=[f"seen by doctor {letter}" for letter in "abcdefghijkl"],
        day=[f"2024-03-{day:02}" for day in range(1, 13)],
        site=["here"] * 12,
        valid=[3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8],
        price=[None, *range(11)],
    )
    dataset = read(content)
    assert list(dataset.X) == ["valid"]
    assert len(dataset.y) == 11
    reasons = ["row 2", "counts the rows", "--groups", "free text", "--time", "never changes"]
    assert all(reason in note for reason, note in zip(reasons, dataset.notes, strict=True))
    assert list(read(content, keep=["row"]).X) == ["row", "valid"]


def test_labels_that_resemble_something_else_stay_labels(read):
    labels = {
        "rating": ["good", "average", "none", "good", "average"],
        "gene": ["AA", "Aa", "aa", "AA", "aa"],
        "quarter": ["Q1", "Q2", "Q1", "Q3", "Q4"],
    }
    assert read(table(**labels, price=PRICES), categorical=["gene"]).X.to_dict("list") == labels


def test_a_unit_on_every_number_is_set_aside(read):
    dataset = read(table(price=["$1,200.50", "$3", "-$4"], weight=["5 kg", "7.5 kg", "1 kg"]))
    assert dataset.y.tolist() == [1200.5, 3, -4]
    assert dataset.X["weight"].tolist() == [5, 7.5, 1]


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d %b %Y", "%d-%b-%y"]
)
def test_dates_are_ordered_as_dates(read, form):
    days = [datetime.date(2024, *day) for day in ((3, 1), (1, 25), (2, 3), (12, 2), (1, 4))]
    content = table(day=[day.strftime(form) for day in days], x=WEIGHTS, price=PRICES)
    assert read(content, time="day").time.dt.date.tolist() == days


@pytest.mark.parametrize(
    ("days", "message"),
    [
        (["01/02/2024", "02/01/2024", "03/01/2024"], "--date-order"),
        (["24-01-15", "24-02-03", "24-03-20"], "--date-order"),
        (["2024-01-05", "soon", "2024-01-07"], "row 3 has 'soon'"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "row 4 has '01/15/2024'"),
    ],
)
def test_doubtful_dates_are_refused(read, days, message):
    with pytest.raises(InputError, match=message):
        read(table(day=days, x=[3, 1, 2], price=[1, 5, 2]), time="day")


def test_a_name_is_one_file_and_never_a_pattern(read, tmp_path):
    (tmp_path / "data1.csv").write_text("price,x\n1,2\n3,4\n")
    assert_is_the_clean_table(read(CLEAN, name="data[1].csv"))
    with pytest.raises(InputError, match="No such file"):
        read_dataset(tmp_path / "*.csv", "price")


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet", "data.json"])
def test_a_file_that_is_not_its_format_is_refused(read, name):
    with pytest.raises(InputError, match=r"cannot be read|are not read"):
        read(CLEAN, name=name)


def test_a_file_past_a_limit_is_refused(read, tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(files.LIMITS["bytes"] + 1)
    with pytest.raises(InputError, match="limit is 50,000,000"):
        read_dataset(tmp_path / "large.csv", "price")
    with pytest.raises(InputError, match=r"columns.*limit is 5,000"):
        read("price" + ",x" * files.LIMITS["columns"] + "\n")
