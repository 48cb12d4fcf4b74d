"""Correlated Gaussian features, and the coefficients that act on them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.errors import InputError, require_choice, require_count
from cvstudy.generators.parameters import numbers_in, require_number

Structure: TypeAlias = Literal["decaying", "equal"]
# Fewer normal numbers do not repay the call of a kernel.
MANY_NORMALS = 10_000


@dataclass(frozen=True)
class GaussianFeatures:
    """x = Lz for standard normal z, with unit variances; L is applied in O(p), never formed.

    Corr(x_i, x_j) is correlation^|i-j| when "decaying", and `correlation` when "equal". With a
    `block_size`, that holds within each run of so many features, and the runs are independent.
    """

    p: int
    correlation: float = 0.0
    structure: Structure = "decaying"
    block_size: int | None = None

    def __post_init__(self) -> None:
        require_choice("structure", self.structure, get_args(Structure))
        if self.block_size is not None:
            require_count("block_size", self.block_size, 1)
        require_number("correlation", self.correlation, self.lowest_correlation, 1)

    @property
    def lowest_correlation(self) -> float:
        return -1 / max(1, self._width - 1) if self.structure == "equal" else -1

    def correlate(self, z: FloatArray) -> FloatArray:
        """Return Lz along the last axis."""
        return self._by_block(self._equal_root if self.structure == "equal" else self._forward, z)

    def loadings(self, coef: FloatArray) -> FloatArray:
        """Return Lᵀ·coef, so that coef·x = loadings·z."""
        transposed = self._equal_root if self.structure == "equal" else self._backward
        return self._by_block(transposed, coef)

    def whiten(self, x: FloatArray) -> FloatArray:
        """Undo `correlate`; the correlation must be strictly within its limits."""
        inverse = partial(self._equal_root, inverse=True)
        return self._by_block(inverse if self.structure == "equal" else self._innovations, x)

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

    @property
    def _width(self) -> int:
        return min(self.p, self.block_size or self.p)

    def _by_block(
        self, apply: Callable[[FloatArray], FloatArray], values: FloatArray
    ) -> FloatArray:
        """Apply a map of the last axis to each block of features; the last may be short."""
        if self.correlation == 0:
            return values
        whole, rows = self.p - self.p % self._width, values.shape[:-1]
        blocks = values[..., :whole].reshape(*rows, whole // self._width, self._width)
        mapped = apply(blocks).reshape(*rows, whole)
        if whole == self.p:
            return mapped
        return np.concatenate([mapped, apply(values[..., whole:])], axis=-1)

    def _equal_root(self, values: FloatArray, inverse: bool = False) -> FloatArray:
        mean = values.mean(axis=-1, keepdims=True)
        along = np.sqrt(max(0.0, 1 + (values.shape[-1] - 1) * self.correlation))
        across = np.sqrt(1 - self.correlation)
        if inverse:
            along, across = 1 / along, 1 / across
        return np.asarray(across * (values - mean) + along * mean)

    def _forward(self, z: FloatArray) -> FloatArray:
        return autoregress(np.array([self.correlation]), z * self._innovation_sd(z))

    def _backward(self, coef: FloatArray) -> FloatArray:
        backwards = autoregress(np.array([self.correlation]), coef[..., ::-1])
        return np.ascontiguousarray(backwards[..., ::-1]) * self._innovation_sd(coef)

    def _innovations(self, x: FloatArray) -> FloatArray:
        shocks = x.copy()
        shocks[..., 1:] -= self.correlation * x[..., :-1]
        return shocks / self._innovation_sd(x)

    def _innovation_sd(self, block: FloatArray) -> FloatArray:
        return np.where(np.arange(block.shape[-1]) == 0, 1.0, np.sqrt(1 - self.correlation**2))


def standard_normals(rng: np.random.Generator, *shape: int) -> FloatArray:
    """Return `rng.standard_normal(shape)`, which is a large part of a fast study's time."""
    # Checking a design draws one sample at a time, and should not wait for numba.
    is_batch = shape[0] > 1 and math.prod(shape) >= MANY_NORMALS
    if not is_batch or (fill := _compiled_normals()) is None:
        return rng.standard_normal(shape)
    normals = np.empty(shape)
    fill(rng, normals.reshape(-1))
    return normals


@cache
def _compiled_normals() -> Callable[[np.random.Generator, FloatArray], None] | None:
    """Return the kernel, if numba works here and draws what this version of numpy does."""
    try:
        from cvstudy.fitting.kernels.normals import fill_with_normals

        # Enough to take the rare turns of numpy's method too.
        fill_with_normals(np.random.default_rng(0), found := np.empty(50_000))
    except Exception:
        return None
    is_same = np.array_equal(found, np.random.default_rng(0).standard_normal(len(found)))
    return fill_with_normals if is_same else None


def autoregress(coefficients: FloatArray, shocks: FloatArray) -> FloatArray:
    """Return y_t = Σ coefficients_j · y_(t-j) + shocks_t along the last axis, starting at rest."""
    # Importing scipy.signal takes half a second, which most studies need not pay.
    from scipy.signal import lfilter

    return np.ascontiguousarray(lfilter([1.0], [1.0, *-coefficients], shocks))


def informative_count(informative: int | None, p: int) -> int:
    return p if informative is None else require_count("informative", informative, 1, p)


def dot(left: FloatArray, right: FloatArray) -> FloatArray:
    """Multiply along the last axis. Unlike BLAS, this gives the same bits in any batch."""
    return np.asarray(np.multiply(left, right, order="C").sum(axis=-1))


def squared_norm(vectors: FloatArray) -> FloatArray:
    return dot(vectors, vectors)
