"""Nadeau and Bengio's conservative Z interval."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from cvstudy.core.arrays import IntArray
from cvstudy.core.block import Block
from cvstudy.core.samples import Samples, take_rows
from cvstudy.errors import require_count
from cvstudy.intervals.base import Ends, Interval, unless_failed
from cvstudy.schemes.array_splits import shuffles
from cvstudy.schemes.base import Trial
from cvstudy.schemes.cross_validation import CrossValidation
from cvstudy.schemes.scores import Scores


@dataclass(frozen=True)
class ConservativeZ(Interval):
    """Run the scheme on both halves of M random halvings; the variance is Σ(μ₁ − μ₂)²/(2M).

    That is the variance at half the sample size, hence conservative. Halving by row would split
    groups, so it is not offered for grouped data.
    """

    halvings: int = 10
    name = "conservative_z"

    def __post_init__(self) -> None:
        require_count("halvings", self.halvings, 1)

    def ends(
        self, trial: Trial, scheme: CrossValidation, folds: Mapping[str, Scores], level: float
    ) -> dict[str, Ends]:
        block, half = trial.block, trial.block.samples.n // 2
        stream = block.stream.child("halvings", self.halvings)
        orders = shuffles(
            lambda c: stream.uniforms(block.replicates, c), self.halvings, block.samples.n
        )
        squares = {metric: np.zeros(len(block)) for metric in folds}
        for halving in range(self.halvings):
            first, second = (
                scheme.evaluate(
                    _on_rows(
                        trial,
                        block.redrawn("half", halving, at),
                        orders[:, halving, at : at + half],
                    )
                )
                for at in (0, half)
            )
            for metric, total in squares.items():
                difference = first.estimates[metric] - second.estimates[metric]
                total += unless_failed(difference**2, *first.models, *second.models)
        return {
            metric: Ends.around(
                unless_failed(folds[metric].estimate, folds[metric].models),
                np.sqrt(total / (2 * self.halvings)),
                level,
            )
            for metric, total in squares.items()
        }

    def applies_to(self, scheme: CrossValidation, sample: Samples) -> bool:
        half = sample.n // 2
        return sample.groups is None and 2 <= (scheme.k(half) or 2) <= half

    def count_fits(self, scheme: CrossValidation, sample: Samples) -> int:
        half = _rows_of(sample, np.arange(sample.n // 2)[None])
        return 2 * self.halvings * scheme.count_fits(half)


def _on_rows(trial: Trial, block: Block, rows: IntArray) -> Trial:
    samples = _rows_of(block.samples, np.sort(rows))
    fitter = replace(trial.fitter, samples=samples)
    return replace(trial, block=replace(block, samples=samples), fitter=fitter)


def _rows_of(samples: Samples, rows: IntArray) -> Samples:
    each = np.arange(len(samples))[:, None]
    if isinstance(samples.X, np.ndarray):
        return Samples(samples.X[each, rows], samples.y[each, rows], samples.classes)
    X = [take_rows(samples.X[sample], own) for sample, own in enumerate(rows)]
    return Samples(X, samples.y[each, rows], samples.classes)
