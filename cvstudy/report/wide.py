"""Tables whose columns have several levels of headers."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import pandas as pd
from pandas.api.types import is_list_like

from cvstudy.analysis.cells import keys_of
from cvstudy.errors import InputError, require_choice
from cvstudy.records.factors import RESERVED
from cvstudy.report.display import level_text

Columns: TypeAlias = str | Sequence[str]


def widened(table: pd.DataFrame, rows: Columns, columns: Columns, values: Columns) -> pd.DataFrame:
    """Pivot the values with their errors, keeping the table's order and averaging nothing."""
    given: tuple[Any, ...] = rows, columns, values
    down, across, shown = (list(one) if is_list_like(one) else [one] for one in given)
    for argument, names in {"rows": down, "columns": across, "values": shown}.items():
        for name in names:
            require_choice(f"column in {argument}:", name, table)
    if not (down and shown) or len({*down, *across, *shown}) < len([*down, *across, *shown]):
        raise InputError(
            "A wide table needs rows and values, and no column may be named twice; write "
            "to_latex(table, rows='scheme', columns='n', values='rmse')."
        )
    _require_distinct(table, [*down, *across], shown)
    lines = table[down].drop_duplicates()
    # A missing factor is a level like any other.
    heads = [table[name].astype(object).map(_text) for name in across]
    ranks = [pd.factorize(head)[0] for head in heads]
    wide = {}
    for _, part in table.groupby(ranks) if across else [((), table)]:
        cells, head = lines.merge(part, "left", down), [_text(part[n].iloc[0]) for n in across]
        for value in shown:
            for name in filter(table.__contains__, (value, f"{value}_mcse")):
                wide[(*head, name)] = cells[name].to_numpy()
    frame = pd.DataFrame(wide, pd.MultiIndex.from_frame(lines))
    # Text, such as a scheme's name, speaks for itself.
    named = [n if table[n].dtype.kind in "biuf" or n not in RESERVED else None for n in across]
    return frame.rename_axis(columns=[*named, None])


def _require_distinct(table: pd.DataFrame, keys: list[str], values: list[str]) -> None:
    if table.duplicated(keys).any():
        others = keys_of(table) if "replicates" in table else table.columns.drop(values)
        spread = table.groupby(keys, dropna=False)[[n for n in others if n not in keys]].nunique()
        differ = ", ".join(repr(name) for name in spread if spread[name].max() > 1)
        raise InputError(
            f"Rows that differ in {differ or 'no key'} would share a cell of the wide table; "
            "filter the table, or add to rows or columns."
        )


def stacked_headers(table: pd.DataFrame) -> tuple[dict[str, tuple[str, ...]], pd.DataFrame]:
    """Give nested columns flat names that pair values with errors, and return each one's headers.

    A level that only names one value and its error is left out.
    """
    if not isinstance(getattr(table, "columns", None), pd.MultiIndex):
        return {}, table
    levels = [[_text(label) for label in column] for column in table.columns]
    by_level = list(zip(*levels, strict=True))
    at = next(
        (i for i, texts in enumerate(by_level) if any(t.endswith("_mcse") for t in texts)), -1
    )
    lone = len({text.removesuffix("_mcse") for text in by_level[at]}) == 1 and len(by_level) > 1
    headers, names = {}, []
    for texts in levels:
        error = "_mcse" * texts[at].endswith("_mcse")
        texts[at] = texts[at].removesuffix("_mcse")
        header = [
            f"{n}={t}" if n and t else t for n, t in zip(table.columns.names, texts, strict=True)
        ]
        flat = repr(header)
        if lone:
            del header[at]
        # pandas pads the name of a former index with blanks below.
        headers[flat] = tuple(text for text in header if text) or (texts[at],)
        names.append(flat + error)
    return headers, table.set_axis(names, axis=1)


def _text(level: Any) -> str:
    return "" if pd.isna(level) else level_text(level)
