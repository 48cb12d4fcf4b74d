"""Training sets with more rows than features, from the sample's scatter less the removed rows'."""

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray, IntArray
from cvstudy.fitting.kernels.cholesky import factorise, solve
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.moments import Removals
from cvstudy.fitting.kernels.products import subtract_products
from cvstudy.fitting.shortcuts.discriminant.scores import (
    LEAST_WITHIN,
    Discriminants,
    centre_means,
    write_intercepts,
)
from cvstudy.fitting.shortcuts.shared.class_moments import Classes, class_shifts


@kernel
def fit_tall(
    classes: Classes,
    scatter: FloatArray,
    removals: Removals,
    wanted: BoolArray,
    found: Discriminants,
) -> None:
    _, K, p = found.gaps.shape
    within, factor, centre, labels = np.empty((p, p)), np.empty((p, p)), np.empty(p), np.arange(K)
    for sample in range(len(scatter)):
        whole = scatter[sample]
        for split in range(removals.first[sample], removals.first[sample + 1]):
            if not wanted[split]:
                continue
            gap, size = found.gaps[split], found.sizes[split]
            class_shifts(classes, removals, sample, split, size, gap)
            _downdate(whole, classes.residuals[sample], removals, split, labels, size, gap, within)
            if not _factorise_safely(within, whole, factor):
                continue
            centre_means(classes.means[sample], found.priors[split], gap, centre)
            # scikit-learn divides the scatter by n, not by n - K.
            divisor = size.sum()
            for k in range(K):
                slopes = found.coef[split, k]
                for j in range(p):
                    slopes[j] = divisor * gap[k, j]
                solve(factor, slopes, p)
            write_intercepts(found, split, centre)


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
