"""Leave-pair-out cross-validation of the AUC."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cvstudy.core.arrays import Array, IntArray, starts_of
from cvstudy.core.limits import MAX_SPLITS
from cvstudy.core.samples import Block, Samples
from cvstudy.core.splits import RowSets, Splits
from cvstudy.errors import require_count
from cvstudy.metrics import Scorer
from cvstudy.schemes.base import Outcome, Scheme, Trial
from cvstudy.schemes.scores import Scores


class LeavePairOut(Scheme):
    """The share of positive and negative pairs ranked rightly by the model fitted without both.

    A tie counts half. It takes all pairs, or at most `pairs` different ones at random. Other
    metrics skip it.
    """

    def __init__(self, pairs: int | None = None) -> None:
        self.pairs = None if pairs is None else require_count("pairs", pairs, 1, MAX_SPLITS)

    def evaluate(self, trial: Trial) -> Outcome:
        models = trial.fitter.fit(self.splits(trial.block))
        folds = {one.name: Scores(models, replace(one, fold_mean=True)) for one in trial.scorers}
        return Outcome({name: scores.estimate for name, scores in folds.items()}, [models], folds)

    def splits(self, block: Block) -> Splits:
        by_sample, failures = [], {}
        for sample, y in enumerate(block.samples.y):
            if np.bincount(y, minlength=2).min() < 2:
                failures[sample] = "ValueError: a class has fewer than two rows"
            elif excess := self._excess(y):
                failures[sample] = f"ValueError: the sample {excess}"
            placeholder = np.array([[0, 1]])
            by_sample.append(placeholder if sample in failures else self._pairs(block, sample))
        rows = np.concatenate(by_sample).ravel()
        test = RowSets(rows, np.arange(0, len(rows) + 1, 2))
        first = starts_of(np.array([len(pairs) for pairs in by_sample]))
        return Splits(block.samples.n, first, test, test, np.ones(len(rows)), failures=failures)

    def count_fits(self, sample: Samples) -> int:
        """Return this sample's pairs; other samples have other class counts."""
        return max(1, self._count(sample.y[0]))

    def obstacle(self, learner: Any, sample: Samples, scorers: Sequence[Scorer]) -> str | None:
        if sample.n_classes != 2:
            found = f"there are {sample.n_classes}" if sample.n_classes else "this is regression"
            return f"needs two classes, but {found}; use K-fold"
        if not any(map(self.takes_metric, scorers)):
            return "estimates only the AUC; add 'auc' to the metrics"
        if sample.n < 4:
            return f"needs two rows of each class, but n={sample.n}; use a larger n"
        return self._excess(sample.y[0])

    def takes_metric(self, scorer: Scorer) -> bool:
        return scorer.kind == "auc"

    def _count(self, y: Array) -> int:
        every = int(y.sum()) * int((1 - y).sum())
        return min(every, self.pairs or every)

    def _excess(self, y: Array) -> str | None:
        if (count := self._count(y)) <= MAX_SPLITS:
            return None
        return (
            f"has {count:,} pairs at n={len(y)}, and the limit is {MAX_SPLITS:,}; "
            "draw some at random, as with LeavePairOut(pairs=1000)"
        )

    def _pairs(self, block: Block, sample: int) -> IntArray:
        """Return one sample's (pairs, 2) rows, each pair in the sample's order."""
        y = block.samples.y[sample]
        negatives, positives = np.flatnonzero(y == 0), np.flatnonzero(y == 1)
        chosen, every = np.arange(self._count(y)), len(negatives) * len(positives)
        if len(chosen) < every:
            rng = block.stream.child("pairs", len(chosen), block.replicates[sample]).rng()
            chosen = rng.choice(every, len(chosen), replace=False)
        negative, positive = np.divmod(chosen, len(positives))
        return np.sort(np.column_stack([negatives[negative], positives[positive]]))
