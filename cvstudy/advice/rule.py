"""The rule: the cheapest scheme that is nearly as accurate as the best affordable one."""

import numpy as np

from cvstudy.advice.effort import Effort
from cvstudy.advice.evidence import Evidence
from cvstudy.advice.structure import USUAL_K, Choice, Structure
from cvstudy.core.arrays import FloatArray

# As a share of the standard error. Its square is the mean squared error given up: 1%.
TOLERANCE = 0.1
REPEATS = (1, 2, 3, 5, 10, 20)
LEAST_K = 5


def choose(evidence: Evidence, effort: Effort) -> list[Choice]:
    """Return each sample's choice.

    No scheme removes the error that comes from having only this sample. What a scheme adds to
    it is pessimism² + (variance over partitions)/repeats, and that is compared with the cost.
    """
    choices = sorted(_candidates(evidence, effort), key=lambda one: (one.fits, -one.k))
    added = np.stack([_added_error(evidence, choice) for choice in choices])
    slack = np.nan_to_num(TOLERANCE * evidence.standard_error) ** 2
    cheapest = (added <= added.min(axis=0) + slack).argmax(axis=0)
    return [choices[at] for at in cheapest.tolist()]


def usual_choice(structure: Structure, effort: Effort) -> Choice:
    """Return 10-fold, or the nearest to it. The rule needs evidence at this K."""
    return Choice(max(k for k in structure.allowed(effort.ks) if k <= USUAL_K))


def _candidates(evidence: Evidence, effort: Effort) -> list[Choice]:
    structure = evidence.structure
    ks = [k for k in evidence.by_k if LEAST_K <= k < structure.units]
    choices = [Choice(k, r) for k in ks for r in (REPEATS if structure.can_repeat else (1,))]
    # Pooling single rows from different models distorts a metric such as AUC.
    if evidence.per_row:
        choices.append(Choice(structure.units))
    affordable = [choice for choice in choices if choice.fits <= effort.most_fits]
    return affordable or [usual_choice(structure, effort)]


def _added_error(evidence: Evidence, choice: Choice) -> FloatArray:
    """Charge each K the largest partition variance seen at that K or above.

    The variance does not grow with K, so a low one is luck. Leave-one-out has no partition to
    vary, but an unstable learner's noise is still in it: it is charged that of the largest K.
    """
    least = min(choice.k, max(evidence.by_k))
    seen = [one.partition_variance for k, one in evidence.by_k.items() if k >= least]
    variance = np.max([v for v in seen if v is not None] or [np.zeros(1)], axis=0)
    return np.asarray(evidence.pessimism(choice.k) ** 2 + variance / choice.repeats)
