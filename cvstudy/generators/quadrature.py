"""Nodes and weights for integrals in one or two dimensions."""

from collections.abc import Sequence
from math import isqrt

import numpy as np
from scipy.special import ndtri

from cvstudy.core.arrays import FloatArray

MAX_STRATIFIED_FEATURES = 2
LEGENDRE_NODES, LEGENDRE_WEIGHTS = np.polynomial.legendre.leggauss(8)
# Panels that resolve the normal density; less than 1e-16 of it lies beyond them.
NORMAL_EDGES = np.array([-8.5, -5.0, -3.0, -1.0, 1.0, 3.0, 5.0, 8.5])


def gauss_panels(edges: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return Gauss-Legendre nodes and weights for the panels between sorted (..., E) edges."""
    half = np.diff(edges)[..., None] / 2
    nodes = edges[..., :-1, None] + half * (LEGENDRE_NODES + 1)
    flat = (*edges.shape[:-1], -1)
    return nodes.reshape(flat), (half * LEGENDRE_WEIGHTS).reshape(flat)


def normal_panels(*cuts: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return (F, Q) nodes and weights for E g(Z), where each g is smooth between its cuts."""
    fixed = np.broadcast_to(NORMAL_EDGES, (len(cuts[0]), len(NORMAL_EDGES)))
    edges = np.concatenate([fixed, *cuts], axis=1).clip(NORMAL_EDGES[0], NORMAL_EDGES[-1])
    z, weights = gauss_panels(np.sort(edges))
    weights = weights * np.exp(-(z**2) / 2)
    return z, weights / weights.sum(axis=1, keepdims=True)


def crossings(levels: Sequence[float], offset: FloatArray, slope: FloatArray) -> FloatArray:
    """Return the (F, levels) values of z at which offset + slope·z reaches each level."""
    return np.asarray((levels - offset[:, None]) / np.where(slope == 0, 1e-100, slope)[:, None])


def is_stratified(p: int) -> bool:
    return p <= MAX_STRATIFIED_FEATURES


def sampling_method(p: int, size: int) -> str:
    if is_stratified(p):
        return f"stratified quadrature on {size // 2 * 2:,} points, with its error in truth_se"
    return f"{size:,} fresh test points, with the label noise integrated out"


def stratified_uniforms(size: int, p: int, rng: np.random.Generator) -> FloatArray:
    """Return two random points from each of size/2 equal cells of the unit interval or square.

    A mean over them is unbiased for any integrand, jumps included, and the differences within
    the cells measure its error, which falls as size^-1.5 on a line and size^-0.75 on a square.
    """
    cells = size // 2
    cell = np.repeat(np.arange(cells), 2)
    jitter = rng.random((p, len(cell)))
    if p == 1:
        return np.asarray((cell + jitter).T / cells)
    starts = np.arange(isqrt(cells) + 1) * cells // isqrt(cells)
    widths = np.diff(starts)
    start, width = np.repeat(starts[:-1], 2 * widths), np.repeat(widths, 2 * widths)
    across, up = (cell - start + jitter[0]) / width, (start + width * jitter[1]) / cells
    return np.column_stack([across, up])


def normal_quantiles(uniforms: FloatArray) -> FloatArray:
    return np.asarray(ndtri(uniforms.clip(1e-16, 1 - 1e-16)))


def normal_points(size: int, p: int, rng: np.random.Generator) -> FloatArray:
    """Return standard normal test points, stratified in one or two dimensions."""
    if is_stratified(p):
        return normal_quantiles(stratified_uniforms(size, p, rng))
    return rng.standard_normal((size, p))
