"""A user's own metric, and the trial calls that show what kind it is."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from numbers import Real
from typing import Any, get_args

import numpy as np
from sklearn.metrics import log_loss

from cvstudy.core.arrays import (
    Array,
    FloatArray,
    IntArray,
    Output,
)
from cvstudy.core.black_box import isolated
from cvstudy.errors import InputError, cause_of, require_choice, require_flag, require_text
from cvstudy.metrics.functions import UNDEFINED, Call, FunctionScorer, TwinScorer, in_batches
from cvstudy.metrics.means import MeansScorer
from cvstudy.metrics.scorer import Scorer
from cvstudy.metrics.twins import twin_of


@dataclass(frozen=True)
class Metric:
    """A metric from `function(y_true, predicted)`, which returns one number or one a row.

    `needs` says what `predicted` is: "labels", "scores" or "probabilities" (a column a class).
    Left at None, it follows the name of the function's second argument (`y_score`, `y_proba`).
    Left at None, the direction is found by scoring perfect predictions against wrong ones.
    A metric that is best at some value, as a calibration slope is at 1, gives that as `ideal`.
    """

    function: Callable[[Any, Any], Any]
    name: str | None = None
    needs: Output | None = None
    greater_is_better: bool | None = None
    bounded: bool = False
    ideal: float | None = None

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"{self.function!r} is not a function; pass one of (y, predicted).")
        require_text("name", self.name)
        require_choice("kind of prediction for needs:", self.needs, (*get_args(Output), None))
        require_flag("bounded", self.bounded)
        if self.greater_is_better is not None:
            require_flag("greater_is_better", self.greater_is_better)
        if (ideal := self.ideal) is None:
            return
        if isinstance(ideal, bool) or not isinstance(ideal, Real) or not np.isfinite(float(ideal)):
            raise InputError(f"ideal={ideal!r} is not allowed; use a finite number, such as 1.")
        if self.greater_is_better is not None:
            raise InputError(
                f"With ideal={ideal!r}, closer is better, so greater_is_better does not apply; "
                "leave one of them out."
            )


def user_scorer(metric: Metric, name: str, y: Array, classes: Array | None) -> Scorer:
    """Bind a user's metric, trying it on `y`, one sample's responses, to learn its kind."""
    call = Call(metric.function, _needs(metric, name, is_regression=classes is None), classes)
    on_good, on_bad = _trial(call, name, y)
    greater_is_better = metric.greater_is_better
    if greater_is_better is None:
        greater_is_better = metric.ideal is None and _direction(name, on_good, on_bad)
    traits: dict[str, Any] = {
        "name": name,
        "kind": None,
        "needs": call.needs,
        "bounded": bool(metric.bounded),
        "greater_is_better": bool(greater_is_better),
        "ideal": None if metric.ideal is None else float(metric.ideal),
    }
    if on_good.shape:
        return MeansScorer(terms=call.terms, per_row=True, **traits)
    traits |= {"call": call, "ranks": call.needs != "labels"}
    slow = FunctionScorer(is_slow=True, **traits)
    if twin := twin_of(metric.function, call.needs, classes):
        fast = TwinScorer(twin=twin, **traits)
        if _agree(fast, slow, _awkward_sets(call)):
            return fast
    return slow


def _agree(fast: Scorer, slow: Scorer, sets: list[tuple[Array, FloatArray]]) -> bool:
    """Odd labels or keywords, or another version of scikit-learn, could part a twin from it."""
    try:
        return all(
            np.allclose(fast.score(*rows), slow.score(*rows), 1e-10, 1e-12, equal_nan=True)
            for rows in in_batches(sets)
        )
    except (TypeError, ValueError):
        return False


def _awkward_sets(call: Call) -> list[tuple[Array, FloatArray]]:
    """Return ordinary rows, and rows whose responses or predictions are all alike."""
    if call.classes is None:
        values = [np.array([0.5, 2, 1, 4]), np.array([1.5, 1, 3, 0]), np.ones(4)]
        return [*product(values, values), (np.ones(1), np.zeros(1))]
    count = len(call.classes)
    mixed = np.concatenate([np.arange(count), np.arange(count), [0, 0, count - 1]])
    first, last = np.zeros_like(mixed), np.full_like(mixed, count - 1)
    pairs = [(mixed, np.sort(mixed)), (mixed, first), (first, mixed), (last, first)]
    pairs += [(first, first), (last, last)]
    return [(y, _confident(labels, call)) for y, labels in pairs]


def _needs(metric: Metric, name: str, is_regression: bool) -> Output:
    """Return what the function is to be given: `roc_auc_score` would take labels in silence."""
    arguments = _arguments(metric.function, name)
    if is_regression and metric.needs not in ("labels", None):
        raise InputError(
            f"Metric {name!r} needs {metric.needs}, which regression does not give; "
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
            "such a function, or a scorer from sklearn.metrics.make_scorer."
        ) from None


def _trial(call: Call, name: str, y: Array) -> tuple[FloatArray, FloatArray]:
    """Return the function's values for good predictions and for bad ones.

    Those are perfect and wrong; or, for a function such as an odds ratio, which has no value
    there, mostly right and mostly wrong.
    """
    if call.classes is None:
        y = np.sort(y)
        # The shift leaves no residual at exactly 0.
        shifted = y[::-1] + y.std() / np.pi
        pairs = [(y, y[::-1]), (0.9 * y + 0.1 * shifted, shifted)]
    else:
        y = np.tile(np.arange(len(call.classes)), 5)
        wrong, is_odd_one = np.roll(y, 1), np.arange(len(y)) < len(call.classes)
        labels = [(y, wrong), (np.where(is_odd_one, wrong, y), np.where(is_odd_one, y, wrong))]
        pairs = [(_confident(a, call), _confident(b, call)) for a, b in labels]
    found, error = [], None
    with isolated(0), np.errstate(all="ignore"):
        for good, bad in pairs:
            try:
                found.append((call(y, good), call(y, bad)))
            except UNDEFINED as undefined:
                error = undefined
                continue
            _check_shape(call, name, y, bad, found[-1][1])
            if np.isfinite(found[-1]).all():
                break
    if error is not None and not found:
        raise InputError(
            f"Metric {name!r} failed on every trial ({cause_of(error)}); make it take the true "
            f"values and the predicted {call.needs}, or set Metric(function, needs=...)."
        ) from error
    return found[-1]


def _check_shape(call: Call, name: str, y: Array, predicted: FloatArray, values: Array) -> None:
    if values.shape not in ((), y.shape):
        raise InputError(
            f"Metric {name!r} returned shape {values.shape} for {len(y)} rows; "
            "return one number, or one for each row."
        )
    if not values.shape:
        return
    # Per-row losses are asked of many samples at once, so none may look at the other rows.
    with isolated(0):
        together = call.terms(y, predicted)[0]
    with isolated(0):
        alone = call.terms(y[: len(y) // 3 + 1], predicted[: len(y) // 3 + 1])[0]
    if not np.allclose(alone, together[: len(alone)], 1e-6, 0, equal_nan=True):
        raise InputError(
            f"Metric {name!r} gives a row a value that depends on the other rows, so its values "
            "cannot be used row by row; return the mean of those values instead."
        )


def _direction(name: str, on_good: FloatArray, on_bad: FloatArray) -> bool:
    good, bad = float(on_good.mean()), float(on_bad.mean())
    # A signed error is 0 on both but for rounding, which must not pass for a direction.
    rounding = 1e-12 * (np.abs(on_bad).mean() if on_bad.shape else 1.0)
    if not abs(good - bad) > rounding:
        raise InputError(
            f"Metric {name!r} gives {good:.3g} for good predictions and {bad:.3g} for "
            "bad ones, so its direction is unknown; state it with "
            "cvstudy.Metric(function, greater_is_better=...), or give its best value as `ideal`."
        )
    return good > bad


def _confident(labels: IntArray, call: Call) -> FloatArray:
    """Return predictions of the needed kind that favour these labels."""
    if call.needs == "labels" or call.classes is None:
        return labels.astype(np.float64)
    n_classes = len(call.classes)
    probabilities: FloatArray = 0.9 * np.eye(n_classes)[labels] + 0.1 / n_classes
    return (
        probabilities[:, 1] - probabilities[:, 0]
        if call.needs == "scores" and n_classes == 2
        else probabilities
    )
