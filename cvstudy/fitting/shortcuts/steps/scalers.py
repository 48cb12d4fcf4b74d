"""The scalers, which shift and stretch each column, and the steps that learn nothing."""

from typing import Any

import numpy as np
from sklearn import preprocessing as sk

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.moments import LARGEST_OFFSET
from cvstudy.fitting.shortcut import row_wise, transformed
from cvstudy.fitting.shortcuts.steps.features import Features, Folds, known_step
from cvstudy.fitting.shortcuts.steps.statistics import quantiles, summary

# scikit-learn takes a spread under about 2e-15 for none at all.
LEAST_SPREAD = 1e-13


@known_step(sk.StandardScaler, "with_mean", "with_std", takes_sparse=True)
def standard(step: Any, features: Features, folds: Folds) -> Features:
    mean, variance, _, _ = summary(features.numbers(), folds)
    folds.hand_back(features.is_sparse & step.with_mean)
    spread = _divisor(np.sqrt(variance), mean, folds) ** int(step.with_std)
    scaled = _scaled(features, mean * step.with_mean, spread)
    if step.with_mean:
        folds.guard_zeros(features.values, scaled.values)
    return scaled


@known_step(sk.MinMaxScaler, "feature_range", "clip")
def min_max(step: Any, features: Features, folds: Folds) -> Features:
    *_, least, most = summary(features.numbers(), folds)
    low, high = step.feature_range
    folds.hand_back(not low < high)
    spread = _divisor(most - least, least, folds) / (high - low)
    scaled = _scaled(features, least - low * spread, spread)
    if low < 0 < high:
        folds.guard_zeros(None, scaled.values)
    return scaled.become(scaled.values.clip(low, high)) if step.clip else scaled


@known_step(sk.MaxAbsScaler, takes_sparse=True)
def max_abs(step: Any, features: Features, folds: Folds) -> Features:
    *_, least, most = summary(features.numbers(), folds)
    return _scaled(features, 0 * most, _divisor(np.maximum(most, -least), most, folds))


@known_step(sk.RobustScaler, "with_centering", "with_scaling", "quantile_range")
def robust(step: Any, features: Features, folds: Folds) -> Features:
    shares = np.array([50, *step.quantile_range]) / 100
    folds.hand_back(not 0 <= shares[1] <= shares[2] <= 1)
    median, low, high = quantiles(features.numbers(), folds, shares.clip(0, 1).tolist())
    spread = _divisor(high - low, median, folds) ** int(step.with_scaling)
    scaled = _scaled(features, median * step.with_centering, spread)
    folds.guard_zeros(features.values, scaled.values)
    return scaled


@known_step(sk.Normalizer, "norm")
@known_step(sk.PolynomialFeatures, "degree", "interaction_only", "include_bias", "order")
def stateless(step: Any, features: Features, folds: Folds) -> Features:
    features = features.complete(folds)
    fitted = row_wise(step, features.values.shape[2])
    # A product with a column that does not exist does not exist either.
    present = transformed(fitted, features.present.astype(np.float64)) != 0
    folds.is_rounded = True
    return features.become(transformed(fitted, features.values), present)


def _divisor(spread: FloatArray, centre: FloatArray, folds: Folds) -> FloatArray:
    """Return the spread, or 1 for none. One that is mostly rounding hands its set back."""
    folds.is_rounded = True
    is_sound = (spread == 0) | (spread > np.maximum(LEAST_SPREAD, np.abs(centre) / LARGEST_OFFSET))
    folds.hand_back(~is_sound.all(axis=1))
    return np.where(is_sound & (spread > 0), spread, 1.0)


def _scaled(features: Features, centre: FloatArray, spread: FloatArray) -> Features:
    centre = np.where(np.isfinite(centre), centre, 0.0)

    def back(coef: FloatArray, intercept: FloatArray) -> tuple[FloatArray, FloatArray]:
        coef = coef / spread[:, None]
        return coef, intercept - (coef * centre[:, None]).sum(axis=2)

    values = features.values - centre[:, None]
    values /= spread[:, None]
    return features.become(values, back=back)
