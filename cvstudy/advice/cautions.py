"""Signs, in the held-out errors, that the estimate and its interval should not be trusted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cvstudy.advice.reading.names import rows_named
from cvstudy.advice.structure import Ordered, Structure
from cvstudy.core.arrays import IntArray
from cvstudy.schemes.scores import Scores

# An outlier's error is this many robust standard deviations; outliers are at most this share of
# the rows, and matter once they hold this share of the squared error.
FAR, RARE, DOMINANT = 6, 0.05, 0.25
# A streak needs this lag-1 autocorrelation, and this many of its standard errors, 1/√m.
STREAKY, SURE = 0.5, 3.5
# Rows in time order are already suspect, so less will do.
SURE_IN_TIME = 2


@dataclass(frozen=True)
class Caution:
    text: str
    # Whether the rows are so dependent that the interval is known to fail.
    voids_interval: bool = False


def cautions(
    scores: Scores, structure: Structure, row_names: Any, unrelated: IntArray | None
) -> list[Caution]:
    """Return each sign that one sample shows. The `unrelated` rows were taken as independent."""
    samples = scores.models.fitter.samples
    is_regression, errors = not samples.n_classes, _errors(scores)
    found = [_outliers(errors, row_names) if is_regression else None]
    if isinstance(structure, Ordered):
        found.append(_wandering(errors.groupby(structure.steps[errors.index]).mean()))
    elif is_regression and unrelated is not None:
        found.append(_hidden_order(errors.loc[unrelated], pd.Series(samples.y[0, unrelated])))
    return [caution for caution in found if caution]


def _errors(scores: Scores) -> pd.Series:
    """Return each tested row's residual, or its loss for classes, averaged over repeats."""
    rows, samples = scores.splits.test.rows, scores.models.fitter.samples
    y, predicted = samples.y[0, rows], scores.models.held_out[scores.scorer.needs]
    if not samples.n_classes:
        values = y - predicted
    elif scores.scorer.per_row:
        values = scores.losses
    elif scores.scorer.needs == "labels":
        values = y != predicted
    else:
        ranks = pd.DataFrame(predicted).rank(pct=True).to_numpy()
        by_class = ranks if predicted.ndim == 2 else np.hstack([1 - ranks, ranks])
        values = 1 - by_class[np.arange(len(y)), y]
    return pd.Series(values).groupby(rows).mean()


def _outliers(residuals: pd.Series, row_names: Any) -> Caution | None:
    sizes = (residuals - residuals.median()).abs()
    # Where most predictions are exact, the median says nothing of the errors' scale.
    far = sizes > FAR * sizes[sizes > 0].median() / ndtri(0.75)
    if not 0 < far.sum() <= max(1, RARE * len(far)):
        return None
    share = (residuals[far] ** 2).sum() / (residuals**2).sum()
    if share < DOMINANT:
        return None
    worst_first = sizes[far].sort_values(ascending=False).index
    return Caution(
        f"Outliers: {share:.0%} of the squared error comes from {far.sum():,} of {len(far):,} "
        f"rows ({rows_named(row_names[worst_first])}). Check them. If they are right, the true "
        "error depends on how often such rows occur. So few rows cannot tell that. The metric mae "
        "depends on them less."
    )


def _wandering(by_time: pd.Series) -> Caution | None:
    if (correlation := _streakiness(by_time, SURE_IN_TIME)) is None:
        return None
    return Caution(
        f"The errors drift: each one resembles the one before it (correlation {correlation:.2f}). "
        "The "
        "next error depends on where the series now stands, so no interval is given. Add the "
        "target's last value as a feature, or predict its change.",
        voids_interval=True,
    )


def _hidden_order(residuals: pd.Series, y: pd.Series) -> Caution | None:
    if (correlation := _streakiness(residuals, SURE)) is None:
        return None
    sign = f"Neighbouring rows have similar errors (correlation {correlation:.2f})."
    remedy = "shuffled folds flatter the model: give the time or the groups."
    if y.is_monotonic_increasing or y.is_monotonic_decreasing:
        return Caution(f"{sign} Unless the table was merely sorted by the target, {remedy}")
    return Caution(
        f"{sign} The rows are not independent, so no interval is given, and {remedy}",
        voids_interval=True,
    )


def _streakiness(errors: pd.Series, sure: float) -> float | None:
    """Return the lag-1 autocorrelation, if it is both large and beyond chance."""
    correlation = float(errors.autocorr())
    return correlation if correlation > max(STREAKY, sure / np.sqrt(len(errors))) else None
