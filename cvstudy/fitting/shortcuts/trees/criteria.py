"""Sums and impurities in scikit-learn's very arithmetic, since its rounding decides between ties.

Any two rows can be parted equally well by every feature, so such ties are in every deep tree.
"""

import math

from cvstudy.fitting.shortcuts.trees.native import Pointer, phase, shifted, step
from cvstudy.fitting.shortcuts.trees.workspace import (
    FIRST,
    GINI,
    LANES,
    SQUARED_ERROR,
    SQUARES,
    WEIGHT,
    Rules,
    Work,
)

LOG_2 = math.log(2.0)


@step
def weigh(rules: Rules, work: Work, row: int, y: float, weight: float) -> None:
    """Set a row's amounts."""
    own = shifted(work.amounts, row * rules.amounts)
    own[WEIGHT] = weight
    if rules.criterion == SQUARED_ERROR:
        own[FIRST], own[SQUARES] = weight * y, weight * y * y
    else:
        own[FIRST + int(y)] = weight


@step
def forget_classes(rules: Rules, work: Work, n: int) -> None:
    """Clear the amounts for another sample, whose rows are in other classes."""
    for at in range(n * rules.amounts):
        work.amounts[at] = 0.0


@step
def _run(
    rules: Rules, work: Work, rows: Pointer, count: int, sign: int, base: Pointer, sums: Pointer
) -> None:
    """Add `count` rows to `base` going forwards, or take them away going backwards."""
    for lane in range(0, rules.amounts, LANES):
        a, b, c, d = base[lane], base[lane + 1], base[lane + 2], base[lane + 3]
        for k in range(count):
            own = shifted(work.amounts, rows[sign * k] * rules.amounts + lane)
            a, b, c, d = a + sign * own[0], b + sign * own[1], c + sign * own[2], d + sign * own[3]
        sums[lane], sums[lane + 1], sums[lane + 2], sums[lane + 3] = a, b, c, d


@step
def sum_rows(rules: Rules, work: Work, rows: Pointer, count: int, sums: Pointer) -> None:
    _run(rules, work, rows, count, 1, work.zeros, sums)


@step
def is_summed_from_the_end(previous: int, cut: int, size: int) -> bool:
    """Moving from one cut to the next, scikit-learn starts again from the end if that is nearer."""
    return cut - previous > size - cut


@step
def extend_left(rules: Rules, work: Work, rows: Pointer, previous: int, cut: int) -> None:
    base = work.left if previous else work.zeros
    _run(rules, work, shifted(rows, previous), cut - previous, 1, base, work.left)


@step
def left_from_the_end(rules: Rules, work: Work, rows: Pointer, cut: int, size: int) -> None:
    _run(rules, work, shifted(rows, size - 1), size - cut, -1, work.total, work.left)


@step
def sum_right(rules: Rules, work: Work) -> None:
    for lane in range(0, rules.amounts, LANES):
        for at in range(LANES):
            work.right[lane + at] = work.total[lane + at] - work.left[lane + at]


@phase
def sum_sides(rules: Rules, work: Work, rows: Pointer, cut: int, size: int) -> None:
    """Sum the sides of the chosen cut afresh. Squares are always added from the front."""
    from_the_end = is_summed_from_the_end(0, cut, size)
    if not from_the_end or rules.criterion == SQUARED_ERROR:
        extend_left(rules, work, rows, 0, cut)
    if from_the_end:
        squares = work.left[SQUARES]
        left_from_the_end(rules, work, rows, cut, size)
        if rules.criterion == SQUARED_ERROR:
            work.left[SQUARES] = squares
    sum_right(rules, work)


@step
def impurity(rules: Rules, sums: Pointer) -> float:
    weight: float = sums[WEIGHT]
    if rules.criterion == SQUARED_ERROR:
        mean: float = sums[FIRST] / weight
        return float(sums[SQUARES] / weight - mean * mean)
    result = 0.0
    if rules.criterion == GINI:
        for label in range(rules.width):
            result += sums[FIRST + label] * sums[FIRST + label]
        return 1.0 - result / (weight * weight)
    for label in range(rules.width):
        if sums[FIRST + label] > 0.0:
            share = sums[FIRST + label] / weight
            result -= share * (math.log(share) / LOG_2)
    return result


@step
def merit(rules: Rules, work: Work) -> float:
    """Return the number by which scikit-learn ranks the cut whose sums are in `left`."""
    left, right = work.left, work.right
    sum_right(rules, work)
    if rules.criterion == SQUARED_ERROR:
        on_left = left[FIRST] * left[FIRST] / left[WEIGHT]
        return float(on_left + right[FIRST] * right[FIRST] / right[WEIGHT])
    return float(-right[WEIGHT] * impurity(rules, right) - left[WEIGHT] * impurity(rules, left))
