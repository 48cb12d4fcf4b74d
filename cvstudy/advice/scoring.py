"""The positive class, and the metric as it must be computed on one data set."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np

from cvstudy.advice.advised import advice_scorer
from cvstudy.core.samples import Samples
from cvstudy.errors import InputError
from cvstudy.metrics import FoldMean, Metric, MetricSpec, Scorer
from cvstudy.metrics.means import MeansScorer, f1_by_class
from cvstudy.metrics.resolve import is_named, metric_name
from cvstudy.metrics.scoring import Scoring, scoring_of


def labels_of(samples: Samples) -> list[Any]:
    """Return the classes as Python values, with 1 for the 1.0 that a file's numbers become."""
    labels = [] if samples.classes is None else samples.classes.tolist()
    return [int(one) if isinstance(one, float) and one.is_integer() else one for one in labels]


def positive_class(samples: Samples, asked: Any, metric: MetricSpec | None) -> int | None:
    """Return the positive class's position, if there are two classes."""
    labels = labels_of(samples)
    if len(labels) != 2:
        if asked is not None:
            found = f"has {len(labels)}" if labels else "is for regression"
            raise InputError(
                f"positive={asked!r} needs two classes, but the target {found}; leave it out."
            )
        return None
    if asked is None:
        asked = getattr(_function_of(metric), "keywords", {}).get("pos_label")
    if asked is None:
        counts = np.bincount(samples.y[0])
        return int(labels in ([0, 1], ["0", "1"]) or counts[1] <= counts[0])
    for spelling in (repr, str, _loosely):
        if len(hits := [at for at in (0, 1) if spelling(labels[at]) == spelling(asked)]) == 1:
            return hits[0]
    raise InputError(
        f"positive={asked!r} is not a class of the target; use {labels[0]!r} or {labels[1]!r}."
    )


def scorer_of(metric: MetricSpec | None, samples: Samples, positive: int | None) -> Scorer:
    """Aim the metric at the positive class, and average it over folds where pooling is biased.

    Each model's scores shift with the classes that it was trained on, which are those that its
    test rows lack. Ranking them against another model's makes noise look worse than chance.
    """
    if positive is not None and metric is not None:
        metric = _aimed(metric, labels_of(samples)[positive], is_first=positive == 0)
    scorer = advice_scorer(metric, samples)
    if scorer.kind == "f1" and isinstance(scorer, MeansScorer):
        return replace(scorer, combine=lambda means: f1_by_class(means)[positive])
    compares_rows = scorer.needs != "labels" or scorer.kind == "balanced_accuracy"
    return replace(scorer, fold_mean=True) if compares_rows and not scorer.per_row else scorer


def needs_every_class(scorer: Scorer, samples: Samples) -> bool:
    return samples.n_classes > 0 and not scorer.per_row


def scoring_code(metric: MetricSpec | None, scorer: Scorer, label: Any) -> list[str]:
    """Return the lines that make scikit-learn score the same class."""
    if scorer.kind == "f1":
        return [
            "from sklearn.metrics import f1_score, make_scorer",
            f"scoring = make_scorer(f1_score, pos_label={label!r})",
        ]
    is_aimed = label is not None and "pos_label" in _parameters(_function_of(metric))
    return [f"# Score with pos_label={label!r}."] if is_aimed else []


def _loosely(label: Any) -> float | str:
    try:
        return float(label)
    except (TypeError, ValueError):
        text = str(label).strip().casefold()
        return {"true": 1.0, "false": 0.0}.get(text, text)


def _function_of(metric: MetricSpec | None) -> Any:
    inner = metric.metric if isinstance(metric, FoldMean) else metric
    inner = inner.function if isinstance(inner, Metric) else inner
    return inner if is_named(inner) else scoring_of(inner) or inner


def _parameters(function: Any) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return []


def _aimed(metric: Any, label: Any, is_first: bool) -> Any:
    """Give `pos_label` to a function that takes it, as scikit-learn's metrics do."""
    if isinstance(metric, FoldMean):
        return FoldMean(_aimed(metric.metric, label, is_first))
    function: Callable[..., Any] = _function_of(metric)
    if isinstance(function, Scoring):
        scoring = function.aimed_at(label)
        return replace(metric, function=scoring) if isinstance(metric, Metric) else scoring
    if "pos_label" not in (parameters := _parameters(function)):
        return metric
    own = metric if isinstance(metric, Metric) else Metric(function)
    # Scores are for the second class.
    is_reversed = is_first and (own.needs == "scores" or "y_score" in parameters)

    @wraps(function)
    def aimed(y: Any, predicted: Any) -> Any:
        return function(y, -predicted if is_reversed else predicted, pos_label=label)

    return replace(own, function=aimed, name=metric_name(own))
