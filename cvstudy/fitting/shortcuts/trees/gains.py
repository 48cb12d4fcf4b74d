"""The gain of every cut of one feature, quickly and so only up to rounding.

gains[k] is that of sending the first k rows left, plus a constant of the node.
"""

import math

from cvstudy.fitting.shortcuts.trees.native import Pointer, phase, shifted, step
from cvstudy.fitting.shortcuts.trees.ordering import sorted_rows
from cvstudy.fitting.shortcuts.trees.tables import EPSILON, SAME, Presorted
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
def _is_a_variance(rules: Rules) -> bool:
    """With two classes, the Gini impurity is twice the variance of either's indicator."""
    return rules.has_counts and rules.width <= 2 and rules.criterion != ENTROPY


@step
def prepare_gains(table: Presorted, rules: Rules, work: Work, rows: Pointer, size: int) -> float:
    """Do the work that a node's features share. Return the most that rounding could move a gain."""
    if _is_a_variance(rules):
        lightest = 1.0
        _centre(rules, work, rows, size)
    else:
        lightest = _tally(table, rules, work, rows, size)
    scale: float = work.total[SQUARES if rules.criterion == SQUARED_ERROR else WEIGHT]
    if rules.criterion == GINI and not rules.has_counts:
        # The right side's squares are found by subtraction, and then divided by its weight.
        scale *= scale / lightest
    return ROUNDINGS * EPSILON * (size + 4) * scale


@step
def _centre(rules: Rules, work: Work, rows: Pointer, size: int) -> None:
    weight, mean = int(work.total[WEIGHT]), work.total[FIRST] / work.total[WEIGHT]
    for k in range(size):
        own = shifted(work.amounts, rows[k] * rules.amounts)
        work.addends[rows[k]] = own[FIRST] - own[WEIGHT] * mean
    for left in range(1, weight):
        work.scale[left] = work.inverse[left] + work.inverse[weight - left]


@step
def _tally(table: Presorted, rules: Rules, work: Work, rows: Pointer, size: int) -> float:
    """Count each class's rows, note the weight of one, and return the least such weight."""
    in_node, lightest = shifted(work.tallies, rules.width), math.inf
    for label in range(rules.width):
        in_node[label], work.units[label] = 0, 1.0
    for k in range(size):
        row = rows[k]
        work.labels[row] = label = int(table.y[row])
        work.addends[row] = work.amounts[row * rules.amounts + WEIGHT]
        in_node[label] += work.counts[row]
    for label in range(rules.width):
        if in_node[label]:
            work.units[label] = work.total[FIRST + label] / in_node[label]
            lightest = min(lightest, work.units[label])
    return lightest


@phase
def bound_gains(table: Presorted, rules: Rules, work: Work, node: Node, draws: int) -> int:
    """Set `bounds` to each drawn feature's greatest gain, barred or not, and return the leader."""
    size = node.size
    if not _is_a_variance(rules):
        for draw in range(draws):
            rows = sorted_rows(table, rules, work, node, draw)
            work.bounds[draw] = _class_gains(rules, work, rows, size)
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
    table: Presorted, rules: Rules, work: Work, feature: int, rows: Pointer, size: int
) -> float:
    """Fill in the gains of rows that are sorted by this feature, and return the greatest."""
    if _is_a_variance(rules):
        most = _variance_gains(work, rows, size, True)
    else:
        most = _class_gains(rules, work, rows, size)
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
        front, front_weight = front + work.addends[first], front_weight + work.counts[first]
        back, back_weight = back + work.addends[last], back_weight + work.counts[last]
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
        front += work.addends[rows[k]]
        back += work.addends[rows[size - 1 - k]]
        most = _larger(most, _larger(front * front, back * back) * work.scale[k + 1])
    return most


@step
def _class_gains(rules: Rules, work: Work, rows: Pointer, size: int) -> float:
    """The gain is the sum of both sides' purities, and a row that moves changes one class's terms.

    If a side's classes weigh c = u·k, for k rows of weight u, and w in all, its purity is Σu²k²/w
    for Gini. For entropy it is Σu·k·log k − w·log w, less what is constant over both sides.
    """
    terms, on_left, in_node = work.terms, work.tallies, shifted(work.tallies, rules.width)
    most, left, right, left_weight = BARRED, 0.0, 0.0, 0.0
    for label in range(rules.width):
        on_left[label] = 0
        right += _factor(rules, work, label) * terms[in_node[label]]
    for k in range(1, size):
        row = rows[k - 1]
        label, factor = work.labels[row], _factor(rules, work, work.labels[row])
        before, whole = on_left[label], in_node[label]
        after = on_left[label] = before + work.counts[row]
        left += factor * (terms[after] - terms[before])
        right += factor * (terms[whole - after] - terms[whole - before])
        left_weight += work.addends[row]
        right_weight = work.total[WEIGHT] - left_weight
        if rules.criterion == GINI:
            gain = (left * right_weight + right * left_weight) / (left_weight * right_weight)
        elif rules.has_counts:
            gain = left + right - terms[int(left_weight)] - terms[int(right_weight)]
        else:
            gain = left + right - _x_log_x(left_weight) - _x_log_x(right_weight)
        work.gains[k], most = gain, _larger(most, gain)
    return most


@step
def _factor(rules: Rules, work: Work, label: int) -> float:
    unit: float = work.units[label]
    return unit * unit if rules.criterion == GINI else unit


@step
def _x_log_x(x: float) -> float:
    return x * math.log(x)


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
