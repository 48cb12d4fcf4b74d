"""Which features a node tries, and in which order; the first of equally good cuts wins.

scikit-learn deals them from a deck with a xorshift generator, and neither is reset between nodes.
Until a constant feature is dealt, the deck after k nodes depends on the seed alone. So those decks
are tabulated once for all the folds, and a subtree of known size is passed over at no cost.
"""

import numpy as np

from cvstudy.fitting.shortcuts.trees.native import Pointer, large_step, phase, shifted, step
from cvstudy.fitting.shortcuts.trees.tables import Presorted, is_constant
from cvstudy.fitting.shortcuts.trees.workspace import Node, Rules, Work

# The cursor holds the decks in the table, the nodes dealt to, and the generator once off the table.
TABULATED, DEALT, STATE = range(3)
OFF_TABLE = -1


@step
def seed_decks(work: Work, p: int, seed: int) -> None:
    work.states[0], work.cursor[TABULATED] = max(seed, 1), 0
    for feature in range(p):
        work.decks[feature] = feature


@step
def start_dealing(work: Work) -> None:
    work.cursor[DEALT] = 0


@phase
def draw_features(table: Presorted, rules: Rules, work: Work, node: Node) -> int:
    """List in `drawn` the features to try that are not constant, and return their number."""
    p, dealt, rows = table.p, work.cursor[DEALT], shifted(work.rows, node.start)
    if dealt != OFF_TABLE:
        if work.cursor[TABULATED] <= dealt:
            _tabulate(work.decks, work.states, work.cursor[TABULATED], dealt, p, rules.max_features)
            work.cursor[TABULATED] = dealt + 1
        deck, meets_constant = shifted(work.decks, (dealt + 1) * p), False
        for k in range(rules.max_features):
            work.drawn[k] = feature = deck[p - 1 - k]
            meets_constant |= is_constant(table, feature, rows, node.size)
        if not meets_constant:
            work.cursor[DEALT] += 1
            return rules.max_features
        work.cursor[DEALT], work.cursor[STATE] = OFF_TABLE, work.states[dealt]
        for k in range(p):
            work.deck[k] = work.decks[dealt * p + k]
    return _deal_among_constants(table, rules, work, node)


@step
def pass_over(rules: Rules, work: Work, p: int, nodes: int) -> None:
    """Use up the draws of so many nodes with no constant feature."""
    if work.cursor[DEALT] != OFF_TABLE:
        work.cursor[DEALT] += nodes
        return
    for _ in range(nodes):
        work.cursor[STATE] = _deal(work.deck, p, rules.max_features, work.cursor[STATE])


@large_step
def _tabulate(decks: Pointer, states: Pointer, first: int, last: int, p: int, count: int) -> None:
    for node in range(first, last + 1):
        deck = shifted(decks, (node + 1) * p)
        for k in range(p):
            deck[k] = deck[k - p]
        states[node + 1] = _deal(deck, p, count, states[node])


@step
def _deal(deck: Pointer, p: int, count: int, state: int) -> int:
    """Move `count` random features to the end of the deck, the first of them last."""
    for k in range(count):
        state, top = _advanced(state), p - 1 - k
        pick = _below(state, top + 1)
        deck[top], deck[pick] = deck[pick], deck[top]
    return state


@step
def _deal_among_constants(table: Presorted, rules: Rules, work: Work, node: Node) -> int:
    """Deal until `max_features` have been seen, of which at least one is not constant.

    The deck reads: known constants that were dealt, the other known ones, those found here, the
    features yet to be dealt, and those to try. The node's children inherit its constants.
    """
    deck, state, rows = work.deck, work.cursor[STATE], shifted(work.rows, node.start)
    known, redealt, found, count = node.constants, 0, 0, 0
    while known + found + count < table.p and (
        redealt + found + count < rules.max_features or count == 0
    ):
        state = _advanced(state)
        pick = redealt + _below(state, table.p - count - found - redealt)
        if pick < known:
            place, redealt = redealt, redealt + 1
        else:
            pick += found
            if is_constant(table, deck[pick], rows, node.size):
                place, found = known + found, found + 1
            else:
                work.drawn[count] = deck[pick]
                place, count = table.p - 1 - count, count + 1
        deck[place], deck[pick] = deck[pick], deck[place]
    for k in range(known):
        deck[k] = work.constants[k]
    for k in range(known, known + found):
        work.constants[k] = deck[k]
    node.constants, work.cursor[STATE] = known + found, state
    return count


@step
def _advanced(state: int) -> int:
    state ^= (state << 13) & 0xFFFFFFFF
    state ^= state >> 17
    return state ^ ((state << 5) & 0xFFFFFFFF)


@step
def _below(state: int, bound: int) -> int:
    return int(np.int64(np.uint32(state & 0x7FFFFFFF) % np.uint32(bound)))
