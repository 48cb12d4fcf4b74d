"""Choose a file's target, groups, time and features, and say what was left out."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from cvstudy.advice.reading.columns import Column
from cvstudy.advice.reading.dates import moments
from cvstudy.advice.reading.features import counts_rows, why_no_feature
from cvstudy.advice.reading.files import open_grid
from cvstudy.advice.reading.hints import Hints
from cvstudy.advice.reading.layout import table_in
from cvstudy.advice.reading.names import find, listed, rows_named
from cvstudy.advice.reading.numbers import NO_NUMBER, NO_VALUE
from cvstudy.errors import InputError


@dataclass(frozen=True, eq=False)
class Dataset:
    """Indexed by the file's row numbers. Numbers are floats, labels are text, gaps are NaN."""

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None
    time: pd.Series | None
    notes: list[str]


def read_dataset(
    path: Path,
    target: str,
    groups: str | None = None,
    time: str | None = None,
    hints: Hints | None = None,
) -> Dataset:
    hints, notes = hints or Hints(), list[str]()
    grid = open_grid(path, target, hints, notes)
    table = table_in(grid, target, hints, notes)
    asked = {"target": target, "groups": groups, "time": time}
    roles, hints = _found(asked, hints, list(table), notes)
    columns = {
        n: Column(table[n], at in grid.texts, grid.form, hints) for at, n in enumerate(table)
    }
    commas = any(column.has_commas for column in columns.values())
    special, rows = {}, table.index
    for role, name in roles.items():
        if role != "time" and name not in hints.categorical and grid.form != "parquet":
            _require_clear_gaps(columns[name], role)
        special[role] = _special(role, columns.pop(name), commas, hints)
        if (lacking := rows.difference(special[role].index)).size:
            notes.append(f"Left out {rows_named(lacking)}: no value for {name!r}.")
            rows = rows.difference(lacking)
    X = _features(columns, rows, commas, hints, notes)
    if labelled := [f"{n!r} ({X[n].nunique()})" for n in X.select_dtypes(exclude="number")]:
        notes.append(f"Read as categories (with how many each has): {listed(labelled, 20)}.")
    if coded := [repr(n) for n in X.select_dtypes(exclude="number") if columns[n].has_numerals]:
        notes.append(f"The digits in {listed(coded)} are kept as text; --numeric converts them.")
    if gaps := [f"{n!r} ({rows_named(rows[X[n].isna()])})" for n in X if X[n].isna().any()]:
        notes.append(f"Values are missing in {listed(gaps, 20)}.")
    special = {role: values.loc[rows] for role, values in special.items()}
    return Dataset(X, special["target"], special.get("groups"), special.get("time"), notes)


def _found(
    asked: dict[str, str | None], hints: Hints, names: list[str], notes: list[str]
) -> tuple[dict[str, str], Hints]:
    """Return the roles and the hints, with each column's name as the file spells it."""
    try:
        roles = {k: find(name, names, f"--{k}") for k, name in asked.items() if name is not None}
    except InputError as error:
        # The cause may be the sheet, the encoding or the row taken for the header.
        remedy = "If those are not the columns' names, use --header or --separator."
        raise InputError(" ".join([str(error), *notes, remedy])) from None
    spelt: dict[str, Any] = {
        option: sorted({find(name, names, f"--{option}") for name in getattr(hints, option)})
        for option in ("drop", "keep", "categorical", "numeric")
    }
    used = [*roles.values(), *spelt["drop"]]
    if twice := [name for name in used if used.count(name) > 1]:
        raise InputError(
            f"Column {twice[0]!r} is named twice among --target, --groups, --time and --drop; "
            "give it one role."
        )
    return roles, replace(hints, **spelt)


def _require_clear_gaps(column: Column, role: str) -> None:
    """Refuse a mark that may or may not mean "missing", where that decides whether a row stays."""
    marks = NO_NUMBER - NO_VALUE if role == "target" and column.is_numeric else NO_VALUE
    for row, mark in column.cells[column.cells.str.casefold().isin(marks)].items():
        raise InputError(
            f"Column {column.name!r} has {mark!r} in row {row}, which may be a label or a missing "
            "value; use "
            f"--categorical {column.name!r} to keep such rows, or --missing {mark!r} to omit them."
        )


def _special(role: str, column: Column, commas: bool, hints: Hints) -> pd.Series:
    """Return the target, group or time of each row that has one."""
    if (column.unmarked if role == "time" else column.cells).empty:
        raise InputError(f"--{role} {column.name!r} is empty; name a column with values.")
    if role == "time" and column.unmarked.str.isdecimal().all():
        return column.unmarked.map(int)
    if role != "groups" and column.is_numeric:
        return column.numbers(commas)
    return moments(column.unmarked, hints) if role == "time" else column.labels()


def _features(
    columns: dict[str, Column], rows: pd.Index, commas: bool, hints: Hints, notes: list[str]
) -> pd.DataFrame:
    features = {}
    for name, column in columns.items():
        is_wanted = name in (*hints.keep, *hints.categorical)
        if name in hints.drop:
            reason: str | None = "as asked"
        elif column.cells.reindex(rows).nunique(dropna=False) == 1:
            reason = "it is empty" if column.cells.empty else "it never changes"
        elif not (reason := None if is_wanted else why_no_feature(column)):
            values = column.numbers(commas) if column.is_numeric else column.labels()
            if is_wanted or not (column.is_numeric and counts_rows(values)):
                features[name] = values
                continue
            reason = "it counts the rows in equal steps; --keep uses it"
        notes.append(f"Left out column {name!r}: {reason}.")
    if not features:
        raise InputError(" ".join(["No column is left to predict from; --keep one.", *notes]))
    return pd.DataFrame(features, rows)
