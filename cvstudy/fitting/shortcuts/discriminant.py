"""Linear discriminant analysis, from each training set's class means and pooled scatter."""

from functools import cached_property
from typing import Any

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray, IntArray
from cvstudy.core.splits import Splits
from cvstudy.fitting.kernels.cholesky import factorise, solve
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.moments import LARGEST_OFFSET, Removals
from cvstudy.fitting.kernels.products import subtract_products
from cvstudy.fitting.linear import LinearForm
from cvstudy.fitting.shortcut import Predictor, Problem, Shortcut, uncovered
from cvstudy.fitting.shortcuts.shared.class_moments import (
    Classes,
    are_priors,
    class_priors,
    class_shifts,
)
from cvstudy.fitting.shortcuts.shared.linear_predictor import LinearPredictor
from cvstudy.fitting.shortcuts.shared.totals import class_counts

# A refit drops directions whose eigenvalue is under 1e-8: of the correlations within classes,
# and, relative to the largest, of the spread between them. These floors keep clear of both, and
# the first also keeps eight digits.
LEAST_WITHIN = 1e-5
LEAST_BETWEEN = 2e-8


class Discriminant(Shortcut):
    """Scores are (x - x̄)·a_k - ½ d_k·a_k + log π_k, with d_k = μ_k - x̄ and a_k = Σ⁻¹d_k.

    They do not depend on the features' units or origin, so a scaler changes nothing.
    """

    name = "class scatter"
    settings = frozenset({"priors", "store_covariance", "n_components"})

    @classmethod
    def obstacle(cls, estimator: Any, problem: Problem) -> str | None:
        (_, n, p), K = problem.X.shape, problem.n_classes
        if K < 2:
            return "the target does not have two or more classes"
        if p > n - K:
            return f"the covariance of {p} features from {n} rows is singular"
        return uncovered(
            estimator,
            priors=are_priors(estimator.priors, K),
            n_components=estimator.n_components in (None, *range(1, min(K - 1, p) + 1)),
        )

    @cached_property
    def classes(self) -> Classes:
        return Classes.of(self.problem)

    @cached_property
    def scatter(self) -> FloatArray:
        """Each sample's (p, p) sums of products within classes; NaN where they are too coarse."""
        X, residuals = self.problem.X, self.classes.residuals
        scatter: FloatArray = residuals.transpose(0, 2, 1) @ residuals
        spreads = np.einsum("bjj->bj", scatter)
        sizes = np.abs(self.classes.means).max(axis=1)
        coarse = sizes**2 * X.shape[1] >= LARGEST_OFFSET**2 * spreads
        spreads[coarse] = np.nan
        # A refit ignores a constant column if its means come out exact, as a whole number's do.
        # With any spread of its own, such a column gets a coefficient of zero here too.
        whole_number = (X[:, 0] == X[:, 0].round()) & (sizes < LARGEST_OFFSET)
        if (coarse & whole_number).any():
            constant = np.ptp(X, axis=1) == 0
            spreads[whole_number & constant & ~constant.all(axis=1, keepdims=True)] = 1.0
        return scatter

    def fit(self, splits: Splits) -> Predictor:
        K, sizes = self.problem.n_classes, class_counts(self.problem, splits)
        priors = class_priors(self.estimator.priors, sizes)
        # scikit-learn divides the scatter by n, not by n - K.
        divisors = splits.train_sizes
        coef, intercept, gaps = _discriminants(
            self.classes, self.scatter, Removals.of(splits), sizes, priors, divisors
        )
        if K == 2:
            coef, intercept = coef[:, 1:] - coef[:, :1], intercept[:, 1:] - intercept[:, :1]
        else:
            intercept[_loses_a_direction(gaps, coef, priors)] = np.nan
        return LinearPredictor(self.problem, splits, LinearForm(coef, intercept))


def _loses_a_direction(gaps: FloatArray, coef: FloatArray, priors: FloatArray) -> BoolArray:
    """Say which splits have class means so nearly in line that a refit would flatten them."""
    (_, K, p), roots = gaps.shape, np.sqrt(priors)[..., None]
    between = np.nan_to_num((roots * gaps) @ (roots * coef).transpose(0, 2, 1))
    eigenvalues = np.linalg.eigvalsh(between)
    flattened: BoolArray = eigenvalues[:, -min(K - 1, p)] <= LEAST_BETWEEN * eigenvalues[:, -1]
    return flattened


@kernel
def _discriminants(
    classes: Classes,
    scatter: FloatArray,
    removals: Removals,
    sizes: FloatArray,
    priors: FloatArray,
    divisors: FloatArray,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the (F, K, p) a_k, the (F, K) intercepts and the (F, K, p) d_k; NaN to refit."""
    (count, K), p = sizes.shape, scatter.shape[1]
    coef, gaps = np.full((count, K, p), np.nan), np.zeros((count, K, p))
    intercept, within, factor = np.full((count, K), np.nan), np.empty((p, p)), np.empty((p, p))
    centre, labels = np.empty(p), np.arange(K)
    for sample in range(len(scatter)):
        whole = scatter[sample]
        for split in range(removals.first[sample], removals.first[sample + 1]):
            gap, size = gaps[split], sizes[split]
            class_shifts(classes, removals, sample, split, size, gap)
            _downdate(whole, classes.residuals[sample], removals, split, labels, size, gap, within)
            if not _factorise_safely(within, whole, factor):
                continue
            _centre(classes.means[sample], priors[split], gap, centre)
            for k in range(K):
                slopes = coef[split, k]
                for j in range(p):
                    slopes[j] = divisors[split] * gap[k, j]
                solve(factor, slopes, p)
                total = np.log(priors[split, k]) if size[k] > 0 else np.nan
                for j in range(p):
                    total -= slopes[j] * (centre[j] + 0.5 * gap[k, j])
                intercept[split, k] = total
    return coef, intercept, gaps


@inner_kernel
def _downdate(
    whole: FloatArray,
    residuals: FloatArray,
    removals: Removals,
    split: int,
    labels: IntArray,
    sizes: FloatArray,
    shifts: FloatArray,
    within: FloatArray,
) -> None:
    """Write W - Σ w r rᵀ - Σ m_k s_k s_kᵀ: less the removed rows, about the shifted means."""
    _copy(whole, within)
    removed = slice(removals.starts[split], removals.starts[split + 1])
    subtract_products(residuals, removals.rows[removed], removals.weights[removed], 0, within)
    subtract_products(shifts, labels, sizes, 0, within)


@inner_kernel
def _copy(source: FloatArray, target: FloatArray) -> None:
    for i in range(len(source)):
        for j in range(len(source)):
            target[i, j] = source[i, j]


@inner_kernel
def _factorise_safely(within: FloatArray, whole: FloatArray, factor: FloatArray) -> bool:
    """Factorise W, and say whether W - LEAST_WITHIN · diag(whole) is positive definite.

    A correlation matrix's smallest eigenvalue is at least its determinant over e, since the others
    sum to at most p. That mostly settles it, with no second factorisation. W may be overwritten.
    """
    p = len(within)
    _copy(within, factor)
    if not factorise(factor, p):
        return False
    determinant, kept = 1.0, 1.0
    for j in range(p):
        determinant *= factor[j, j] ** 2 / within[j, j]
        kept = min(kept, within[j, j] / whole[j, j])
        within[j, j] -= LEAST_WITHIN * max(within[j, j], whole[j, j])
    return kept * determinant / np.e > LEAST_WITHIN or factorise(within, p)


@inner_kernel
def _centre(means: FloatArray, priors: FloatArray, shifts: FloatArray, centre: FloatArray) -> None:
    """Write x̄ = Σ π_k μ_k, and turn the shifts of the class means into μ_k - x̄."""
    for j in range(len(centre)):
        offset = 0.0
        for k in range(len(priors)):
            shifts[k, j] += means[k, j] - means[0, j]
            offset += priors[k] * shifts[k, j]
        for k in range(len(priors)):
            shifts[k, j] -= offset
        centre[j] = means[0, j] + offset
