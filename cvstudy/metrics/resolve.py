"""From what a user lists under `metrics` to a scorer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from cvstudy.core.samples import Samples
from cvstudy.errors import InputError, require_choice
from cvstudy.metrics.named import NAMES, named_scorer
from cvstudy.metrics.scorer import Scorer
from cvstudy.metrics.user import Metric, user_scorer


@dataclass(frozen=True)
class FoldMean:
    """Average a metric's fold scores, as `cross_val_score(...).mean()` does, instead of pooling."""

    metric: str | Metric | Callable[[Any, Any], Any]


MetricSpec: TypeAlias = str | Metric | FoldMean | Callable[[Any, Any], Any]


def function_name(function: Callable[..., Any]) -> str:
    """Return the name of a function, a partial or a callable object."""
    return str(getattr(getattr(function, "func", function), "__name__", type(function).__name__))


def metric_name(spec: MetricSpec) -> str:
    """Return the metric's name in the records."""
    if isinstance(spec, str):
        require_choice("metric", spec, NAMES)
        return spec
    if isinstance(spec, FoldMean):
        return f"fold-mean {metric_name(spec.metric)}"
    if isinstance(spec, Metric):
        return spec.name or metric_name(spec.function)
    if callable(spec):
        return function_name(spec)
    raise InputError(
        f"{spec!r} is not a metric; give a function(y_true, predicted) or one of "
        f"{', '.join(NAMES)}."
    )


def scorer_for(spec: MetricSpec, samples: Samples, name: str | None = None) -> Scorer:
    """Bind a metric to the task and classes of these samples."""
    name = name or metric_name(spec)
    if isinstance(spec, FoldMean):
        return replace(scorer_for(spec.metric, samples, name), fold_mean=True)
    if isinstance(spec, str):
        return replace(named_scorer(spec, samples.n_classes), name=name)
    metric = spec if isinstance(spec, Metric) else Metric(spec)
    return user_scorer(metric, name, samples.y[0], samples.classes)
