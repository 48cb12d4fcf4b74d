"""A user's own metric."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, get_args

import numpy as np

from cvstudy.core.arrays import Array, FloatArray, IntArray, Output, segment_means
from cvstudy.core.samples import Points
from cvstudy.errors import InputError, require_choice
from cvstudy.metrics.means import MeansScorer
from cvstudy.metrics.scorer import Scorer, jackknife_error, unit_numbers

JACKKNIFE_BLOCKS = 20


@dataclass(frozen=True)
class Metric:
    """A metric from `function(y_true, predicted)`, which returns one number or one a row.

    `needs` says what `predicted` is: "labels", "scores" or "probabilities" (a column a class).
    Left at None, the direction is found by scoring perfect predictions against wrong ones.
    """

    function: Callable[[Any, Any], Any]
    name: str | None = None
    needs: Output = "labels"
    greater_is_better: bool | None = None
    bounded: bool = False

    def __post_init__(self) -> None:
        require_choice("kind of prediction", self.needs, get_args(Output))


@dataclass(frozen=True, eq=False)
class _Call:
    """Calls the user's function with the user's own labels."""

    metric: Metric
    classes: Array | None

    def __call__(self, y: Array, predicted: FloatArray) -> FloatArray:
        if self.classes is not None:
            y = self.classes[y]
            if self.metric.needs == "labels":
                predicted = self.classes[predicted.astype(np.int64)]
        return np.asarray(self.metric.function(y, predicted), dtype=np.float64)

    def terms(self, y: Array, predicted: FloatArray) -> FloatArray:
        """Return per-row losses for one model's predictions, or for a stack of them."""
        n_classes = 0 if self.classes is None else len(self.classes)
        has_columns = self.metric.needs == "probabilities" or (
            self.metric.needs == "scores" and n_classes > 2
        )
        # A failed fit's row is marked elsewhere; its NaN must not reach the user's code.
        predicted = np.nan_to_num(predicted)
        if predicted.ndim == 1 + has_columns:
            return self(y, predicted)[None]
        return np.stack([self(y, of_model) for of_model in predicted])[None]


@dataclass(frozen=True, kw_only=True, eq=False)
class FunctionScorer(Scorer):
    """A function of whole sets of rows. Where it raises ValueError, the score is undefined."""

    call: _Call

    def score(self, y: Array, predicted: FloatArray, starts: IntArray) -> FloatArray:
        return np.array([self._on(y[a:b], predicted[a:b]) for a, b in pairwise(starts)])

    def risk(self, points: Points, predicted: FloatArray) -> tuple[FloatArray, FloatArray]:
        block = unit_numbers(points) % JACKKNIFE_BLOCKS
        kept = [block != left_out for left_out in range(block.max() + 1)]
        values = [self._on(points.y, one) for one in predicted]
        leave_outs = [[self._on(points.y[rows], one[rows]) for rows in kept] for one in predicted]
        return np.array(values), jackknife_error(np.array(leave_outs))

    def _on(self, y: Array, predicted: FloatArray) -> float:
        if len(y) == 0 or np.isnan(predicted).any():
            return np.nan
        try:
            return float(self.call(y, predicted))
        except (ValueError, ZeroDivisionError):
            return np.nan


def user_scorer(metric: Metric, name: str, y: Array, classes: Array | None) -> Scorer:
    """Bind a user's metric, trying it on `y`, one sample's responses, to learn its kind."""
    call = _Call(metric, classes)
    if classes is None:
        if metric.needs != "labels":
            raise InputError(
                f"Metric {name!r} needs {metric.needs}, which regression has none of; "
                "use needs='labels'."
            )
        good, bad = y.astype(np.float64), np.roll(y, 1).astype(np.float64)
    else:
        y = np.tile(np.arange(len(classes)), 5)
        good, bad = (_confident(labels, metric.needs) for labels in (y, np.roll(y, 1)))
    on_good, on_bad = call(y, good), call(y, bad)
    if on_good.shape not in ((), y.shape):
        raise InputError(
            f"Metric {name!r} returned shape {on_good.shape} for {len(y)} rows; "
            "return one number, or one for each row."
        )
    ends = np.array([0, on_good.size])
    lead = float(segment_means(on_good.ravel() - on_bad.ravel(), ends)[0])
    if metric.greater_is_better is None and not abs(lead) > 1e-12:
        raise InputError(
            f"Metric {name!r} scores perfect and wrong predictions alike, so its direction is "
            "unknown; state it with cvstudy.Metric(function, greater_is_better=...)."
        )
    traits: dict[str, Any] = {
        "name": name,
        "kind": None,
        "needs": metric.needs,
        "bounded": metric.bounded,
        "greater_is_better": (
            lead > 0 if metric.greater_is_better is None else metric.greater_is_better
        ),
    }
    if on_good.shape:
        return MeansScorer(terms=call.terms, per_row=True, **traits)
    return FunctionScorer(call=call, **traits)


def _confident(labels: IntArray, needs: Output) -> FloatArray:
    """Return predictions of the needed kind that favour these labels."""
    if needs == "labels":
        return labels.astype(np.float64)
    n_classes = labels.max() + 1
    chances: FloatArray = 0.9 * np.eye(n_classes)[labels] + 0.1 / n_classes
    return chances[:, 1] - chances[:, 0] if needs == "scores" and n_classes == 2 else chances
