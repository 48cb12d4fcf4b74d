"""A node's rows in the order of each feature, without comparing any values.

`lists` has three parts of n·p: for nodes at odd depths, at even depths, and for the root. A node's
lists lie end to end from p·start, so its children's take the same span of the other part.
"""

from cvstudy.fitting.shortcuts.trees.native import Pointer, bits_set, shifted, step
from cvstudy.fitting.shortcuts.trees.tables import Table
from cvstudy.fitting.shortcuts.trees.workspace import Node, Rules, Work

# Sorting a row by its rank costs as much as handing it down to a child this many times.
SORT_COST = 3


@step
def keeps_all_lists(table: Table, rules: Rules) -> bool:
    """Say whether handing down every feature's list beats sorting just those that are drawn."""
    return SORT_COST * rules.max_features >= table.p


@step
def _lists_at(table: Table, work: Work, start: int, depth: int) -> Pointer:
    part = depth & 1 if depth else 2
    return shifted(work.lists, table.p * (part * table.n + start))


@step
def sorted_rows(table: Table, rules: Rules, work: Work, node: Node, draw: int) -> Pointer:
    """Return the node's rows in the order of the feature `drawn[draw]`."""
    slot = work.drawn[draw] if keeps_all_lists(table, rules) else draw
    return shifted(_lists_at(table, work, node.start, node.depth), slot * node.size)


@step
def sort_node(table: Table, rules: Rules, work: Work, node: Node, draws: int) -> None:
    keeps_all, size = keeps_all_lists(table, rules), node.size
    lists, rows = _lists_at(table, work, node.start, node.depth), shifted(work.rows, node.start)
    for slot in range(table.p if keeps_all else draws):
        at = (slot if keeps_all else work.drawn[slot]) * table.n
        into = shifted(lists, slot * size)
        if node.depth == 0:
            _keep_counted(shifted(table.order, at), table.n, work.counts, into)
        elif size * size <= 16 + table.n // 16:
            _sort_few(shifted(table.rank, at), rows, size, work.below, into)
        else:
            _sort_by_bits(shifted(table.rank, at), table.n, rows, size, work, into)


@step
def _keep_counted(order: Pointer, n: int, counts: Pointer, into: Pointer) -> None:
    kept = 0
    for k in range(n):
        into[kept] = row = order[k]
        kept += counts[row] > 0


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
def mark_sides(work: Work, ordered: Pointer, size: int, cut: int) -> None:
    for k in range(size):
        work.goes_left[ordered[k]] = k < cut


@step
def hand_down(table: Table, work: Work, start: int, size: int, depth: int, cut: int) -> None:
    """Make both children's lists in one pass over all of their parent's."""
    source, into = _lists_at(table, work, start, depth), _lists_at(table, work, start, depth + 1)
    left, right = 0, table.p * cut
    for k in range(table.p * size):
        row = source[k]
        goes_left = work.goes_left[row]
        into[left if goes_left else right] = row
        left, right = left + goes_left, right + 1 - goes_left


@step
def swap_into_sides(work: Work, ordered: Pointer, size: int, into: Pointer) -> None:
    """Arrange rows as scikit-learn does, since each child will sum them in that order.

    It looks at the first row not yet placed, and swaps one that goes right with the last such row.
    """
    front, back, row = 0, size, ordered[0]
    for _ in range(size):
        goes_left = work.goes_left[row]
        back -= 1 - goes_left
        into[front if goes_left else back] = row
        front += goes_left
        row = ordered[front if goes_left else back]
