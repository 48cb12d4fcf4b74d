"""The rows of each table that a figure's filters select."""

from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import Any

import pandas as pd

from cvstudy.analysis.cells import case_keys, keys_of
from cvstudy.errors import InputError, require_choice
from cvstudy.report.drawing import looks

PLAIN = "K-fold"


def present(rows: pd.DataFrame, columns: Iterable[str]) -> list[str]:
    return [column for column in columns if column in rows]


def split_by(rows: pd.DataFrame, keys: Iterable[str]) -> list[pd.DataFrame]:
    """Split rows by those of the keys that they have, in order of first appearance."""
    by = present(rows, keys)
    return [part for _, part in rows.groupby(by, sort=False, observed=True)] if by else [rows]


def matching(rows: pd.DataFrame, like: pd.DataFrame, keys: Iterable[str]) -> pd.DataFrame:
    """Keep the rows whose keys occur in `like`."""
    shared = present(rows, present(like, keys))
    return rows.merge(like[shared].drop_duplicates(), on=shared) if shared else rows


class View:
    """A study's tables, seen through filters. With `only`, it holds just the cases listed there."""

    def __init__(
        self, tables: Mapping[str, pd.DataFrame], only: pd.DataFrame | None = None
    ) -> None:
        self.tables, self._only = tables, only
        self.filters: dict[str, list[Any]] = {}

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return self.tables["summary"]

    @cached_property
    def case_keys(self) -> list[str]:
        """The columns that name a scenario and a metric, which is what one panel shows."""
        return case_keys(keys_of(self._summary))

    @property
    def factors(self) -> list[str]:
        return [*self.case_keys, "scheme"]

    def filtered(self, filters: Mapping[str, Any]) -> "View":
        view = copy(self)
        view.filters = self.filters | {
            name: self._checked(name, value) for name, value in filters.items() if value is not None
        }
        return view

    def _checked(self, name: str, value: Any) -> list[Any]:
        require_choice("filter", name, self.factors)
        several = isinstance(value, Iterable) and not isinstance(value, str)
        values = list(value) if several else [value]
        for one in values:
            require_choice(name, one, self._summary[name].unique().tolist())
        return values

    @cached_property
    def _series(self) -> pd.DataFrame:
        """Each scheme's series: its family if it has a K, and otherwise its own name."""
        keys = present(self._summary, ["study", "scheme"])
        schemes = self._summary.drop_duplicates(keys).merge(self.tables["schemes"], on=keys)
        series = schemes["family"].where(schemes["k"].notna(), schemes["scheme"])
        return schemes[keys].assign(series=series)

    def looks(self, factor: str) -> dict[Any, dict[str, Any]]:
        """Return colours and markers that depend on the whole study, and so on no filter."""
        if factor == "series":
            return looks([PLAIN, *self._series["series"]])
        return looks(self._summary[factor])

    def refuse(self, factor: str, reason: str) -> None:
        if factor in self.filters:
            raise InputError(f"{factor}={self.filters[factor]!r} cannot be used here: {reason}")

    def rows(self, name: str) -> pd.DataFrame:
        return self.chosen(self.tables[name], f"the table {name!r}")

    def chosen(self, table: pd.DataFrame, what: str) -> pd.DataFrame:
        """Filter a table, and add each row's `series` and `finite_population`."""
        rows = self.kept(table)
        if rows.empty:
            wanted = ", ".join(f"{name}={values!r}" for name, values in self.filters.items())
            advice = f"matches {wanted}; loosen the filters" if wanted else "has a figure to draw"
            raise InputError(f"No row of {what} {advice}.")
        keys = present(self._summary, ["study", "generator"])
        if "finite_population" not in rows:
            rows = rows.merge(self._summary.drop_duplicates(keys)[[*keys, "finite_population"]])
        return rows.merge(self._series) if "scheme" in rows else rows

    def kept(self, table: pd.DataFrame) -> pd.DataFrame:
        for name in present(table, self.filters):
            table = table[table[name].isin(self.filters[name])]
        if self._only is not None:
            table = matching(table, self._only, self.case_keys)
        return table.reset_index(drop=True)


def with_k(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the schemes that have a K, refusing if there is none."""
    if rows["k"].isna().all():
        raise InputError(
            f"This figure runs along K, which {', '.join(map(repr, rows['scheme'].unique()))} "
            "lack; add k_sweep([2, 5, 10]) to Study(schemes=...), or use plot.schemes()."
        )
    return rows[rows["k"].notna()].astype({"k": int})
