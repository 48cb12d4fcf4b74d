"""A node's rows in the order of each feature, without comparing any values.

`lists` has three parts of n·p: for nodes at odd depths, at even depths, and for the root. A node's
lists lie end to end from p·start, so its children's take the same span of the other part.
"""

from cvstudy.fitting.shortcuts.trees.native import Pointer, bits_set, phase, shifted, step
from cvstudy.fitting.shortcuts.trees.tables import Presorted
from cvstudy.fitting.shortcuts.trees.workspace import Node, Rules, Work

# Sorting a row by its rank costs as much as reading this many rows of a sorted list.
SORT_COST = 4


@step
def has_all_lists(table: Presorted, rules: Rules, size: int) -> bool:
    """Say whether handing down every feature's list beats sorting just those that are drawn."""
    return size > 2 and SORT_COST * rules.max_features >= 2 * table.p


@step
def _lists_at(table: Presorted, work: Work, start: int, depth: int) -> Pointer:
    part = depth & 1 if depth else 2
    return shifted(work.lists, table.p * (part * table.n + start))


@step
def sorted_rows(table: Presorted, rules: Rules, work: Work, node: Node, draw: int) -> Pointer:
    """Return the node's rows in the order of the feature `drawn[draw]`."""
    slot = work.drawn[draw] if has_all_lists(table, rules, node.size) else draw
    return shifted(_lists_at(table, work, node.start, node.depth), slot * node.size)


@step
def thin_to_both_orders(table: Presorted, work: Work, node: Node, draws: int) -> int:
    """Two rows have two orders, so only the first feature drawn with each can win."""
    a, b = work.rows[node.start], work.rows[node.start + 1]
    for draw in range(1, draws):
        rank = shifted(table.rank, work.drawn[0] * table.n)
        other = shifted(table.rank, work.drawn[draw] * table.n)
        if (other[a] < other[b]) != (rank[a] < rank[b]):
            work.drawn[1] = work.drawn[draw]
            return 2
    return min(draws, 1)


@phase
def sort_node(table: Presorted, rules: Rules, work: Work, node: Node, draws: int) -> None:
    n, size, rows = table.n, node.size, shifted(work.rows, node.start)
    lists = _lists_at(table, work, node.start, node.depth)
    has_all, is_large = has_all_lists(table, rules, size), SORT_COST * size > n
    if is_large:
        for row in range(n):
            work.marks[row] = 0
        for k in range(size):
            work.marks[rows[k]] = 1
    for slot in range(table.p if has_all else draws):
        at, into = (slot if has_all else work.drawn[slot]) * n, shifted(lists, slot * size)
        if is_large:
            _keep_marked(shifted(table.order, at), n, work.marks, into, size)
        elif size * size <= 16 + n // 16:
            _sort_few(shifted(table.rank, at), rows, size, work.below, into)
        else:
            _sort_by_bits(shifted(table.rank, at), n, rows, size, work, into)


@step
def _keep_marked(source: Pointer, length: int, marks: Pointer, into: Pointer, size: int) -> None:
    """Copy the `size` marked rows. To spare a branch, the others are written and overwritten."""
    beyond, kept = into[size], 0
    for k in range(length):
        into[kept] = row = source[k]
        kept += marks[row]
    into[size] = beyond


@step
def _sort_few(rank: Pointer, rows: Pointer, size: int, ranks: Pointer, into: Pointer) -> None:
    """A row's place is the number of lower ranks."""
    for k in range(size):
        ranks[k] = rank[rows[k]]
    for k in range(size):
        place = 0
        for other in range(size):
            place += ranks[other] < ranks[k]
        into[place] = rows[k]


@step
def _sort_by_bits(
    rank: Pointer, n: int, rows: Pointer, size: int, work: Work, into: Pointer
) -> None:
    """The same, with a bit set for each rank, so that 64 are counted at once."""
    bits, below, words = work.bits, work.below, (n + 63) >> 6
    for word in range(words):
        bits[word] = 0
    for k in range(size):
        own = rank[rows[k]]
        bits[own >> 6] |= 1 << (own & 63)
    so_far = 0
    for word in range(words):
        below[word] = so_far
        so_far += bits_set(bits[word])
    for k in range(size):
        row = rows[k]
        word, lower = rank[row] >> 6, (1 << (rank[row] & 63)) - 1
        into[below[word] + bits_set(bits[word] & lower)] = row


@step
def mark_side(work: Work, ordered: Pointer, size: int, cut: int, is_left: bool) -> None:
    for k in range(size):
        work.marks[ordered[k]] = (k < cut) == is_left


@step
def hand_down(table: Presorted, work: Work, start: int, size: int, child: Node) -> None:
    """Make the lists of a child, whose rows are marked, in one pass over all of its parent's."""
    source = _lists_at(table, work, start, child.depth - 1)
    into = _lists_at(table, work, child.start, child.depth)
    _keep_marked(source, table.p * size, work.marks, into, table.p * child.size)


@step
def swap_into_sides(work: Work, ordered: Pointer, size: int, into: Pointer) -> None:
    """Arrange rows as scikit-learn does, since each child will sum them in that order.

    It looks at the first row not yet placed, and swaps one that goes right with the last such row.
    """
    front, back, row = 0, size, ordered[0]
    for _ in range(size):
        goes_left = work.marks[row]
        back -= 1 - goes_left
        into[front if goes_left else back] = row
        front += goes_left
        row = ordered[front if goes_left else back]
