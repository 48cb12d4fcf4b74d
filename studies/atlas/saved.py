"""The atlas's committed tables, and the measurements that the report takes from them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from cvstudy.advice.families import UNKNOWN
from studies.atlas import choices, explanations
from studies.atlas.means import (
    LEAVE_ONE_OUT,
    USUAL_K,
    at_folds,
    geometric_mean,
    mean,
    ratio_of_means,
    repeated,
)

COMMITTED = Path(__file__).parents[2] / "results" / "atlas"
# Each family's name in the tables, and as a reader sees it.
FAMILY_NAMES = {
    "linear": "least squares, LDA",
    "penalised": "logistic, ridge, lasso",
    "tuned": "tuned ridge",
    "selection": "feature selection",
} | {name: name for name in ("naive Bayes", "neighbours", "SVM", "tree", "forest", "boosting")}
FAMILIES = list(FAMILY_NAMES)
# By the share of a guesser's errors that a classifier avoids: the most for each name.
SKILLS = {"weak": 0.25, "fair": 0.5, "strong": 1.0}
METRICS = {
    "mse": "squared error",
    "error": "error rate",
    "brier": "Brier score",
    "auc": "pooled AUC",
}
MANY_FITS = 60
SIZES = {
    "30 to 60": (30, 60),
    "61 to 120": (61, 120),
    "121 to 250": (121, 250),
    "251 to 500": (251, 500),
}
# A cell counts if at least this share of its replicates gave an estimate.
SOUND = 0.95


def with_skill(rows: pd.DataFrame) -> pd.DataFrame:
    """Compare each true error rate with that of always guessing the largest class."""
    guessing = 1 - (1 - rows.rarest) / (rows.classes - 1)
    avoided = (1 - rows.truth / guessing).where(rows.metric == "error")
    skill = pd.cut(avoided, [-float("inf"), *SKILLS.values()], labels=list(SKILLS))
    return rows.assign(skill=skill.astype(object))


@dataclass(frozen=True, eq=False)
class Atlas:
    folder: Path

    def _read(self, name: str) -> pd.DataFrame:
        rows = pd.read_csv(self.folder / f"{name}.csv")
        number = pd.to_numeric(rows.problem.str.extract(r"^[RC](\d+)$")[0])
        bands = [0, *(most for _, most in SIZES.values())]
        size = pd.cut(rows.n, bands, labels=list(SIZES)).astype(str)
        rows = rows.assign(is_real=number.isna(), chooses=number % 2 == 1, rows=size)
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
        return with_skill(self.sound[~self.sound.is_real & self.sound.metric.isin(METRICS)])

    @cached_property
    def misses(self) -> pd.DataFrame:
        """The RMSE over the true error: of one 10-fold, and of the recommendation."""
        rows = self.following(MANY_FITS, self.cells)
        return rows.assign(once=rows.once / rows.truth, advised=rows.rmse / rows.truth)

    def miss_by_size(self, column: str) -> pd.DataFrame:
        rows, by = self.misses, ["metric", "rows"]
        sizes = geometric_mean(rows, rows.n, by).value
        return geometric_mean(rows, rows[column], by).assign(n=sizes)

    def regret(self) -> pd.DataFrame:
        return mean(self.picks, self.picks.lost, ["metric", "repeats", "folds"]).sort_index()

    def regret_ratios(self, folds: int = USUAL_K, repeats: int = 1) -> pd.DataFrame:
        """Return the true error that each scheme's pick loses, over what that scheme's loses."""
        rows = self.picks
        usual = at_folds(rows, "lost", folds, rows[rows.repeats == repeats])
        return ratio_of_means(rows, rows.lost, usual, ["metric", "repeats", "folds"]).sort_index()

    @cached_property
    def picks(self) -> pd.DataFrame:
        """The selection table, with `lost`: the regret as a share of the picked learner's loss."""
        rows = self._read("selection").assign(learner="the pick")
        loss = rows.picked_truth.mask(rows.metric == "auc", 1 - rows.picked_truth)
        return rows.assign(lost=rows.regret / loss)[~rows.is_real]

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

    def partition_share(self, by: list[str]) -> pd.DataFrame:
        return mean(self.cells, self.cells.partition_part / self.cells.variance, [*by, "folds"])

    def usual_standard_error(self, by: list[str]) -> pd.DataFrame:
        """Return the fold scores' SD over √K, as a share of the estimate's real SD."""
        cells = self.cells[self.cells.metric != "auc"]
        return geometric_mean(
            cells, cells.fold_sd / (cells.k * cells.variance) ** 0.5, [*by, "folds"]
        )

    def per_row_standard_error(self, by: list[str]) -> pd.DataFrame:
        """Return the same share for the losses' SD over √n."""
        cells = self.cells[self.cells.metric != "auc"]
        shares = (cells.loss_variance / (cells.n * cells.variance)) ** 0.5
        return geometric_mean(cells, shares, [*by, "folds"])

    def bias_from_few_folds(self, by: list[str]) -> dict[str, pd.DataFrame]:
        return explanations.bias_from_few_folds(self.cells[self.cells.metric != "auc"], by)

    def bias_law(self, by: list[str]) -> dict[str, pd.DataFrame]:
        return explanations.bias_against_law(self.cells[self.cells.metric != "auc"], by)

    def stability(self) -> pd.DataFrame:
        by_metric = self.cells[self.cells.metric != "auc"].groupby("metric")
        return pd.concat(explanations.variance_from_stability(cells) for _, cells in by_metric)

    def on_real_tables(self, fits: int) -> pd.DataFrame:
        """Return, by problem, the RMSE of the recommendations and of 5-fold over 10-fold's."""
        real = self.sound[self.sound.is_real & self.sound.metric.isin(["mse", "error"])]
        real = real.assign(data=real.problem)
        five = self.at_equal_cost(fits, ["data"], real).value.xs(5, level="folds")
        judged = choices.judged(self.following(fits, real), ["data"])
        return judged.assign(five=five, task=real.groupby("data").task.first())

    def on_fold_auc(self, fits: int) -> pd.DataFrame:
        """Judge the recommendations for the pooled AUC on the mean of the folds' own."""
        cells = self.sound.query("metric == 'fold_auc' and not chooses and not is_real")
        return choices.judged(self.following(fits, cells, like="auc"), ["metric"])

    @cached_property
    def trial(self) -> pd.DataFrame:
        """The advice on fresh problems. `width` is over ±1.96 RMSE, which would just suffice."""
        rows = pd.read_csv(self.folder / "advice.csv")
        return with_skill(rows).assign(width=rows.width / (2 * 1.96 * rows.rmse))

    def advised(self, column: str, by: list[str]) -> pd.DataFrame:
        rows = self.trial[self.trial.scheme == "advised"].dropna(subset=column)
        average = mean if column == "coverage" else geometric_mean
        spread = rows.groupby(by)[column].agg(lowest="min", highest="max")
        return average(rows, rows[column], by).join(spread)

    def corrected(self, by: list[str]) -> pd.DataFrame:
        """Return each corrected estimate's RMSE over the advice's."""
        rows, keys = self.trial, ["problem", "learner"]
        advised = rows[rows.scheme == "advised"].set_index(keys).rmse
        rows = rows[rows.scheme.isin([".632+", "Burman", "smoothed"])]
        return geometric_mean(rows, rows.rmse / rows[keys].join(advised, on=keys).rmse, by)

    def as_first_planned(self, fits: int, by: list[str]) -> pd.DataFrame:
        """Judge the K with the lowest mean, with no preference for ten, over all families."""
        chosen = choices.lowest_folds(self.cells[self.cells.chooses], fits, ["metric", "family"])
        return choices.judged(choices.following(self.cells[~self.cells.chooses], fits, chosen), by)

    def as_recommended(self, fits: int, by: list[str]) -> pd.DataFrame:
        return choices.judged(self.following(fits, self.cells[~self.cells.chooses]), by)

    def recommendations(self, fits: int, by: list[str]) -> pd.DataFrame:
        return choices.recommendations(self.cells, fits, by)

    def following(self, fits: int, cells: pd.DataFrame, like: str | None = None) -> pd.DataFrame:
        """Apply the recommendations to any cells; with `like`, those made for that metric."""
        chosen = choices.best_folds(self.cells[self.cells.chooses], fits, ["metric", "family"])
        return choices.following(cells, fits, chosen if like is None else chosen[like])

    def starts(self) -> dict[str, dict[str, int]]:
        """Return the table from which the advice starts."""
        choosing = self.cells[self.cells.chooses]
        best = choices.best_folds(choosing, MANY_FITS, ["metric", "family"])
        safest = choices.least_worst_folds(choosing, MANY_FITS)
        return {
            metric: {f: int(best[metric, f]) for f in FAMILIES if f in best[metric]}
            | {UNKNOWN: int(safest[metric])}
            for metric in METRICS
        }
