"""CSV files in which users' names survive exactly, and stay text in a spreadsheet."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

# Enough for any Monte Carlo figure, and few enough to hide the last bits, which vary by machine.
DIGITS = 7
TEXT = "text"
# What a spreadsheet would take for a formula, number, date or truth value, and the mark itself.
_NOT_TEXT = re.compile(
    r"['\t\r\n]|\s*[=+\-@]|\s*([\d.,:/-]*\d\.?(e[+-]?\d+)?%?|true|false)\s*\Z", re.IGNORECASE
)


def column_types(table: pd.DataFrame) -> dict[str, str]:
    return {
        name: str(column.dtype) if is_numeric_dtype(column) else TEXT
        for name, column in table.items()
    }


def guarded(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would not keep as text."""
    table = table.copy()
    for name, kind in column_types(table).items():
        if kind == TEXT:
            table[name] = table[name].astype(object).map(as_text, na_action="ignore")
    return table


def as_text(value: object) -> str:
    text = str(value)
    return f"'{text}" if _NOT_TEXT.match(text) else text


def csv_text(table: pd.DataFrame, digits: int = DIGITS) -> str:
    # Only the characters of the line ending are sure to be quoted within a name.
    holds_return = any(
        "\r" in str(value)
        for name, kind in column_types(table).items()
        if kind == TEXT
        for value in table[name].unique()
    )
    ending = "\r\n" if holds_return else "\n"
    # The sign of a zero varies by processor.
    figure = f"{{:z.{digits}g}}".format
    return str(table.to_csv(index=False, float_format=figure, lineterminator=ending))


def csv_bytes(table: pd.DataFrame) -> bytes:
    return csv_text(guarded(table)).encode()


def read_csv(path: Path, types: Mapping[str, str]) -> pd.DataFrame:
    """Read what `csv_bytes` gave, given its `column_types`."""
    texts = [name for name, kind in types.items() if kind == TEXT]
    table = pd.read_csv(
        path,
        encoding="utf-8",
        dtype={name: str if kind == TEXT else kind for name, kind in types.items()},
        keep_default_na=False,
        na_values={name: [""] for name in types if name not in texts},
    )
    return table.assign(**{name: table[name].str.removeprefix("'") for name in texts})
