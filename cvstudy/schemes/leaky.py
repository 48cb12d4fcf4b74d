"""The classic mistake: preprocessing fitted before the rows are split."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sklearn import clone, preprocessing
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest

from cvstudy.core.black_box import attempt
from cvstudy.core.describe import describe
from cvstudy.core.samples import Block, Samples
from cvstudy.errors import cause_of
from cvstudy.fitting.choice import recognise, routed
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.refit import uses_groups
from cvstudy.metrics import Scorer
from cvstudy.schemes import splitters
from cvstudy.schemes.base import Outcome, Trial
from cvstudy.schemes.cross_validation import CrossValidation
from cvstudy.schemes.preprocessing import is_sampler, more_than_its_steps, parts_of, preprocessed

KEEP_A_FIXED_WIDTH = (
    *(preprocessing.StandardScaler, preprocessing.MinMaxScaler, preprocessing.RobustScaler),
    *(preprocessing.PolynomialFeatures, preprocessing.Normalizer, SelectKBest),
)
_checked: set[Hashable] = set()


class Leaky(CrossValidation):
    """Fit every step of a pipeline but the last on all rows, then cross-validate the last.

    After a sampler, the rows that are split and scored are the resampled ones. The truth is still
    that of the whole pipeline.
    """

    def evaluate(self, trial: Trial) -> Outcome:
        whole = trial.fitter
        *steps, last = parts_of(whole.learner)
        made = [
            attempt(partial(self._leak, whole, sample), whole.seed_for(sample))
            for sample in range(len(trial.block))
        ]
        failures = {at: cause_of(one.error) for at, one in enumerate(made) if one.error}
        block = _of_leaked_samples(trial.block, [one.answer for one in made])
        fitter = Fitter(last, block.samples, whole.outputs, whole.seeds, lambda b: _last(whole, b))
        if trial.shortcuts and all(map(_keeps_a_fixed_width, steps)) and len(failures) < len(made):
            shape = (whole.samples.p, whole.samples.n_classes)
            fitter = _checked_once(fitter, (block.stream, describe(whole.learner), shape))
        splits = self.splits(block)
        warned = {at: one.warning for at, one in enumerate(made) if one.warning}
        models = fitter.fit(
            replace(
                splits,
                failures={**splits.failures, **failures},
                warnings={**splits.warnings, **warned},
            )
        )
        folds = trial.scores(models)
        return Outcome({name: scores.estimate for name, scores in folds.items()}, [models], folds)

    @property
    def family(self) -> str:
        return f"leaky {super().family}"

    def takes_batches(self, learner: Any) -> bool:
        # A sampler leaves each sample with its own number of rows.
        return not any(map(is_sampler, parts_of(learner)[:-1]))

    def obstacle(self, learner: Any, sample: Samples, scorers: Sequence[Scorer]) -> str | None:
        if len(parts_of(learner)) > 1:
            return super().obstacle(learner, sample, scorers) or more_than_its_steps(
                learner, sample
            )
        name = type(parts_of(learner)[0]).__name__
        if any(len(parts_of(value)) > 1 for value in learner.get_params().values()):
            return (
                f"cannot reach the preprocessing inside a {name}; "
                "make that the last step of a pipeline, after the preprocessing"
            )
        return (
            f"has nothing to leak, since {name} has no step in front of it; use a pipeline, or "
            "put that learner in a study without Leaky"
        )

    def _leak(self, whole: Fitter, sample: int) -> Samples:
        steps = [clone(step) for step in parts_of(whole.learner_for(sample))[:-1]]
        leaked = preprocessed(steps, whole.samples[sample : sample + 1])
        if not self.takes_batches(whole.learner):
            if whole.samples.groups is not None and leaked.groups is None and uses_groups(self.cv):
                raise ValueError("the resampling step made new rows, which belong to no group")
            if obstacle := splitters.obstacle(self.cv, leaked):
                raise ValueError(f"after resampling, the scheme {obstacle}")
        return leaked


def _last(whole: Fitter, sample: int) -> Any:
    return parts_of(whole.learner_for(sample))[-1]


def _of_leaked_samples(block: Block, leaked: list[Samples | None]) -> Block:
    """Join the samples. Any can stand in for one that failed, whose row says so."""
    spare = next((one for one in leaked if one is not None), block.samples[:1])
    if len(leaked) > 1:
        tables = [(spare if one is None else one).X[0] for one in leaked]
        return replace(block, samples=replace(block.samples, X=tables))
    if spare.n != block.samples.n:
        # Random numbers are addressed by replicate and size, so other sizes would share some.
        block = block.redrawn("resampled", spare.n)
    return replace(block, samples=spare)


def _checked_once(fitter: Fitter, scenario: Hashable) -> Fitter:
    """Choose the last step's shortcut, which is compared with real refits once a scenario."""
    if scenario in _checked:
        return replace(fitter, route=recognise(fitter.learner, fitter.samples[:1], fitter.outputs))
    fitter = routed(fitter)
    if not isinstance(fitter.route, str):
        _checked.add(scenario)
    return fitter


def _keeps_a_fixed_width(step: Any) -> bool:
    if type(step) is PCA:
        return step.n_components is None or isinstance(step.n_components, int)
    return type(step) in KEEP_A_FIXED_WIDTH
