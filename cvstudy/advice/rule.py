"""The rule: start at the atlas's K, and add folds while the learning curve makes it pessimistic."""

import numpy as np

from cvstudy.advice.effort import Effort
from cvstudy.advice.evidence import Evidence
from cvstudy.advice.families import UNKNOWN, atlas_metric, family_of
from cvstudy.advice.structure import USUAL_K, Choice, Structure
from cvstudy.schemes.base import Trial

LADDER = (2, 3, 5, 10, 20)
# The pessimism that is put up with, in standard errors. studies/atlas/threshold.py set the first.
# Splits that cannot be repeated gain nothing from few folds, so they get the second.
TOLERANCE, TOLERANCE_OF_ONE_RUN = 1.0, 0.1
# The atlas measured these metrics, or one that they follow from. Others start no lower than this.
MEASURED, LEAST_UNMEASURED = ("mse", "rmse", "r2", "error", "accuracy", "brier", "auc"), 5
# The report's recommendations for 60 fits. A test keeps them in step with the atlas's table.
# A family that is not listed gets the K whose worst loss, over those that are, is least.
STARTS = {
    "mse": {
        "linear": 20,
        "penalised": 10,
        "tuned": 10,
        "selection": 10,
        "neighbours": 5,
        "SVM": 20,
        "tree": 5,
        "forest": 10,
        "boosting": 10,
        UNKNOWN: 5,
    },
    "error": {
        "linear": 5,
        "penalised": 5,
        "tuned": 3,
        "selection": 3,
        "naive Bayes": 5,
        "neighbours": 2,
        "SVM": 3,
        "tree": 2,
        "forest": 2,
        "boosting": 3,
        UNKNOWN: 3,
    },
    "brier": {
        "linear": 20,
        "penalised": 10,
        "selection": 5,
        "naive Bayes": 10,
        "neighbours": 2,
        "tree": 2,
        "forest": 3,
        "boosting": 5,
        UNKNOWN: 3,
    },
    "auc": {
        "linear": 10,
        "penalised": 5,
        "tuned": 5,
        "selection": 3,
        "naive Bayes": 5,
        "neighbours": 2,
        "SVM": 3,
        "tree": 2,
        "forest": 5,
        "boosting": 3,
        UNKNOWN: 3,
    },
}


def starting_k(trial: Trial, structure: Structure) -> int:
    """Few folds pay only when they are repeated, so other splitters start at ten."""
    if not structure.can_repeat:
        return USUAL_K
    (scorer,) = trial.scorers
    starts = STARTS[atlas_metric(scorer, trial.block.samples.n_classes > 0)]
    start = starts.get(family_of(trial.fitter.learner), starts[UNKNOWN])
    return start if scorer.kind in MEASURED else max(start, LEAST_UNMEASURED)


def choose(evidence: Evidence, effort: Effort, start: int) -> list[Choice]:
    """Return each sample's choice: the first K from `start` up that is not too pessimistic."""
    structure, ks = evidence.structure, _ladder(evidence, effort, start)
    tolerance = TOLERANCE if structure.can_repeat else TOLERANCE_OF_ONE_RUN
    limit = tolerance * evidence.standard_error
    excess = np.stack([np.abs(evidence.pessimism(k)) - limit for k in ks])
    # Where the data cannot tell, the usual ten folds are the safe choice.
    too_few = np.where(np.isnan(excess), np.less(ks, USUAL_K)[:, None], excess > 0)
    steps = np.minimum(too_few.sum(axis=0), len(ks) - 1)
    return [effort.repeated(ks[step], structure) for step in steps.tolist()]


def usual_choice(structure: Structure, effort: Effort) -> Choice:
    """Return 10-fold, or the nearest to it. The interval needs evidence at this K."""
    return Choice(max(k for k in structure.allowed(effort.ks) if k <= USUAL_K))


def _ladder(evidence: Evidence, effort: Effort, start: int) -> list[int]:
    structure = evidence.structure
    # Pooling single rows from different models distorts a metric such as AUC.
    ks = {*structure.allowed(LADDER), *[structure.units] * evidence.per_row}
    # If the fewest folds could not be fitted, more than those may fail too.
    runnable = sorted(k for k in ks if min(evidence.by_k) <= k <= effort.most_fits)
    return [k for k in runnable if k >= start] or runnable[-1:]
