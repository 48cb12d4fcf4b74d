"""From what a user lists under `metrics`, a name or a function, to a scorer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

from cvstudy.core.samples import Samples
from cvstudy.errors import InputError
from cvstudy.metrics import means
from cvstudy.metrics.auc import AucScorer
from cvstudy.metrics.calibration import CalibrationScorer
from cvstudy.metrics.means import MeansScorer
from cvstudy.metrics.negated import Negated
from cvstudy.metrics.scorer import Scorer
from cvstudy.metrics.scoring import function_name, scoring_of
from cvstudy.metrics.user import Metric, user_scorer

# scikit-learn's scorers that equal a named metric, up to its sign, wherever that is defined.
SKLEARN_NAMES = {
    **{name: name for name in ("r2", "accuracy", "balanced_accuracy", "f1_macro")},
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
    "roc_auc": "auc",
    "neg_brier_score": "brier",
}
# Those that a study takes as the names of metrics.
ALIASES = SKLEARN_NAMES | {"neg_log_loss": "log_loss", "roc_auc_ovr": "auc"}
CALIBRATION = ("calibration_slope", "calibration_intercept")
# Metrics of two classes only, and what to use for more.
FOR_MORE_CLASSES = {"f1": "f1_macro", "roc_auc": "roc_auc_ovr"} | dict.fromkeys(
    CALIBRATION, "brier"
)


def _means(name: str, terms: Any, **traits: Any) -> Scorer:
    return MeansScorer(name=name, kind=name, terms=terms, **traits)


def _calibration(name: str, **traits: Any) -> Scorer:
    return CalibrationScorer(name=name, kind=name, needs="probabilities", **traits)


def _regression_scorers() -> list[Scorer]:
    squared = {"terms": means.squared_error, "expected_terms": means.expected_squared_error}
    return [
        _means("mse", **squared, per_row=True),
        _means("rmse", **squared, combine=means.root),
        _means(
            "mae", means.absolute_error, expected_terms=means.expected_absolute_error, per_row=True
        ),
        _means(
            "r2",
            means.r2_terms,
            expected_terms=means.expected_r2_terms,
            combine=means.r2,
            recentre=True,
            greater_is_better=True,
        ),
    ]


def _classification_scorers(n_classes: int) -> list[Scorer]:
    by_class = partial(means.class_terms, n_classes)
    share: dict[str, Any] = {"bounded": True, "greater_is_better": True}
    return [
        _means("error", means.wrong, per_row=True, bounded=True),
        _means("accuracy", means.right, per_row=True, **share),
        _means("balanced_accuracy", by_class, combine=means.balanced_accuracy, **share),
        _means("f1", by_class, combine=means.f1, **share),
        _means("f1_macro", by_class, combine=means.f1_macro, **share),
        AucScorer(
            name="auc",
            kind="auc",
            needs="scores" if n_classes == 2 else "probabilities",
            n_classes=n_classes,
            ranks=True,
            **share,
        ),
        # Clipping the probabilities bounds log loss at 36.04.
        _means("log_loss", means.log_loss, needs="probabilities", per_row=True, bounded=True),
        _means("brier", means.brier, needs="probabilities", per_row=True, bounded=True),
        _calibration("calibration_slope", is_slope=True, ideal=1.0),
        # The same clipping bounds the intercept, but not the slope.
        _calibration("calibration_intercept", is_slope=False, ideal=0.0, bounded=True),
    ]


NAMES = [scorer.name for scorer in _regression_scorers() + _classification_scorers(2)]


def named_scorer(name: str, n_classes: int) -> Scorer:
    """Return the named metric for a task with this many classes (0 for regression)."""
    _require_known(name)
    scorers = _classification_scorers(n_classes) if n_classes else _regression_scorers()
    by_name = {scorer.name: scorer for scorer in scorers}
    if (scorer := by_name.get(ALIASES.get(name, name))) is None:
        task = "classification" if n_classes else "regression"
        raise InputError(f"Metric {name!r} does not apply to {task}; use {', '.join(by_name)}.")
    if name in FOR_MORE_CLASSES and n_classes > 2:
        raise InputError(
            f"Metric {name!r} needs two classes, not {n_classes}; use {FOR_MORE_CLASSES[name]!r}."
        )
    if name == "roc_auc_ovr" and n_classes == 2:
        raise InputError(f"Metric {name!r} is for three or more classes, not 2; use 'roc_auc'.")
    return Negated.of(scorer, name) if name.startswith("neg_") else scorer


def _require_known(name: str) -> None:
    if not is_named(name):
        raise InputError(
            f"Unknown metric {name!r}; use one of {', '.join(map(repr, NAMES))}, or one of "
            "sklearn.metrics.get_scorer_names()."
        )


def is_named(spec: Any) -> bool:
    """Say whether this is the name of a built-in metric."""
    return isinstance(spec, str) and (spec in NAMES or spec in ALIASES)


def scorer_called(scoring: Any, n_classes: int) -> Scorer | None:
    """Return the metric that equals scikit-learn's `scoring` for this task, if there is one."""
    if scoring is None:
        scoring = "accuracy" if n_classes else "r2"
    name = SKLEARN_NAMES.get(scoring) if isinstance(scoring, str) else None
    scorers = _classification_scorers(n_classes) if n_classes else _regression_scorers()
    # With more than two classes, scikit-learn's AUC and Brier score are other measures or errors.
    equal = (one for one in scorers if n_classes <= 2 or one.needs == "labels")
    return next((one for one in equal if one.name == name), None)


@dataclass(frozen=True)
class FoldMean:
    """Average a metric's fold scores, as `cross_val_score(...).mean()` does, instead of pooling."""

    metric: str | Metric | Callable[[Any, Any], Any]

    def __post_init__(self) -> None:
        metric_name(self.metric)


MetricSpec: TypeAlias = str | Metric | FoldMean | Callable[[Any, Any], Any]


def metric_name(spec: MetricSpec) -> str:
    """Return the metric's name in the records."""
    if scoring := scoring_of(spec):
        return scoring.name
    if isinstance(spec, str):
        _require_known(spec)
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
    if isinstance(spec, str) and (is_named(spec) or not scoring_of(spec)):
        return replace(named_scorer(spec, samples.n_classes), name=name)
    given: Any = spec.function if isinstance(spec, Metric) else spec
    scoring = scoring_of(given)
    function = scoring.for_classes(samples.classes) if scoring else given
    metric = replace(spec, function=function) if isinstance(spec, Metric) else Metric(function)
    if scoring:
        higher = None if metric.ideal is not None else metric.greater_is_better is not False
        metric = replace(metric, needs=scoring.needs, greater_is_better=higher)
    return user_scorer(metric, name, samples.y[0], samples.classes)
