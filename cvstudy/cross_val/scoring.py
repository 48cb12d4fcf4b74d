"""Fold scores from held-out predictions: all at once for the common names, else by the scorer."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.model_selection import GridSearchCV

from cvstudy.core.arrays import Array
from cvstudy.core.samples import take_rows
from cvstudy.cross_val.call import Call, Declined
from cvstudy.cross_val.held_out import HeldOut, held_out, indexable, may_have_shortcut
from cvstudy.fitting.refit import steps_of
from cvstudy.metrics.resolve import SKLEARN_NAMES, scorer_called

# Other scorers of probabilities or scores, such as AUC, rank them. A difference in the last digit
# can then move the score by a whole pair, so those are left to scikit-learn.
SMOOTH_IN_PROBABILITIES = ("neg_log_loss", "neg_brier_score", "d2_log_loss_score", "d2_brier_score")
# What calling a scorer costs, in small refits.
SCORER_COST = 0.7


def fold_scores(call: Call, scoring: Any) -> Array:
    if not may_have_shortcut(call):
        raise Declined
    scoring = _own_scoring(call.estimator) if scoring is None else scoring
    scorer, method = _scorer_and_method(scoring)
    is_named = method == "predict" and isinstance(scoring, str) and scoring in SKLEARN_NAMES
    found = held_out(call, method, also_saved=SCORER_COST if is_named else 0)
    own, test = scorer_called(scoring, found.samples.n_classes), found.splits.test
    if own is None or not is_named:
        return np.asarray(_by_scorer(call, found, scorer, range(len(found.splits))))
    scores = own.score(found.samples.y[0][test.rows], found.values, test.starts)
    scores = scores if own.greater_is_better else -scores
    undefined = np.flatnonzero(~np.isfinite(scores))
    scores[undefined] = _by_scorer(call, found, scorer, undefined)
    return scores


def _own_scoring(estimator: Any) -> Any:
    """Return what the estimator's `score` method computes."""
    last = steps_of(estimator)[-1]
    if type(last) is GridSearchCV and last.scoring is not None:
        return last.scoring
    return "accuracy" if is_classifier(estimator) else "r2"


def _scorer_and_method(scoring: Any) -> tuple[Any, str]:
    name = scoring if isinstance(scoring, str) else None
    scorer = get_scorer(name) if name in get_scorer_names() else scoring
    if name in SMOOTH_IN_PROBABILITIES:
        return scorer, "predict_proba"
    # Any other callable may want the fitted estimator itself.
    if type(scorer) is type(get_scorer("r2")) and "response_method='predict'" in repr(scorer):
        return scorer, "predict"
    raise Declined


def _by_scorer(call: Call, found: HeldOut, scorer: Any, splits: Any) -> list[Any]:
    test, X, y = found.splits.test, found.samples.X[0], indexable(call.y)
    stand_in = _Classifier() if found.samples.n_classes else _Regressor()
    stand_in.classes_, scores = found.samples.classes, []
    for split in splits:
        stand_in.answers = found.as_given(test.span(split))
        try:
            score = scorer(stand_in, take_rows(X, test[split]), take_rows(y, test[split]))
            scores.append(np.asarray(score).item())
        except Exception as error:
            raise Declined from error
        if not isinstance(scores[-1], int | float):
            raise Declined
    return scores


class _StandIn(BaseEstimator):
    """Hands a scorer the answers that the fitted estimator would give it."""

    answers: Array
    classes_: Array | None

    def predict(self, X: Any) -> Array:
        return self.answers

    def predict_proba(self, X: Any) -> Array:
        return self.answers


class _Classifier(ClassifierMixin, _StandIn):
    pass


class _Regressor(RegressorMixin, _StandIn):
    pass
