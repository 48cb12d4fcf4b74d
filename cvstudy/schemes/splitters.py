"""Splitters: the sweep over K, and what can be told about any one without making its splits."""

import copy
from collections.abc import Iterable
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import model_selection as ms

from cvstudy.core.black_box import is_trusted, isolated
from cvstudy.core.limits import MAX_ENTRIES, MAX_SPLITS, most_split_rows
from cvstudy.core.randomness import seeded
from cvstudy.core.samples import Samples, copied
from cvstudy.errors import InputError, require_count, require_flag
from cvstudy.fitting.refit import uses_groups

K_FOLDS = (ms.KFold, ms.StratifiedKFold, ms.GroupKFold, ms.StratifiedGroupKFold)
REPEATED = (ms.RepeatedKFold, ms.RepeatedStratifiedKFold)
STRATIFIED = (
    *(ms.StratifiedKFold, ms.RepeatedStratifiedKFold),
    *(ms.StratifiedGroupKFold, ms.StratifiedShuffleSplit),
)
AT_RANDOM = (ms.ShuffleSplit, ms.StratifiedShuffleSplit, ms.GroupShuffleSplit)
SIZED_BY_N_ALONE = (ms.ShuffleSplit, ms.TimeSeriesSplit, ms.LeavePOut)
FAMILIES = {
    ms.KFold: "K-fold",
    ms.LeaveOneOut: "K-fold",
    ms.RepeatedKFold: "K-fold",
    ms.StratifiedKFold: "stratified K-fold",
    ms.RepeatedStratifiedKFold: "stratified K-fold",
    ms.GroupKFold: "grouped K-fold",
    ms.StratifiedGroupKFold: "stratified grouped K-fold",
}


def k_sweep(ks: Iterable[int | str], stratify: bool = False, repeats: int = 1) -> dict[str, Any]:
    """Return shuffling splitters named "10-fold", "stratified 10-fold", "5x10-fold" or "loo".

    Leave-one-out has one partition, so it is neither stratified nor repeated.
    """
    stratify = require_flag("stratify", stratify)
    repeats = require_count("repeats", repeats, 1, MAX_SPLITS // 2)
    if isinstance(ks, str) or not isinstance(ks, Iterable):
        raise InputError(f"k_sweep takes a list as ks, not {ks!r}; write k_sweep([{ks!r}]).")
    prefix = ("stratified " if stratify else "") + (f"{repeats}x" if repeats > 1 else "")
    schemes = {}
    for count, k in enumerate(ks):
        if count == MAX_ENTRIES:
            raise InputError(f"ks has over {MAX_ENTRIES:,} values, which is the limit; use fewer.")
        if isinstance(k, str) and k == "loo":
            schemes["loo"] = ms.LeaveOneOut()
        elif isinstance(k, Integral) and int(k) >= 2:
            schemes[f"{prefix}{k}-fold"] = _k_fold(int(k), stratify, repeats)
        else:
            raise InputError(f"K={k!r} is not allowed; use a whole number from 2 to n, or 'loo'.")
    return schemes


def _k_fold(k: int, stratify: bool, repeats: int) -> Any:
    if repeats > 1:
        repeated = ms.RepeatedStratifiedKFold if stratify else ms.RepeatedKFold
        return repeated(n_splits=k, n_repeats=repeats)
    return (ms.StratifiedKFold if stratify else ms.KFold)(k, shuffle=True)


def fold_count(cv: Any) -> int | None:
    if isinstance(cv, REPEATED):
        return int(cv.cvargs["n_splits"])
    return int(cv.n_splits) if isinstance(cv, K_FOLDS) else None


def repeat_count(cv: Any) -> int:
    return int(cv.n_repeats) if isinstance(cv, REPEATED) else 1


def family(cv: Any) -> str:
    name = FAMILIES.get(type(cv), type(cv).__name__)
    if type(cv) in (ms.KFold, ms.StratifiedKFold) and not cv.shuffle:
        return f"unshuffled {name}"
    return f"{repeat_count(cv)}x {name}" if repeat_count(cv) > 1 else name


def count_splits(cv: Any, sample: Samples) -> int:
    """Count one sample's splits; a splitter that cannot say is run to just past the limit."""
    arguments = split_arguments(cv, sample, 0)
    if is_trusted(cv):
        return int(cv.get_n_splits(*arguments))
    with isolated(0):
        cv = seeded(copy.deepcopy(cv), 0)
        if hasattr(cv, "get_n_splits"):
            return int(cv.get_n_splits(*arguments))
        return sum(1 for _ in islice(cv.split(*arguments), MAX_SPLITS + 1))


def split_arguments(cv: Any, samples: Samples, sample: int) -> tuple[Any, Any, Any]:
    groups = samples.groups_of(sample) if samples.groups is not None and uses_groups(cv) else None
    X = samples.X[sample]
    return X if is_trusted(cv) else copied(X), samples.targets(sample), copied(groups)


def obstacle(cv: Any, sample: Samples) -> str | None:
    n, k = sample.n, fold_count(cv)
    if k is not None and k > n:
        return f"needs {k} folds but n={n}; use at most {n}, or 'loo'"
    if isinstance(cv, STRATIFIED) and sample.classes is None:
        return "stratifies by class, but the task is regression; use an unstratified splitter"
    if type(cv).__module__.startswith("sklearn.") and uses_groups(cv) and sample.groups is None:
        return "needs groups, but the generator draws none; use one that does, such as Clustered"
    if type(cv) in SIZED_BY_N_ALONE:
        try:
            next(seeded(cv, 0).split(np.empty((n, 1))))
        except ValueError as error:
            return f"cannot split n={n} rows ({str(error).rstrip('.')}); change it, or raise n"
    count = count_splits(cv, sample)
    if count > MAX_SPLITS:
        return (
            f"needs {count:,} fits for each sample at n={n}, and the limit is {MAX_SPLITS:,}; "
            "use Monte Carlo splitting, such as ShuffleSplit(200, test_size=...), instead"
        )
    if isinstance(cv, ms.LeavePOut):
        return too_many_rows(count, cv.p, sample)
    return too_many_rows(count if isinstance(cv, AT_RANDOM) else repeat_count(cv), n, sample)


def too_many_rows(sets: int, rows: int, sample: Samples) -> str | None:
    """Say why so many sets of so many rows cannot be held for one sample."""
    if sets * rows <= (most := most_split_rows(sample.n_classes)):
        return None
    return (
        f"makes {sets:,} sets of {rows:,} rows, and the limit is {most:,} rows in all; "
        "use fewer splits"
    )
