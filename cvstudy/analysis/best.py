"""The schemes whose RMSE cannot be told from the lowest, and the cheapest of them."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from cvstudy.analysis.cells import Cells, first_by, paired
from cvstudy.analysis.groups import Statistic, with_errors
from cvstudy.analysis.summary import TARGETS, mse
from cvstudy.core.arrays import BoolArray, FloatArray, IntArray
from cvstudy.errors import require_choice

# The chance of leaving out a scheme that truly has the lowest RMSE.
RISK = 0.05
# Mean squared errors this close, in ratio, are one number computed in two ways.
SAME = 1e-9
# A scheme with this share of the most successes in its scenario is a sound yardstick.
NEARLY_ALL = 0.9


def best(cells: Cells, target: str) -> pd.DataFrame:
    """Keep each scheme whose paired excess over the lowest mean squared error could be chance.

    The lowest of S could be any of a scheme's S − 1 rivals, so the one-sided test runs at
    RISK / (S − 1). A scheme whose RMSE is infinite or has no error takes no part. A lowest that
    often fails leaves few pairs, so the others must also stand up to the lowest that seldom does.
    """
    require_choice("target", target, TARGETS)
    cells = cells.take(np.flatnonzero(np.isfinite(mse(cells, target).mcse)))
    own, contest, index = mse(cells, target), cells.contest, np.arange(len(cells))
    lowest = first_by(contest, own.value)
    candidates, sizes = np.bincount(contest)[contest], cells.groups.sizes

    def against(rival: IntArray) -> tuple[Statistic, BoolArray]:
        a, b = paired(cells, cells.take(rival))
        excess = mse(a, target) - mse(b, target)
        limit: FloatArray = stdtrit(a.groups.sizes - 1, 1 - RISK / np.maximum(candidates - 1, 1))
        return excess, excess.value > limit * excess.mcse + SAME * np.abs(own.value)

    excess, worse = against(lowest)
    often_fails = sizes < NEARLY_ALL * sizes[first_by(contest, -sizes)]
    if often_fails[lowest].any():
        worse |= against(first_by(contest, often_fails, own.value))[1] & (lowest != index)
    fits, rows_fitted = cells.trait("fits"), cells.trait("rows_fitted")
    table = cells.frame(
        target=target,
        replicates=sizes,
        failed=cells.trait("failed"),
        fits=fits,
        **with_errors(rmse=own.sqrt(), mse_excess=excess),
        candidates=candidates,
        lowest=lowest == index,
        cheapest=first_by(contest, worse, fits, rows_fitted, own.value) == index,
    )
    return table[~worse].reset_index(drop=True)


def best_for_each_target(cells: Cells) -> pd.DataFrame:
    return pd.concat([best(cells, target) for target in TARGETS], ignore_index=True)
