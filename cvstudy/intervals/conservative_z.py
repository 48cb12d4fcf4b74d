"""Nadeau and Bengio's conservative Z interval."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

from cvstudy.core.arrays import IntArray
from cvstudy.core.black_box import is_trusted
from cvstudy.core.limits import MAX_PARTITIONS
from cvstudy.core.samples import Block, Samples, take_rows
from cvstudy.errors import require_count
from cvstudy.intervals.base import Ends, Interval, unless_failed
from cvstudy.metrics import Scorer
from cvstudy.schemes.array_splits import split_sizes
from cvstudy.schemes.base import Outcome, Scheme, Trial
from cvstudy.schemes.cross_validation import CrossValidation

ROWS_AT_ONCE = 2**21


@dataclass(frozen=True)
class ConservativeZ(Interval):
    """Run the scheme on both halves of M random halvings; the variance is Σ(μ₁ − μ₂)²/(2M).

    That is the variance at half the sample size, hence conservative. Random splits test as many
    rows of a half as of the whole sample, and train on fewer. Halving by row would split groups,
    so it is not offered for grouped data.
    """

    halvings: int = 10
    name = "conservative_z"

    def __post_init__(self) -> None:
        require_count("halvings", self.halvings, 1, MAX_PARTITIONS)

    def ends(self, trial: Trial, scheme: Scheme, outcome: Outcome, level: float) -> dict[str, Ends]:
        block, half = trial.block, trial.block.samples.n // 2
        on_halves = _for_halves(scheme, block.samples.n)
        assert on_halves is not None
        squares = {metric: np.zeros(len(block)) for metric in outcome.estimates}
        fits = np.zeros(len(block), dtype=np.int64)
        for halving, orders in enumerate(self._orders(block)):
            first, second = (
                on_halves.evaluate(
                    _on_rows(
                        trial,
                        block.redrawn("half", halving, at),
                        orders[:, at : at + half],
                    )
                )
                for at in (0, half)
            )
            fits += sum(models.splits.per_sample for models in (*first.models, *second.models))
            for metric, total in squares.items():
                difference = first.estimates[metric] - second.estimates[metric]
                total += unless_failed(difference**2, *first.models, *second.models)
        found = {}
        for metric, total in squares.items():
            centre = unless_failed(outcome.estimates[metric], *outcome.models)
            ends = Ends.around(centre, np.sqrt(total / (2 * self.halvings)), level)
            found[metric] = replace(ends, fits=fits)
        return found

    def _orders(self, block: Block) -> Iterator[IntArray]:
        """Yield each halving's (B, n) order of the rows. A replicate's halvings lie end to end."""
        n, stream = block.samples.n, block.stream.child("halvings", self.halvings)
        step = max(1, ROWS_AT_ONCE // (len(block) * n))
        for start in range(0, self.halvings, step):
            stop = min(start + step, self.halvings)
            firsts = (replicate * int(self.halvings) for replicate in block.replicates)
            keys = [stream.uniforms(range(first + start, first + stop), n) for first in firsts]
            yield from np.argsort(np.stack(keys, axis=1))

    def applies_to(self, scheme: Scheme, sample: Samples, scorers: Sequence[Scorer]) -> bool:
        half = sample.n // 2
        has_room = 2 <= (scheme.k(half) or 2) <= half and _for_halves(scheme, sample.n) is not None
        return sample.groups is None and has_room

    def count_fits(self, scheme: Scheme, sample: Samples) -> int:
        half = _rows_of(sample, np.arange(sample.n // 2)[None])
        return 2 * self.halvings * scheme.count_fits(half)


def _for_halves(scheme: Scheme, n: int) -> Scheme | None:
    """Return the scheme to run on n/2 rows; None if its test set would leave none to train on."""
    cv = copy.copy(getattr(scheme, "cv", None))
    if not isinstance(cv, ShuffleSplit | StratifiedShuffleSplit):
        return scheme
    trained, tested = split_sizes(cv, n) or (0, n)
    if tested >= n // 2 or not is_trusted(scheme):
        return None
    cv.test_size, cv.train_size = tested, trained if trained + tested < n // 2 else None
    return type(scheme)(cv) if isinstance(scheme, CrossValidation) else None


def _on_rows(trial: Trial, block: Block, rows: IntArray) -> Trial:
    return trial.on(replace(block, samples=_rows_of(block.samples, np.sort(rows))))


def _rows_of(samples: Samples, rows: IntArray) -> Samples:
    each = np.arange(len(samples))[:, None]
    if isinstance(samples.X, np.ndarray):
        return Samples(samples.X[each, rows], samples.y[each, rows], samples.classes)
    X = [take_rows(samples.X[sample], own) for sample, own in enumerate(rows)]
    return Samples(X, samples.y[each, rows], samples.classes)
