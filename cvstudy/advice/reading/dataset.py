"""Choose a file's target, groups, time and features, and say what was left out."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from cvstudy.advice.reading.columns import Columns
from cvstudy.advice.reading.files import open_grid
from cvstudy.advice.reading.hints import Hints
from cvstudy.advice.reading.layout import table_in
from cvstudy.advice.reading.names import find, listed, rows_named
from cvstudy.errors import InputError

MOST_NAMED_GAPS = 6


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
    hints = hints or Hints()
    grid = open_grid(path, target, hints)
    notes = list(grid.notes)
    table = table_in(grid, target, notes)
    names = list(table.columns)
    asked = {"target": target, "groups": groups, "time": time}
    try:
        roles = {k: find(name, names, f"--{k}") for k, name in asked.items() if name is not None}
    except InputError as error:
        # The cause may be the sheet, the encoding or the row taken for the header.
        raise InputError(" ".join([str(error), *notes])) from None
    hints = replace(
        hints,
        drop=[find(name, names, "--drop") for name in hints.drop],
        keep=[find(name, names, "--keep") for name in hints.keep],
        categorical=[find(name, names, "--categorical") for name in hints.categorical],
    )
    _require_one_role_each([*roles.values(), *set(hints.drop)])
    columns = Columns(table, hints, grid.separator, notes)
    readers = {"target": columns.values, "groups": columns.labels, "time": columns.times}
    special = {role: readers[role](name) for role, name in roles.items()}
    X = _features(columns, [name for name in names if name not in roles.values()], hints, notes)
    kept = _usable_rows(X, special, notes)
    special = {role: values[kept] for role, values in special.items()}
    notes += _remarks(X[kept], special["target"])
    return Dataset(X[kept], special["target"], special.get("groups"), special.get("time"), notes)


def _require_one_role_each(names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise InputError(
                f"Column {name!r} is named twice among --target, --groups, --time and --drop; "
                "give it one role."
            )


def _features(columns: Columns, names: list[str], hints: Hints, notes: list[str]) -> pd.DataFrame:
    features = {}
    for name in names:
        if reason := "as asked" if name in hints.drop else columns.why_no_feature(name):
            notes.append(f"Left out column {name!r}: {reason}.")
        else:
            features[name] = columns.values(name)
    if not features:
        raise InputError(
            " ".join(["No column is left to predict from; add or --keep one.", *notes])
        )
    return pd.DataFrame(features)


def _usable_rows(X: pd.DataFrame, special: dict[str, pd.Series], notes: list[str]) -> pd.Series:
    kept = pd.Series(True, X.index)
    if _ends_in_sums(pd.concat([X, special["target"]], axis=1)):
        kept.iloc[-1] = False
        notes.append(f"Left out row {X.index[-1]}: it holds the sums of the rows above.")
    for role, values in special.items():
        if values.isna().all():
            raise InputError(f"--{role} {values.name!r} is empty; name a column with values.")
        if (lacking := kept & values.isna()).any():
            notes.append(f"Left out {rows_named(X.index[lacking])}: no value for {values.name!r}.")
            kept &= ~lacking
    return kept


def _ends_in_sums(table: pd.DataFrame) -> bool:
    """Say whether most numbers of the last row are the sums of their columns."""
    numbers = table.select_dtypes("number")
    above, last = numbers.iloc[:-1], numbers.iloc[-1]
    # A sum of few values, or of values that cancel, is matched by chance.
    telling = ((above.fillna(0) != 0).sum() >= 3) & (last.abs() > above.abs().max())
    matches = telling & np.isclose(above.sum(), last, rtol=1e-3, atol=0)
    return bool(matches.any() and 2 * matches.sum() >= last.count())


def _remarks(X: pd.DataFrame, y: pd.Series) -> list[str]:
    remarks = []
    if labelled := [f"{n!r} ({X[n].nunique()})" for n in X.select_dtypes(exclude="number")]:
        remarks.append(f"Read as categories, with their number: {listed(labelled, 20)}.")
    if gaps := [f"{n!r} ({_gaps(X[n])})" for n in X if X[n].isna().any()]:
        remarks.append(f"Values are missing in {listed(gaps, 20)}.")
    return remarks


def _gaps(column: pd.Series) -> str:
    rows = column.index[column.isna()]
    return rows_named(rows) if len(rows) <= MOST_NAMED_GAPS else f"{len(rows):,} rows"
