"""Scores are (x - x̄)·a_k - ½ d_k·a_k + log π_k, with d_k = μ_k - x̄ and a_k = Σ⁺d_k."""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.compiled import inner_kernel

# A refit drops directions in which the correlations within classes have an eigenvalue under 1e-8.
# This floor keeps clear of that, and keeps eight digits.
LEAST_WITHIN = 1e-5


class Discriminants(NamedTuple):
    # (F, K) class sizes and π_k.
    sizes: FloatArray
    priors: FloatArray
    # (F, K, p) d_k and a_k, and the (F, K) intercepts, which are NaN for a split to refit.
    gaps: FloatArray
    coef: FloatArray
    intercept: FloatArray


@inner_kernel
def centre_means(
    means: FloatArray, priors: FloatArray, shifts: FloatArray, centre: FloatArray
) -> None:
    """Write x̄ = Σ π_k μ_k, and turn the shifts of the class means into μ_k - x̄."""
    for j in range(len(centre)):
        offset = 0.0
        for k in range(len(priors)):
            shifts[k, j] += means[k, j] - means[0, j]
            offset += priors[k] * shifts[k, j]
        for k in range(len(priors)):
            shifts[k, j] -= offset
        centre[j] = means[0, j] + offset


@inner_kernel
def write_intercepts(found: Discriminants, split: int, centre: FloatArray) -> None:
    sizes, priors, gaps, coef, intercept = found
    for k in range(sizes.shape[1]):
        total = np.log(priors[split, k]) if sizes[split, k] > 0 else np.nan
        for j in range(len(centre)):
            total -= coef[split, k, j] * (centre[j] + 0.5 * gaps[split, k, j])
        intercept[split, k] = total
