"""The compiled normal numbers are numpy's own."""

import numpy as np
import pytest

from cvstudy.core.randomness import Stream
from cvstudy.generators.features import _compiled_normals, standard_normals


@pytest.mark.parametrize("shape", [(3, 4), (1, 20_000), (256, 100, 10)])
def test_normals_and_what_follows_them_are_numpys(shape):
    ours, theirs = Stream((1, "g")).rng(), Stream((1, "g")).rng()
    assert _compiled_normals() is not None
    np.testing.assert_array_equal(standard_normals(ours, *shape), theirs.standard_normal(shape))
    assert ours.bit_generator.state == theirs.bit_generator.state
