"""scikit-learn's scorers, applied to a shortcut's answers in place of a fitted estimator's."""

from dataclasses import dataclass, replace
from operator import methodcaller
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import check_scoring, get_scorer
from sklearn.model_selection import GridSearchCV

from cvstudy.core.arrays import Array, FloatArray, IntArray, segment_sums
from cvstudy.core.samples import take_rows
from cvstudy.core.splits import RowSets
from cvstudy.cross_val.call import Declined
from cvstudy.cross_val.held_out import OUTPUTS
from cvstudy.fitting.fitter import Models
from cvstudy.fitting.refit import steps_of
from cvstudy.fitting.ties import near_ties
from cvstudy.metrics.resolve import named_scorer

# Any other function of scores or probabilities is taken to depend on their order.
SMOOTH = ("log_loss", "brier_score_loss", "d2_log_loss_score", "d2_brier_score")


@dataclass(frozen=True)
class Scoring:
    """A scorer, its name if it was given by one, and the estimator's method that it calls."""

    scorer: Any
    name: str | None
    method: str
    function: str

    def answers(self, models: Models, sets: RowSets, places: IntArray | slice) -> FloatArray:
        """Return the answers at these places; where rounding could reorder a set's, a refit's."""
        output, samples = OUTPUTS[self.method], models.fitter.samples
        answers, shortcut = models.held_out[output][places], models.fitter.shortcut
        if self.method == "predict" or self.function in SMOOTH or shortcut is None:
            return answers
        kind = "auc" if self.function == "roc_auc_score" else None
        ranking = replace(named_scorer("auc", 2), kind=kind, needs=output)
        tied = near_ties(shortcut, ranking, answers, samples.y[0][sets.rows], sets.starts)
        answers = answers.copy()
        for split in np.flatnonzero(segment_sums(tied, sets.starts)).tolist():
            # Just these rows, and in this order: a product's last digit depends on both.
            question = methodcaller(self.method, take_rows(samples.X[0], sets[split]))
            answers[sets.span(split)] = models.ask(split, question)
        return answers

    def score(self, classes: Array | None, y: Any, answers: Array) -> Any:
        stand_in = _Regressor() if classes is None else _Classifier()
        stand_in.classes_ = classes

        def method(X: Any) -> Array:
            return answers

        method.__name__ = self.method
        setattr(stand_in, self.method, method)
        score = self.scorer(stand_in, None, y)
        score = score.item() if hasattr(score, "item") else score
        if not isinstance(score, int | float):
            raise Declined("a scorer does not return a number")
        return score


def scorings_of(estimator: Any, scoring: Any) -> dict[str, Scoring]:
    """Return the scorers by the names that they have in the results."""
    check_scoring(estimator, scoring)
    if isinstance(scoring, list | tuple):
        scoring = dict(zip(scoring, scoring, strict=True))
    given = scoring if isinstance(scoring, dict) else {"score": scoring}
    return {key: _scoring(estimator, one) for key, one in given.items()}


def _scoring(estimator: Any, given: Any) -> Scoring:
    given = _own_scoring(estimator) if given is None else given
    name = given if isinstance(given, str) else None
    scorer = get_scorer(name) if name else given
    if type(scorer) is not type(get_scorer("r2")):
        raise Declined("a scorer that is not from make_scorer may need the fitted estimator")
    # Private, but nothing public says what a scorer will ask for.
    wanted, function = scorer._response_method, getattr(scorer._score_func, "__name__", "")
    wanted = [wanted] if isinstance(wanted, str) else wanted
    method = next((one for one in wanted if hasattr(estimator, one)), None)
    if method not in ("predict", "decision_function", "predict_proba"):
        raise Declined(f"no shortcut gives {' or '.join(wanted)} for this estimator")
    is_across = function == "top_k_accuracy_score" or scorer._kwargs.get("average") == "micro"
    if method != "predict" and is_across:
        raise Declined("a scorer ranks one class's scores against another's")
    return Scoring(scorer, name, method, function)


def _own_scoring(estimator: Any) -> Any:
    """Return what the estimator's `score` method computes."""
    last = steps_of(estimator)[-1]
    if type(last) is GridSearchCV and last.scoring is not None:
        return last.scoring
    return "accuracy" if is_classifier(estimator) else "r2"


class _Classifier(ClassifierMixin, BaseEstimator):
    classes_: Array | None


class _Regressor(RegressorMixin, BaseEstimator):
    classes_: Array | None
