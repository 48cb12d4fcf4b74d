"""Paired comparisons, over the replicates where both sides succeeded."""

import numpy as np
import pandas as pd

from cvstudy.analysis.accuracy import bias, mse, variance
from cvstudy.analysis.cells import Cells, case_keys, numbered, paired, references
from cvstudy.analysis.statistics import Statistic, with_errors
from cvstudy.core.arrays import IntArray
from cvstudy.errors import InputError, require_choice


def compare(cells: Cells, a: str, b: str) -> pd.DataFrame:
    """Compare two schemes in every scenario, or two learners under every scheme."""
    schemes, learners = (list(cells.table[name].unique()) for name in ("scheme", "learner"))
    of_learners = a in learners and not (a in schemes and b in schemes)
    factor = "learner" if of_learners else "scheme"
    for name in (a, b):
        require_choice(factor, name, learners if of_learners else schemes)
    shared = cells.keys_without("learner") if of_learners else case_keys(cells.keys)
    group = numbered(cells.table, shared)
    first, second = (np.flatnonzero(cells.trait(factor) == name) for name in (a, b))
    _, in_first, in_second = np.intersect1d(group[first], group[second], return_indices=True)
    if not len(in_first):
        raise InputError(
            f"{a!r} and {b!r} never ran on the same samples, which a comparison needs; "
            "put both in one Study."
        )
    return _compared(cells, first[in_first], second[in_second], factor, shared)


def comparisons(cells: Cells) -> pd.DataFrame:
    """Compare every scheme with the reference, and each K with the one below it in its family."""
    reference = references(cells)
    others = np.flatnonzero(reference != np.arange(len(cells)))
    larger, smaller = _neighbours_in_k(cells)
    a, b = np.concatenate([others, larger]), np.concatenate([reference[others], smaller])
    if not len(a):
        raise InputError("There is only one scheme to compare; add another to Study(schemes=...).")
    shared = case_keys(cells.keys)
    table = _compared(cells, a, b, "scheme", shared)
    table.insert(len(shared), "kind", ["reference"] * len(others) + ["next K"] * len(larger))
    return table


def _neighbours_in_k(cells: Cells) -> tuple[IntArray, IntArray]:
    family = numbered(cells.table, [*case_keys(cells.keys), "family"])
    k = cells.k(np.nan)
    order = np.lexsort([k, family])
    steps = (np.diff(family[order]) == 0) & (np.diff(k[order]) > 0)
    return order[1:][steps], order[:-1][steps]


def _compared(
    cells: Cells, first: IntArray, second: IntArray, factor: str, shared: list[str]
) -> pd.DataFrame:
    a, b = paired(cells.take(first), cells.take(second))
    return a.table[shared].assign(
        a=a.table[factor],
        b=b.table[factor],
        k_a=a.table["k"],
        k_b=b.table["k"],
        replicates=a.segments.sizes,
        **with_errors(
            bias_diff=_bias_difference(a, b, same_truth=factor == "scheme"),
            variance_ratio=variance(a) / variance(b),
            mse_ratio=_mse_ratio(a, b, "conditional"),
            mse_expected_ratio=_mse_ratio(a, b, "expected"),
        ),
        heavy_tail=a.heavy_tail | b.heavy_tail,
    )


def _bias_difference(a: Cells, b: Cells, same_truth: bool) -> Statistic:
    if same_truth:
        return a.mean(a["estimate"], "estimate") - b.mean(b["estimate"], "estimate")
    return bias(a) - bias(b)


def _mse_ratio(a: Cells, b: Cells, target: str) -> Statistic:
    above, below = mse(a, target), mse(b, target)
    return (above / below).only((above.value >= 0) & (below.value > 0))
