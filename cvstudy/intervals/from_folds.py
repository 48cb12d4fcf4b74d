"""Intervals that need nothing beyond the scheme's own held-out predictions."""

from collections.abc import Sequence

import numpy as np

from cvstudy.core.arrays import segment_means, segment_variances
from cvstudy.core.samples import Samples
from cvstudy.intervals.base import Ends, Interval, unless_failed
from cvstudy.intervals.between_learners import tested_to_trained
from cvstudy.metrics import Scorer
from cvstudy.schemes.base import Outcome, Scheme, Trial
from cvstudy.schemes.scores import Scores


class FoldT(Interval):
    """The usual one: the mean of J fold scores ± t·sd/√J, with J − 1 degrees of freedom."""

    name = "fold_t"

    def ends(self, trial: Trial, scheme: Scheme, outcome: Outcome, level: float) -> dict[str, Ends]:
        return {
            metric: Ends.around(
                unless_failed(segment_means(scores.by_fold, scores.splits.first), scores.models),
                scores.fold_sd * np.sqrt(1 / scores.splits.per_sample + self._overlap(scores)),
                level,
                scores.splits.per_sample - 1,
            )
            for metric, scores in outcome.folds.items()
        }

    def _overlap(self, scores: Scores) -> np.ndarray | float:
        return 0.0


class CorrectedT(FoldT):
    """Nadeau and Bengio's: the standard error is sd·√(1/J + n_test/n_train)."""

    name = "corrected_t"

    def _overlap(self, scores: Scores) -> np.ndarray | float:
        return tested_to_trained(scores.splits)


class Pointwise(Interval):
    """Bayle, Bayle, Janson and Mackey's: the mean loss ± z·sd(losses)/√(distinct rows tested).

    It needs a per-row metric, and aims at the true error of the fold models.
    """

    name = "pointwise"

    def ends(self, trial: Trial, scheme: Scheme, outcome: Outcome, level: float) -> dict[str, Ends]:
        found = {}
        for metric, scores in outcome.folds.items():
            if scores.scorer.per_row:
                splits = scores.splits
                variance = segment_variances(scores.losses, splits.test.starts[splits.first])
                tested = np.bincount(splits.test_positions, minlength=len(variance) * splits.n)
                rows = (tested.reshape(-1, splits.n) > 0).sum(axis=1)
                centre = unless_failed(scores.estimate, scores.models)
                found[metric] = Ends.around(centre, np.sqrt(variance / rows), level)
        return found

    def applies_to(self, scheme: Scheme, sample: Samples, scorers: Sequence[Scorer]) -> bool:
        return scheme.gives_folds and any(scorer.per_row for scorer in scorers)
