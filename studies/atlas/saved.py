"""The atlas's committed tables, and the measurements that the report takes from them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from studies.atlas import choices
from studies.atlas.means import LEAVE_ONE_OUT, at_folds, geometric_mean, mean, repeated

FAMILIES = [
    *("linear", "penalised", "tuned", "selection", "naive Bayes"),
    *("neighbours", "SVM", "tree", "forest", "boosting"),
]
METRICS = {"mse": "squared error", "error": "error rate", "brier": "Brier score", "auc": "AUC"}
# A cell counts if at least this share of its replicates gave an estimate.
SOUND = 0.95


@dataclass(frozen=True, eq=False)
class Atlas:
    folder: Path

    def _read(self, name: str) -> pd.DataFrame:
        rows = pd.read_csv(self.folder / f"{name}.csv")
        number = pd.to_numeric(rows.problem.str.extract(r"^[RC](\d+)$")[0])
        rows = rows.assign(is_real=number.isna(), chooses=number % 2 == 1)
        return rows.assign(folds=rows.k.mask(rows.k == rows.n, LEAVE_ONE_OUT))

    @cached_property
    def every_cell(self) -> pd.DataFrame:
        return self._read("cells")

    @cached_property
    def sound(self) -> pd.DataFrame:
        cells = self.every_cell
        return cells[cells.replicates >= SOUND * cells.replicates.max()]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Those of the simulated problems, for the four main metrics."""
        return self.sound[~self.sound.is_real & self.sound.metric.isin(METRICS)]

    @cached_property
    def picks(self) -> pd.DataFrame:
        """The selection table, with `lost`: the regret as a share of the best learner's loss."""
        rows = self._read("selection").assign(learner="the pick")
        loss = rows.picked_truth.mask(rows.metric == "auc", 1 - rows.picked_truth)
        return rows.assign(lost=rows.regret / (loss - rows.regret))[~rows.is_real]

    def curves(self, quantity: str, by: list[str], cells: pd.DataFrame | None = None):
        """Return one run's `bias`, `sd`, `rmse` or `fold_sd` at each K, against 10-fold's.

        The bias is in units of 10-fold's RMSE, and positive where the estimate looks too bad.
        """
        cells, by = self.cells if cells is None else cells, [*by, "folds"]
        if quantity == "bias":
            pessimism = cells.bias.mask(cells.metric.str.endswith("auc"), -cells.bias)
            return mean(cells, pessimism / at_folds(cells, "rmse"), by)
        cells = cells.assign(sd=cells.variance**0.5)
        return geometric_mean(cells, cells[quantity] / at_folds(cells, quantity), by)

    def at_equal_cost(self, fits: int, by: list[str], cells: pd.DataFrame | None = None):
        """Return each K's RMSE over 10-fold's, both repeated to so many fits."""
        rows = repeated(self.cells if cells is None else cells, fits)
        return geometric_mean(rows, rows.rmse / at_folds(rows, "rmse"), [*by, "folds"])

    def variance_part(self, part: str, by: list[str]) -> pd.DataFrame:
        """Return the "partition" or "sample" part at each K, over 10-fold's whole variance."""
        cells = self.cells
        own = cells.partition_part if part == "partition" else cells.variance - cells.partition_part
        return mean(cells, own / at_folds(cells, "variance"), [*by, "folds"])

    def recommendations(self, fits: int, by: list[str]) -> pd.DataFrame:
        return choices.recommendations(self.cells, fits, by)
