"""Following the advice, as a scheme that a study can put against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cvstudy.advice.effort import effort_for
from cvstudy.advice.evidence import LEVEL, Evidence, gather, steps_for
from cvstudy.advice.interval import interval_around
from cvstudy.advice.rule import choose, starting_k
from cvstudy.advice.structure import Choice, Structure, structure_of
from cvstudy.core.arrays import segment_means, starts_of
from cvstudy.core.samples import Block, Samples
from cvstudy.core.splits import Splits
from cvstudy.errors import InputError
from cvstudy.fitting.fitter import Models
from cvstudy.intervals.base import Ends, Interval, unless_failed
from cvstudy.metrics import MetricSpec, Scorer, scorer_for
from cvstudy.metrics.negated import Negated
from cvstudy.schemes.base import Outcome, Scheme, Trial
from cvstudy.schemes.cross_validation import CrossValidation


@dataclass(frozen=True, eq=False, kw_only=True)
class _Followed(Outcome):
    evidence: Evidence
    # The metric that the rule looked at.
    scorer: Scorer


class Advised(Scheme):
    """Apply the rule of `cvstudy.advise` to each sample, and run the scheme that it recommends.

    The rule looks at `metric`, by default "mse" or "error". `time` says that rows are in time
    order. In the records, `fits` includes the evidence, and `folds` is the recommendation alone.
    """

    def __init__(self, metric: MetricSpec | None = None, time: bool = False) -> None:
        self.metric, self.time = metric, time

    def __repr__(self) -> str:
        return f"Advised(metric={self.metric!r}, time={self.time!r})"

    def evaluate(self, trial: Trial) -> Outcome:
        samples = trial.block.samples
        structure, effort = self._structure(samples), effort_for(trial.fitter.learner, samples)
        consulted: list[Models] = []

        def run(scheme: CrossValidation, own: Trial) -> Outcome:
            outcome = scheme.evaluate(own)
            consulted.extend(outcome.models)
            return outcome

        own = self._on_own_metric(trial)
        evidence = gather(own, structure, effort, run)
        choices = choose(evidence, effort, starting_k(own, structure))
        models = trial.fitter.fit(_chosen_splits(trial.block, structure, choices))
        repeats = np.array([choice.repeats for choice in choices])
        runs = starts_of(np.repeat(models.splits.per_sample // repeats, repeats))
        estimates = {
            name: segment_means(scores.by_run(runs), starts_of(repeats))
            for name, scores in trial.scores(models).items()
        }
        return _Followed(estimates, [models, *consulted], evidence=evidence, scorer=own.scorers[0])

    def splits(self, block: Block) -> Splits:
        raise InputError(
            "Advised chooses its splits by fitting; call cvstudy.advise on the sample."
        )

    def count_fits(self, sample: Samples) -> int:
        """Return the most that it may need."""
        effort = effort_for(None, sample)
        return sum(k for k, _ in steps_for(self._structure(sample), effort)) + effort.most_fits

    def obstacle(self, learner: Any, sample: Samples, scorers: Sequence[Scorer]) -> str | None:
        # This refuses a metric that the rule cannot use, before any work is done.
        advice_scorer(self.metric, sample)
        if self.time and sample.groups is not None:
            return "takes groups or time order, not both; use time=False"
        return None

    def _structure(self, samples: Samples) -> Structure:
        if samples.groups is not None and len({len(set(own)) for own in samples.groups}) > 1:
            raise InputError("Advised needs the same number of groups in every sample; fix it.")
        return structure_of(samples, np.arange(samples.n) if self.time else None)

    def _on_own_metric(self, trial: Trial) -> Trial:
        scorer = advice_scorer(self.metric, trial.block.samples)
        fitter = trial.fitter
        if scorer.needs not in fitter.outputs:
            fitter = replace(fitter, outputs=frozenset([scorer.needs]))
        return replace(trial, fitter=fitter, scorers=[scorer])


@dataclass(frozen=True)
class AdvisedInterval(Interval):
    """The 95% interval that `cvstudy.advise` gives, for `Advised` and the metric of its rule."""

    name = "advised"

    def applies_to(self, scheme: Scheme, sample: Samples, scorers: Sequence[Scorer]) -> bool:
        return isinstance(scheme, Advised)

    def ends(self, trial: Trial, scheme: Scheme, outcome: Outcome, level: float) -> dict[str, Ends]:
        assert isinstance(outcome, _Followed)
        if level != LEVEL:
            raise InputError(f"The advice's interval has level={LEVEL}, not {level}; use that.")
        own = (s for s in trial.scorers if s.kind and s.kind == outcome.scorer.kind)
        return {
            scorer.name: interval_around(
                unless_failed(outcome.estimates[scorer.name], *outcome.models),
                outcome.evidence,
                scorer,
            )
            for scorer in own
        }


def advice_scorer(metric: MetricSpec | None, samples: Samples) -> Scorer:
    """Bind the metric, which must be one whose estimates the rule can rank and bound."""
    scorer = scorer_for(metric or ("error" if samples.n_classes else "mse"), samples)
    if scorer.ideal is not None:
        raise InputError(
            f"Metric {scorer.name!r} is best at {scorer.ideal:g}, and the advice needs one that "
            f"is best when lowest or highest; use {'brier' if samples.n_classes else 'mse'!r}."
        )
    if isinstance(scorer, Negated):
        raise InputError(
            f"Metric {scorer.kind!r} is a negated loss, and the advice reports losses as they "
            f"are; use {scorer.loss.kind!r}."
        )
    return scorer


def _chosen_splits(block: Block, structure: Structure, choices: Sequence[Choice]) -> Splits:
    """Draw each sample's own choice, and lay them end to end."""
    schemes = {choice: CrossValidation(structure.splitter(choice)) for choice in set(choices)}
    parts = [schemes[choice].splits(block[at : at + 1]) for at, choice in enumerate(choices)]
    return Splits.joined(parts)
