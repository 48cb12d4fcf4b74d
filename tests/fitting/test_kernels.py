import numpy as np
import pytest

from cvstudy.fitting.kernels.elementary import exp, log
from cvstudy.fitting.kernels.tiles import multiply, multiply_transposed


def test_the_exponential_is_right_to_rounding():
    x = np.r_[0.0, 1e-13, -np.geomspace(1e-12, 700, 3000)]
    errors = np.array([exp(one) for one in x]) / np.exp(x) - 1
    assert (np.abs(errors) < 5e-16 * (1 + np.abs(x))).all()
    assert 0 <= exp(-1e300) < 1e-300


def test_the_logarithm_is_right_to_rounding():
    x = np.r_[1.0, 1 + np.geomspace(1e-15, 1e3, 3000)]
    np.testing.assert_allclose([log(one) for one in x], np.log(x), rtol=1e-15)


@pytest.mark.parametrize("count", [1, 4, 11])
def test_tiled_products_are_numpys(count):
    rng = np.random.default_rng(0)
    lines, matrix = rng.standard_normal((count, 8)), rng.standard_normal((8, 37))
    product, back = np.full((count, 37), np.nan), np.full((count, 8), np.nan)
    multiply(lines, matrix, product)
    multiply_transposed(product, matrix, back)
    np.testing.assert_allclose(product, lines @ matrix, atol=1e-12)
    np.testing.assert_allclose(back, lines @ matrix @ matrix.T, atol=1e-12)
