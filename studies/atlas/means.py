"""Means over the atlas's problems, each with its standard error.

Problems are independent draws, so the error over them includes the Monte Carlo error. Learners on
one problem share its samples, and are averaged first.
"""

import numpy as np
import pandas as pd

from cvstudy.analysis.budget import at_budget

SCENARIO = ["problem", "learner", "metric"]
USUAL_K = 10
# In `folds`, leave-one-out has one value whatever n is.
LEAVE_ONE_OUT = 0


def mean(rows: pd.DataFrame, values: pd.Series, by: list[str]) -> pd.DataFrame:
    """Return `value`, `se` and the number of `problems`, for each level of `by`."""
    each = rows.assign(value=values).groupby([*by, "problem"], sort=False).value.mean()
    found = each.groupby(by).agg(["mean", "sem", "count"])
    return found.set_axis(["value", "se", "problems"], axis=1)


def geometric_mean(rows: pd.DataFrame, ratios: pd.Series, by: list[str]) -> pd.DataFrame:
    logs = mean(rows, np.log(ratios.where(ratios > 0)), by)
    return logs.assign(value=np.exp(logs.value), se=np.exp(logs.value) * logs.se)


def ratio_of_means(
    rows: pd.DataFrame, above: pd.Series, below: pd.Series, by: list[str]
) -> pd.DataFrame:
    """For values near zero, whose own ratios would be noise. The error is the delta method's."""
    scale = mean(rows, below, by).value
    ratio = mean(rows, above, by).value / scale
    own = rows[by].join(ratio.rename("ratio"), on=by).ratio
    residual = mean(rows, above - own * below, by)
    return residual.assign(value=ratio, se=residual.se / scale.abs())


def at_folds(
    rows: pd.DataFrame, column: str, folds: int = USUAL_K, source: pd.DataFrame | None = None
) -> pd.Series:
    """Give each row its own scenario's value at this K, from `source` if that is given."""
    source = rows if source is None else source
    values = source[source.folds == folds].set_index(SCENARIO)[column]
    return rows[SCENARIO].join(values, on=SCENARIO)[column]


def repeated(cells: pd.DataFrame, fits: int) -> pd.DataFrame:
    """Return each K up to `fits`, with the RMSE of as many repeats as they pay for."""
    cells = cells[cells.folds != LEAVE_ONE_OUT]
    squared = {"mse_mcse": 2 * cells.rmse * cells.rmse_mcse}
    return at_budget(cells.assign(fits=cells.k, **squared), fits)
