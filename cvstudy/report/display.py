"""Numbers, tables and whole results as text, with only the digits that their errors support."""

import math
from collections.abc import Iterator, Mapping
from html import escape

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from cvstudy.analysis.cells import keys_of
from cvstudy.records.factors import RESERVED

MISSING = "–"
ERROR_DIGITS = 2
# An error below this share of its value is only rounding.
ROUNDING = 1e-12
# For a value with no error to go by.
PLAIN_DIGITS = 4
MOST_ROWS = 60
LEGEND = {
    "truth": "the model's true error on new data, averaged over the replicates",
    "bias": "the mean of the estimate minus the true error",
    "sd": "the estimate's standard deviation from sample to sample",
    "rmse": "how far the estimate typically is from its own sample's true error",
    "median_gap": "the median of the estimate minus the true error",
    "±": "one Monte Carlo error: the standard error due to the limited replicates",
}


def rounded(value: float, error: float = math.nan) -> tuple[str, str]:
    """Return the value and its error as text, both cut at the error's second significant digit.

    What is NaN gives "". Very large and very small numbers share an exponent: "1.23e+08".
    """
    if math.isnan(value):
        return "", ""
    if not (math.isfinite(value) and math.isfinite(error)):
        return plain(value), ""
    if error <= ROUNDING * abs(value):
        return plain(value), "0"
    last = _exponent(error, ERROR_DIGITS) - ERROR_DIGITS + 1
    first = _exponent(max(abs(value), error), ERROR_DIGITS)
    if -5 < first < 6:
        return _cut(value, last), _cut(error, last)
    value_text, error_text = (_cut(x / 10.0**first, last - first) for x in (value, error))
    return f"{value_text}e{first:+03d}", f"{error_text}e{first:+03d}"


def plus_minus(value: float, error: float = math.nan) -> str:
    """Return "1.234 ± 0.012"; the value alone if it has no error, and a dash if it is NaN."""
    value_text, error_text = rounded(value, error)
    return f"{value_text} ± {error_text}" if error_text else value_text or MISSING


def plain(value: float) -> str:
    """Return a number that has no error: a whole one in full, another to four digits."""
    if math.isnan(value):
        return ""
    if 10 ** (PLAIN_DIGITS - 1) <= abs(value) < 1e9:
        return f"{value:.0f}"
    return f"{value + 0.0:.{PLAIN_DIGITS}g}"


def level_text(level: object, digits: int = PLAIN_DIGITS) -> str:
    """Return a factor's value as a title or a header shows it."""
    if isinstance(level, float):
        return f"{level:z.0f}" if level.is_integer() and abs(level) < 1e9 else f"{level:.{digits}g}"
    return str(level)


def _exponent(value: float, digits: int) -> int:
    """Return the power of ten of the leading digit, after rounding: 0.0996 counts as 0.10."""
    return int(f"{value:.{digits - 1}e}".partition("e")[2])


def _cut(value: float, last: int) -> str:
    return f"{round(float(value), -last):z.{max(0, -last)}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def count_range(counts: pd.Series) -> str:
    return " to ".join(f"{count:,}" for count in sorted({counts.min(), counts.max()}))


def formatted(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table of text, with each number and its `_mcse` joined as "value ± error"."""
    return pd.DataFrame(
        {
            str(name): [plus_minus(*pair) for pair in with_mcse(table, name)]
            if is_float_dtype(table[name])
            else [MISSING if pd.isna(value) else str(value) for value in table[name]]
            for name in value_columns(table)
        }
    )


def value_columns(table: pd.DataFrame) -> list[str]:
    errors = {f"{name}_mcse" for name in table if is_float_dtype(table[name])}
    return [name for name in table if name not in errors]


def with_mcse(table: pd.DataFrame, name: str) -> Iterator[tuple[float, float]]:
    pairs = table.reindex(columns=[name, f"{name}_mcse"])
    return map(tuple, pairs.to_numpy(dtype=np.float64, na_value=np.nan).tolist())


def results_text(tables: Mapping[str, pd.DataFrame]) -> str:
    title, table, remarks = _overview(tables)
    return "\n".join([title, table.to_string(index=False), *remarks])


def results_html(tables: Mapping[str, pd.DataFrame]) -> str:
    title, table, remarks = _overview(tables)
    below = "".join(f"<p><small>{escape(remark)}</small></p>" for remark in remarks)
    # The classes keep notebooks from reading dollar signs in names as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(title)}</b></p>'
        f"{table.to_html(index=False, border=0)}{below}</div>"
    )


def _overview(tables: Mapping[str, pd.DataFrame]) -> tuple[str, pd.DataFrame, list[str]]:
    """Return a title, the summary's main columns, and remarks."""
    summary, notes = tables["summary"], tables["notes"]
    scenarios = counted(len(tables["scenarios"]), "scenario")
    replicates = count_range(summary["replicates"] + summary["failed"])
    remarks = []
    if len(summary) > MOST_ROWS:
        remarks.append(f"... and {len(summary) - MOST_ROWS:,} more rows in summary().")
    for note in notes[notes["analysis"] == "summary"].to_dict("records"):
        study = f"{note['study']}, " if "study" in note else ""
        remarks.append(f"Note ({study}{note['where']}): {note['note']}")
    rows = summary.head(MOST_ROWS)
    # A name says what its factors are.
    names = [
        *(key for key in keys_of(rows) if key != "k" and key in RESERVED),
        "truth",
        "bias",
        "sd",
        "rmse",
    ]
    names += ["median_gap", "tail"] if rows["heavy_tail"].any() else []
    names += ["failed"] if rows["failed"].any() else []
    table = formatted(rows.filter([*names, *(f"{name}_mcse" for name in names)]))
    remarks += [
        f"{name} is {meaning}." for name, meaning in LEGEND.items() if name in [*table, "±"]
    ]
    return (
        f"Results of {scenarios}, each on {replicates} replicates (random samples)",
        table,
        remarks,
    )
