"""An interval for the true error, and what simulation says of its coverage."""

import numpy as np
from scipy.special import ndtri

from cvstudy.advice.evidence import LEVEL, Evidence
from cvstudy.core.arrays import FloatArray, ratio
from cvstudy.intervals import Ends
from cvstudy.metrics import Scorer

SHARES = ("error", "accuracy", "balanced_accuracy", "f1", "f1_macro", "auc")

# From the report's trial of the advice, and for groups and time from tests/advice/coverage.py.
COVERAGE = {
    "independent": (
        "On simulated independent rows it held the true mse or error rate 98% to 99% of the time "
        "on average, but under 90% on a few problems."
    ),
    "groups": (
        "On simulated groups, 4 to 40 of equal size, it held the true mse 95% to 99% of the time; "
        "below 10 groups it is widened to that end."
    ),
    "time": (
        "It has no guarantee for dependent rows. On simulated series whose errors were stable, it "
        "held the true mse 98% to 99% of the time. It is withheld if the errors wander, which a "
        "short series may not show."
    ),
}


def interval_around(
    centre: FloatArray, evidence: Evidence, scorer: Scorer, informative: float = 1.0
) -> Ends:
    """Return Nadeau and Bengio's corrected t interval, kept within the metric's range.

    A sample that is luckily easy has both a low loss and a low spread, so a loss's upper end is
    taken on the log scale, up to twice as far. Folds without a mistake have no spread at all, so
    a share's interval is never narrower than Wilson's, on the `informative` share of the rows.
    """
    lower, upper = centre - evidence.reach, centre + evidence.reach
    if scorer.kind in SHARES:
        wilson = _wilson(centre, evidence.rows_tested * informative)
        lower, upper = np.minimum(lower, wilson.lower), np.maximum(upper, wilson.upper)
    elif scorer.kind not in (None, "r2"):
        on_log_scale = centre * np.exp(ratio(evidence.reach, centre))
        upper = np.fmin(on_log_scale, centre + 2 * evidence.reach)
    least = -np.inf if scorer.kind in (None, "r2") else 0
    most = 1 if scorer.kind in (*SHARES, "r2") else np.inf
    return Ends(lower.clip(least, most), upper.clip(least, most))


def _wilson(share: FloatArray, n: float) -> Ends:
    pull = ndtri((1 + LEVEL) / 2) ** 2 / n
    se = np.sqrt(share * (1 - share) / n + pull / (4 * n)) / (1 + pull)
    return Ends.around((share + pull / 2) / (1 + pull), se, LEVEL)
