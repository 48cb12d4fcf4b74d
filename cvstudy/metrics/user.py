"""A user's own metric."""

import inspect
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, get_args

import numpy as np
from sklearn import config_context
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import log_loss

from cvstudy.core.arrays import Array, FloatArray, IntArray, Output
from cvstudy.core.samples import Points
from cvstudy.errors import InputError, require_choice
from cvstudy.metrics.means import MeansScorer
from cvstudy.metrics.scorer import Scorer, jackknife_error, unit_numbers

JACKKNIFE_BLOCKS = 20


@dataclass(frozen=True)
class Metric:
    """A metric from `function(y_true, predicted)`, which returns one number or one a row.

    `needs` says what `predicted` is: "labels", "scores" or "probabilities" (a column a class).
    Left at None, it follows the name of the function's second argument (`y_score`, `y_proba`).
    Left at None, the direction is found by scoring perfect predictions against wrong ones.
    """

    function: Callable[[Any, Any], Any]
    name: str | None = None
    needs: Output | None = None
    greater_is_better: bool | None = None
    bounded: bool = False

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"{self.function!r} is not a function; pass one of (y, predicted).")
        require_choice("kind of prediction", self.needs, (*get_args(Output), None))


@dataclass(frozen=True, eq=False)
class _Call:
    """Calls the user's function with the user's own labels."""

    function: Callable[[Any, Any], Any]
    needs: Output
    classes: Array | None

    def __call__(self, y: Array, predicted: FloatArray) -> FloatArray:
        if self.classes is not None:
            y = self.classes[y]
            if self.needs == "labels":
                predicted = self.classes[predicted.astype(np.int64)]
        # Other metrics read the same arrays, so the function gets its own to change.
        return np.asarray(self.function(y.copy(), predicted.copy()), dtype=np.float64)

    def terms(self, y: Array, predicted: FloatArray) -> FloatArray:
        """Return per-row losses for one model's predictions, or for a stack of them."""
        n_classes = 0 if self.classes is None else len(self.classes)
        has_columns = self.needs == "probabilities" or (self.needs == "scores" and n_classes > 2)
        # A failed fit's row is marked elsewhere; its NaN must not reach the user's code.
        predicted = np.nan_to_num(predicted)
        if predicted.ndim == 1 + has_columns:
            return self(y, predicted)[None]
        return np.stack([self(y, of_model) for of_model in predicted])[None]


@dataclass(frozen=True, kw_only=True, eq=False)
class FunctionScorer(Scorer):
    """A function of whole sets of rows.

    The score is undefined where it raises ValueError, or where scikit-learn warns that it is.
    """

    call: _Call

    def score(self, y: Array, predicted: FloatArray, starts: IntArray) -> FloatArray:
        if (np.diff(starts) == 1).all():
            # Single rows of a classifier repeat a few pairs, and each call can take a millisecond.
            rows = np.column_stack([y, predicted])
            _, first, same = np.unique(rows, axis=0, return_index=True, return_inverse=True)
            return self._on_each((y[[row]], predicted[[row]]) for row in first)[same.ravel()]
        return self._on_each((y[a:b], predicted[a:b]) for a, b in pairwise(starts.tolist()))

    def risk(self, points: Points, predicted: FloatArray) -> tuple[FloatArray, FloatArray]:
        block = unit_numbers(points) % JACKKNIFE_BLOCKS
        kept = [block != left_out for left_out in range(block.max() + 1)]
        leave_outs = self._on_each((points.y[k], one[k]) for one in predicted for k in kept)
        errors = jackknife_error(leave_outs.reshape(len(predicted), -1))
        return self.risk_value(points, predicted), errors

    def risk_value(self, points: Points, predicted: FloatArray) -> FloatArray:
        return self._on_each((points.y, one) for one in predicted)

    def _on_each(self, sets: Iterable[tuple[Array, FloatArray]]) -> FloatArray:
        # The trial call has checked the arguments and shown any other warning once.
        with (
            warnings.catch_warnings(action="ignore"),
            config_context(skip_parameter_validation=True),
        ):
            warnings.simplefilter("error", UndefinedMetricWarning)
            return np.array([self._on(y, predicted) for y, predicted in sets])

    def _on(self, y: Array, predicted: FloatArray) -> float:
        if len(y) == 0 or np.isnan(predicted).any():
            return np.nan
        try:
            return float(self.call(y, predicted))
        except (ValueError, ZeroDivisionError, UndefinedMetricWarning):
            return np.nan


def user_scorer(metric: Metric, name: str, y: Array, classes: Array | None) -> Scorer:
    """Bind a user's metric, trying it on `y`, one sample's responses, to learn its kind."""
    call = _Call(metric.function, _needs(metric, name, is_regression=classes is None), classes)
    on_perfect, on_wrong = _trial(call, name, y)
    greater_is_better = metric.greater_is_better
    if greater_is_better is None:
        greater_is_better = _direction(name, on_perfect, on_wrong)
    traits: dict[str, Any] = {
        "name": name,
        "kind": None,
        "needs": call.needs,
        "bounded": metric.bounded,
        "greater_is_better": greater_is_better,
    }
    if on_perfect.shape:
        return MeansScorer(terms=call.terms, per_row=True, **traits)
    return FunctionScorer(call=call, **traits)


def _needs(metric: Metric, name: str, is_regression: bool) -> Output:
    """Return what the function is to be given: `roc_auc_score` would take labels in silence."""
    arguments = _arguments(metric.function, name)
    if is_regression and metric.needs not in ("labels", None):
        raise InputError(
            f"Metric {name!r} needs {metric.needs}, which regression has none of; "
            "use needs='labels'."
        )
    if is_regression or metric.needs:
        return metric.needs or "labels"
    # Before scikit-learn 1.9, log_loss called its probabilities y_pred.
    if "prob" in arguments[-1] or getattr(metric.function, "func", metric.function) is log_loss:
        return "probabilities"
    return "scores" if "score" in arguments[-1] or "decision" in arguments[-1] else "labels"


def _arguments(function: Callable[..., Any], name: str) -> list[str]:
    """Return the names under which the function takes the responses and the predictions."""
    try:
        return list(inspect.signature(function).bind("y", "predicted").arguments)
    except ValueError:
        # Compiled functions do not tell.
        return [""]
    except TypeError as error:
        raise InputError(
            f"Metric {name!r} cannot be called as function(y_true, predicted) ({error}); pass "
            "such a function, like sklearn.metrics.f1_score, and not a scorer of estimators."
        ) from None


def _trial(call: _Call, name: str, y: Array) -> tuple[FloatArray, FloatArray]:
    """Return the function's values for perfect predictions and for wrong ones."""
    if call.classes is None:
        y = np.sort(y)
        perfect, wrong = y, y[::-1]
    else:
        y = np.tile(np.arange(len(call.classes)), 5)
        perfect, wrong = (_confident(labels, call.needs) for labels in (y, np.roll(y, 1)))
    on_perfect = call(y, perfect)
    if on_perfect.shape not in ((), y.shape):
        raise InputError(
            f"Metric {name!r} returned shape {on_perfect.shape} for {len(y)} rows; "
            "return one number, or one for each row."
        )
    return on_perfect, call(y, wrong)


def _direction(name: str, on_perfect: FloatArray, on_wrong: FloatArray) -> bool:
    perfect, wrong = float(on_perfect.mean()), float(on_wrong.mean())
    # A signed error is 0 on both but for rounding, which must not pass for a direction.
    rounding = 1e-12 * (np.abs(on_wrong).mean() if on_wrong.shape else 1.0)
    if not abs(perfect - wrong) > rounding:
        raise InputError(
            f"Metric {name!r} gives {perfect:.3g} for perfect predictions and {wrong:.3g} for "
            "wrong ones, so its direction is unknown; state it with "
            "cvstudy.Metric(function, greater_is_better=...)."
        )
    return perfect > wrong


def _confident(labels: IntArray, needs: Output) -> FloatArray:
    """Return predictions of the needed kind that favour these labels."""
    if needs == "labels":
        return labels.astype(np.float64)
    n_classes = labels.max() + 1
    chances: FloatArray = 0.9 * np.eye(n_classes)[labels] + 0.1 / n_classes
    return chances[:, 1] - chances[:, 0] if needs == "scores" and n_classes == 2 else chances
