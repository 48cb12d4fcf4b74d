"""The true error of a batch of models: exact where the generator knows it, else sampled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cvstudy.core.arrays import FloatArray, Output
from cvstudy.core.block import Block
from cvstudy.core.samples import Points
from cvstudy.errors import InputError
from cvstudy.fitting.fitter import Models
from cvstudy.generators.base import Generator
from cvstudy.metrics import Scorer


@dataclass(frozen=True, eq=False)
class Risk:
    """One metric's true value for each model, with its standard error."""

    value: FloatArray
    se: FloatArray
    exact: bool


def test_points(generator: Generator, block: Block, sample: int, size: int) -> Points:
    """Draw one replicate's test points: the same for every learner, and for no other replicate."""
    rng = block.stream.child("test", block.replicates[sample]).rng()
    return generator.test_points(block.samples[sample : sample + 1], size, rng)


def predictions_at(models: Models, X: Any, output: Output = "labels") -> FloatArray:
    """Return every model's (models, len(X), ...) predictions at the same points."""
    samples = range(len(models.splits.per_sample))
    return np.concatenate([models.predict(sample, X)[output] for sample in samples])


def risks(
    generator: Generator,
    models: Models,
    block: Block,
    scorers: Sequence[Scorer],
    test_size: int,
    with_se: bool = True,
) -> dict[str, Risk]:
    """Return every metric's risk, predicting each sample's test points at most once."""
    found, sampled = {}, []
    for scorer in scorers:
        exact = generator.exact_risk(models, block.samples, scorer)
        if exact is None:
            sampled.append(scorer)
            found[scorer.name] = Risk(np.empty(len(models)), np.full(len(models), np.nan), False)
        else:
            found[scorer.name] = _exact(generator, exact, len(models))
    for sample in range(len(block) if sampled else 0):
        points = test_points(generator, block, sample, test_size)
        for part, predictions in models.predict_in_parts(sample, points.X):
            for scorer in sampled:
                risk, predicted = found[scorer.name], predictions[scorer.needs]
                if with_se:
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
            f"return one number a model, in shape ({models},), or None to have the truth sampled."
        )
    return Risk(np.array(values, dtype=np.float64), np.zeros(models), exact=True)
