"""The common splitters' splits, drawn for a whole block at once.

Each has the distribution of scikit-learn's own splits. One that returns None leaves the block
to scikit-learn. A random one does so on the settings and n only, so that batching changes nothing.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import model_selection as ms

from cvstudy.core.arrays import Array, FloatArray, IntArray, starts_of
from cvstudy.core.randomness import as_seeds
from cvstudy.core.samples import Samples
from cvstudy.core.splits import RowSets, Splits
from cvstudy.schemes.splitters import fold_count, repeat_count
from cvstudy.schemes.stratified_groups import stratified_group_folds

# Gives that many uniform numbers for each sample.
Uniforms = Callable[[int], FloatArray]
# Trying a group in every fold of every sample may take this many numbers.
MAX_TRIED_VALUES = 10_000_000


def k_fold(cv: Any, samples: Samples, uniforms: Uniforms) -> Splits | None:
    if not getattr(cv, "shuffle", True):
        return None
    return partitions(shuffles(uniforms, repeat_count(cv), samples.n), fold_count(cv) or 0)


def stratified_k_fold(cv: Any, samples: Samples, uniforms: Uniforms) -> Splits:
    """Line the rows up by class and deal them out, so each fold gets its share of each class."""
    n, k = samples.n, fold_count(cv) or 0
    is_class = samples.y[:, None, :] == np.arange(samples.n_classes)[:, None]
    # Like scikit-learn, order the classes by their first row.
    rank = np.take_along_axis(is_class.argmax(axis=2), samples.y, axis=1)[:, None, :]
    if getattr(cv, "shuffle", True):
        lined_up = np.argsort(rank + _keys(uniforms, repeat_count(cv), n))
    else:
        # Without shuffling, each class fills the folds with consecutive rows.
        lined_up = np.argsort(rank, kind="stable")
        places = np.argsort(np.sort(rank) * k + np.arange(n) % k, kind="stable")
        lined_up = np.take_along_axis(lined_up, np.argsort(places), axis=2)
    splits = partitions(lined_up[..., np.argsort(np.arange(n) % k, kind="stable")], k)
    counts = is_class.sum(axis=2)
    return replace(
        splits,
        failures=_where(
            counts.max(axis=1) < k, f"ValueError: every class has fewer rows than the {k} folds"
        ),
        warnings=_where(
            (counts < k).any(axis=1), f"UserWarning: a class has fewer rows than the {k} folds"
        ),
    )


def shuffle_split(cv: Any, samples: Samples, uniforms: Uniforms) -> Splits | None:
    if (sizes := split_sizes(cv, samples.n)) is None:
        return None
    return _cut(shuffles(uniforms, cv.n_splits, samples.n), *sizes)


def stratified_shuffle_split(cv: Any, samples: Samples, uniforms: Uniforms) -> Splits | None:
    n, n_classes = samples.n, samples.n_classes
    if (sizes := split_sizes(cv, n)) is None or min(sizes) < n_classes:
        return None
    keys = _keys(uniforms, cv.n_splits, n + 2 * n_classes)
    counts = (samples.y[:, None, :] == np.arange(n_classes)[:, None]).sum(axis=2)[:, None, :]
    trained = _apportion(counts, sizes[0], keys[..., n : n + n_classes])
    tested = _apportion(counts - trained, sizes[1], keys[..., n + n_classes :])
    labels = samples.y[:, None, :]
    place = np.argsort(np.argsort(labels + keys[..., :n]))
    place -= np.take_along_axis(counts.cumsum(axis=2) - counts, labels, axis=2)
    in_train = place < np.take_along_axis(trained, labels, axis=2)
    in_test = ~in_train & (place < np.take_along_axis(trained + tested, labels, axis=2))
    failures = _where((counts == 1).any(axis=(1, 2)), "ValueError: a class has only one row")

    def shuffled_train(split: int) -> IntArray:
        # A key's leading digits chose the rows, and its last ones are independent of those.
        at = divmod(split, cv.n_splits)
        rows = np.flatnonzero(in_train[at])
        return rows[np.argsort(keys[at][rows] * 2**26 % 1)]

    splits = Splits.from_counts(in_train, in_test)
    return replace(splits, ordered_train=shuffled_train, failures=failures)


def group_k_fold(cv: Any, samples: Samples, uniforms: Uniforms) -> Splits | None:
    if not cv.shuffle:
        return _balanced_groups(cv, samples)
    place, count = _shuffled_groups(samples, uniforms, 1)
    k = cv.n_splits
    # As in K-fold, the first count % k folds take one group more.
    small, larger = np.maximum(count // k, 1), count % k
    fold = np.maximum(place // (small + 1), (place - larger) // small)
    test = RowSets.where((fold == np.arange(k)[:, None]).reshape(-1, samples.n))
    return replace(
        Splits.holding_out(samples.n, test, k, is_partition=True),
        failures=_where(count.ravel() < k, f"ValueError: fewer groups than the {k} folds"),
    )


def stratified_group_k_fold(cv: Any, samples: Samples, uniforms: Uniforms) -> Splits | None:
    """These are scikit-learn's very folds, so it can take any block that needs its warnings."""
    number, k, n_classes = _group_numbers(samples), cv.n_splits, samples.n_classes
    counts = (samples.y[:, :, None] == np.arange(n_classes)).sum(axis=1)
    if n_classes < 2 or counts.min() < k or len(samples) * k**2 * n_classes > MAX_TRIED_VALUES:
        return None
    seeds = as_seeds(uniforms(1)).tolist() if cv.shuffle else None
    folds = stratified_group_folds(samples.y, number, n_classes, k, seeds)
    return _by_fold_number(folds) if all(len(np.unique(own)) == k for own in folds) else None


def leave_one_group_out(cv: Any, samples: Samples, uniforms: Uniforms) -> Splits | None:
    number = _group_numbers(samples)
    return _by_fold_number(number) if number.max(axis=1).min() > 0 else None


def group_shuffle_split(cv: Any, samples: Samples, uniforms: Uniforms) -> Splits:
    place, count = _shuffled_groups(samples, uniforms, cv.n_splits)
    by_count = {c: split_sizes(cv, c, default=0.2) for c in np.unique(count).tolist()}
    sizes = np.array([by_count[c] or (0, 0) for c in count.ravel().tolist()])
    trained, tested = sizes.T[:, :, None, None]
    splits = Splits.from_counts((place >= tested) & (place < tested + trained), place < tested)
    return replace(splits, failures=_where(sizes[:, 0] == 0, "ValueError: too few groups to split"))


def shuffles(uniforms: Uniforms, count: int, n: int) -> IntArray:
    """Return (B, count, n) random orders of the rows."""
    return np.argsort(_keys(uniforms, count, n))


def fold_sizes(n: int, k: int) -> IntArray:
    return n // k + (np.arange(k) < n % k)


def partitions(orders: IntArray, k: int) -> Splits:
    """Cut each of (B, repeats, n) orders of the rows into K consecutive folds."""
    size, repeats, n = orders.shape
    test = RowSets(orders.ravel(), starts_of(np.tile(fold_sizes(n, k), size * repeats)))
    return Splits.holding_out(n, test, k * repeats, repeats, is_partition=True)


def _keys(uniforms: Uniforms, count: int, n: int) -> FloatArray:
    return uniforms(count * n).reshape(-1, count, n)


def _cut(orders: IntArray, trained: int, tested: int) -> Splits:
    """Test the first rows of each order, and train on the last."""
    size, count, n = orders.shape
    steps = np.arange(size * count + 1)
    test = RowSets(orders[..., :tested].ravel(), steps * tested)
    removed = RowSets(orders[..., : n - trained].ravel(), steps * (n - trained))
    splits = Splits(n, steps[::count].copy(), test, removed, np.ones(len(removed.rows)))
    return replace(splits, ordered_train=orders.reshape(-1, n)[:, n - trained :].__getitem__)


def split_sizes(cv: Any, n: int, default: float = 0.1) -> tuple[int, int] | None:
    """Return the training and test sizes that scikit-learn would use; None if it refuses."""
    test_size = default if cv.test_size is None and cv.train_size is None else cv.test_size
    twin = ms.ShuffleSplit(1, test_size=test_size, train_size=cv.train_size, random_state=0)
    try:
        train, test = next(twin.split(np.empty((n, 1))))
    except ValueError:
        return None
    return len(train), len(test)


def _apportion(counts: Array, total: int, keys: FloatArray) -> IntArray:
    """Share out `total` among classes by largest remainder, with ties broken by the keys."""
    whole, remainder = np.divmod(counts * total, counts.sum(axis=2, keepdims=True))
    missing = total - whole.sum(axis=2, keepdims=True)
    return np.asarray(whole + (np.argsort(np.argsort(keys - remainder)) < missing))


def _group_numbers(samples: Samples) -> IntArray:
    assert samples.groups is not None
    return np.stack([np.unique(groups, return_inverse=True)[1] for groups in samples.groups])


def _balanced_groups(cv: Any, samples: Samples) -> Splits | None:
    """Ask scikit-learn once for each list of group sizes, on which alone its folds depend."""
    known: dict[bytes, IntArray] = {}
    folds = []
    for number in _group_numbers(samples):
        sizes = np.bincount(number)
        if len(sizes) < cv.n_splits:
            return None
        if (key := sizes.tobytes()) not in known:
            known[key] = np.empty_like(sizes)
            for fold, (_, test) in enumerate(cv.split(number, groups=number)):
                known[key][number[test]] = fold
        folds.append(known[key][number])
    return _by_fold_number(np.stack(folds))


def _by_fold_number(folds: IntArray) -> Splits:
    """Make the partitions in which each of (B, n) rows has its fold's number, counted from 0."""
    first = starts_of(folds.max(axis=1) + 1)
    sizes = np.bincount((folds + first[:-1, None]).ravel())
    test = RowSets(np.argsort(folds, kind="stable").ravel(), starts_of(sizes))
    return Splits(folds.shape[1], first, test, test, np.ones(folds.size), is_partition=True)


def _shuffled_groups(samples: Samples, uniforms: Uniforms, count: int) -> tuple[IntArray, IntArray]:
    """Return the (B, count, n) place of each row's group in random orders, and how many groups."""
    number = _group_numbers(samples)
    n_groups = number.max(axis=1)[:, None, None] + 1
    keys = _keys(uniforms, count, samples.n)[..., : n_groups.max()]
    place = np.argsort(np.argsort(keys + (np.arange(n_groups.max()) >= n_groups)))
    return np.take_along_axis(place, number[:, None, :], axis=2), n_groups


def _where(chosen: Array, message: str) -> dict[int, str]:
    return dict.fromkeys(np.flatnonzero(chosen).tolist(), message)


ARRAY_SPLITTERS: dict[type, Callable[[Any, Samples, Uniforms], Splits | None]] = {
    ms.KFold: k_fold,
    ms.RepeatedKFold: k_fold,
    ms.StratifiedKFold: stratified_k_fold,
    ms.RepeatedStratifiedKFold: stratified_k_fold,
    ms.ShuffleSplit: shuffle_split,
    ms.StratifiedShuffleSplit: stratified_shuffle_split,
    ms.GroupKFold: group_k_fold,
    ms.StratifiedGroupKFold: stratified_group_k_fold,
    ms.LeaveOneGroupOut: leave_one_group_out,
    ms.GroupShuffleSplit: group_shuffle_split,
}
