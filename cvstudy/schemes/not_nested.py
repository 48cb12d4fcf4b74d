"""A search's own best score, reported as if it were an estimate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np
from sklearn import clone
from sklearn.base import is_classifier
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, check_cv

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.core.samples import Samples, copied
from cvstudy.core.splits import Splits
from cvstudy.fitting.fitter import Fitter, Models
from cvstudy.metrics import Scorer
from cvstudy.schemes.base import Outcome, Scheme, Trial
from cvstudy.schemes.cross_validation import read_splits
from cvstudy.schemes.preprocessing import more_than_its_steps, parts_of, preprocessed
from cvstudy.schemes.scores import Scores


@runtime_checkable
class _FastSearch(Protocol):
    """The grid search's shortcut, known by its shape since importing it would import numba."""

    def winners_on_own_folds(self) -> Iterator[tuple[IntArray, IntArray, Models]]: ...


class NotNested(Scheme):
    """Report the winning candidate's mean score over the search's own folds.

    In the search's own scoring that is its `best_score_`; any other metric is taken from the same
    candidate and folds. Learners that are not a grid or randomized search are skipped.
    """

    def evaluate(self, trial: Trial) -> Outcome:
        full = trial.fitter.full
        estimates = np.full((len(trial.block), len(trial.scorers)), np.nan)
        if isinstance(search := trial.fitter.shortcut, _FastSearch):
            for samples, places, models in search.winners_on_own_folds():
                estimates[samples] = _fold_means(trial, models)[places]
        for sample in np.flatnonzero(np.isnan(estimates).any(axis=1)).tolist():
            scores = full.ask(sample, partial(_winning_scores, trial, sample))
            if scores is not None:
                estimates[sample] = scores
        names = [scorer.name for scorer in trial.scorers]
        return Outcome(dict(zip(names, estimates.T, strict=True)), [full])

    def applies_to(self, learner: Any) -> bool:
        return isinstance(parts_of(learner)[-1], GridSearchCV | RandomizedSearchCV)

    def obstacle(self, learner: Any, sample: Samples, scorers: Sequence[Scorer]) -> str | None:
        return more_than_its_steps(learner, sample)


def _winning_scores(trial: Trial, sample: int, fitted: Any) -> FloatArray:
    *steps, search = parts_of(fitted)
    own = preprocessed([clone(step) for step in steps], trial.block.samples[sample : sample + 1])
    cv = check_cv(search.cv, own.targets(0), classifier=is_classifier(search))
    splits = Splits.of(own.n, [read_splits(cv.split(copied(own.X[0]), own.targets(0)), own.n)])
    models = Fitter(search.best_estimator_, own, trial.fitter.outputs).fit(splits)
    return np.ravel(_fold_means(trial, models))


def _fold_means(trial: Trial, models: Models) -> FloatArray:
    scorers = [replace(scorer, fold_mean=True) for scorer in trial.scorers]
    return np.column_stack([Scores(models, scorer).estimate for scorer in scorers])
