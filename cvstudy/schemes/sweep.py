"""The sweep over K."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from sklearn import model_selection as ms

from cvstudy.errors import InputError, require_count


def k_sweep(ks: Iterable[int | str], stratify: bool = False, repeats: int = 1) -> dict[str, Any]:
    """Return shuffling splitters named "10-fold", "stratified 10-fold", "5x10-fold" or "loo".

    Leave-one-out has one partition, so it is neither stratified nor repeated.
    """
    require_count("repeats", repeats, 1)
    if isinstance(ks, str) or not isinstance(ks, Iterable):
        raise InputError(f"k_sweep takes a list, not {ks!r}; write k_sweep([{ks!r}]).")
    prefix = ("stratified " if stratify else "") + (f"{repeats}x" if repeats > 1 else "")
    schemes = {}
    for k in ks:
        if k == "loo":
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
