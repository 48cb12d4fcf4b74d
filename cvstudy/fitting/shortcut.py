"""What an exact shortcut is given, and what it must return."""

import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
from sklearn.preprocessing import Normalizer, PolynomialFeatures, StandardScaler

from cvstudy.core.arrays import Array, FloatArray, Output, Predictions
from cvstudy.core.samples import Samples, as_matrix, is_plain
from cvstudy.core.splits import Splits
from cvstudy.fitting.linear import LinearForm
from cvstudy.fitting.refit import steps_of

if TYPE_CHECKING:
    from cvstudy.fitting.fitter import Fitter

STATELESS = (PolynomialFeatures, Normalizer)


@dataclass(frozen=True, eq=False)
class Problem:
    """B samples as a shortcut sees them, after a pipeline's stateless steps."""

    # (B, n, p), finite and C-ordered; y (B, n) is float64, or int64 class positions.
    X: FloatArray
    y: Array
    n_classes: int
    outputs: frozenset[Output]
    # The labels as the user wrote them, and the (B, n) groups.
    classes: Array | None = None
    groups: Array | None = None
    # Whether every choice, such as a label near a boundary, must be the very one of a refit.
    exact: bool = False
    # Gives the estimator as it is seeded for one sample.
    seeding: Callable[[int], Any] | None = None
    # Whether steps fitted in the fold made X, whose last digits may then differ from a refit's.
    is_rounded: bool = False
    # A hint, which changes no number: models that train on as small a share of the rows as this
    # will be asked about the same points as the whole sample's model.
    least_share: float = 1.0
    # The fitted steps that made X.
    stateless: tuple[Any, ...] = ()
    # What a StandardScaler in front does, with each training set's own means and deviations.
    centre: bool = False
    scale: bool = False

    @classmethod
    def of(cls, samples: Samples, outputs: frozenset[Output], **more: Any) -> "Problem":
        assert samples.matrix is not None
        y = np.ascontiguousarray(samples.y, dtype=np.int64 if samples.n_classes else np.float64)
        labels = samples.n_classes, outputs, samples.classes, samples.groups
        return cls(samples.matrix, y, *labels, **more)

    def after(self, steps: Sequence[Any]) -> "Problem":
        """Return the problem that is left by stateless steps and then, perhaps, a scaler."""
        X, fitted, scaler = self.X, [], {}
        for step in steps:
            if type(step) is StandardScaler:
                scaler = {"centre": step.with_mean, "scale": step.with_std}
            else:
                fitted.append(row_wise(step, X.shape[2]))
                X = transformed(fitted[-1], X)
        return replace(self, X=X, stateless=tuple(fitted), **scaler)

    def expand(self, X: FloatArray) -> FloatArray:
        """Apply the stateless steps to other (..., p) features."""
        for step in self.stateless:
            X = transformed(step, X)
        return X


class Predictor(ABC):
    """One model for each split. NaN anywhere in a model's answer has that split refitted."""

    @abstractmethod
    def held_out(self) -> Predictions:
        """Return each model's predictions at its own test rows, in the order of `test.rows`."""

    @abstractmethod
    def predict(self, models: slice, X: FloatArray) -> Predictions:
        """Return the (models, len(X), ...) predictions of consecutive splits of one sample."""

    def linear(self) -> LinearForm:
        """Return the coefficients on the unscaled features; asked of linear learners only."""
        raise NotImplementedError


class Shortcut(ABC):
    """Gives the answer of refitting an estimator, from work shared by a sample's splits.

    A sample's numbers must not depend, even in the last bit, on the other samples in the batch.
    """

    name: ClassVar[str]
    # The estimator's parameters that it honours. Any other must be at its default.
    settings: ClassVar[frozenset[str]]
    # How far from a default refit it may be, as a share of the predictions' scale.
    tolerance: ClassVar[float] = 1e-8
    # Scores this close could be in another order in a refit; None if they are a refit's exactly.
    score_tie: float | None = 1e-9
    # Whether the estimator gives the same answers when its features come as a sparse matrix.
    takes_sparse: ClassVar[bool] = False
    # Whether a feature's last bit can matter, so that a final scaler is best left to it.
    feels_rounding: ClassVar[bool] = False
    # Whether it may cut a column midway between two values, as a tree does.
    may_cut: ClassVar[bool] = False

    def __init__(self, estimator: Any, problem: Problem) -> None:
        self.estimator = estimator
        self.problem = problem

    @classmethod
    def of(cls, learner: Any, problem: Problem) -> "Shortcut":
        """Return the shortcut of a learner that may have steps in front of its estimator."""
        *steps, estimator = steps_of(learner)
        return cls(estimator, problem.after(steps))

    @property
    def values_a_fit(self) -> int:
        """The numbers held for each split, by which a study bounds the samples fitted at once."""
        return sum(self.problem.X.shape[1:])

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        """Say why these settings or this shape need refitting. Data values play no part."""
        return None

    @classmethod
    def spot_check(cls, learner: Any, sample: Samples) -> tuple[Samples, float]:
        """Return a sample like this one on which it must equal a refit, and the tolerance."""
        return sample, cls.tolerance

    def points(self, X: Any) -> Any:
        """Return a table of new points as its predictors take them; None if they cannot."""
        matrix = as_matrix(X) if is_plain(X) else None
        return None if matrix is None else self.problem.expand(matrix)

    @abstractmethod
    def fit(self, splits: Splits) -> Predictor: ...


class Stage(ABC):
    """The way through steps that are fitted in the fold, to the shortcut of the `last` one."""

    last: type[Shortcut]

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def tolerance(self) -> float:
        return self.last.tolerance

    @abstractmethod
    def on(self, fitter: "Fitter") -> Shortcut: ...

    @abstractmethod
    def spot_check(self, fitter: "Fitter") -> tuple[float, "Fitter | None"]:
        """Return how far the steps are from scikit-learn's, and the last one on their output."""


# A shortcut, or the reason why the learner must be refitted.
Route: TypeAlias = type[Shortcut] | Stage | str


def blank(outputs: frozenset[Output], n_classes: int, *shape: int) -> Predictions:
    columns = {
        "labels": (),
        "scores": (n_classes,) if n_classes > 2 else (),
        "probabilities": (n_classes,),
    }
    return {output: np.full((*shape, *columns[output]), np.nan) for output in outputs}


def uncovered(estimator: Any, /, **is_covered: bool) -> str | None:
    """Name the first of these parameters whose value is not covered."""
    for name, covered in is_covered.items():
        if not covered:
            return f"the shortcut does not cover {name}={getattr(estimator, name)!r}"
    return None


def is_between(value: object, least: float, most: float = float("inf")) -> bool:
    return isinstance(value, Real) and least <= float(value) <= most


def is_penalty(value: object) -> bool:
    return is_between(value, 0, sys.float_info.max)


def row_wise(step: Any, p: int) -> Any:
    """Return a stateless step, fitted to p columns."""
    kind, settings = step.__class__, step.get_params()
    # The rows are shared by every fit, and may be the caller's.
    settings |= {"copy": True} if "copy" in settings else {}
    hashable = {
        name: tuple(v) if isinstance(v, Collection) and not isinstance(v, str) else v
        for name, v in settings.items()
    }
    return _fitted_to_width(kind, p, **hashable)


@lru_cache(maxsize=64, typed=True)
def _fitted_to_width(kind: Any, p: int, **settings: Any) -> Any:
    return kind(**settings).set_output(transform="default").fit(np.zeros((1, p)))


def transformed(step: Any, X: FloatArray) -> FloatArray:
    rows = step.transform(X.reshape(-1, X.shape[-1]))
    return np.ascontiguousarray(rows).reshape(*X.shape[:-1], -1)


def unknown_setting(estimator: Any, known: frozenset[str]) -> str | None:
    """Name a parameter that is neither among the known ones nor at its default."""
    defaults = _defaults(estimator.__class__).items()
    is_default = {n: is_same(getattr(estimator, n), v) for n, v in defaults if n not in known}
    return uncovered(estimator, **is_default)


def is_same(value: Any, default: Any) -> bool:
    is_scalar = np.isscalar(value) and np.isscalar(default)
    are_nan = is_scalar and value != value and default != default
    return bool(value is default or are_nan or (is_scalar and value == default))


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    return {name: value.default for name, value in inspect.signature(kind).parameters.items()}
