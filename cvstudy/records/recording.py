"""Everything that analyses may read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields

import pandas as pd

from cvstudy.errors import InputError
from cvstudy.records.factors import PARTS, Level, typed
from cvstudy.records.schema import TESTS


@dataclass(frozen=True, eq=False)
class Recording:
    """A run's records and side tables, with rows in the order of the design.

    records, intervals, tests: see `schema`.
    scenarios: generator, n, learner, task, p, iid, finite_population, generator_spec,
        learner_spec, path ("shortcut" or "refit"), reason, truth_method, population_rows (a
        `Table`'s, and otherwise 0).
    schemes: scheme, family, spec.
    metrics: metric, kind (the named metric behind it, or ""), greater_is_better, per_row,
        bounded, fold_mean, ideal (NaN if it has none).
    settings, in one row: seed, replicates, test_points, fold_truth, partitions, level, and
        alpha if there are tests.
    factors, for each name from a grid: part ("generator", "learner" or "scheme"), name, stem (what
        the name says besides its factors), levels (a dict by factor). Names alone identify a cell,
        so analyses work without factors, and `with_factors` adds them to a finished table.
    """

    records: pd.DataFrame
    intervals: pd.DataFrame
    scenarios: pd.DataFrame
    schemes: pd.DataFrame
    metrics: pd.DataFrame
    settings: pd.DataFrame
    tests: pd.DataFrame = field(default_factory=lambda: TESTS.empty_table().to_pandas())
    factors: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["part", "name", "stem", "levels"])
    )

    @classmethod
    def stacked(cls, recordings: Mapping[str, "Recording"]) -> "Recording":
        """Join several studies' tables under a leading `study` column.

        A recording that is itself a stack keeps its studies apart, as "outer/inner".
        """
        named = [recording._named(name) for name, recording in recordings.items()]
        studies = pd.concat([recording.settings["study"] for recording in named])
        if not studies.is_unique:
            repeated = studies[studies.duplicated()].iloc[0]
            raise InputError(f"Two studies would be named {repeated!r}; rename one of them.")

        def stack(table: str) -> pd.DataFrame:
            return pd.concat([getattr(recording, table) for recording in named], ignore_index=True)

        return cls(*(stack(one.name) for one in fields(cls)))

    def keys(self, columns: list[str]) -> list[str]:
        """Return these key columns, with `study` in front where studies are stacked."""
        return ["study", *columns] if "study" in self.settings else list(columns)

    def with_factors(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table with the factors of its generator, learner and scheme after each."""
        table = table.copy(deep=False)
        for part, factors in self._factor_columns().items():
            if not set(names := self.keys([part])) <= set(table):
                continue
            rows = factors.index.get_indexer(pd.MultiIndex.from_frame(table[names]))
            for factor in reversed(factors.columns):
                values = factors[factor].take(rows).set_axis(table.index)
                # Stacked studies may vary one name in different parts; `p` may be there already.
                if factor in table:
                    values = values.mask(values.isna() | values.isin([""]), table.pop(factor))
                table.insert(table.columns.get_loc(part) + 1, factor, values)
        return table

    def _factor_columns(self) -> dict[str, pd.DataFrame]:
        """Return, for each part that has factors, a row for every one of its names."""
        found = {}
        for part in PARTS:
            if (own := self.factors[self.factors["part"] == part]).empty:
                continue
            names = self.keys([part])
            every = (self.schemes if part == "scheme" else self.scenarios).drop_duplicates(names)
            index = pd.MultiIndex.from_frame(every[names])
            known = pd.MultiIndex.from_frame(own[self.keys(["name"])])
            by_name: dict[object, dict[str, Level]] = dict(zip(known, own["levels"], strict=True))
            columns = {
                factor: typed([by_name.get(name, {}).get(factor) for name in index])
                for factor in dict.fromkeys(factor for one in own["levels"] for factor in one)
            }
            if "p" in columns:
                columns["p"] = typed(every["p"].tolist())
            found[part] = pd.DataFrame(columns).set_axis(index)
        return found

    def _named(self, name: str) -> "Recording":
        def labelled(table: pd.DataFrame) -> pd.DataFrame:
            study = f"{name}/" + table["study"] if "study" in table else name
            return table.assign(study=study)[["study", *table.columns.drop("study", "ignore")]]

        return Recording(*(labelled(getattr(self, one.name)) for one in fields(self)))
