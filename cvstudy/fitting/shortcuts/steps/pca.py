"""`PCA`, where its solver is exact."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.decomposition import PCA

from cvstudy.core.arrays import BoolArray, FloatArray, IntArray
from cvstudy.fitting.shortcuts.steps.features import Features, Folds, Uncovered, known_step

# A component moves by the rounding of the raw second moments, over the gap to its neighbours.
LEAST_GAP = 1e-7
# Loadings of opposite sign, or a share of the variance and its target, are tied within this.
TIE = 1e-7


@known_step(PCA, "n_components", "whiten", "svd_solver", "random_state")
def project(step: Any, features: Features, folds: Folds) -> Features:
    features, n = features.complete(folds), len(folds.y)
    sizes, offered = folds.counts.sum(axis=1), features.present.sum(axis=1)
    if _is_approximate(step, sizes, offered).any():
        raise Uncovered
    mean = (folds.counts[:, None] @ features.values[:, :n]) / sizes[:, None, None]
    folds.widest, folds.is_rounded = max(folds.widest, mean.shape[2]), True
    rows = features.values[:, :n] - mean
    rows *= np.sqrt(folds.counts)[..., None]
    is_wide = rows.shape[2] > n
    spectrum, vectors = np.linalg.eigh(rows @ rows.mT if is_wide else rows.mT @ rows)
    spectrum, vectors = spectrum[:, ::-1], vectors[..., ::-1]
    kept = _count(step.n_components, spectrum, np.minimum(sizes, offered), folds)
    exists = np.arange(kept.max()) < kept[:, None]
    gaps = -np.diff(spectrum, append=0)[:, : kept.max()]
    moments = spectrum[:, :1] + sizes[:, None] * (mean**2).sum(axis=2)
    folds.hand_back((exists & ~(gaps > LEAST_GAP * moments)).any(axis=1))
    lengths = np.sqrt(np.where(spectrum > 0, spectrum, 1.0))[:, None, : kept.max()]
    axes = vectors[..., : kept.max()]
    axes = _signed(rows.mT @ axes / lengths if is_wide else axes, exists, folds)
    if step.whiten:
        axes = axes / lengths * np.sqrt(sizes - 1)[:, None, None]

    def back(coef: FloatArray, intercept: FloatArray) -> tuple[FloatArray, FloatArray]:
        coef = coef @ axes.mT
        return coef, intercept - (coef * mean).sum(axis=2)

    return features.become(features.values @ axes - mean @ axes, exists, back)


def _is_approximate(step: Any, rows: FloatArray, columns: IntArray) -> BoolArray:
    """Follow scikit-learn's choice of solver for each training set's shape."""
    wanted = step.n_components
    if step.svd_solver != "auto" or not isinstance(wanted, Integral):
        is_exact = step.svd_solver in ("auto", "full", "covariance_eigh")
        return np.array([not is_exact or not isinstance(wanted, Real | None)])
    is_tall = (columns <= 1000) & (rows >= 10 * columns)
    is_few = int(wanted) < 0.8 * np.minimum(rows, columns)
    return np.asarray(~is_tall & (np.maximum(rows, columns) > 500) & is_few)


def _count(wanted: Any, spectrum: FloatArray, most: FloatArray, folds: Folds) -> IntArray:
    kept = most
    if isinstance(wanted, Integral):
        kept = np.full(len(spectrum), wanted)
    elif wanted is not None:
        shares = spectrum.cumsum(axis=1) / spectrum.sum(axis=1, keepdims=True)
        folds.hand_back(~(np.abs(shares - wanted) > TIE).all(axis=1))
        kept = 1 + (shares <= wanted).sum(axis=1)
    folds.hand_back((kept < 1) | (kept > np.minimum(most, spectrum.shape[1])))
    return np.asarray(kept.clip(1, spectrum.shape[1]), dtype=np.int64)


def _signed(axes: FloatArray, exists: BoolArray, folds: Folds) -> FloatArray:
    """Make the largest loading of each of the (F, q, k) axes positive."""
    lead = axes.max(axis=1) + axes.min(axis=1)
    folds.hand_back((exists & (np.abs(lead) < TIE)).any(axis=1))
    return np.asarray(axes * np.sign(lead)[:, None])
