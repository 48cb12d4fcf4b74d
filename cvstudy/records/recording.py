"""Everything that analyses may read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields

import pandas as pd

from cvstudy.errors import InputError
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
        bounded, fold_mean.
    settings, in one row: seed, replicates, test_points, fold_truth, partitions, level, and
        alpha if there are tests.
    """

    records: pd.DataFrame
    intervals: pd.DataFrame
    scenarios: pd.DataFrame
    schemes: pd.DataFrame
    metrics: pd.DataFrame
    settings: pd.DataFrame
    tests: pd.DataFrame = field(default_factory=lambda: TESTS.empty_table().to_pandas())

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

    def _named(self, name: str) -> "Recording":
        def labelled(table: pd.DataFrame) -> pd.DataFrame:
            study = f"{name}/" + table["study"] if "study" in table else name
            return table.assign(study=study)[["study", *table.columns.drop("study", "ignore")]]

        return Recording(*(labelled(getattr(self, one.name)) for one in fields(self)))
