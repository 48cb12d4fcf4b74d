"""The saved tables, and measurements picked out of them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from cvstudy.records.schema import CELL, SCENARIO
from cvstudy.report import Plots
from cvstudy.report.tables import Tables
from studies.report.catalogue import CATALOGUE, studies_in

# K follows from the other keys.
FACTORS = [key for key in CELL if key != "k"]


@dataclass(frozen=True)
class SavedStudy:
    """One study file's tables."""

    folder: Path

    @cached_property
    def tables(self) -> Tables:
        return Tables.load(self.folder)

    @property
    def plot(self) -> Plots:
        return Plots(self.tables)

    def rows(self, table: str = "summary", **wanted: object) -> pd.DataFrame:
        """Return the rows that have each wanted value, or one of a list of them."""
        rows = self._pairs if table == "pairs" else self.tables[table]
        for column, value in wanted.items():
            rows = rows[rows[column].isin(value if isinstance(value, list) else [value])]
        return rows

    def measure(self, column: str, table: str = "summary", **wanted: object) -> pd.DataFrame:
        """Return one Monte Carlo result as `value` and `se`, beside its factors."""
        return _measure(self.rows(table, **wanted), column)

    def paired(self, column: str, a: str, b: str, **wanted: object) -> pd.DataFrame:
        """Return a comparison of scheme a with scheme b, on the same samples."""
        return self.measure(column, "pairs", a=a, b=b, **wanted).assign(scheme=f"{a} against {b}")

    def rmse_ratio(self, a: str, b: str, **wanted: object) -> pd.DataFrame:
        """Return a's RMSE over b's, against the conditional truth and on the same samples."""
        squared = self.paired("mse_ratio", a, b, **wanted)
        return squared.assign(value=squared.value**0.5, se=squared.se / (2 * squared.value**0.5))

    def relative_bias(self, **wanted: object) -> pd.DataFrame:
        return quotient(self.measure("bias", **wanted), self.measure("truth", **wanted), FACTORS)

    def relative_difference(self, a: str, b: str, **wanted: object) -> pd.DataFrame:
        """Return the mean of a's estimate less b's, over the expected truth."""
        truth = self.measure("truth", scheme=b, **wanted)
        return quotient(self.paired("bias_diff", a, b, **wanted), truth, [*SCENARIO, "metric"])

    @cached_property
    def _pairs(self) -> pd.DataFrame:
        return pd.read_csv(self.folder / "tables" / "pairs.csv")


class SavedStudies(dict[str, SavedStudy]):
    """Each study file's saved tables, by the file's stem."""

    def __init__(self, out: Path) -> None:
        self.out = out

    def __missing__(self, stem: str) -> SavedStudy:
        return self.setdefault(stem, SavedStudy(self.out / stem))

    @cached_property
    def is_trial(self) -> bool:
        """Whether some study was run with fewer replicates than its file asks for."""
        return any(
            row.replicates < studies_in(stem)[row.study].replicates
            for stem in CATALOGUE
            for row in self[stem].rows("settings").itertuples()
        )


def difference(a: pd.DataFrame, b: pd.DataFrame, on: list[str] = SCENARIO) -> pd.DataFrame:
    """Return a − b. The errors are added, which holds whatever the two values' correlation."""
    both = _joined(a, b, on)
    return both.assign(value=both.value - both.value_b, se=both.se + both.se_b)[list(a)]


def quotient(a: pd.DataFrame, b: pd.DataFrame, on: list[str] = SCENARIO) -> pd.DataFrame:
    """Return a / b, with the errors added as in `difference`."""
    both = _joined(a, b, on)
    value = both.value / both.value_b
    se = (both.se + value.abs() * both.se_b) / both.value_b.abs()
    return both.assign(value=value, se=se)[list(a)]


def _measure(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    kept = rows[[name for name in (*FACTORS, "interval", "replicates") if name in rows]]
    # A count has no Monte Carlo error.
    return kept.assign(value=rows[column], se=rows.get(f"{column}_mcse", 0.0)).reset_index(
        drop=True
    )


def _joined(a: pd.DataFrame, b: pd.DataFrame, on: list[str]) -> pd.DataFrame:
    return a.merge(b, on=on, suffixes=("", "_b"), validate="many_to_one")
