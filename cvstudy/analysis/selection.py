"""How well each scheme chooses among the learners."""

import numpy as np
import pandas as pd

from cvstudy.analysis.cells import (
    Cells,
    first_by,
    numbered,
    paired,
    references,
    row_ids,
    truth_moments,
)
from cvstudy.analysis.groups import Groups, with_errors
from cvstudy.analysis.tails import ORDINARY
from cvstudy.core.arrays import BoolArray, FloatArray, IntArray
from cvstudy.errors import InputError

# Scores this close, in ratio, are tied: the same losses added in another order.
TIED = 1e-10
# Sampled truths fewer than this many standard errors apart may be in the wrong order.
RESOLVED = 2


def selection(cells: Cells) -> pd.DataFrame:
    """Pick the learner with the best estimate on each sample, and judge the pick by its truth."""
    picks = _picks(cells)
    picks = picks.knowing(truth_moments=truth_moments(picks, picks["truth"]))
    groups, reference = picks.groups, picks.take(references(picks))
    a, b = paired(picks, reference)
    return picks.frame(
        learners=picks.trait("learners"),
        replicates=groups.sizes,
        failed=picks.trait("attempted") - groups.sizes,
        **with_errors(
            correct=groups.mean(picks["correct"]).as_share(),
            regret=picks.mean(picks["regret"], "truth"),
            picked_truth=picks.mean(picks["truth"], "truth"),
        ),
        best_learner=picks.trait("best_learner"),
        **with_errors(correct_expected=groups.mean(picks["correct_expected"]).as_share()),
        reference=reference.table["scheme"],
        **with_errors(
            regret_diff=a.mean(a.as_losses(a["truth"]), "truth")
            - b.mean(b.as_losses(b["truth"]), "truth"),
            tied=groups.mean(picks["tied"]).as_share(),
            unresolved=groups.mean(picks["unresolved"]),
        ),
        heavy_tail=picks.moments("truth") < ORDINARY,
    )


def _picks(cells: Cells) -> Cells:
    """Return a cell for each choice among learners, with a row for each sample."""
    cells, choice = _candidates(cells)
    order, samples = _by_sample(cells, choice)
    estimate, truth = (cells.as_losses(cells[name]) for name in ("estimate", "truth"))
    expected = cells.groups.mean(truth).value
    leader = first_by(choice, expected)
    leads = cells.groups.each(_ties(expected, expected[leader]))[order]
    estimate, truth, noise = estimate[order], truth[order], cells["truth_se"][order]

    picked = _ties(estimate, samples.each(samples.min(estimate)))
    regret = truth - samples.each(samples.min(truth))
    truly_best = _ties(truth, truth - regret)

    def of_pick(values: FloatArray | BoolArray) -> FloatArray:
        # Tied learners count equally, as if the tie were broken at random.
        return samples.sum(np.where(picked, values, 0)) / samples.count(picked)

    best_noise = samples.each(samples.min(np.where(truly_best, noise, np.nan)))
    close = ~truly_best & (regret < RESOLVED * np.hypot(noise, best_noise))
    firsts = order[samples.starts[:-1]]
    source = pd.DataFrame(
        {
            "replicate": cells["replicate"][firsts],
            "truth": of_pick(cells["truth"][order]),
            "regret": of_pick(regret),
            "correct": of_pick(truly_best),
            "correct_expected": of_pick(leads),
            "tied": samples.count(picked) > 1,
            "unresolved": samples.count(close) > 0,
        }
    )
    leaders = leader[np.unique(choice, return_index=True)[1]]
    table = cells.table.take(leaders).rename(columns={"learner": "best_learner"})
    table = table.assign(learners=np.bincount(choice)).reset_index(drop=True)
    sizes = cells.groups.sizes[leaders]
    table["best_learner"] = table["best_learner"].where(sizes > 0, "")
    return Cells(
        source, cells.keys_without("learner"), table, np.arange(len(source)), Groups(sizes)
    )


def _candidates(cells: Cells) -> tuple[Cells, IntArray]:
    """Keep the learners that ever succeed, on the samples where all of those do.

    Also return a number for each cell, shared by the learners among which one is chosen.
    """
    keys = cells.keys_without("learner")
    choice, alive = numbered(cells.table, keys), cells.groups.sizes > 0
    contested = alive & (np.bincount(choice, weights=alive)[choice] > 1)
    if not contested.any():
        raise InputError(
            "Selection needs two learners that succeed on the same samples; "
            "add another to Study(learners=...)."
        )
    cells = cells.knowing(attempted=cells.groups.sizes + cells.trait("failed"))
    cells = cells.take(np.flatnonzero(contested))
    choice = numbered(cells.table, keys)
    order, samples = _by_sample(cells, choice)
    rivals = np.empty_like(order)
    rivals[order] = samples.each(samples.sizes)
    return cells.where(rivals == cells.groups.each(np.bincount(choice)[choice])), choice


def _by_sample(cells: Cells, choice: IntArray) -> tuple[IntArray, Groups]:
    """Return the order that brings each sample's learners together, and those runs of rows."""
    ids = row_ids(cells.groups.each(choice), cells["replicate"])
    return np.argsort(ids, kind="stable"), Groups(np.unique(ids, return_counts=True)[1])


def _ties(values: FloatArray, least: FloatArray) -> BoolArray:
    return values - least <= TIED * np.abs(least)
