"""When a result counts as more than Monte Carlo noise: one risk, one minimum and one test."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

# The probability that a family of tests, such as those of one case, gives a false finding.
RISK = 0.05
# With fewer replicates, the Monte Carlo errors of variances are too rough to settle anything.
LEAST_REPLICATES = 100
# Values this close, in ratio, are one number computed in two ways.
SAME = 1e-9
CANNOT_TELL = "cannot tell"


def clear_signs(
    value: pd.Series, mcse: pd.Series, replicates: pd.Series, tests: int | None = None
) -> pd.Series:
    """Return the sign of each value that clearly differs from zero, and 0 for the others.

    The two-sided risk is shared among `tests`: by default, the values that have an error.
    """
    critical = ndtri(1 - RISK / (2 * max(tests or mcse.count(), 1)))
    clear = (value.abs() > critical * mcse) & (replicates >= LEAST_REPLICATES)
    return np.sign(value).where(clear, 0)
