"""How well each scheme chooses among the learners."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from cvstudy.analysis.cells import Cells, first_by, numbered, paired, references, row_ids
from cvstudy.analysis.statistics import ORDINARY, Segments, with_errors
from cvstudy.core.arrays import BoolArray, FloatArray, IntArray
from cvstudy.errors import InputError

# Scores this close, in ratio, are tied: the same losses added in another order.
TIED = 1e-10
# Sampled truths fewer than this many standard errors apart may be in the wrong order.
RESOLVED = 2
# The best learner on average is known if it leads by this many paired Monte Carlo errors, or by
# Student's equivalent when the replicates are few.
CLEAR_LEAD = 3


def selection(cells: Cells) -> pd.DataFrame:
    """Pick the learner with the best estimate on each sample, and judge the pick by its truth."""
    picks = _picks(cells)
    # A rare pick of a far worse learner looks like a heavy tail, which it cannot be unless some
    # learner has one.
    moments = np.maximum(picks.tails("truth")[1], picks.trait("truth_moments"))
    picks = picks.with_traits(truth_moments=moments)
    segments, reference = picks.segments, picks.take(references(picks))
    a, b = paired(picks, reference)
    loss_a, loss_b = (one.mean(one["loss"], "truth") for one in (a, b))
    return picks.frame(
        learners=picks.trait("learners"),
        replicates=segments.sizes,
        failed=picks.trait("attempted") - segments.sizes,
        **with_errors(
            correct=segments.mean(picks["correct"]).as_share(),
            regret=picks.mean(picks["regret"], "truth"),
            picked_truth=picks.mean(picks["truth"], "truth"),
        ),
        best_learner=picks.trait("best_learner"),
        **with_errors(correct_expected=segments.mean(picks["correct_expected"]).as_share()),
        reference=reference.table["scheme"],
        **with_errors(
            regret_diff=(loss_a - loss_b).only(a.trait("learners") == b.trait("learners")),
            tied=segments.mean(picks["tied"]).as_share(),
            unresolved=segments.mean(picks["unresolved"]),
        ),
        heavy_tail=picks.moments("truth") < ORDINARY,
    )


def _picks(cells: Cells) -> Cells:
    """Return a cell for each choice among learners, with a row for each sample."""
    cells, choice = _candidates(cells)
    leader, leads = _leaders(cells, choice)
    source = _judge_picks(cells, choice, leads)
    leaders = leader[np.unique(choice, return_index=True)[1]]
    table, sizes = cells.table.take(leaders).reset_index(drop=True), cells.segments.sizes[leaders]
    moments = np.full(len(table), ORDINARY)
    np.minimum.at(moments, choice, cells.moments("truth"))
    table = table.assign(
        truth_moments=moments,
        learners=np.bincount(choice),
        best_learner=table["learner"].astype(str).where(sizes > 0, ""),
    )
    keys = cells.keys_without("learner")
    return Cells(cells.recording, source, keys, table, np.arange(len(source)), Segments(sizes))


def _leaders(cells: Cells, choice: IntArray) -> tuple[IntArray, FloatArray]:
    """Return each cell's rival with the best expected truth, and 1 if it equals that one, else 0.

    The second is NaN for all the rivals if another run could well find another leader.
    """
    truth = cells.as_losses(cells["truth"])
    expected = cells.segments.mean(truth).value
    leader = first_by(choice, expected)
    behind = cells.segments.mean(truth - cells.as_losses(cells.take(leader)["truth"]))
    leads = _ties(expected, expected[leader])
    lead = stdtrit(cells.segments.sizes - 1, ndtr(CLEAR_LEAD))
    in_doubt = ~leads & ~(behind.value > lead * behind.mcse)
    return leader, np.where(np.bincount(choice, weights=in_doubt)[choice] > 0, np.nan, leads)


def _judge_picks(cells: Cells, choice: IntArray, leads: FloatArray) -> pd.DataFrame:
    """Return a row for each sample of each choice."""
    order, samples = _by_sample(cells, choice)
    estimate, truth = (cells.as_losses(cells[name])[order] for name in ("estimate", "truth"))
    picked = _ties(estimate, samples.each(samples.min(estimate)))
    least = samples.each(samples.min(truth))
    truly_best, regret, noise = _ties(truth, least), truth - least, cells.truth_noise[order]
    best_noise = samples.each(samples.min(np.where(truly_best, noise, np.nan)))
    close = ~truly_best & (regret < RESOLVED * np.hypot(noise, best_noise))

    def of_pick(values: FloatArray | BoolArray) -> FloatArray:
        # Tied learners count equally, as if the tie were broken at random.
        return samples.sum(np.where(picked, values, 0)) / samples.count(picked)

    return pd.DataFrame(
        {
            "replicate": cells["replicate"][order[samples.starts[:-1]]],
            "truth": of_pick(cells["truth"][order]),
            "loss": of_pick(truth),
            "regret": of_pick(regret),
            "correct": of_pick(truly_best),
            "correct_expected": of_pick(cells.segments.each(leads)[order]),
            "tied": samples.count(picked) > 1,
            "unresolved": samples.count(close) > 0,
        }
    )


def _candidates(cells: Cells) -> tuple[Cells, IntArray]:
    """Keep the learners that ever succeed, on the samples where all of those do.

    Also return a number for each cell, shared by the learners among which one is chosen.
    """
    keys = cells.keys_without("learner")
    choice, alive = numbered(cells.table, keys), cells.segments.sizes > 0
    has_rivals = alive & (np.bincount(choice, weights=alive)[choice] > 1)
    if not has_rivals.any():
        raise InputError(
            "Selection needs two learners that succeed on the same samples; "
            "add another to Study(learners=...)."
        )
    cells = cells.with_traits(attempted=cells.segments.sizes + cells.trait("failed"))
    cells = cells.take(np.flatnonzero(has_rivals))
    choice = numbered(cells.table, keys)
    order, samples = _by_sample(cells, choice)
    rivals = np.empty_like(order)
    rivals[order] = samples.each(samples.sizes)
    return cells.where(rivals == cells.segments.each(np.bincount(choice)[choice])), choice


def _by_sample(cells: Cells, choice: IntArray) -> tuple[IntArray, Segments]:
    """Return the order that brings each sample's learners together, and those runs of rows."""
    ids = row_ids(cells.segments.each(choice), cells["replicate"])
    return np.argsort(ids, kind="stable"), Segments(np.unique(ids, return_counts=True)[1])


def _ties(values: FloatArray, least: FloatArray) -> BoolArray:
    return values - least <= TIED * np.abs(least)
