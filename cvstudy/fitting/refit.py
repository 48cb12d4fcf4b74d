"""Fit and query any scikit-learn estimator, with as little overhead a fit as is safe."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import clone, config_context
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline

from cvstudy.core.arrays import Array, FloatArray, IntArray, Output, Predictions
from cvstudy.core.samples import Samples, class_positions, copied, take_rows

TREES = (
    *("DecisionTreeClassifier", "DecisionTreeRegressor"),
    *("ExtraTreeClassifier", "ExtraTreeRegressor"),
)
# These make one generator from their seed, so a generator reset to that seed gives the same fit.
SEEDED_ONCE = (*TREES, "SVC", "NuSVC")
FORESTS = (
    *("RandomForestClassifier", "RandomForestRegressor"),
    *("ExtraTreesClassifier", "ExtraTreesRegressor"),
)


def is_forest(estimator: Any) -> bool:
    return _is_among(FORESTS, estimator)


def _is_among(names: tuple[str, ...], estimator: Any) -> bool:
    """Tell scikit-learn's own classes by name, since their modules are slow to import."""
    kind = type(estimator)
    return kind.__name__ in names and kind.__module__.startswith("sklearn.")


def can_supply(estimator: Any, output: Output) -> bool:
    methods = {
        "labels": ["predict"],
        "scores": ["decision_function", "predict_proba"],
        "probabilities": ["predict_proba"],
    }
    # One that hides even `predict` until it is fitted is taken at its word, and tried.
    return any(hasattr(estimator, m) for m in methods[output]) or not hasattr(estimator, "predict")


def candidates_of(search: Any) -> Iterator[Any]:
    for parameters in ParameterGrid(search.param_grid):
        yield clone(search.estimator).set_params(**clone(parameters, safe=False))


class Refit:
    """Refits a seeded estimator on rows of one sample."""

    def __init__(self, estimator: Any, sample: Samples, outputs: frozenset[Output]) -> None:
        self._template = clone(estimator)
        self._X, self._y, self._groups = sample.X[0], sample.targets(0), sample.groups_of(0)
        self._classes, self._outputs = sample.classes, outputs
        parameters = self._template.get_params()
        # With no part that a fit could change, a shallow copy is a clone at a tenth of the cost.
        self._is_flat = type(estimator).__module__.startswith("sklearn.") and all(
            value is None or isinstance(value, str | int | float) for value in parameters.values()
        )
        # Of the checks that a tree can skip, only Poisson's can fail on these rows and not others.
        self._is_tree = (
            self._is_flat
            and _is_among(TREES, estimator)
            and estimator.criterion != "poisson"
            and sample.matrix is not None
        )
        self._inner_splitters = {
            name: value
            for name, value in parameters.items()
            if self._groups is not None and name.split("__")[-1] == "cv" and uses_groups(value)
        }
        self._is_validated = False
        self._seed = parameters.get("random_state") if _is_among(SEEDED_ONCE, estimator) else None

    def fit(self, rows: IntArray) -> Any:
        estimator = copy.copy(self._template) if self._is_flat else clone(self._template)
        if self._inner_splitters and self._groups is not None:
            groups = self._groups[rows]
            estimator.set_params(
                **{name: _WithGroups(cv, groups) for name, cv in self._inner_splitters.items()}
            )
        X, options = self._prepared(take_rows(self._X, rows))
        # Resetting a generator takes a tenth of the time that making one does.
        if reuses_generator := self._is_validated and isinstance(self._seed, int):
            self._generator.seed(self._seed)
            estimator.random_state = self._generator
        with (
            config_context(skip_parameter_validation=self._is_flat and self._is_validated),
            _copying_trees(estimator) if is_forest(estimator) else nullcontext(),
        ):
            estimator.fit(X, self._y[rows], **options)
        if reuses_generator:
            estimator.random_state = self._seed
        self._is_validated = True
        return estimator

    @cached_property
    def _generator(self) -> np.random.RandomState:
        return np.random.RandomState(0)

    def predict(self, fitted: Any, X: Any) -> Predictions:
        X, options = self._prepared(X)
        rows = X.shape[0]
        predictions: Predictions = {}
        if "labels" in self._outputs:
            labels = np.asarray(fitted.predict(copied(X), **options)).reshape(rows)
            if self._classes is not None:
                labels = class_positions(labels, self._classes)
            predictions["labels"] = labels.astype(np.float64)
        has_margins = "scores" in self._outputs and hasattr(fitted, "decision_function")
        if has_margins:
            predictions["scores"] = self._margins(fitted, fitted.decision_function(copied(X)), rows)
        if "probabilities" in self._outputs or ("scores" in self._outputs and not has_margins):
            given = fitted.predict_proba(copied(X), **options)
            probabilities = predictions["probabilities"] = self._over_all_classes(
                fitted, given, rows
            )
            predictions.setdefault(
                "scores", probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities
            )
        if not all(np.isfinite(values).all() for values in predictions.values()):
            raise FloatingPointError("the learner predicted NaN or infinity")
        return {output: predictions[output] for output in self._outputs}

    def _prepared(self, X: Any) -> tuple[Any, dict[str, bool]]:
        # The first fit checks the names of the columns and the kind of the labels.
        if self._is_tree and self._is_validated:
            narrow = np.asarray(X, dtype=np.float32)
            if np.isfinite(narrow).all():
                return narrow, {"check_input": False}
        return X, {}

    def _margins(self, fitted: Any, given: Any, rows: int) -> FloatArray:
        """Return a decision function's values as if the model's classes were sorted."""
        assert self._classes is not None
        seen = class_positions(
            np.asarray(getattr(fitted, "classes_", self._classes)), self._classes
        )
        if len(self._classes) == 2:
            return _shaped("decision_function", given, rows) * (1 if seen[0] <= seen[-1] else -1)
        return _shaped("decision_function", given, rows, len(self._classes))[:, np.argsort(seen)]

    def _over_all_classes(self, fitted: Any, given: Any, rows: int) -> FloatArray:
        assert self._classes is not None
        seen = class_positions(np.asarray(fitted.classes_), self._classes)
        widened = np.zeros((rows, len(self._classes)))
        widened[:, seen] = _shaped("predict_proba", given, rows, len(seen))
        return widened


@contextmanager
def _copying_trees(forest: Any) -> Iterator[None]:
    """Have a forest clone only its first tree: on a small sample, that is a third of its time.

    The method is private. If it is gone, or is called in another way, the forest fits as usual.
    """
    first: list[Any] = []

    def make(*arguments: Any, **options: Any) -> Any:
        source = options.get("random_state")
        if first and options.get("append") is False and isinstance(source, np.random.RandomState):
            tree = copy.copy(first[0])
            tree.random_state = source.randint(np.iinfo(np.int32).max)
            return tree
        tree = type(forest)._make_estimator(forest, *arguments, **options)
        first.append(copy.copy(tree))
        return tree

    forest._make_estimator = make
    try:
        yield
    finally:
        del forest._make_estimator


def _shaped(method: str, given: Any, *shape: int) -> FloatArray:
    """Copy a model's answer, refusing a shape that numpy would stretch to fit."""
    values = np.array(given, dtype=np.float64)
    if values.shape != shape:
        raise ValueError(f"{method} returned shape {values.shape} where {shape} is needed")
    return values


def uses_groups(splitter: Any) -> bool:
    """Say whether a splitter wants groups. One that does not declare it is given them."""
    if not hasattr(splitter, "split") or isinstance(splitter, str):
        return False
    if not type(splitter).__module__.startswith("sklearn."):
        return True
    return bool(splitter.get_metadata_routing().consumes("split", ["groups"]))


@dataclass(frozen=True)
class _WithGroups:
    """An inner splitter tied to its training set's groups, whatever estimator holds it."""

    splitter: Any
    groups: Array

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Any:
        return self.splitter.split(X, y, self.groups)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> Any:
        return self.splitter.get_n_splits(X, y, self.groups)


def steps_of(estimator: Any, subclasses: bool = False) -> list[Any]:
    """Return a pipeline's working steps in order, nested ones included; else the estimator.

    A subclass may do more than its steps, so it is opened only if that is asked for.
    """
    if type(estimator) is not Pipeline and not (subclasses and isinstance(estimator, Pipeline)):
        return [] if estimator is None or isinstance(estimator, str) else [estimator]
    return [inner for _, step in estimator.steps for inner in steps_of(step, subclasses)]
