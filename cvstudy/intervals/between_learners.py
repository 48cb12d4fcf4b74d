"""Tests of whether two learners are equally good. Each returns a two-sided p-value."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import bdtr, fdtrc, stdtr

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.schemes.function import Data, Unavailable

# Fold scores this close, in ratio, are those of one model computed in two ways.
ROUNDING = 1e-11


def paired_t(a: Data, b: Data, overlap: float = 0.0) -> float:
    """Student's t on the J differences of fold scores, as if they were independent."""
    differences = _differences(a, b)
    if (folds := len(differences)) < 2:
        raise Unavailable
    variance = differences.var(ddof=1) * (1 / folds + overlap)
    return _two_sided(differences.mean(), variance, folds - 1)


def corrected_t(a: Data, b: Data) -> float:
    """Nadeau and Bengio's, in which the variance is s²·(1/J + n_test/n_train)."""
    return paired_t(a, b, a.test_sizes.mean() / a.train_sizes.mean())


def five_by_two_t(a: Data, b: Data) -> float:
    """Dietterich's: the first difference, over the spread within the five pairs."""
    differences, variance = _five_pairs(a, b)
    return _two_sided(differences[0, 0], variance, 5)


def five_by_two_f(a: Data, b: Data) -> float:
    """Alpaydin's: the mean squared difference over that spread, as F with 10 and 5 degrees."""
    differences, variance = _five_pairs(a, b)
    return float(fdtrc(10, 5, np.mean(differences**2) / variance)) if differences.any() else 1.0


def mcnemar(a: Data, b: Data) -> float:
    """The exact binomial test on the rows that just one learner labels rightly."""
    if a.metric not in ("error", "accuracy") or not _tests_no_row_twice(a.test_rows):
        raise Unavailable
    differences = np.concatenate(a.losses) - np.concatenate(b.losses)
    wins, losses = int((differences > 0).sum()), int((differences < 0).sum())
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def _differences(a: Data, b: Data) -> FloatArray:
    """A t statistic has no scale, so it would take mere rounding for evidence."""
    differences = a.fold_scores - b.fold_scores
    is_rounding = np.abs(differences).max() < ROUNDING * np.abs(a.fold_scores).max()
    return np.zeros_like(differences) if is_rounding else differences


def _two_sided(difference: Any, variance: Any, freedom: int) -> float:
    t = 0.0 if difference == 0 else abs(difference) / np.sqrt(variance)
    return float(2 * stdtr(freedom, -t))


def _five_pairs(a: Data, b: Data) -> tuple[FloatArray, Any]:
    if len(a.fold_scores) != 10 or not (a.test_sizes.reshape(5, 2).sum(axis=1) == a.n).all():
        raise Unavailable
    if not all(_tests_no_row_twice(a.test_rows[at : at + 2]) for at in range(0, 10, 2)):
        raise Unavailable
    differences = _differences(a, b).reshape(5, 2)
    return differences, differences.var(axis=1, ddof=1).mean()


def _tests_no_row_twice(tests: list[IntArray]) -> bool:
    return bool(np.bincount(np.concatenate(tests)).max() == 1)


TESTS: dict[str, Callable[[Data, Data], float]] = {
    "paired_t": paired_t,
    "corrected_t": corrected_t,
    "5x2_t": five_by_two_t,
    "5x2_f": five_by_two_f,
    "mcnemar": mcnemar,
}
