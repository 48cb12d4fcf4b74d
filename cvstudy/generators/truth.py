"""The true error of a batch of models: exact where the generator knows it, else sampled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cvstudy.core.arrays import FloatArray, Output
from cvstudy.core.black_box import is_trusted, isolated
from cvstudy.core.limits import MAX_TEST_VALUES, require_room
from cvstudy.core.randomness import seed_beside
from cvstudy.core.samples import Block, Points, Samples
from cvstudy.errors import InputError
from cvstudy.fitting.fitter import Models
from cvstudy.generators.base import Generator
from cvstudy.generators.collect import require_same_columns
from cvstudy.metrics import Scorer
from cvstudy.metrics.negated import Negated


@dataclass(frozen=True, eq=False)
class Risk:
    """One metric's true value for each model, with its standard error."""

    value: FloatArray
    se: FloatArray
    exact: bool


def test_points(generator: Generator, block: Block, sample: int, size: int) -> Points:
    """Draw one replicate's test points: the same for every learner, and for no other replicate."""
    rng = block.stream.child("test", block.replicates[sample]).rng()
    own = block.samples[sample : sample + 1]
    if not (generator.is_table or generator.tests_every_point):
        values = size * max(np.size(own.X[0]) / own.n, own.n_classes)
        require_room(f"A set of test_points={size:,}", values, MAX_TEST_VALUES, "use fewer")
    if not generator.is_black_box:
        return generator.test_points(own, size, rng)
    with isolated(seed_beside(rng)):
        points = generator.test_points(own.copied(), size, rng)
    require_same_columns(own.X[0], points.X)
    return points


def predictions_at(models: Models, X: Any, output: Output = "labels") -> FloatArray:
    """Return every model's (models, len(X), ...) predictions at the same points."""
    samples = range(len(models.splits.per_sample))
    return np.concatenate([models.predict(sample, X)[output] for sample in samples])


def exact_risk(generator: Generator, models: Models, samples: Samples, scorer: Scorer) -> Any:
    """Ask for the exact truth, on samples that a user's generator is free to change."""
    if isinstance(scorer, Negated):
        loss = exact_risk(generator, models, samples, scorer.loss)
        return None if loss is None else np.negative(loss)
    has_own_rule = not is_trusted(getattr(generator, "population", generator).exact_risk)
    return generator.exact_risk(models, samples.copied() if has_own_rule else samples, scorer)


def risks(
    generator: Generator,
    models: Models,
    block: Block,
    scorers: Sequence[Scorer],
    test_size: int,
    with_se: bool = True,
    drawn: dict[int, Points] | None = None,
) -> dict[str, Risk]:
    """Return every metric's risk, predicting each sample's test points at most once.

    Calls that share a dict as `drawn` also draw those points once.
    """
    found, sampled, is_exact = {}, [], generator.tests_every_point
    for scorer in scorers:
        exact = exact_risk(generator, models, block.samples, scorer)
        if exact is None:
            sampled.append(scorer)
            errors = np.full(len(models), 0.0 if is_exact else np.nan)
            found[scorer.name] = Risk(np.empty(len(models)), errors, is_exact)
        else:
            found[scorer.name] = _exact(generator, exact, len(models))
    in_detail = {scorer.name: scorer.in_detail(block.replicates) for scorer in sampled}
    for sample in range(len(block) if sampled else 0):
        kept = {} if drawn is None else drawn
        if (points := kept.get(sample)) is None:
            points = kept[sample] = test_points(generator, block, sample, test_size)
        for part, scorer, predicted in models.predict_for(sampled, sample, points.X, points.y):
            risk = found[scorer.name]
            if with_se and not is_exact and in_detail[scorer.name][sample]:
                risk.value[part], risk.se[part] = scorer.risk(points, predicted)
            else:
                risk.value[part] = scorer.risk_value(points, predicted)
    for risk in found.values():
        risk.value[list(models.failures)] = np.nan
        risk.se[np.isnan(risk.value)] = np.nan
    return found


def _exact(generator: Generator, values: Any, models: int) -> Risk:
    if np.shape(values) != (models,):
        raise InputError(
            f"exact_risk of {generator!r} returned shape {np.shape(values)} for {models} models; "
            f"return one number a model, in shape ({models},), or None to have the true error "
            "measured on test points."
        )
    return Risk(np.array(values, dtype=np.float64), np.zeros(models), exact=True)
