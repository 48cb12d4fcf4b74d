"""Find the shortcut for a user's estimator, or the reason that there is none."""

import inspect
from dataclasses import dataclass, replace
from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn import clone
from sklearn.preprocessing import Normalizer, PolynomialFeatures, StandardScaler

from cvstudy.core.arrays import FloatArray, Output
from cvstudy.core.samples import Samples
from cvstudy.fitting.linearity import steps_of
from cvstudy.fitting.shortcut import Problem, Shortcut
from cvstudy.fitting.shortcuts import SHORTCUTS
from cvstudy.fitting.shortcuts.shared.settings import uncovered

STATELESS = (PolynomialFeatures, Normalizer)


@dataclass(frozen=True)
class Recipe:
    """A learner taken apart: row-wise steps, an optional scaler, and a shortcut's estimator."""

    shortcut: type[Shortcut]
    estimator: Any
    stateless: tuple[Any, ...] = ()
    scaler: Any = None

    def expand(self, X: Any) -> FloatArray:
        """Apply the stateless steps to (..., p) features."""
        X = np.asarray(X, dtype=np.float64)
        rows = X.reshape(-1, X.shape[-1])
        for step in self.stateless:
            rows = step.transform(rows)
        return np.ascontiguousarray(rows).reshape(*X.shape[:-1], -1)

    def problem(self, samples: Samples, outputs: frozenset[Output]) -> Problem:
        dtype = np.int64 if samples.n_classes else np.float64
        problem = Problem(
            self.expand(samples.matrix),
            np.ascontiguousarray(samples.y, dtype=dtype),
            samples.n_classes,
            outputs,
            classes=samples.classes,
            groups=samples.groups,
        )
        if self.scaler is None:
            return problem
        return replace(problem, centre=self.scaler.with_mean, scale=self.scaler.with_std)


def recognise(
    learner: Any, samples: Samples, outputs: frozenset[Output], known: dict[str, str] = SHORTCUTS
) -> Recipe | str:
    """Return the learner's recipe for data of this shape, or why it must be refitted."""
    *steps, estimator = steps_of(learner)
    kind = type(estimator)
    if kind.__name__ not in known or not kind.__module__.startswith(("sklearn.", "cvstudy.")):
        return f"{kind.__name__} has no shortcut"
    scaler = steps.pop() if steps and type(steps[-1]) is StandardScaler else None
    for step in steps:
        if type(step) not in STATELESS:
            return f"the {type(step).__name__} step must be refitted on each training set"
    if samples.matrix is None:
        return "the features are not all finite float64 or integer numbers"
    shortcut = resolve_name(f"cvstudy.fitting.shortcuts.{known[kind.__name__]}")
    if setting := unknown_setting(estimator, shortcut.settings):
        return setting
    if invalid := _invalid_setting(steps_of(learner)):
        return invalid
    stateless, row = [], samples.matrix[0, :1]
    for step in steps:
        own = clone(step).set_output(transform="default")
        # The rows are shared by every fit, and may be the caller's.
        own.set_params(**{"copy": True} if hasattr(own, "copy") else {})
        stateless.append(own.fit(row))
        row = stateless[-1].transform(row)
    recipe = Recipe(shortcut, estimator, tuple(stateless), scaler)
    return shortcut.obstacle(estimator, recipe.problem(samples[:1], outputs)) or recipe


def unknown_setting(estimator: Any, known: frozenset[str]) -> str | None:
    """Name a parameter that is neither among the known ones nor at its default."""
    defaults = _defaults(estimator.__class__).items()
    is_default = {n: _is_same(getattr(estimator, n), v) for n, v in defaults if n not in known}
    return uncovered(estimator, **is_default)


def _invalid_setting(steps: list[Any]) -> str | None:
    """Nothing else validates a search's candidates, which a refit would score as failures."""
    for step in steps:
        try:
            # Private, but the only way to have the settings checked without a fit.
            if hasattr(step, "_parameter_constraints"):
                step._validate_params()
        except (TypeError, ValueError) as error:
            return str(error).rstrip(".")
    return None


def _is_same(value: Any, default: Any) -> bool:
    return bool(value is default or (np.isscalar(value) and value == default))


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    return {name: value.default for name, value in inspect.signature(kind).parameters.items()}
