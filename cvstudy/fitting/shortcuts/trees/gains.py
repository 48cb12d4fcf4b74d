"""The gain of every cut of one feature, quickly and so only up to rounding.

gains[k] is that of sending the first k rows left, plus a constant of the node.
"""

import math

from cvstudy.fitting.shortcuts.trees.native import Pointer, phase, shifted, step
from cvstudy.fitting.shortcuts.trees.ordering import sorted_rows
from cvstudy.fitting.shortcuts.trees.tables import EPSILON, SAME, Table
from cvstudy.fitting.shortcuts.trees.workspace import (
    ENTROPY,
    FIRST,
    GINI,
    SQUARED_ERROR,
    SQUARES,
    WEIGHT,
    Node,
    Rules,
    Work,
)

# The gain of a cut that is not allowed.
BARRED = -math.inf
# Neither a gain nor scikit-learn's merit is off by more than this many roundings a row.
ROUNDINGS = 64


@step
def rounding_margin(rules: Rules, work: Work, size: int) -> float:
    scale: float = work.total[SQUARES if rules.criterion == SQUARED_ERROR else WEIGHT]
    return ROUNDINGS * EPSILON * (size + 4) * scale


@step
def _is_a_variance(rules: Rules) -> bool:
    """With two classes, the Gini impurity is twice the variance of either's indicator."""
    return rules.has_counts and rules.width <= 2 and rules.criterion != ENTROPY


@step
def prepare_gains(rules: Rules, work: Work, rows: Pointer, size: int) -> None:
    """Do the work that all of a node's features share."""
    if _is_a_variance(rules):
        weight, mean = int(work.total[WEIGHT]), work.total[FIRST] / work.total[WEIGHT]
        for k in range(size):
            own = shifted(work.amounts, rows[k] * rules.amounts)
            work.centred[rows[k]] = own[FIRST] - own[WEIGHT] * mean
        for left in range(1, weight):
            work.scale[left] = work.inverse[left] + work.inverse[weight - left]


@phase
def bound_gains(table: Table, rules: Rules, work: Work, node: Node, draws: int) -> int:
    """Set `bounds` to each drawn feature's greatest gain, barred or not, and return the leader."""
    size = node.size
    if not _is_a_variance(rules):
        for draw in range(draws):
            rows = sorted_rows(table, rules, work, node, draw)
            work.bounds[draw] = _class_gains(table, rules, work, rows, size)
    elif work.total[WEIGHT] == size:
        for draw in range(draws):
            rows = sorted_rows(table, rules, work, node, draw)
            work.bounds[draw] = _most_unweighted_gain(work, rows, size)
    else:
        for draw in range(draws):
            rows = sorted_rows(table, rules, work, node, draw)
            work.bounds[draw] = _variance_gains(work, rows, size, False)
    leader, most = 0, BARRED
    for draw in range(draws):
        leader = draw if work.bounds[draw] > most else leader
        most = _larger(most, work.bounds[draw])
    return leader


@phase
def find_gains(
    table: Table, rules: Rules, work: Work, feature: int, rows: Pointer, size: int
) -> float:
    """Fill in the gains of rows that are sorted by this feature, and return the greatest."""
    if _is_a_variance(rules):
        most = _variance_gains(work, rows, size, True)
    else:
        most = _class_gains(table, rules, work, rows, size)
    if table.has_ties[feature] or rules.min_leaf > 1:
        values = shifted(table.X, feature * table.n)
        return _bar_cuts(values, rules.min_leaf, rows, size, work.gains)
    return most


@step
def _larger(a: float, b: float) -> float:
    return a if a > b else b


@step
def _variance_gains(work: Work, rows: Pointer, size: int, keep: bool) -> float:
    """The gain is d²·(1/w_left + 1/w_right), where d is either side's sum of w·(y − mean).

    So the rows are read from both ends at once, and neither sum waits for the other.
    """
    most, front, back, front_weight, back_weight = 0.0, 0.0, 0.0, 0, 0
    for k in range(size >> 1):
        first, last = rows[k], rows[size - 1 - k]
        front, front_weight = front + work.centred[first], front_weight + work.counts[first]
        back, back_weight = back + work.centred[last], back_weight + work.counts[last]
        early = front * front * work.scale[front_weight]
        late = back * back * work.scale[back_weight]
        if keep:
            work.gains[k + 1], work.gains[size - 1 - k] = early, late
        most = _larger(most, _larger(early, late))
    return most


@step
def _most_unweighted_gain(work: Work, rows: Pointer, size: int) -> float:
    """The same in half the time, since both ends then have the same weight."""
    most, front, back = 0.0, 0.0, 0.0
    for k in range(size >> 1):
        front += work.centred[rows[k]]
        back += work.centred[rows[size - 1 - k]]
        most = _larger(most, _larger(front * front, back * back) * work.scale[k + 1])
    return most


@step
def _class_gains(table: Table, rules: Rules, work: Work, rows: Pointer, size: int) -> float:
    """The gain is the sum of both sides' purities, and one row more changes one class's term.

    With class weights c that add up to w, purity is Σc²/w for Gini and Σc·log c − w·log w for
    entropy. The right sides are built from the end, so that nothing is lost by cancellation.
    """
    for label in range(rules.width):
        work.left[label] = work.right[label] = 0.0
    left = right = (0.0, 0.0)
    gains, on_the_right = work.gains, work.centred
    for k in range(1, size):
        left = _with_row(table, rules, work, rows[k - 1], work.left, left)
        right = _with_row(table, rules, work, rows[size - k], work.right, right)
        gains[k], on_the_right[size - k] = _purity(rules, work, left), _purity(rules, work, right)
    most = BARRED
    for k in range(1, size):
        gains[k] += on_the_right[k]
        most = _larger(most, gains[k])
    return most


@step
def _with_row(
    table: Table, rules: Rules, work: Work, row: int, classes: Pointer, side: tuple[float, float]
) -> tuple[float, float]:
    """Return a side's weight and the sum of its classes' terms, after it has gained a row."""
    label, weight = int(table.y[row]), work.amounts[row * rules.amounts + WEIGHT]
    before = classes[label]
    after = classes[label] = before + weight
    if rules.criterion == GINI:
        change = weight * (before + after)
    else:
        change = _x_log_x(rules, work, after) - _x_log_x(rules, work, before)
    return side[0] + weight, side[1] + change


@step
def _purity(rules: Rules, work: Work, side: tuple[float, float]) -> float:
    weight, terms = side
    return terms / weight if rules.criterion == GINI else terms - _x_log_x(rules, work, weight)


@step
def _x_log_x(rules: Rules, work: Work, x: float) -> float:
    if rules.has_counts:
        return float(work.x_log_x[int(x)])
    return x * math.log(x) if x > 0.0 else 0.0


@step
def _bar_cuts(values: Pointer, min_leaf: int, rows: Pointer, size: int, gains: Pointer) -> float:
    """Bar the cuts between equal values or too near an end, and return the greatest gain left."""
    for k in range(1, min_leaf):
        gains[k] = gains[size - k] = BARRED
    most, low = BARRED, values[rows[min_leaf - 1]]
    for k in range(min_leaf, size - min_leaf + 1):
        high, gain = values[rows[k]], gains[k]
        gains[k] = gain = gain if high > low + SAME else BARRED
        most, low = _larger(most, gain), high
    return most
