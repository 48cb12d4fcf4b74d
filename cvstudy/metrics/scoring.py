"""scikit-learn's scorers, which want an estimator, as functions of the predictions."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sklearn.metrics import get_scorer, get_scorer_names

from cvstudy.core.arrays import Array, FloatArray, Output

NEEDS: dict[str, Output] = {
    "predict": "labels",
    "decision_function": "scores",
    "predict_proba": "probabilities",
}


@dataclass(frozen=True, eq=False)
class Scoring:
    """sign · function(y, predicted, **keywords), given the predictions that the scorer gives."""

    name: str
    function: Callable[..., Any]
    keywords: Mapping[str, Any]
    sign: int
    needs: Output
    # Of two classes, a scorer passes on the scores of the positive one alone. This is its position.
    positive: int | None = None

    def __call__(self, y: Array, predicted: FloatArray) -> Any:
        return self.sign * self.function(y, self.passed_on(predicted), **self.keywords)

    def passed_on(self, predicted: FloatArray) -> FloatArray:
        if self.positive is None:
            return predicted
        if self.needs == "probabilities":
            return predicted[:, self.positive]
        return predicted if self.positive else -predicted

    def aimed_at(self, label: Any) -> "Scoring":
        """Make this the positive class, if the function has one."""
        if "pos_label" not in inspect.signature(self.function).parameters:
            return self
        return replace(self, keywords={**self.keywords, "pos_label": label})

    def for_classes(self, classes: Array | None) -> "Scoring":
        if classes is None or len(classes) != 2 or self.needs == "labels":
            return self
        parameter = inspect.signature(self.function).parameters.get("pos_label")
        label = self.keywords.get("pos_label", parameter and parameter.default)
        return replace(self, positive=int(label != classes.tolist()[0]))


def scoring_of(given: Any) -> Scoring | None:
    """Open a scorer from `make_scorer` or `get_scorer`, or its name; None for anything else."""
    is_name = isinstance(given, str) and given in get_scorer_names()
    scorer = get_scorer(given) if is_name else given
    if type(scorer) is not type(get_scorer("r2")):
        return given if isinstance(given, Scoring) else None
    function, sign, methods = scorer._score_func, scorer._sign, scorer._response_method
    method = methods if isinstance(methods, str) else methods[0]
    name = given if is_name else ("neg_" if sign < 0 else "") + function_name(function)
    return Scoring(name, function, scorer._kwargs, sign, NEEDS[method]) if method in NEEDS else None


def function_name(function: Callable[..., Any]) -> str:
    """Return the name of a function, a partial or a callable object."""
    return str(getattr(getattr(function, "func", function), "__name__", type(function).__name__))
