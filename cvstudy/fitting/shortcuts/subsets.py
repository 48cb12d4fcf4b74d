"""Best-subset and forward-stepwise regression: the learners' own search, on downdated moments."""

from functools import cached_property
from typing import Any

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.core.splits import Splits
from cvstudy.errors import InputError
from cvstudy.fitting.kernels.cholesky import factorise, solve
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.gram_rows import Columns, Gram, intercepts, write_rows
from cvstudy.fitting.kernels.subset_search import choose_subsets
from cvstudy.fitting.linear import LinearForm
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut
from cvstudy.fitting.shortcuts.shared.linear_predictor import LinearPredictor

# Shares of a column's sum of squares in the whole sample. Rounding breaks no tie while every
# column keeps the first in a training set, and the normal equations give eight digits while each
# chosen column keeps the second after the earlier ones.
LEAST_KEPT = 1e-3
LEAST_PIVOT = 1e-4


class Subsets(Shortcut):
    """Neither the choice nor the fit depends on the columns' units, so a scaler changes nothing."""

    name = "subset search on each training set's cross-products"
    settings = frozenset({"size", "max_size"})

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        try:
            estimator.largest_size(*problem.X.shape[1:])
        except InputError as error:
            return str(error)
        return None

    def fit(self, splits: Splits) -> Predictor:
        gram, centres, _ = self._columns.gram(splits)
        sizes, which = np.unique(splits.train_sizes, return_inverse=True)
        largest = np.array([self._largest(int(m)) for m in sizes])[which]
        by_bic = self.estimator.size == "bic"
        chosen, counts = choose_subsets(gram, largest, by_bic, self.estimator.exhaustive)
        coef = _least_squares(gram, chosen, counts, self._whole_squares)
        form = LinearForm(coef[:, None], intercepts(coef, centres)[:, None])
        return LinearPredictor(self.problem, splits, form)

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self.problem.X, self.problem.y)

    @cached_property
    def _whole_squares(self) -> FloatArray:
        Z = self._columns.Z
        return np.asarray(np.einsum("bnq,bnq->bq", Z, Z))

    def _largest(self, m: int) -> int:
        try:
            return int(self.estimator.largest_size(m, self.problem.X.shape[2]))
        except InputError:
            return -1


@kernel
def _least_squares(
    gram: Gram, chosen: IntArray, counts: IntArray, whole_squares: FloatArray
) -> FloatArray:
    """Return the (F, p) coefficients on the chosen features; NaN to refit."""
    most, y = chosen.shape[1], gram.Z.shape[2] - 1
    coef = np.zeros((len(counts), y))
    row, system, solution = np.empty((1, y + 1)), np.empty((most, most)), np.empty(most)
    for split in range(len(counts)):
        size, whole = counts[split], whole_squares[gram.sample[split]]
        for i in range(size):
            write_rows(gram, split, chosen[split, i], row)
            solution[i] = row[0, y]
            for k in range(i + 1):
                system[i, k] = row[0, chosen[split, k]]
        is_safe = (
            size >= 0 and _keeps_enough(gram.squares[split], whole) and factorise(system, size)
        )
        solve(system, solution, size)
        for i in range(size):
            j = chosen[split, i]
            coef[split, j] = solution[i]
            is_safe = is_safe and system[i, i] ** 2 > LEAST_PIVOT * whole[j]
        if not is_safe:
            coef[split, 0] = np.nan
    return coef


@inner_kernel
def _keeps_enough(squares: FloatArray, whole: FloatArray) -> bool:
    shrunken = 0
    for j in range(len(whole)):
        shrunken += (squares[j] > 0) & (squares[j] < LEAST_KEPT * whole[j])
    return shrunken == 0
