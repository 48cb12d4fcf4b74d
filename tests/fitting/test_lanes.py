"""Kernels that handle eight numbers at once agree with numpy, at every length around eight."""

import numpy as np
import pytest

from cvstudy.fitting.kernels.lanes import aligned_zeros
from cvstudy.fitting.kernels.short_rows import add_lower_product, less_rows, scale, short_dot
from cvstudy.fitting.kernels.stacks import LARGEST_STACKED, Stack, inverses, solve_stack


def positive_definite(count, size):
    roots = np.random.default_rng(size).normal(size=(count, size, 2 * size + 2))
    return roots @ roots.mT


@pytest.mark.parametrize("length", [1, 7, 8, 9, 15, 16, 17, 51])
def test_short_rows_match_numpy_and_stay_within_their_length(length):
    rng = np.random.default_rng(length)
    matrix, weights, rows = rng.normal(size=(5, length)), rng.normal(size=3), np.array([4, 0, 2])
    longer = np.r_[matrix[1], np.full(8, np.nan)]
    assert short_dot(matrix[0], longer) == pytest.approx(matrix[0] @ matrix[1])
    scale(matrix[0], 3.0, longer)
    assert (longer[:length] == 3 * matrix[0]).all()
    less_rows(matrix[1], matrix, rows, weights, longer[:length])
    assert longer[:length] == pytest.approx(matrix[1] - weights @ matrix[rows])
    assert np.isnan(longer[length:]).all()


@pytest.mark.parametrize("size", [3, 8, 9, 24])
def test_the_lower_product_is_added(size):
    left, right = np.random.default_rng(size).normal(size=(2, 5, 24))
    out = np.ones((24, 24))
    add_lower_product(left, right, size, out)
    assert np.tril(out)[:size] == pytest.approx(np.tril(1 + left.T @ right)[:size])


@pytest.mark.parametrize("size", [1, 11, LARGEST_STACKED + 1])
def test_an_inverse_is_the_same_in_any_lane_and_beside_any_failure(size):
    matrices = positive_definite(11, size)
    matrices[2, 0, 0], matrices[5], matrices[9, -1, -1] = -1.0, 0.0, np.nan
    found, sound = inverses(matrices), [0, 1, 3, 4, 6, 7, 8, 10]
    assert np.isnan(found[[2, 5, 9]]).all()
    np.testing.assert_allclose(found[sound], np.linalg.inv(matrices[sound]), atol=1e-12)
    for at in sound:
        assert (inverses(matrices[at : at + 1]) == found[at]).all()


def test_each_lane_is_held_to_its_own_limit():
    matrices, stack = positive_definite(8, 6), Stack.of(6, 1)
    traces, is_allowed = np.linalg.trace(np.linalg.inv(matrices)), np.arange(8) % 3 > 0
    stack.matrices[:], stack.limits[0] = matrices.T, traces * np.where(is_allowed, 1.01, 0.99)
    solve_stack(stack, 6)
    assert ((stack.traces < stack.limits) == is_allowed).all()


def test_aligned_zeros_start_on_a_cache_line():
    assert {aligned_zeros(3, width).ctypes.data % 64 for width in range(1, 20)} == {0}
