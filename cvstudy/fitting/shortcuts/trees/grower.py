"""Grow as much of one tree as the asked points need, depth first and left first.

A node that no point reaches matters only through the features that it draws. It is ignored if it
comes after the last point, and passed over if the number of its splits is known. Otherwise it is
grown like any other.
"""

import numpy as np

from cvstudy.fitting.shortcuts.trees.criteria import impurity, sum_rows, sum_sides
from cvstudy.fitting.shortcuts.trees.cuts import NO_CUT, best_cut
from cvstudy.fitting.shortcuts.trees.feature_draws import draw_features, pass_over, start_dealing
from cvstudy.fitting.shortcuts.trees.native import Pointer, large_step, phase, shifted, step
from cvstudy.fitting.shortcuts.trees.ordering import (
    SORT_COST,
    hand_down,
    has_all_lists,
    mark_side,
    sort_node,
    sorted_rows,
    swap_into_sides,
    thin_to_both_orders,
)
from cvstudy.fitting.shortcuts.trees.tables import EPSILON, Presorted, has_twins
from cvstudy.fitting.shortcuts.trees.workspace import (
    COUNTED,
    FIRST,
    LEAF,
    SEARCHED,
    SQUARED_ERROR,
    WEIGHT,
    Node,
    Rules,
    Work,
)


@large_step
def grow(
    table: Presorted,
    rules: Rules,
    work: Work,
    points: Pointer,
    size: int,
    asked: int,
    same_rows: bool,
) -> int:
    """Set `leaf` and `values` for asked[:asked], and return the number of leaves that they reach.

    The tree is that of rows[:size], whose amounts and counts are set. With `same_rows`, the last
    tree that had a split was grown on them too, and the root's sorted lists are used again.
    """
    start_dealing(work)
    sum_rows(rules, work, work.rows, size, work.total)
    root, whole_weight = work.stack[0], work.total[WEIGHT]
    root.start, root.size, root.first, root.stop = 0, size, 0, asked
    root.depth, root.constants, root.impurity = 0, 0, impurity(rules, work.total)
    root.is_sorted = same_rows and has_all_lists(table, rules, size)
    root.fate = _fate(table, rules, work, root, asked)
    waiting, leaves = 1, 0
    while waiting and work.stack[waiting - 1].first < asked:
        waiting -= 1
        node = work.stack[waiting]
        if node.fate == COUNTED:
            pass_over(rules, work, table.p, node.size - 1)
        elif node.fate == SEARCHED or node.first < node.stop:
            if node.depth:
                sum_rows(rules, work, shifted(work.rows, node.start), node.size, work.total)
            following = work.stack[waiting + 1]
            if node.fate == SEARCHED and _split(
                table, rules, work, points, node, following, whole_weight, asked
            ):
                waiting += 2
            else:
                _make_leaf(rules, work, node, leaves)
                leaves += 1
    return leaves


@step
def _fate(table: Presorted, rules: Rules, work: Work, node: Node, asked: int) -> int:
    """A regression tree with no limits splits until each row is alone, unless two nearly tie."""
    size, room = node.size, rules.max_depth - node.depth
    if node.first == asked or room == 0 or size < rules.min_split or node.impurity <= EPSILON:
        return LEAF
    is_full = rules.criterion == SQUARED_ERROR and rules.min_split == 2 and room >= size - 1
    if node.first == node.stop and is_full:
        return SEARCHED if has_twins(table, shifted(work.rows, node.start), size) else COUNTED
    return SEARCHED


@phase
def _split(
    table: Presorted,
    rules: Rules,
    work: Work,
    points: Pointer,
    node: Node,
    left: Node,
    whole_weight: float,
    asked: int,
) -> bool:
    """Turn the node into its right child and fill in `left`, unless it has no cut worth making."""
    start, size, depth = node.start, node.size, node.depth
    draws = draw_features(table, rules, work, node)
    if size == 2:
        draws = thin_to_both_orders(table, work, node, draws)
    if not node.is_sorted:
        sort_node(table, rules, work, node, draws)
    draw, cut = best_cut(table, rules, work, node, draws) if draws else (0, NO_CUT)
    if cut == NO_CUT:
        return False
    ordered = sorted_rows(table, rules, work, node, draw)
    _part_rows(rules, work, node, ordered, sorted_rows(table, rules, work, node, draws - 1), cut)
    sum_sides(rules, work, shifted(work.rows, start), cut, size)
    on_left, on_right = impurity(rules, work.left), impurity(rules, work.right)
    if _improvement(work, node.impurity, on_left, on_right, whole_weight) + EPSILON < 0.0:
        return False
    middle = _part_points(table, work, points, node, work.drawn[draw], ordered, cut)

    left.start, left.size, left.first, left.stop = start, cut, node.first, middle
    left.depth, left.constants, left.impurity = depth + 1, node.constants, on_left
    right = node
    right.start, right.size, right.first = start + cut, size - cut, middle
    right.depth, right.impurity = depth + 1, on_right
    for child in (left, right):
        child.fate = _fate(table, rules, work, child, asked)
        child.is_sorted = (
            child.fate == SEARCHED
            and has_all_lists(table, rules, child.size)
            and SORT_COST * (child.size + 2) > size
        )
        if child.is_sorted:
            mark_side(work, ordered, size, cut, child.start == start)
            hand_down(table, work, start, size, child)
    return True


@step
def _part_rows(
    rules: Rules, work: Work, node: Node, ordered: Pointer, last_sorted: Pointer, cut: int
) -> None:
    rows = shifted(work.rows, node.start)
    if rules.has_counts and rules.criterion != SQUARED_ERROR:
        # Whole numbers have the same sum in any order.
        for k in range(node.size):
            rows[k] = ordered[k]
    else:
        mark_side(work, ordered, node.size, cut, True)
        swap_into_sides(work, last_sorted, node.size, rows)


@step
def _improvement(work: Work, before: float, left: float, right: float, whole: float) -> float:
    """It is never negative but by rounding, and scikit-learn then makes a leaf."""
    weight: float = work.total[WEIGHT]
    drop: float = before - work.right[WEIGHT] / weight * right - work.left[WEIGHT] / weight * left
    return weight / whole * drop


@step
def _part_points(
    table: Presorted,
    work: Work,
    points: Pointer,
    node: Node,
    feature: int,
    ordered: Pointer,
    cut: int,
) -> int:
    """Put first the points that go left, and return where the others begin."""
    values, middle = shifted(table.X, feature * table.n), int(node.first)
    threshold = np.float64(values[ordered[cut - 1]]) / 2 + np.float64(values[ordered[cut]]) / 2
    for k in range(node.first, node.stop):
        point = work.asked[k]
        work.asked[k], work.asked[middle] = work.asked[middle], point
        middle += points[point * table.p + feature] <= threshold
    return middle


@step
def _make_leaf(rules: Rules, work: Work, node: Node, leaf: int) -> None:
    for k in range(rules.width):
        work.values[leaf * rules.width + k] = work.total[FIRST + k] / work.total[WEIGHT]
    for k in range(node.first, node.stop):
        work.leaf[work.asked[k]] = leaf
