"""Run each K on several partitions of every sample."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cvstudy.advice.effort import Effort
from cvstudy.advice.structure import USUAL_K, Choice, Structure
from cvstudy.core.arrays import FloatArray
from cvstudy.intervals import CorrectedT
from cvstudy.schemes.base import Outcome, Trial
from cvstudy.schemes.cross_validation import CrossValidation

LEVEL = 0.95
# With under 10 groups, an interval computed at 95% covered only about 90% of the time.
LEVEL_FOR_FEW = 0.99

# Evaluates a scheme on a trial, or declines to.
Runner = Callable[[CrossValidation, Trial], Outcome | None]


@dataclass(frozen=True, eq=False)
class Measured:
    """One K, as (samples, partitions) arrays; `reach` is the corrected t interval's half-width."""

    estimates: FloatArray
    fold_sd: FloatArray
    reach: FloatArray

    @cached_property
    def mean(self) -> FloatArray:
        return np.asarray(self.estimates.mean(axis=1))

    @cached_property
    def partition_variance(self) -> FloatArray | None:
        return self.estimates.var(axis=1, ddof=1) if self.estimates.shape[1] > 1 else None


@dataclass(frozen=True, eq=False)
class Evidence:
    """What was measured, by K, and what follows from it; every array has one value a sample."""

    structure: Structure
    by_k: Mapping[int, Measured]
    # Whether the metric is a plain mean over rows.
    per_row: bool
    rows_tested: int

    def pessimism(self, k: int) -> FloatArray:
        """Return the shift that K's smaller training sets cause, read from a learning curve.

        The curve is the least-squares line through the mean estimates against the shortfall.
        """
        return self._slope * self.structure.shortfall(k)

    @cached_property
    def standard_error(self) -> FloatArray:
        """The usual sd/√K of the fold scores: rough, but a scale that respects the structure."""
        return self._at_usual_k(lambda k: _root_mean_square(self.by_k[k].fold_sd) / np.sqrt(k))

    @cached_property
    def reach(self) -> FloatArray:
        """The half-width for one partition, since repeats add no rows and must not narrow it."""
        return self._at_usual_k(lambda k: _root_mean_square(self.by_k[k].reach))

    @cached_property
    def _slope(self) -> FloatArray:
        x = np.array([self.structure.shortfall(k) for k in self.by_k])
        x -= x.mean()
        means = np.stack([measured.mean for measured in self.by_k.values()], axis=1)
        return np.asarray((means * x).sum(axis=1) / ((x**2).sum() or 1))

    def _at_usual_k(self, values_at: Callable[[int], FloatArray]) -> FloatArray:
        """Read at 10-fold, or at a smaller K where a fold's score, such as AUC, is undefined."""
        smaller = sorted((k for k in self.by_k if k <= USUAL_K), reverse=True) or list(self.by_k)
        found = values_at(smaller[0])
        for k in smaller[1:]:
            found = np.where(np.isnan(found), values_at(k), found)
        return found


def steps_for(structure: Structure, effort: Effort) -> list[tuple[int, int]]:
    """Return each K and partition to run. Every K comes once before any comes twice."""
    ks = structure.allowed(effort.ks)
    random = [k for k in ks if structure.is_random and k < structure.units]
    return [(k, 0) for k in ks] + [(k, at) for at in range(1, effort.partitions) for k in random]


def gather(trial: Trial, structure: Structure, effort: Effort, run: Runner) -> Evidence:
    """Measure the trial's only metric."""
    steps = steps_for(structure, effort)
    schemes = {k: CrossValidation(structure.splitter(Choice(k))) for k in dict(steps)}
    found: dict[int, list[FloatArray]] = {}
    level = LEVEL_FOR_FEW if structure.units < USUAL_K else LEVEL
    rows_tested = 0
    for k, partition in steps:
        own = replace(trial, block=trial.block.redrawn("evidence", partition))
        if outcome := run(schemes[k], own):
            (scores,) = outcome.folds.values()
            (ends,) = CorrectedT().ends(own, schemes[k], outcome, level).values()
            values = [scores.estimate, scores.fold_sd, (ends.upper - ends.lower) / 2]
            rows_tested = len(scores.splits.test.rows) // len(trial.block)
            found.setdefault(k, []).append(np.stack(values))
    by_k = {k: Measured(*np.stack(found[k], axis=-1)) for k in sorted(found)}
    (scorer,) = trial.scorers
    return Evidence(structure, by_k, scorer.per_row and not scorer.fold_mean, rows_tested)


def _root_mean_square(values: FloatArray) -> FloatArray:
    return np.asarray(np.sqrt((values**2).mean(axis=1)))
