"""Predictions from the coefficients that a linear shortcut found."""

from dataclasses import dataclass

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray, Predictions
from cvstudy.core.splits import Splits
from cvstudy.fitting.kernels.compiled import kernel
from cvstudy.fitting.kernels.short_rows import fetch_ahead, short_dot
from cvstudy.fitting.linear import LinearForm, from_scores
from cvstudy.fitting.shortcut import Predictor, Problem


@dataclass(frozen=True, eq=False)
class LinearPredictor(Predictor):
    problem: Problem
    splits: Splits
    form: LinearForm
    # A label whose score is this near a boundary is left to a refit; one number, or one a split.
    tie: float | FloatArray | None = 1e-7

    def held_out(self) -> Predictions:
        test, form = self.splits.test, self.form
        scores = _held_out_scores(
            self.problem.X, form.coef, form.intercept, self.splits.first, test.starts, test.rows
        )
        tie = self.tie.repeat(test.sizes) if isinstance(self.tie, np.ndarray) else self.tie
        return self._from(scores, tie)

    def predict(self, models: slice, X: FloatArray) -> Predictions:
        coef = self.form.coef[models]
        scores = (coef.reshape(-1, X.shape[1]) @ X.T).reshape(*coef.shape[:2], len(X))
        tie = self.tie[models, None] if isinstance(self.tie, np.ndarray) else self.tie
        return self._from((scores + self.form.intercept[models, :, None]).transpose(0, 2, 1), tie)

    def linear(self) -> LinearForm:
        return self.form

    def _from(self, scores: FloatArray, tie: float | FloatArray | None) -> Predictions:
        return from_scores(scores, self.problem.n_classes, self.problem.outputs, tie)


@kernel
def _held_out_scores(
    X: FloatArray,
    coef: FloatArray,
    intercept: FloatArray,
    first: IntArray,
    starts: IntArray,
    rows: IntArray,
) -> FloatArray:
    scores = np.empty((len(rows), coef.shape[1]))
    for sample in range(len(X)):
        end = starts[first[sample + 1]]
        for split in range(first[sample], first[sample + 1]):
            for column in range(coef.shape[1]):
                slopes, shift = coef[split, column], intercept[split, column]
                for at in range(starts[split], starts[split + 1]):
                    fetch_ahead(X, sample, rows, at, end)
                    scores[at, column] = short_dot(slopes, X[sample, rows[at]]) + shift
    return scores
