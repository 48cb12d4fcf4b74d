"""The classic mistake: preprocessing fitted before the rows are split."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn import preprocessing
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest

from cvstudy.core.describe import describe
from cvstudy.core.samples import Samples
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.linearity import steps_of
from cvstudy.fitting.recognise import Recipe, recognise
from cvstudy.fitting.spot_check import checked_recipe
from cvstudy.metrics import Scorer
from cvstudy.schemes.base import Outcome, Trial
from cvstudy.schemes.cross_validation import CrossValidation

KEEP_A_FIXED_WIDTH = (
    *(preprocessing.StandardScaler, preprocessing.MinMaxScaler, preprocessing.RobustScaler),
    *(preprocessing.PolynomialFeatures, preprocessing.Normalizer, SelectKBest),
)
_checked: set[Hashable] = set()


class Leaky(CrossValidation):
    """Fit every step of a pipeline but the last on all rows, then cross-validate the last.

    The truth is still that of the whole pipeline. A learner with no preprocessing has nothing to
    leak, and gives plain cross-validation.
    """

    def evaluate(self, trial: Trial) -> Outcome:
        *transformers, last = steps_of(trial.fitter.learner)
        if not transformers:
            return super().evaluate(trial)
        whole, samples = trial.fitter, trial.block.samples
        tables = [
            whole.full.ask(sample, partial(preprocessed, X=samples.X[sample]))
            for sample in range(len(samples))
        ]
        # A sample whose full fit failed is marked by that; any table can stand in for it.
        spare = next((table for table in tables if table is not None), np.zeros((samples.n, 1)))
        leaked = replace(samples, X=[spare if table is None else table for table in tables])
        fitter = Fitter(last, leaked, whole.outputs, lambda b: steps_of(whole.learner_for(b))[-1])
        if trial.shortcuts and all(_keeps_a_fixed_width(step) for step in transformers):
            scenario = (trial.block.stream, describe(whole.learner), samples.p, samples.n_classes)
            fitter = replace(fitter, recipe=_recipe(fitter, scenario))
        return super().evaluate(replace(trial, fitter=fitter))

    @property
    def family(self) -> str:
        return f"leaky {super().family}"

    def obstacle(self, learner: Any, sample: Samples, scorers: Sequence[Scorer]) -> str | None:
        steps = steps_of(learner)
        if len(steps) == 1 and any(len(steps_of(v)) > 1 for v in learner.get_params().values()):
            return (
                f"cannot reach the preprocessing inside a {type(learner).__name__}; "
                "make that the last step of a pipeline, after the preprocessing"
            )
        return super().obstacle(learner, sample, scorers)


def _recipe(fitter: Fitter, scenario: Hashable) -> Recipe | None:
    """Return the last step's recipe, which is compared with real refits once a scenario."""
    if scenario in _checked:
        recipe = recognise(fitter.learner, fitter.samples[:1], fitter.outputs)
    else:
        recipe = checked_recipe(fitter)
    if isinstance(recipe, str):
        return None
    _checked.add(scenario)
    return recipe


def preprocessed(fitted: Any, X: Any) -> Any:
    """Pass X through all but the last step of a fitted pipeline."""
    for step in steps_of(fitted)[:-1]:
        X = step.transform(X)
    return X


def _keeps_a_fixed_width(step: Any) -> bool:
    if type(step) is PCA:
        return step.n_components is None or isinstance(step.n_components, int)
    return type(step) in KEEP_A_FIXED_WIDTH
