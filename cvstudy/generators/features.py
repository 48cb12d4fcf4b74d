"""Correlated Gaussian features, and the coefficients that act on them."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.errors import InputError, require_choice
from cvstudy.generators.parameters import count_up_to, numbers_in, require_number

Structure: TypeAlias = Literal["decaying", "equal"]


@dataclass(frozen=True)
class GaussianFeatures:
    """x = Lz for standard normal z, with unit variances; L is applied in O(p), never formed.

    Corr(x_i, x_j) is correlation^|i-j| when "decaying", and `correlation` when "equal".
    """

    p: int
    correlation: float = 0.0
    structure: Structure = "decaying"

    def __post_init__(self) -> None:
        require_choice("structure", self.structure, get_args(Structure))
        lowest = -1 / max(1, self.p - 1) if self.structure == "equal" else -1
        require_number("correlation", self.correlation, lowest, 1)

    def correlate(self, z: FloatArray) -> FloatArray:
        """Return Lz along the last axis."""
        if self.correlation == 0:
            return z
        if self.structure == "equal":
            return self._equal_root(z)
        return self._accumulate(z * self._innovation_sd())

    def loadings(self, coef: FloatArray) -> FloatArray:
        """Return Lᵀ·coef, so that coef·x = loadings·z."""
        if self.correlation == 0:
            return coef
        if self.structure == "equal":
            return self._equal_root(coef)
        backwards = self._accumulate(coef[..., ::-1])
        return np.ascontiguousarray(backwards[..., ::-1]) * self._innovation_sd()

    def coefficients(self, signal: float, informative: int | None, given: Any) -> FloatArray:
        """Return the given coefficients, or equal leading ones with Var(x·β) = signal²."""
        require_number("signal", signal, 0)
        if given is not None:
            return self._given(given, is_alone=signal == 1 and informative is None)
        pattern = (np.arange(self.p) < informative_count(informative, self.p)).astype(np.float64)
        variance = squared_norm(self.loadings(pattern))
        if variance < 1e-12:
            raise InputError(
                f"With correlation={self.correlation!r}, equal coefficients cancel out; "
                "use a larger correlation, or give coefficients=[...]."
            )
        return np.asarray(pattern * signal / np.sqrt(variance))

    def _given(self, given: Any, is_alone: bool) -> FloatArray:
        coef = numbers_in("coefficients", given)
        if not is_alone:
            raise InputError(
                "coefficients are used as given, so signal and informative would have no effect; "
                "leave them out."
            )
        if len(coef) > self.p:
            raise InputError(
                f"There are {len(coef)} coefficients but p={self.p}; give at most one a feature."
            )
        return np.pad(coef, (0, self.p - len(coef)))

    def _equal_root(self, values: FloatArray) -> FloatArray:
        mean = values.mean(axis=-1, keepdims=True)
        along = np.sqrt(max(0.0, 1 + (self.p - 1) * self.correlation))
        return np.asarray(np.sqrt(1 - self.correlation) * (values - mean) + along * mean)

    def _innovation_sd(self) -> FloatArray:
        return np.where(np.arange(self.p) == 0, 1.0, np.sqrt(1 - self.correlation**2))

    def _accumulate(self, values: FloatArray) -> FloatArray:
        return autoregress(np.array([self.correlation]), values)


def autoregress(coefficients: FloatArray, shocks: FloatArray) -> FloatArray:
    """Return y_t = Σ coefficients_j · y_(t-j) + shocks_t along the last axis, starting at rest."""
    # Importing scipy.signal takes half a second, which most studies need not pay.
    from scipy.signal import lfilter

    return np.ascontiguousarray(lfilter([1.0], [1.0, *-coefficients], shocks))


def informative_count(informative: int | None, p: int) -> int:
    return p if informative is None else count_up_to("informative", informative, 1, p)


def dot(left: FloatArray, right: FloatArray) -> FloatArray:
    """Multiply along the last axis. Unlike BLAS, this gives the same bits in any batch."""
    return np.asarray(np.multiply(left, right, order="C").sum(axis=-1))


def squared_norm(vectors: FloatArray) -> FloatArray:
    return dot(vectors, vectors)
