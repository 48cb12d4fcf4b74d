"""The metrics that can be asked for by name."""

from functools import partial
from typing import Any

from cvstudy.errors import InputError, require_choice
from cvstudy.metrics import means
from cvstudy.metrics.auc import AucScorer
from cvstudy.metrics.means import MeansScorer
from cvstudy.metrics.scorer import Scorer


def _means(name: str, terms: Any, **traits: Any) -> Scorer:
    return MeansScorer(name=name, kind=name, terms=terms, **traits)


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
    ]


NAMES = [scorer.name for scorer in _regression_scorers() + _classification_scorers(2)]


def named_scorer(name: str, n_classes: int) -> Scorer:
    """Return the named metric for a task with this many classes (0 for regression)."""
    require_choice("metric", name, NAMES)
    scorers = _classification_scorers(n_classes) if n_classes else _regression_scorers()
    by_name = {scorer.name: scorer for scorer in scorers}
    if name not in by_name:
        task = "classification" if n_classes else "regression"
        raise InputError(f"Metric {name!r} does not apply to {task}; use {', '.join(by_name)}.")
    if name == "f1" and n_classes > 2:
        raise InputError(f"Metric 'f1' needs two classes, not {n_classes}; use 'f1_macro'.")
    return by_name[name]
