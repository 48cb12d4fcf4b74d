"""The rows of each table that a figure's filters select."""

from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_numeric_dtype

from cvstudy.analysis.cells import case_keys, keys_of
from cvstudy.errors import InputError, require_choice
from cvstudy.records.factors import PARTS, RESERVED, factors_of
from cvstudy.report.drawing import looks

PLAIN = "K-fold"


def present(rows: pd.DataFrame, columns: Iterable[str]) -> list[str]:
    return [column for column in columns if column in rows]


def split_by(rows: pd.DataFrame, keys: Iterable[str]) -> list[pd.DataFrame]:
    """Split rows by those of the keys that they have, in order of first appearance."""
    by = present(rows, keys)
    if not by:
        return [rows]
    # Numbered first, since pandas does not keep that order where a factor is missing.
    numbers = rows.groupby(by, sort=False, observed=True, dropna=False).ngroup()
    return [part for _, part in rows.groupby(numbers.to_numpy(), sort=False)]


def has_level(values: pd.Series) -> pd.Series:
    """Say where a factor has a value; a name from outside its grid has none."""
    return values.notna() & ~values.isin([""])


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
        return [*self.case_keys, "scheme", *factors_of("scheme", keys_of(self._summary))]

    def filtered(self, filters: Mapping[str, Any], own: pd.DataFrame | None = None) -> "View":
        """`own` holds the further keys of one table, which may be filtered too."""
        columns = dict(self._summary[self.factors].items()) | ({} if own is None else dict(own))
        view = copy(self)
        view.filters = dict(self.filters)
        for name, value in filters.items():
            if value is not None:
                require_choice("filter", name, columns)
                several = isinstance(value, Iterable) and not isinstance(value, str)
                view.filters[name] = [
                    _known(columns[name], v) for v in (value if several else [value])
                ]
        return view

    @cached_property
    def _stems(self) -> dict[str, pd.DataFrame]:
        grids = self.tables.get("grids")
        return {
            part: rows.drop(columns="part").rename(columns={"name": part, "stem": f"{part} stem"})
            for part, rows in (() if grids is None else grids.groupby("part"))
        }

    def with_stems(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Add "generator stem" and its like: each name without the factors that are in it."""
        for part in present(rows, PARTS):
            stems, stem = self._stems.get(part), f"{part} stem"
            if stems is None or not set(stems) - {stem} <= set(rows):
                rows = rows.assign(**{stem: rows[part]})
            else:
                rows = rows.drop(columns=stem, errors="ignore").merge(stems, how="left")
                rows[stem] = rows[stem].fillna(rows[part])
        return rows

    def drawn_with(self, rows: pd.DataFrame, part: str) -> list[str]:
        """Return the keys that a random grid drew with these names, if it did."""
        stems = self._stems.get(part)
        if (
            stems is None
            or not rows[part].isin(set(stems[part]) & set(stems[f"{part} stem"])).any()
        ):
            return []
        # Stacked studies may give each problem a size of its own.
        own_n = "n" in rows and rows.groupby(part)["n"].nunique().max() == 1 < rows["n"].nunique()
        return [part, *factors_of(part, self.factors), *["n"] * bool(own_n)]

    @cached_property
    def sweep(self) -> str:
        """The series whose schemes go by K alone: plain K-fold, or else the first with a K."""
        along_k = self._summary[self._summary["k"].notna()].merge(self._series)["series"]
        return PLAIN if along_k.empty or PLAIN in set(along_k) else str(along_k.iloc[0])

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
        for name in [factor, *factors_of(factor, self.factors)]:
            if name in self.filters:
                raise InputError(f"{name}={self.filters[name]!r} cannot be used here: {reason}")

    def rows(self, name: str) -> pd.DataFrame:
        return self.chosen(self.tables[name], f"the table {name!r}")

    def chosen(self, table: pd.DataFrame, what: str) -> pd.DataFrame:
        """Filter a table, and add each row's `series`, `finite_population` and stems."""
        rows = self.kept(table)
        if rows.empty:
            wanted = ", ".join(f"{name}={values!r}" for name, values in self.filters.items())
            advice = f"matches {wanted}; loosen the filters" if wanted else "has a figure to draw"
            raise InputError(f"No row of {what} {advice}.")
        keys = present(self._summary, ["study", "generator"])
        if not set(keys) <= set(rows):
            rows = rows.assign(finite_population=False)
        elif "finite_population" not in rows:
            rows = rows.merge(self._summary.drop_duplicates(keys)[[*keys, "finite_population"]])
        has_scheme = set(self._series) - {"series"} <= set(rows)
        return self.with_stems(rows.merge(self._series) if has_scheme else rows)

    def kept(self, table: pd.DataFrame) -> pd.DataFrame:
        for name in present(table, self.filters):
            table = table[table[name].isin(self.filters[name])]
        if self._only is not None:
            table = matching(table, self._only, self.case_keys)
        return table.reset_index(drop=True)


def _known(column: pd.Series, value: Any) -> Any:
    """Return the value as the column holds it: a factor may be text, or have fewer digits."""
    levels = column[has_level(column)].unique().tolist()
    if column.name not in RESERVED and value not in levels:
        if is_float_dtype(column) and isinstance(value, float):
            value = next((one for one in levels if np.isclose(one, value, 1e-6, 0)), value)
        elif not is_numeric_dtype(column):
            value = str(value)
    require_choice(str(column.name), value, levels)
    return value


def with_k(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the schemes that have a K, refusing if there is none."""
    if rows["k"].isna().all():
        raise InputError(
            "This figure needs a number of folds, K, which "
            f"{', '.join(map(repr, rows['scheme'].unique()))} "
            "lack; add k_sweep([2, 5, 10]) to Study(schemes=...), or use plot.schemes()."
        )
    return rows[rows["k"].notna()].astype({"k": int})
