"""The part of an estimate's variance that samples from one finite table cannot show."""

import numpy as np

from cvstudy.analysis.cells import Cells
from cvstudy.analysis.groups import Statistic
from cvstudy.core.arrays import ratio


def between_tables(cells: Cells, seen: Statistic) -> Statistic:
    """Return the variance of the estimate's mean over other tables of N rows; 0 with no table.

    That mean is nearly a mean of N losses, so its variance is the truth's squared standard error,
    which is for N − n of them, times 1 − f, where f = n/N. Hoeffding's decomposition bounds it by
    f/(1 − f) of the variance `seen` within the table. Only a mean over the rows reaches that bound:
    what comes from the partition, or from rows acting together, is seen almost in full.
    """
    groups, rows = cells.groups, cells.trait("population_rows")
    drawn = ratio(cells.trait("n"), rows)
    of_losses = groups.mean(cells["truth_se"] ** 2).scaled(1 - drawn)
    bound = seen.scaled(drawn / (1 - drawn))
    nothing = Statistic(groups, np.zeros(len(groups)), np.zeros(len(cells.rows)))
    return of_losses.where(of_losses.value < bound.value, bound).where(rows > 0, nothing)
