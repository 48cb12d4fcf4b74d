"""Two attempts to predict what K does. Unless said, they were fixed before the atlas was read."""

import numpy as np
import pandas as pd

from studies.atlas.means import LEAVE_ONE_OUT, USUAL_K, at_folds, mean, ratio_of_means

# The K whose bias sets each scenario's scale.
ANCHOR = 3


def bias_against_law(cells: pd.DataFrame, by: list[str]) -> dict[str, pd.DataFrame]:
    """Return the `observed` bias beyond leave-one-out's, the `predicted`, and their `ratio`.

    If the error at m rows is a + c/m, that bias is proportional to 1/(K − 1) − 1/(n − 1). No
    constant is shared between scenarios, so no family takes part in another's prediction.
    """
    rows = cells.assign(gap=(cells.bias - at_folds(cells, "bias", LEAVE_ONE_OUT)))
    rows = rows.assign(
        gap=rows.gap / at_folds(rows, "rmse"), law=1 / (rows.k - 1) - 1 / (rows.n - 1)
    )
    predicted = at_folds(rows, "gap", ANCHOR) * rows.law / at_folds(rows, "law", ANCHOR)
    rows = rows.assign(predicted=predicted)[~rows.folds.isin([ANCHOR, LEAVE_ONE_OUT])]
    by = [*by, "folds"]
    return {
        "observed": mean(rows, rows.gap, by),
        "predicted": mean(rows, rows.predicted, by),
        "ratio": ratio_of_means(rows, rows.gap, rows.predicted, by),
    }


def bias_from_few_folds(cells: pd.DataFrame, by: list[str]) -> dict[str, pd.DataFrame]:
    """Extend the line in 1/(K − 1) through the biases of 2 and 3 folds. This came afterwards."""
    rows = cells.assign(bias=cells.bias / at_folds(cells, "rmse"))
    two, three = (at_folds(rows, "bias", k) for k in (2, 3))
    predicted, by = two + 2 * (three - two) * (1 - 1 / (rows.k - 1)), [*by, "folds"]
    return {"predicted": mean(rows, predicted, by), "miss": mean(rows, rows.bias - predicted, by)}


def variance_from_stability(cells: pd.DataFrame) -> pd.DataFrame:
    """Predict log(Var[leave-one-out] / Var[10-fold]) by a line in the log of an instability.

    That is 10-fold's variance over partitions, in units of the variance of a mean of n losses. It
    is zero for a model that ignores its training rows, and one data set can measure it. Each figure
    is the share of the squared error that is removed, against guessing the fitted rows' mean.
    """
    rows = cells[cells.folds == USUAL_K]
    rows = rows.assign(
        x=np.log(rows.partition_part.where(rows.partition_part > 0) * rows.n / rows.loss_variance),
        y=np.log(at_folds(rows, "variance", LEAVE_ONE_OUT, cells) / rows.variance),
    ).dropna(subset=["x", "y"])
    misses = []
    for family, own in rows.groupby("family"):
        others = rows[rows.family != family]
        line = np.polynomial.Polynomial.fit(others.x, others.y, 1)
        misses.append(own.assign(miss=own.y - line(own.x), guess=own.y - others.y.mean()))
    known, new = rows[rows.chooses], rows[~rows.chooses]
    by_family = new.y - new.family.map(known.groupby("family").y.mean())
    guesses = {
        "stability": pd.concat(misses),
        "family": new.assign(miss=by_family, guess=new.y - known.y.mean()),
    }
    left = pd.concat(
        {k: ratio_of_means(v, v.miss**2, v.guess**2, ["metric"]) for k, v in guesses.items()},
        names=["predictor"],
    )
    return left.assign(value=1 - left.value)
