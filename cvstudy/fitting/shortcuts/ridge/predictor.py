"""Predictions from ridge's solutions, whose columns are measured from each sample's origins."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray, Predictions
from cvstudy.fitting.kernels.compiled import inner_kernel
from cvstudy.fitting.kernels.short_rows import scale, short_dot
from cvstudy.fitting.linear import LinearForm
from cvstudy.fitting.shortcut import Predictor
from cvstudy.fitting.shortcuts.shared.linear_predictor import LinearPredictor


@dataclass(frozen=True, eq=False)
class CentredPredictor(Predictor):
    """Held-out rows are in the table already, so most splits never need raw coefficients."""

    # The models on the table's columns Z. An unsolved one has a NaN intercept.
    on_table: LinearPredictor
    origins: FloatArray

    def held_out(self) -> Predictions:
        return self.on_table.held_out()

    def predict(self, models: slice, X: FloatArray) -> Predictions:
        return self._raw.predict(models, X)

    def linear(self) -> LinearForm:
        return self._raw.form

    @cached_property
    def _raw(self) -> LinearPredictor:
        solutions, intercept = self.on_table.form.coef, self.on_table.form.intercept.copy()
        coef = np.empty_like(solutions[:, :, :-1], order="C")
        _uncentre(solutions, self.origins, self.on_table.splits.sample, coef, intercept)
        return replace(self.on_table, form=LinearForm(coef, intercept))


@inner_kernel
def _uncentre(
    solutions: FloatArray,
    origins: FloatArray,
    owners: IntArray,
    coef: FloatArray,
    intercept: FloatArray,
) -> None:
    """Write the coefficients, and move the intercepts to the raw columns."""
    count, outputs, p = coef.shape
    for split in range(count):
        for s in range(outputs):
            slopes = solutions[split, s, :p]
            scale(slopes, np.nan if np.isnan(intercept[split, s]) else 1.0, coef[split, s])
            intercept[split, s] += solutions[split, s, p] - short_dot(
                slopes, origins[owners[split]]
            )
