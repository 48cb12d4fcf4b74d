import io
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cvstudy import InputError, to_csv, to_latex
from cvstudy.report.display import plus_minus, rounded

TABLE = pd.DataFrame(
    {
        "learner": ["=a_b & 5%", "[x]--\\y\n{z}"],
        "k": pd.array([10, None], dtype="Int64"),
        "bias": [-0.123456, 123456789.0],
        "bias_mcse": [0.00456, 2345678.0],
        "rmse": [np.nan, 1.23456],
        "rmse_mcse": np.nan,
        "heavy_tail": [True, False],
    }
)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (1.23456, 0.0123, "1.235 ± 0.012"),
        (1.23456, 0.0996, "1.23 ± 0.10"),
        (-0.00001, 0.02, "0.000 ± 0.020"),
        (4034.1277, 123.0, "4030 ± 120"),
        (1.2345e-9, 2e-11, "1.234e-09 ± 0.020e-09"),
        (0.5, 1e-17, "0.5 ± 0"),
        (123456.0, math.nan, "123456"),
        (math.inf, math.nan, "inf"),
        (math.nan, 1.0, "–"),
    ],
)
def test_a_figure_is_cut_at_its_errors_second_digit(value, error, text):
    assert plus_minus(value, error) == text


@given(st.floats(-1e6, 1e6), st.floats(1e-5, 1e3), st.integers(-30, 30))
def test_rounding_moves_nothing_by_more_than_a_twentieth_of_the_error(value, error, power):
    value, error = value * 10.0**power, error * 10.0**power
    assert list(map(float, rounded(value, error))) == pytest.approx([value, error], abs=error / 19)


def test_csv_is_rounded_and_keeps_names_as_text(tmp_path):
    text = to_csv(TABLE, tmp_path / "new" / "table.csv")
    assert (tmp_path / "new" / "table.csv").read_bytes().decode() == text
    assert text.splitlines()[1] == "'=a_b & 5%,10,-0.1235,0.0046,,,True"
    assert pd.read_csv(io.StringIO(text))["bias"].tolist() == [-0.1235, 1.235e8]


def test_latex_joins_each_error_and_escapes_names():
    assert to_latex(TABLE).splitlines() == [
        r"\begin{tabular}{lrrrl}",
        r"\toprule",
        r"learner & k & bias & rmse & heavy\_tail \\",
        r"\midrule",
        r"=a\_b \& 5\% & $10$ & $-0.1235 \pm 0.0046$ & -- & True \\",
        r"{[}x{]}-{}-\textbackslash{}y \{z\} & -- & "
        r"$1.235 \times 10^{8} \pm 0.023 \times 10^{8}$ & $1.235$ & False \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


@pytest.mark.parametrize("export", [to_csv, to_latex])
def test_an_index_is_kept_and_other_things_are_refused(export):
    assert export(TABLE.set_index("learner")) == export(TABLE)
    assert "learner" in export(TABLE.head(0))
    with pytest.raises(InputError, match="pass a DataFrame"):
        export(TABLE["bias"])


LONG = pd.DataFrame(
    {
        "learner": ["b_1"] * 3 + ["a"] * 3,
        "n": [20, 20, 40] * 2,
        "alpha": [0.5, 1.0, 0.5] * 2,
        "rmse": [1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
        "rmse_mcse": 0.25,
    }
)


def test_a_wide_table_has_grouped_headers_errors_and_a_caption():
    shape = {"rows": "learner", "columns": ["n", "alpha"], "values": "rmse"}
    assert to_latex(LONG[:5], **shape, caption="5% off", label="tab:a").splitlines() == [
        *(r"\begin{table}", r"\centering", r"\caption{5\% off}", r"\label{tab:a}"),
        *(r"\begin{tabular}{lrrr}", r"\toprule"),
        r" & \multicolumn{2}{c}{n=20} & \multicolumn{1}{c}{n=40} \\",
        r"\cmidrule(lr){2-3} \cmidrule(lr){4-4}",
        r"learner & alpha=0.5 & alpha=1 & alpha=0.5 \\",
        r"\midrule",
        r"b\_1 & $1.00 \pm 0.25$ & $2.00 \pm 0.25$ & $3.00 \pm 0.25$ \\",
        r"a & $4.00 \pm 0.25$ & $5.00 \pm 0.25$ & -- \\",
        *(r"\bottomrule", r"\end{tabular}", r"\end{table}"),
    ]


def test_a_table_that_pandas_pivoted_gives_the_same():
    table = LONG.sort_values("learner", kind="stable")
    pivoted = table.pivot(index="learner", columns=["n", "alpha"], values=["rmse", "rmse_mcse"])
    wide = to_latex(table, rows="learner", columns=["n", "alpha"], values="rmse")
    assert to_latex(pivoted) == wide


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"rows": "learner", "columns": "n", "values": "rmse"}, "differ in 'alpha' would"),
        ({"rows": "learner", "values": "rsme"}, "Unknown column in values: 'rsme'"),
        ({"columns": "n"}, "needs rows and values"),
        ({"label": "a}b"}, "label="),
    ],
)
def test_a_wrong_shape_is_refused(shape, message):
    with pytest.raises(InputError, match=message):
        to_latex(LONG, **shape)
