"""A loss with its sign turned, as scikit-learn's "neg_" scorers report it."""

from dataclasses import dataclass

from cvstudy.core.arrays import Array, FloatArray, IntArray
from cvstudy.core.samples import Points
from cvstudy.metrics.scorer import Scorer


@dataclass(frozen=True, kw_only=True, eq=False)
class Negated(Scorer):
    """Its `kind` is its own, so that no formula for the loss is mistaken for it."""

    loss: Scorer

    @classmethod
    def of(cls, loss: Scorer, name: str) -> "Negated":
        return cls(
            name=name,
            kind=name,
            needs=loss.needs,
            greater_is_better=True,
            per_row=loss.per_row,
            bounded=loss.bounded,
            loss=loss,
        )

    def score(self, y: Array, predicted: FloatArray, starts: IntArray) -> FloatArray:
        return -self.loss.score(y, predicted, starts)

    def risk(self, points: Points, predicted: FloatArray) -> tuple[FloatArray, FloatArray]:
        values, errors = self.loss.risk(points, predicted)
        return -values, errors

    def risk_value(self, points: Points, predicted: FloatArray) -> FloatArray:
        return -self.loss.risk_value(points, predicted)

    def losses(self, y: Array, predicted: FloatArray) -> FloatArray:
        return -self.loss.losses(y, predicted)
