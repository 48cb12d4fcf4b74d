import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut

from cvstudy.core.block import Block
from cvstudy.core.samples import Samples
from cvstudy.core.streams import Stream
from cvstudy.schemes.splitting import Splitting


@pytest.mark.parametrize("cv", [GroupKFold(3), LeaveOneGroupOut()], ids=repr)
@given(seed=st.integers(0, 1000), most=st.integers(1, 12))
def test_unshuffled_group_folds_are_scikit_learns(cv, seed, most):
    rng = np.random.default_rng(seed)
    groups = 7 * rng.integers(most, size=(3, 20))
    groups[1] = rng.permutation(groups[0])
    samples = Samples(np.zeros((3, 20, 1)), np.zeros((3, 20)), groups=groups)
    splits = Splitting(cv).draw(Block(samples, range(3), Stream((0,))))
    for sample, own in enumerate(groups):
        too_few = len(set(own)) < getattr(cv, "n_splits", 2)
        assert (sample in splits.failures) == too_few
        if not too_few:
            np.testing.assert_equal(list(splits.pairs(sample)), list(cv.split(own, groups=own)))
