"""Turn a design into scenarios, refusing whatever cannot run before any real work starts."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor

from cvstudy.core.black_box import attempt, isolated
from cvstudy.core.samples import Samples, take_rows
from cvstudy.engine.design import Design
from cvstudy.engine.scenario import Scenario
from cvstudy.engine.source import Source
from cvstudy.errors import InputError, cause_of
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.refit import can_supply
from cvstudy.fitting.spot_check import checked_recipe
from cvstudy.generators.base import BatchGenerator
from cvstudy.generators.truth import test_points
from cvstudy.metrics import scorer_for

# A learner that fails, or a generator that repeats itself, is refused after this many in a row.
TRIAL_REPLICATES = 50
TRIAL_ROWS = 100


@isolated(0)
def scenarios_of(design: Design) -> list[Scenario]:
    """Cross the design's parts and check that each combination makes sense."""
    scenarios = []
    for name, generator in design.generators.items():
        for n in design.sizes:
            source = Source(name, generator, n, design.settings.seed)
            sample = _first_sample(source)
            _check_test_points(source, design.settings.test_points)
            scorers = tuple(scorer_for(spec, sample, key) for key, spec in design.metrics.items())
            for learner_name, learner in design.learners.items():
                _check_task(learner_name, learner, source)
                schemes = {key: s for key, s in design.schemes.items() if s.applies_to(learner)}
                scenario = Scenario(
                    source, learner_name, learner, schemes, scorers, design.settings
                )
                _check_scenario(scenario, sample)
                scenarios.append(scenario)
    for name in design.schemes:
        if not any(name in scenario.schemes for scenario in scenarios):
            raise InputError(
                f"Scheme {name!r} applies to none of the learners; add one that it is meant for "
                "(NotNested needs a GridSearchCV or RandomizedSearchCV), or remove it."
            )
    return [scenario for scenario in scenarios if scenario.schemes]


def prepared(scenario: Scenario, shortcuts: bool) -> Scenario:
    """Make sure that the learner fits at all, and choose between its shortcut and refitting."""
    _check_learner_fits(scenario)
    if not shortcuts:
        return replace(scenario, reason="shortcuts are turned off")
    recipe = checked_recipe(scenario.trial(scenario.source.replicate(0)).fitter)
    if isinstance(recipe, str):
        return replace(scenario, shortcuts=True, reason=recipe)
    return replace(scenario, shortcuts=True, recipe=recipe, reason=recipe.shortcut.name)


def _first_sample(source: Source) -> Samples:
    first = source.replicate(0).samples
    if not _are_equal(first, source.replicate(0).samples):
        raise InputError(
            f"Generator {source.name!r} drew two different samples from the same random stream, "
            "so its results could not be repeated or paired; draw only from the `rng` it is given."
        )
    if first.n_classes == 1:
        raise InputError(
            f"Generator {source.name!r} has one class, and classification needs two or more; "
            "list them all in classes=[...]."
        )
    if not isinstance(source.generator, BatchGenerator) and all(
        _are_equal(first, source.replicate(other).samples) for other in range(1, TRIAL_REPLICATES)
    ):
        raise InputError(
            f"Generator {source.name!r} drew the same sample for each of {TRIAL_REPLICATES} "
            "replicates, so there is no sampling variance to measure; draw from the `rng` it is "
            "given, not from a seed of its own. For a fixed data set, use Table(X, y)."
        )
    return first


def _are_equal(one: Samples, other: Samples) -> bool:
    X, other_X = one.X[0], other.X[0]
    if not np.array_equal(one.y, other.y):
        return False
    if hasattr(X, "nnz"):
        X, other_X = X.tocsr().data, other_X.tocsr().data
    return bool(pd.DataFrame(X).equals(pd.DataFrame(other_X)))


def _check_test_points(source: Source, size: int) -> None:
    """Refuse a user's draw that works at n but not at the size of the truth's test set."""
    if not source.generator.is_black_box:
        return
    try:
        test_points(source.generator, source.replicate(0), 0, size)
    except InputError as error:
        raise InputError(f"Generator {source.name!r}, drawing test points: {error}") from None


def _check_task(name: str, learner: Any, source: Source) -> None:
    if not hasattr(learner, "__sklearn_tags__"):
        return
    task, is_table = source.generator.task, source.generator.finite_population
    found, wanted = (
        ("classifier", "regressor") if task == "regression" else ("regressor", "classifier")
    )
    if (is_classifier if task == "regression" else is_regressor)(learner):
        raise InputError(
            f"Learner {name!r} is a {found}, but generator {source.name!r} is for {task}; "
            f"use a {wanted}, or put the two in separate studies."
            + (" To change a table's task, use Table(X, y, task=...)." if is_table else "")
        )


def _check_scenario(scenario: Scenario, sample: Samples) -> None:
    for scorer in scenario.scorers:
        if not can_supply(scenario.learner, scorer.needs):
            raise InputError(
                f"Metric {scorer.name!r} needs {scorer.needs}, which learner "
                f"{scenario.learner_name!r} cannot give; choose another metric, or wrap the "
                "learner in CalibratedClassifierCV."
            )
    for name, scheme in scenario.schemes.items():
        if obstacle := scheme.obstacle(scenario.learner, sample, scenario.scorers):
            raise InputError(f"Scheme {name!r} {obstacle}.")


def _check_learner_fits(scenario: Scenario) -> None:
    first_error = None
    for replicate in range(TRIAL_REPLICATES):
        fitter = scenario.trial(scenario.source.replicate(replicate)).fitter
        if (error := attempt(partial(_fit_and_predict, fitter), fitter.seed_for(0)).error) is None:
            return
        first_error = first_error or error
    assert first_error is not None
    raise InputError(
        f"The {scenario.label} failed on each of its first {TRIAL_REPLICATES} samples; fix the "
        f"learner or change the scenario. The first error was {cause_of(first_error)}"
    ) from first_error


def _fit_and_predict(fitter: Fitter) -> None:
    refit, rows = fitter.refit(0), np.arange(fitter.samples.n)
    refit.predict(refit.fit(rows), take_rows(fitter.samples.X[0], rows[:TRIAL_ROWS]))
