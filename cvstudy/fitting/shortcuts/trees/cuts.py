"""A node's best cut: quick gains rule out nearly all, and scikit-learn's merit ranks the rest."""

from cvstudy.fitting.shortcuts.trees.criteria import (
    extend_left,
    is_summed_from_the_end,
    left_from_the_end,
    merit,
)
from cvstudy.fitting.shortcuts.trees.gains import (
    BARRED,
    find_gains,
    prepare_gains,
    rounding_margin,
)
from cvstudy.fitting.shortcuts.trees.native import Pointer, shifted, step
from cvstudy.fitting.shortcuts.trees.ordering import sorted_rows
from cvstudy.fitting.shortcuts.trees.tables import Table
from cvstudy.fitting.shortcuts.trees.workspace import Node, Rules, Work

NO_CUT = 0


@step
def best_cut(table: Table, rules: Rules, work: Work, node: Node, draws: int) -> tuple[int, int]:
    """Return which of the drawn features is cut, and how many rows go left."""
    contenders, least_gain = _screen(table, rules, work, node, draws)
    most, best_draw, best = BARRED, 0, NO_CUT
    for k in range(contenders):
        if work.scores[k] >= least_gain:
            draw, gains = work.contenders[k], shifted(work.gains, k * node.size)
            rows = sorted_rows(table, rules, work, node, draw)
            own, cut = _most_merit(rules, work, rows, node.size, gains, least_gain)
            if own > most:
                most, best_draw, best = own, draw, cut
    return best_draw, best


@step
def _screen(table: Table, rules: Rules, work: Work, node: Node, draws: int) -> tuple[int, float]:
    """Keep the gains of each feature that led or nearly led when it was tried.

    Return their number, and the least gain that rounding could make the winner.
    """
    size, contenders, least_gain = node.size, 0, BARRED
    margin = rounding_margin(rules, work, size)
    prepare_gains(rules, work, shifted(work.rows, node.start), size)
    for draw in range(draws):
        rows, gains = sorted_rows(table, rules, work, node, draw), work.gains
        score = find_gains(
            table, rules, work, work.drawn[draw], rows, size, shifted(gains, contenders * size)
        )
        work.contenders[contenders], work.scores[contenders] = draw, score
        contenders += score >= least_gain
        least_gain = max(least_gain, score - margin)
    return contenders, least_gain


@step
def _most_merit(
    rules: Rules, work: Work, rows: Pointer, size: int, gains: Pointer, least_gain: float
) -> tuple[float, int]:
    """Return the first best of one feature's cuts, with sums made as if all had been visited."""
    most, best = BARRED, NO_CUT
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
