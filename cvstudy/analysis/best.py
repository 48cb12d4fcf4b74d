"""The schemes that are shown to be nearly as accurate as the best, and the cheapest of them."""

from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from cvstudy.analysis.cells import Cells, first_by, paired
from cvstudy.analysis.groups import LEAST_REPLICATES, Groups, with_errors
from cvstudy.analysis.summary import TARGETS, mse
from cvstudy.analysis.tails import ORDINARY
from cvstudy.core.arrays import BoolArray, FloatArray, IntArray, ratio
from cvstudy.errors import InputError, require_choice

# The chance, in one scenario, of passing a scheme that is outside the margin. Also that of ruling
# out one that truly has the lowest RMSE.
RISK = 0.05
# A scheme is near the best if its RMSE exceeds the lowest by at most this share.
MARGIN = 0.1
# Mean squared errors this close, in ratio, are one number computed in two ways.
SAME = 1e-9
# A scheme with this share of the most successes in its scenario is a sound yardstick.
NEARLY_ALL = 0.9
# A rival with less than this share of a scheme's successes is no alternative to it.
TOO_SELDOM = 0.5
# A replicate that a run missed is given this many times the influence of the largest that it saw.
# With less, gaps that follow Student's t on 3 degrees of freedom pass too often.
UNSEEN = 1.5


def best(cells: Cells, target: str, margin: float = MARGIN) -> pd.DataFrame:
    """Keep the schemes that are shown to be near the best, and those that may be the best.

    A scheme whose RMSE is infinite or has no error is not ranked.
    """
    require_choice("target", target, TARGETS)
    if isinstance(margin, bool) or not isinstance(margin, Real) or not 0 < float(margin) <= 1:
        raise InputError(
            f"margin={margin!r} is not allowed; use a share above 0 and up to 1, such as 0.05 for "
            "an RMSE within 5% of the best."
        )
    ranked = np.flatnonzero(np.isfinite(mse(cells, target).mcse))
    near = _near_best(cells, ranked, target, margin)
    cells = cells.take(ranked)
    own, contest, index = mse(cells, target), cells.contest, np.arange(len(cells))
    lowest, fits = first_by(contest, own.value), cells.trait("fits")
    a, b = paired(cells, cells.take(lowest))
    table = cells.frame(
        target=target,
        replicates=cells.groups.sizes,
        failed=cells.trait("failed"),
        fits=fits,
        **with_errors(rmse=own.sqrt(), mse_excess=mse(a, target) - mse(b, target)),
        candidates=np.bincount(contest)[contest],
        lowest=lowest == index,
        margin=float(margin),
        near_best=near,
        cheapest=near
        & (first_by(contest, ~near, fits, cells.trait("rows_fitted"), own.value) == index),
    )
    return table[near | ~_ruled_out(cells, lowest, target)].reset_index(drop=True)


def best_for_each_target(cells: Cells) -> pd.DataFrame:
    return pd.concat([best(cells, target) for target in TARGETS], ignore_index=True)


def _near_best(cells: Cells, ranked: IntArray, target: str, margin: float) -> BoolArray:
    """Say which of the ranked cells are shown to be within the margin of every one of their rivals.

    The truly best is among those rivals, so it need not be picked. At most S − 1 of S schemes can
    be outside the margin, so each one-sided test runs at RISK / (S − 1).
    """
    contest, sizes = cells.contest, cells.groups.sizes
    contests, by_contest = Groups(np.bincount(contest)), np.argsort(contest, kind="stable")
    schemes = contests.sizes[contest]
    near = np.isin(np.arange(len(cells)), ranked) & (sizes >= LEAST_REPLICATES)
    for place in range(schemes.max(initial=0)):
        own = np.flatnonzero(near & (place < schemes))
        rival = by_contest[contests.starts[contest[own]] + place]
        counts = (rival != own) & (sizes[rival] >= TOO_SELDOM * sizes[own])
        own, rival = own[counts], rival[counts]
        a, b = paired(cells.take(own), cells.take(rival))
        near[own] = _within(a, b, target, margin, RISK / (schemes[own] - 1))
    return near[ranked]


def _within(a: Cells, b: Cells, target: str, margin: float, risk: FloatArray) -> BoolArray:
    """Say where an upper confidence bound on MSE(a) − (1 + margin)²·MSE(b) is not above zero.

    Squared gaps are skewed: a run that misses a's rare large ones understates both the difference
    and its error. With chance `risk`, R replicates miss an event as common as log(1/risk)/R, so
    Student's bound is raised by such an event, larger than any replicate seen.
    """
    groups = a.groups
    rival = mse(_tamed(b, a), target)
    excess = mse(a, target) - rival.scaled(np.full(len(b), (1 + margin) ** 2))
    unseen = ratio(-np.log(risk), groups.sizes) * UNSEEN * _largest(groups, excess.influence)
    bound: FloatArray = excess.value + stdtrit(groups.sizes - 1, 1 - risk) * excess.mcse + unseen
    return (bound <= 0) & (groups.sizes >= LEAST_REPLICATES)


def _tamed(rivals: Cells, own: Cells) -> Cells:
    """Cut a heavy-tailed rival's gaps to the scheme's largest, which only flatters the rival.

    A tail may be flagged by chance, and a good rival must not drop out because of that.
    """
    heavy = rivals.groups.each(rivals.heavy_tail)
    limit = np.where(heavy, own.groups.each(_largest(own.groups, own["gap"])), np.inf)
    gap = np.clip(rivals["gap"], -limit, limit)
    estimate = np.where(heavy, rivals["truth"] + gap, rivals["estimate"])
    source = pd.DataFrame({"gap": gap, "estimate": estimate, "truth_se": rivals["truth_se"]})
    tamed = replace(rivals, source=source, rows=np.arange(len(source)))
    return tamed.knowing(estimate_moments=ORDINARY, truth_moments=ORDINARY)


def _largest(groups: Groups, values: FloatArray) -> FloatArray:
    return np.maximum(-groups.min(-np.abs(values)), 0)


def _ruled_out(cells: Cells, lowest: IntArray, target: str) -> BoolArray:
    """Say where the paired excess over the lowest mean squared error is more than chance.

    The lowest of S could be any of a scheme's S − 1 rivals, so the one-sided test runs at
    RISK / (S − 1). A lowest that often fails leaves few pairs, so the others must also stand up to
    the lowest that seldom does.
    """
    own, contest, sizes = mse(cells, target).value, cells.contest, cells.groups.sizes
    risk = RISK / np.maximum(np.bincount(contest)[contest] - 1, 1)

    def worse_than(rival: IntArray) -> BoolArray:
        a, b = paired(cells, cells.take(rival))
        excess = mse(a, target) - mse(b, target)
        limit: FloatArray = stdtrit(a.groups.sizes - 1, 1 - risk)
        return excess.value > limit * excess.mcse + SAME * np.abs(own)

    worse = worse_than(lowest)
    often_fails = sizes < NEARLY_ALL * sizes[first_by(contest, -sizes)]
    if often_fails[lowest].any():
        worse |= worse_than(first_by(contest, often_fails, own)) & (lowest != np.arange(len(cells)))
    return worse
