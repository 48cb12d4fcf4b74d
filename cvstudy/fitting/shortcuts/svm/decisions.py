"""The machines' decision values Σ β_i k(x, x_i) + b, and the predictions that they make."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray, Predictions
from cvstudy.core.splits import Splits
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.elementary import exp
from cvstudy.fitting.kernels.products import dot
from cvstudy.fitting.linear import from_scores
from cvstudy.fitting.shortcut import Predictor, Problem
from cvstudy.fitting.shortcuts.svm.fits import Machines

POINTS_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class KernelPredictor(Predictor):
    problem: Problem
    splits: Splits
    machines: Machines
    # A decision value this near zero is left to a refit.
    tie: float

    def held_out(self) -> Predictions:
        X, test = self.problem.X, self.splits.test
        spans = np.column_stack([test.starts[:-1], test.starts[1:]])
        points = X.reshape(-1, X.shape[2])
        return self._from(
            self._decide(slice(0, len(spans)), points, self.splits.test_positions, spans)
        )

    def predict(self, models: slice, X: FloatArray) -> Predictions:
        count = len(self.splits.sample[models])
        spans = np.tile([0, len(X)], (count, 1))
        found = self._decide(models, np.ascontiguousarray(X), np.arange(len(X)), spans)
        return self._from(found.reshape(count, len(X), found.shape[1]))

    def _decide(
        self, models: slice, points: FloatArray, rows: IntArray, spans: IntArray
    ) -> FloatArray:
        problem = self.problem
        labels = problem.y if problem.n_classes else np.zeros(problem.y.shape, dtype=np.int64)
        splits = np.arange(*models.indices(len(self.splits)))
        owners = self.splits.sample[models]
        return _decisions(problem.X, labels, self.machines, splits, owners, points, rows, spans)

    def _from(self, decisions: FloatArray) -> Predictions:
        K, outputs = self.problem.n_classes, self.problem.outputs
        if K <= 2:
            # A positive decision is for the first class of a pair.
            return from_scores(-decisions if K else decisions, K, outputs, self.tie)
        votes, leads = np.zeros((2, *decisions.shape[:-1], K))
        for pair, (a, b) in enumerate(combinations(range(K), 2)):
            decision = decisions[..., pair]
            votes[..., a] += decision > 0
            votes[..., b] += decision <= 0
            leads[..., a] += decision
            leads[..., b] -= decision
        is_clear = np.abs(decisions).min(axis=-1) > self.tie
        # A tied vote goes to the first class, though the scores would break the tie.
        labels = np.where(is_clear, votes.argmax(axis=-1), np.nan)
        scores = np.where(is_clear[..., None], votes + leads / (3 * (np.abs(leads) + 1)), np.nan)
        return {output: labels if output == "labels" else scores for output in outputs}


@kernel
def _decisions(
    X: FloatArray,
    labels: IntArray,
    machines: Machines,
    splits: IntArray,
    owners: IntArray,
    points: FloatArray,
    rows: IntArray,
    spans: IntArray,
) -> FloatArray:
    """Return, end to end, each split's (pairs,) decisions at points[rows[begin:end]]."""
    found = np.full(
        (np.sum(spans[:, 1]) - np.sum(spans[:, 0]), machines.intercepts.shape[1]), np.nan
    )
    done = 0
    for at, split in enumerate(splits):
        own = rows[spans[at, 0] : spans[at, 1]]
        if len(own) and not np.isnan(machines.intercepts[split].sum()):
            _decide(X[owners[at]], labels[owners[at]], machines, split, points, own, found[done:])
        done += len(own)
    return found


@kernel
def _decide(
    X: FloatArray,
    labels: IntArray,
    machines: Machines,
    split: int,
    points: FloatArray,
    rows: IntArray,
    out: FloatArray,
) -> None:
    gamma, scalers, p = machines.gammas[split], machines.scalers, X.shape[1]
    support, class_starts, coef = _support(machines.coef[split], labels)
    # Distances are the same from any origin, and keep most digits from the means.
    origin = scalers.means[split] if gamma or scalers.centre else np.zeros(p)
    factors = 1 / scalers.scales[split]
    vectors, squares = np.empty((len(support), p)), np.empty(len(support))
    _write_features(X, support, origin, factors, vectors, squares)
    most = min(len(rows), POINTS_AT_ONCE)
    block, own_squares, values = np.empty((most, p)), np.empty(most), np.zeros((most, len(support)))
    for begin in range(0, len(rows), most):
        count = min(most, len(rows) - begin)
        _write_features(points, rows[begin : begin + count], origin, factors, block, own_squares)
        if len(support):
            np.dot(block[:count], vectors.T, values[:count])
        if gamma:
            _exponentiate(values[:count], own_squares, squares, gamma)
        _sum_pairs(values[:count], coef, class_starts, machines.intercepts[split], out[begin:])


@kernel
def _support(coef: FloatArray, labels: IntArray) -> tuple[IntArray, IntArray, FloatArray]:
    """Return the rows that have a coefficient by class, where each class starts, and theirs."""
    K, n = len(coef) + 1, len(labels)
    rows, starts, own = np.empty(n + 1, np.int64), np.zeros(K + 1, np.int64), np.empty((K - 1, n))
    for k in range(K):
        count = starts[k]
        for row in range(n):
            is_used = False
            for line in range(K - 1):
                is_used |= coef[line, row] != 0
            rows[count] = row
            count += is_used & (labels[row] == k)
        starts[k + 1] = count
    for line in range(K - 1):
        for at in range(starts[K]):
            own[line, at] = coef[line, rows[at]]
    return rows[: starts[K]], starts, own


@inner_kernel
def _write_features(
    X: FloatArray,
    rows: IntArray,
    origin: FloatArray,
    factors: FloatArray,
    out: FloatArray,
    squares: FloatArray,
) -> None:
    for at, row in enumerate(rows):
        square = 0.0
        for j in range(len(origin)):
            value = out[at, j] = (X[row, j] - origin[j]) * factors[j]
            square += value * value
        squares[at] = square


@inner_kernel
def _exponentiate(products: FloatArray, left: FloatArray, right: FloatArray, gamma: float) -> None:
    """Turn each x·z into exp(-gamma ‖x - z‖²), given the squared lengths of either side."""
    for i in range(len(products)):
        for k in range(len(right)):
            products[i, k] = exp(-gamma * (left[i] + right[k] - 2 * products[i, k]))


@inner_kernel
def _sum_pairs(
    values: FloatArray, coef: FloatArray, starts: IntArray, intercepts: FloatArray, out: FloatArray
) -> None:
    pair = 0
    for a in range(len(coef)):
        for b in range(a + 1, len(coef) + 1):
            first, second = slice(starts[a], starts[a + 1]), slice(starts[b], starts[b + 1])
            of_a, of_b = coef[b - 1][first], coef[a][second]
            for i in range(len(values)):
                total = dot(of_a, values[i][first]) + dot(of_b, values[i][second])
                out[i, pair] = total + intercepts[pair]
            pair += 1
