import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, StratifiedGroupKFold

from cvstudy.core.randomness import Stream, as_seeds, seeded
from cvstudy.core.samples import Block, Samples
from cvstudy.schemes.array_splits import stratified_group_k_fold
from cvstudy.schemes.cross_validation import CrossValidation


@pytest.mark.parametrize("cv", [GroupKFold(3), LeaveOneGroupOut()], ids=repr)
@given(seed=st.integers(0, 1000), most=st.integers(1, 12))
def test_unshuffled_group_folds_are_scikit_learns(cv, seed, most):
    rng = np.random.default_rng(seed)
    groups = 7 * rng.integers(most, size=(3, 20))
    groups[1] = rng.permutation(groups[0])
    samples = Samples(np.zeros((3, 20, 1)), np.zeros((3, 20)), groups=groups)
    splits = CrossValidation(cv).splits(Block(samples, range(3), Stream((0,))))
    for sample, own in enumerate(groups):
        too_few = len(set(own)) < getattr(cv, "n_splits", 2)
        assert (sample in splits.failures) == too_few
        if not too_few:
            np.testing.assert_equal(list(splits.pairs(sample)), list(cv.split(own, groups=own)))


@pytest.mark.parametrize("shuffle", [True, False])
@given(seed=st.integers(0, 1000), most=st.integers(3, 25), n_classes=st.sampled_from([2, 3, 9]))
def test_stratified_group_folds_are_scikit_learns(shuffle, seed, most, n_classes):
    rng, cv = np.random.default_rng(seed), StratifiedGroupKFold(3, shuffle=shuffle)
    groups = rng.permuted(np.arange(45) % [[most], [3], [15]], axis=1)
    groups[0, :10] = groups[0, 10]
    y = rng.permuted(np.tile(np.arange(45) % n_classes, (3, 1)), axis=1)
    samples = Samples(np.zeros((3, 45, 1)), y, np.arange(n_classes), 7 * groups)
    uniforms = rng.random((3, 1))
    splits = stratified_group_k_fold(cv, samples, lambda count: uniforms)
    expected = [
        list(seeded(cv, own).split(y[sample], y[sample], groups[sample]))
        for sample, own in enumerate(as_seeds(uniforms).tolist())
    ]
    if splits is None:
        assert any(len(test) == 0 for pairs in expected for _, test in pairs)
    else:
        np.testing.assert_equal([list(splits.pairs(sample)) for sample in range(3)], expected)
