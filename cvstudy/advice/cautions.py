"""Signs, in the held-out errors, that the estimate and its interval should not be trusted."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cvstudy.advice.reading.names import rows_named
from cvstudy.advice.structure import Grouped, Ordered, Structure
from cvstudy.schemes.scores import Scores

# An outlier's error is this many robust standard deviations; outliers are at most this share of
# the rows, and matter once they hold this share of the squared error.
FAR, RARE, DOMINANT = 6, 0.05, 0.25
# A streak needs this lag-1 autocorrelation, and this many of its standard errors, 1/√m.
STREAKY, SURE = 0.5, 3.5


def cautions(scores: Scores, structure: Structure, row_names: Any) -> list[str]:
    """Return a sentence or two for each sign that one sample shows."""
    is_regression = not scores.models.fitter.samples.n_classes
    if not (is_regression or scores.scorer.per_row):
        return []
    errors = _errors(scores, is_regression)
    found = [_outliers(errors, row_names) if is_regression else None]
    if isinstance(structure, Ordered):
        found.append(_wandering(errors.groupby(structure.steps[errors.index]).mean()))
    elif is_regression and not isinstance(structure, Grouped):
        found.append(_hidden_order(errors))
    return [text for text in found if text]


def _errors(scores: Scores, is_regression: bool) -> pd.Series:
    """Return each tested row's residual, or its loss for classes, averaged over repeats."""
    rows, models = scores.splits.test.rows, scores.models
    if is_regression:
        values = models.fitter.samples.y[0, rows] - models.held_out[scores.scorer.needs]
    else:
        values = scores.losses
    return pd.Series(values).groupby(rows).mean()


def _outliers(residuals: pd.Series, row_names: Any) -> str | None:
    sizes = (residuals - residuals.median()).abs()
    # Where most predictions are exact, the median says nothing of the errors' scale.
    far = sizes > FAR * sizes[sizes > 0].median() / ndtri(0.75)
    if not 0 < far.sum() <= max(1, RARE * len(far)):
        return None
    share = (residuals[far] ** 2).sum() / (residuals**2).sum()
    if share < DOMINANT:
        return None
    worst_first = sizes[far].sort_values(ascending=False).index
    return (
        f"Outliers: {share:.0%} of the squared error comes from {far.sum():,} of {len(far):,} "
        f"rows ({rows_named(row_names[worst_first])}). Check them. If they are right, the true "
        "error depends on how often such rows occur, which so few cannot tell; the metric mae "
        "depends on them less."
    )


def _wandering(by_time: pd.Series) -> str | None:
    if (correlation := _streakiness(by_time)) is None:
        return None
    return (
        f"The errors wander: each time's is like the last (correlation {correlation:.2f}). The "
        "next error depends on where the series now stands, and may well lie outside the "
        "interval. Add the target's last value as a feature, or predict its change."
    )


def _hidden_order(residuals: pd.Series) -> str | None:
    if (correlation := _streakiness(residuals)) is None:
        return None
    return (
        f"Neighbouring rows have like errors (correlation {correlation:.2f}). Unless the table is "
        "merely sorted by the target, its rows are not independent, and shuffled folds flatter "
        "the model: give the time or the groups."
    )


def _streakiness(errors: pd.Series) -> float | None:
    """Return the lag-1 autocorrelation, if it is both large and beyond chance."""
    correlation = float(errors.autocorr())
    return correlation if correlation > max(STREAKY, SURE / np.sqrt(len(errors))) else None
