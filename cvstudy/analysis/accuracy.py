"""How accurate each scheme is: its bias, variance and RMSE, and whether that is near the best."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from cvstudy.analysis.cells import EVENTS, Cells, first_by, paired
from cvstudy.analysis.significance import LEAST_REPLICATES, RISK, SAME
from cvstudy.analysis.statistics import (
    ORDINARY,
    TAIL_NAMES,
    Measurement,
    Segments,
    Statistic,
    with_errors,
)
from cvstudy.core.arrays import BoolArray, FloatArray, IntArray, ratio
from cvstudy.errors import InputError, require_choice

TARGETS = ("conditional", "expected")
# What is left of a sampled truth's variance must exceed this many of its own errors.
DETECTABLE = 2
# A scheme is near the best if its RMSE exceeds the lowest by at most this share.
MARGIN = 0.1
# A scheme with this share of the most successes in its scenario is a sound yardstick.
NEARLY_ALL = 0.9
# A rival with less than this share of a scheme's successes is no alternative to it.
TOO_SELDOM = 0.5
# A replicate that a run missed is given this many times the influence of the largest that it saw.
# With less, gaps that follow Student's t on 3 degrees of freedom pass too often.
UNSEEN = 1.5


def summary(cells: Cells) -> pd.DataFrame:
    segments, estimate, fold_sd = cells.segments, cells["estimate"], cells["fold_sd"]
    spread, truth_spread = variance(cells), _truth_variance(cells)
    return cells.frame(
        replicates=segments.sizes,
        failed=cells.trait("failed"),
        fits=cells.trait("fits"),
        **with_errors(
            truth=cells.mean(cells["truth"], "truth"),
            estimate=cells.mean(estimate, "estimate"),
            median=segments.median(estimate),
            bias=bias(cells),
            variance=spread,
            sd=spread.sqrt(),
            rmse=mse(cells, "conditional").sqrt(),
            rmse_expected=mse(cells, "expected").sqrt(),
            correlation=_correlation(cells, spread, truth_spread),
            fold_sd=cells.mean(fold_sd, "estimate"),
        ),
        heavy_tail=cells.heavy_tail,
        tail=TAIL_NAMES[cells.moments("estimate", "truth")],
        **with_errors(
            fold_se=cells.mean(ratio(fold_sd, np.sqrt(cells["folds"])), "estimate"),
            truth_sd=truth_spread.sqrt(),
            median_gap=segments.median(cells["gap"]),
            median_abs_gap=segments.median(np.abs(cells["gap"])),
        ),
        train_size=segments.mean(cells["train_size"]).value,
        rows_fitted=cells.trait("rows_fitted"),
        finite_population=cells.trait("finite_population"),
        **{name: cells.trait(name) for name in EVENTS},
    )


def bias(cells: Cells) -> Statistic:
    return cells.mean(cells["gap"], "estimate", "truth")


def variance(cells: Cells) -> Statistic:
    seen = cells.segments.variance(cells["estimate"])
    return cells.second_moment(seen + finite_table_variance(cells, seen), "estimate")


def mse(cells: Cells, target: str) -> Statistic:
    """Return the mean squared distance from a truth; negative if its noise outweighs the gaps."""
    if target == "conditional":
        squared_gap = cells.less_truth_noise(cells["gap"] ** 2)
        return cells.second_moment(squared_gap, "estimate", "truth")
    offset = bias(cells)
    return offset * offset + variance(cells)


def _truth_variance(cells: Cells) -> Statistic:
    """Return the conditional truth's variance, less the noise of its test points.

    A table's undrawn rows are nearly the same in every replicate, so there `truth_se` does not
    describe the noise between replicates, and the variance is unknown.
    """
    noise = cells.segments.mean(cells["truth_se"] ** 2)
    left = cells.second_moment(cells.segments.variance(cells["truth"]) - noise, "truth")
    detected = (noise.value == 0) | (left.value > DETECTABLE * left.mcse)
    return left.only(detected & ~cells.trait("finite_population"))


def _correlation(cells: Cells, of_estimate: Statistic, of_truth: Statistic) -> Measurement:
    covariance = cells.segments.covariance(cells["estimate"], cells["truth"])
    correlation = covariance / (of_estimate.sqrt() * of_truth.sqrt())
    return Measurement(np.clip(correlation.value, -1, 1), correlation.mcse)


def finite_table_variance(cells: Cells, seen: Statistic) -> Statistic:
    """Return the variance of the estimate's mean over other tables of N rows; 0 with no table.

    That mean is nearly a mean of N losses, so its variance is the truth's squared standard error,
    which is for N − n of them, times 1 − f, where f = n/N. Hoeffding's decomposition bounds it by
    f/(1 − f) of the variance `seen` within the table. Only a mean over the rows reaches that bound:
    what comes from the partition, or from rows acting together, is seen almost in full.
    """
    segments, rows = cells.segments, cells.trait("population_rows")
    drawn = ratio(cells.trait("n"), rows)
    of_losses = segments.mean(cells["truth_se"] ** 2).scaled(1 - drawn)
    bound = seen.scaled(drawn / (1 - drawn))
    nothing = Statistic(segments, np.zeros(len(segments)), np.zeros(len(cells.rows)))
    return of_losses.where(of_losses.value < bound.value, bound).where(rows > 0, nothing)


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
    own, case, index = mse(cells, target), cells.case, np.arange(len(cells))
    lowest, fits = first_by(case, own.value), cells.trait("fits")
    a, b = paired(cells, cells.take(lowest))
    table = cells.frame(
        target=target,
        replicates=cells.segments.sizes,
        failed=cells.trait("failed"),
        fits=fits,
        **with_errors(rmse=own.sqrt(), mse_excess=mse(a, target) - mse(b, target)),
        candidates=np.bincount(case)[case],
        lowest=lowest == index,
        margin=float(margin),
        near_best=near,
        cheapest=near
        & (first_by(case, ~near, fits, cells.trait("rows_fitted"), own.value) == index),
    )
    return table[near | ~_ruled_out(cells, lowest, target)].reset_index(drop=True)


def best_for_each_target(cells: Cells) -> pd.DataFrame:
    return pd.concat([best(cells, target) for target in TARGETS], ignore_index=True)


def shown_near_best(tables: Mapping[str, pd.DataFrame], target: str) -> pd.DataFrame:
    """Return the rows of the table "best" that are near the best, the lowest RMSE first."""
    table = tables.get("best")
    # The tables of 0.1.0 hold no such test.
    if table is None or "near_best" not in table:
        return tables["summary"].iloc[:0].assign(cheapest=False)
    near = table[table["near_best"] & (table["target"] == target)]
    return near.sort_values("rmse", kind="stable")


def _near_best(cells: Cells, ranked: IntArray, target: str, margin: float) -> BoolArray:
    """Say which of the ranked cells are shown to be within the margin of every one of their rivals.

    The truly best is among those rivals, so it need not be picked. At most S − 1 of S schemes can
    be outside the margin, so each one-sided test runs at RISK / (S − 1).
    """
    case, sizes = cells.case, cells.segments.sizes
    cases, by_case = Segments(np.bincount(case)), np.argsort(case, kind="stable")
    schemes = cases.sizes[case]
    near = np.isin(np.arange(len(cells)), ranked) & (sizes >= LEAST_REPLICATES)
    for place in range(schemes.max(initial=0)):
        own = np.flatnonzero(near & (place < schemes))
        rival = by_case[cases.starts[case[own]] + place]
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
    segments = a.segments
    rival = mse(_clipped(b, a), target)
    excess = mse(a, target) - rival.scaled(np.full(len(b), (1 + margin) ** 2))
    unseen = ratio(-np.log(risk), segments.sizes) * UNSEEN * _largest(segments, excess.influence)
    bound: FloatArray = excess.value + stdtrit(segments.sizes - 1, 1 - risk) * excess.mcse + unseen
    return (bound <= 0) & (segments.sizes >= LEAST_REPLICATES)


def _clipped(rivals: Cells, own: Cells) -> Cells:
    """Cut a heavy-tailed rival's gaps to the scheme's largest, which only flatters the rival.

    A tail may be flagged by chance, and a good rival must not drop out because of that.
    """
    heavy = rivals.segments.each(rivals.heavy_tail)
    limit = np.where(heavy, own.segments.each(_largest(own.segments, own["gap"])), np.inf)
    gap = np.clip(rivals["gap"], -limit, limit)
    estimate = np.where(heavy, rivals["truth"] + gap, rivals["estimate"])
    source = pd.DataFrame({"gap": gap, "estimate": estimate, "truth_se": rivals["truth_se"]})
    clipped = replace(rivals, source=source, rows=np.arange(len(source)))
    return clipped.with_traits(estimate_moments=ORDINARY, truth_moments=ORDINARY)


def _largest(segments: Segments, values: FloatArray) -> FloatArray:
    return np.maximum(-segments.min(-np.abs(values)), 0)


def _ruled_out(cells: Cells, lowest: IntArray, target: str) -> BoolArray:
    """Say where the paired excess over the lowest mean squared error is more than chance.

    The lowest of S could be any of a scheme's S − 1 rivals, so the one-sided test runs at
    RISK / (S − 1). A lowest that often fails leaves few pairs, so the others must also stand up to
    the lowest that seldom does.
    """
    own, case, sizes = mse(cells, target).value, cells.case, cells.segments.sizes
    risk = RISK / np.maximum(np.bincount(case)[case] - 1, 1)

    def worse_than(rival: IntArray) -> BoolArray:
        a, b = paired(cells, cells.take(rival))
        excess = mse(a, target) - mse(b, target)
        limit: FloatArray = stdtrit(a.segments.sizes - 1, 1 - risk)
        return excess.value > limit * excess.mcse + SAME * np.abs(own)

    worse = worse_than(lowest)
    often_fails = sizes < NEARLY_ALL * sizes[first_by(case, -sizes)]
    if often_fails[lowest].any():
        worse |= worse_than(first_by(case, often_fails, own)) & (lowest != np.arange(len(cells)))
    return worse
