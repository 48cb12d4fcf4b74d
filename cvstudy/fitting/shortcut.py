"""What an exact shortcut is given, and what it must return."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from cvstudy.core.arrays import Array, FloatArray, Output, Predictions
from cvstudy.core.linear import LinearForm
from cvstudy.core.splits import Splits


@dataclass(frozen=True, eq=False)
class Problem:
    """B samples as a shortcut sees them, after a pipeline's stateless steps."""

    # (B, n, p), finite and C-ordered; y (B, n) is float64, or int64 class positions.
    X: FloatArray
    y: Array
    n_classes: int
    outputs: frozenset[Output]
    # What a StandardScaler in front does, with each training set's own means and deviations.
    centre: bool = False
    scale: bool = False
    # Whether labels must be those of a refit at its own tolerance, not those of the optimum.
    exact_labels: bool = False
    # The labels as the user wrote them, and the (B, n) groups.
    classes: Array | None = None
    groups: Array | None = None
    # Gives the estimator as it is seeded for one sample.
    seeding: Callable[[int], Any] | None = None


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

    def __init__(self, estimator: Any, problem: Problem) -> None:
        self.estimator = estimator
        self.problem = problem

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        """Say why these settings or this shape need refitting. Data values play no part."""
        return None

    @abstractmethod
    def fit(self, splits: Splits) -> Predictor: ...
