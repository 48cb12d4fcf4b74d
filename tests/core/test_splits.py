import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold, ShuffleSplit, TimeSeriesSplit

from cvstudy.core.arrays import segment_means, segment_sums, segment_variances, starts_of
from cvstudy.core.splits import Splits

N = 9
rows = st.lists(st.integers(0, N - 1), min_size=1, max_size=12).map(np.array)


@given(st.lists(st.lists(st.tuples(rows, rows), min_size=1, max_size=3), min_size=1, max_size=3))
def test_any_index_pairs_survive_the_flat_form(pairs):
    splits = Splits.from_pairs(N, pairs)
    for sample, given_pairs in enumerate(pairs):
        found = zip(splits.of_sample(sample), splits.pairs(sample), given_pairs, strict=True)
        for split, (train, test), (given_train, given_test) in found:
            assert train.tolist() == given_train.tolist()
            assert test.tolist() == sorted(given_test)
            assert splits.counts(split).tolist() == np.bincount(given_train, minlength=N).tolist()
            assert splits.train_sizes[split] == len(given_train)


def test_only_disjoint_folds_with_full_training_sets_are_a_partition():
    def is_partition(pairs):
        return Splits.from_pairs(12, [list(pairs)]).is_partition

    X = np.zeros(12)
    assert is_partition(KFold(5, shuffle=True, random_state=0).split(X))
    assert not is_partition(TimeSeriesSplit(3).split(X))
    assert not is_partition(ShuffleSplit(3, test_size=4, random_state=0).split(X))
    assert not is_partition((train[1:], test) for train, test in KFold(3).split(X))


@given(st.lists(st.lists(st.floats(-9, 9), max_size=4), min_size=1, max_size=5))
def test_segment_statistics_match_numpy_and_allow_empty_segments(segments):
    values = np.array([value for segment in segments for value in segment])
    starts = starts_of(np.array([len(segment) for segment in segments]))
    for found, function, least in (
        (segment_sums, np.sum, 0),
        (segment_means, np.mean, 1),
        (segment_variances, lambda x: np.var(x, ddof=1), 2),
    ):
        expected = [function(s) if len(s) >= least else np.nan for s in segments]
        np.testing.assert_allclose(found(values, starts), expected, atol=1e-12)


def test_joined_splits_keep_each_samples_rows_and_their_order():
    pairs = [[([3, 0, 0], [1])], [([0, 1], [2, 3]), ([2, 3], [0])]]
    arrays = [[tuple(map(np.array, pair)) for pair in own] for own in pairs]
    joined = Splits.joined([Splits.from_pairs(4, [own]) for own in arrays])
    assert [[(list(a), list(b)) for a, b in joined.pairs(sample)] for sample in (0, 1)] == pairs
