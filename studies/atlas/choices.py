"""Which K to use: chosen on the odd-numbered problems, and judged on the even ones."""

import numpy as np
import pandas as pd

from studies.atlas.means import SCENARIO, USUAL_K, at_folds, geometric_mean, repeated

# One problem in ten does worse than this quantile.
UNLUCKY = 0.9


def lowest_folds(cells: pd.DataFrame, fits: int, by: list[str]) -> pd.Series:
    """Return the K with the lowest geometric mean RMSE at this cost, for each level of `by`."""
    rows = repeated(cells, fits)
    ratios = geometric_mean(rows, rows.rmse / at_folds(rows, "rmse"), [*by, "folds"])
    lowest = ratios.reset_index().sort_values("value", kind="stable").drop_duplicates(by)
    return lowest.set_index(by).folds


def best_folds(cells: pd.DataFrame, fits: int, by: list[str]) -> pd.Series:
    """Return the K nearest to ten that is within one paired standard error of the lowest.

    Fewer folds have far worse worst cases, so they must earn their place.
    """
    rows = repeated(cells, fits)
    lowest = rows[rows.folds == rows[by].join(lowest_folds(cells, fits, by), on=by).folds]
    least = rows[SCENARIO].join(lowest.set_index(SCENARIO).rmse, on=SCENARIO).rmse
    ratios = geometric_mean(rows, rows.rmse / least, [*by, "folds"]).reset_index()
    near = ratios[ratios.value - ratios.se.fillna(0) <= 1]
    near = near.sort_values("folds", key=lambda k: abs(np.log(k / (USUAL_K + 0.5))), kind="stable")
    return near.drop_duplicates(by).set_index(by).folds


def following(cells: pd.DataFrame, fits: int, chosen: pd.Series) -> pd.DataFrame:
    """Return each scenario's row for the chosen K, beside 10-fold run once and at equal cost."""
    rows, by = repeated(cells, fits), list(chosen.index.names)
    rows = rows.assign(
        once=at_folds(rows, "rmse", USUAL_K, cells),
        usual=at_folds(rows, "rmse"),
        usual_mcse=at_folds(rows, "rmse_mcse"),
    )
    return rows[rows.folds == rows[by].join(chosen, on=by).folds].dropna(subset=["rmse", "usual"])


def judged(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Sum up the rows of `following`.

    `value` is one 10-fold's RMSE over the choice's, and `equal_cost` the choice's over that of
    10-fold with as many fits. `unlucky` and `worst` are the upper end of that second ratio.
    """
    rows = rows.assign(ratio=rows.rmse / rows.usual)
    # As if the two were independent. They share their samples, so this overstates the error.
    spread = rows.ratio * np.hypot(rows.rmse_mcse / rows.rmse, rows.usual_mcse / rows.usual)
    worst = rows.assign(worst=rows.ratio, worst_se=spread).sort_values("ratio", kind="stable")
    worst = worst.drop_duplicates(by, keep="last").set_index(by)
    at_equal_cost = geometric_mean(rows, rows.ratio, by)
    return geometric_mean(rows, rows.once / rows.rmse, by).assign(
        folds=worst.folds,
        repeats=worst.repeats,
        equal_cost=at_equal_cost.value,
        equal_cost_se=at_equal_cost.se,
        unlucky=rows.groupby(by).ratio.quantile(UNLUCKY),
        worst=worst.worst,
        worst_se=worst.worst_se,
        worst_problem=worst.problem,
    )


def recommendations(cells: pd.DataFrame, fits: int, by: list[str]) -> pd.DataFrame:
    chosen = best_folds(cells[cells.chooses], fits, by)
    return judged(following(cells[~cells.chooses], fits, chosen), by)


def least_worst_folds(cells: pd.DataFrame, fits: int) -> pd.Series:
    """Return, by metric, the K whose largest loss against any family's own best K is least."""
    rows = repeated(cells, fits)
    by = ["metric", "family"]
    ratios = geometric_mean(rows, rows.rmse / at_folds(rows, "rmse"), [*by, "folds"]).value
    losses = (ratios / ratios.groupby(by).transform("min")).groupby(["metric", "folds"]).max()
    lowest = losses.sort_values(kind="stable").reset_index().drop_duplicates("metric")
    return lowest.set_index("metric").folds
