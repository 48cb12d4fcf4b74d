"""A node's best cut: quick gains rule out nearly all, and scikit-learn's merit ranks the rest."""

from cvstudy.fitting.shortcuts.trees.criteria import (
    extend_left,
    is_summed_from_the_end,
    left_from_the_end,
    merit,
)
from cvstudy.fitting.shortcuts.trees.gains import (
    BARRED,
    bound_gains,
    find_gains,
    prepare_gains,
)
from cvstudy.fitting.shortcuts.trees.native import Pointer, phase, shifted
from cvstudy.fitting.shortcuts.trees.ordering import sorted_rows
from cvstudy.fitting.shortcuts.trees.tables import Presorted
from cvstudy.fitting.shortcuts.trees.workspace import Node, Rules, Work

NO_CUT = 0


@phase
def best_cut(table: Presorted, rules: Rules, work: Work, node: Node, draws: int) -> tuple[int, int]:
    """Return which of the drawn features is cut, and how many rows go left.

    The feature with the highest bound on its gains goes first, to rule out the most others.
    """
    size = node.size
    margin = prepare_gains(table, rules, work, shifted(work.rows, node.start), size)
    leader = bound_gains(table, rules, work, node, draws)
    least_gain, most, best_draw, best = BARRED, BARRED, 0, NO_CUT
    for turn in range(-1, draws):
        draw = leader if turn < 0 else turn
        if turn == leader or work.bounds[draw] < least_gain:
            continue
        rows = sorted_rows(table, rules, work, node, draw)
        gain = find_gains(table, rules, work, work.drawn[draw], rows, size)
        if gain >= least_gain:
            least_gain = max(least_gain, gain - margin)
            own, cut = _most_merit(rules, work, rows, size, least_gain)
            if own > most or (own == most and draw < best_draw):
                most, best_draw, best = own, draw, cut
    return best_draw, best


@phase
def _most_merit(
    rules: Rules, work: Work, rows: Pointer, size: int, least_gain: float
) -> tuple[float, int]:
    """Return the first best of one feature's cuts, with sums made as if all had been visited."""
    most, best, gains = BARRED, NO_CUT, work.gains
    previous = restart = summed = 0
    for cut in range(1, size):
        if gains[cut] == BARRED:
            continue
        if is_summed_from_the_end(previous, cut, size):
            restart = cut
        previous = cut
        if gains[cut] >= least_gain:
            if restart > summed:
                left_from_the_end(rules, work, rows, restart, size)
                summed = restart
            extend_left(rules, work, rows, summed, cut)
            summed, own = cut, merit(rules, work)
            if own > most:
                most, best = own, cut
    return most, best
