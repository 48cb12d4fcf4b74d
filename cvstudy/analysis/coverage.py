"""How often each interval covers each truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cvstudy.analysis.accuracy import finite_table_variance
from cvstudy.analysis.cells import Cells, paired
from cvstudy.analysis.statistics import Segments, Statistic, with_errors
from cvstudy.core.arrays import BoolArray, FloatArray, ratio
from cvstudy.errors import InputError

# The half-width, in standard deviations of an interval's end, over which its density is taken.
BANDWIDTH = 0.3
# Past this share of the gap's variance, a truth's noise cannot be extrapolated away.
MOST_NOISE = 0.5


def intervals_of(cells: Cells) -> tuple[Cells, Cells]:
    """Return the intervals that have both ends, and row for row the records of their replicates."""
    recording = cells.recording
    if recording.intervals.empty:
        raise InputError(
            "No intervals were recorded; add Study(intervals=['fold_t', 'pointwise'])."
        )
    every = Cells.grouped(recording, recording.intervals, "interval")
    every = every.with_traits(
        attempted=every.segments.sizes,
        fits=every.segments.mean(every["fits"]).value,
        level=every.setting("level"),
    )
    defined = every.where(~np.isnan(every["lower"] + every["upper"]))
    return paired(defined, cells.take(cells.find(every.table)))


def coverage(cells: Cells) -> pd.DataFrame:
    ends, records = intervals_of(cells)
    segments, lower, upper = ends.segments, ends["lower"], ends["upper"]
    width = with_errors(
        width=records.mean(upper - lower, "estimate"), median_width=segments.median(upper - lower)
    )
    tables = []
    for target, (below, above) in _misses(records, lower, upper).items():
        covered = segments.mean(np.ones(len(lower))) - below - above
        table = ends.frame(
            target=target,
            level=ends.trait("level"),
            replicates=segments.sizes,
            failed=ends.trait("attempted") - segments.sizes,
            fits=ends.trait("fits") + records.trait("fits"),
            **with_errors(coverage=covered.as_share()),
            **width,
            **with_errors(truth_below=below.as_share(), truth_above=above.as_share()),
            heavy_tail=records.heavy_tail,
        )
        tables.append(table.dropna(subset="coverage") if target == "fold_models" else table)
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def truth_too_noisy(cells: Cells) -> BoolArray:
    """Say where the sampled truth is noisier than the estimate that it is meant to judge."""
    noise = cells.segments.mean(cells["truth_se"] ** 2).value
    return noise > MOST_NOISE * cells.segments.variance(cells["gap"]).value


def _misses(
    records: Cells, lower: FloatArray, upper: FloatArray
) -> dict[str, tuple[Statistic, Statistic]]:
    """Return, by target, how often it lies below the lower end and above the upper one."""
    segments, noise = records.segments, records.truth_noise
    usable = ~truth_too_noisy(records)

    def around(truth: FloatArray) -> tuple[Statistic, Statistic]:
        below, above = (
            _positive(segments, margin, noise) for margin in (lower - truth, truth - upper)
        )
        return below.only(usable), above.only(usable)

    expected = records.mean(records["truth"], "truth")
    negated = expected.scaled(-np.ones(len(segments)))
    spread = finite_table_variance(records, segments.variance(records["estimate"])).sqrt()

    def beyond(ends: FloatArray, target: Statistic) -> Statistic:
        of_source = _beyond_source(segments, ends, target, spread)
        return of_source.where(spread.value > 0, _beyond(segments, ends, target))

    return {
        "conditional": around(records["truth"]),
        "expected": (beyond(lower, expected), beyond(-upper, negated)),
        # The fold models are scored on the same test points, so their noise is about the same.
        "fold_models": around(records["fold_truth"]),
    }


def _positive(segments: Segments, margin: FloatArray, noise: FloatArray) -> Statistic:
    """Return how often a margin would be positive if it were measured without its normal noise.

    With λ times the noise's variance added, the share is g(λ) = mean Φ(margin / (noise·√λ)).
    A parabola through λ = 0, 1, 2 gives the share with none: g(−1) = 3g(0) − 3g(1) + g(2).
    """
    seen = np.heaviside(margin, 0)
    z = ratio(margin, noise)
    return segments.mean(np.where(noise > 0, 3 * seen - 3 * ndtr(z) + ndtr(z / np.sqrt(2)), seen))


def _beyond(segments: Segments, ends: FloatArray, target: Statistic) -> Statistic:
    """Return how often an end exceeds a target that was itself estimated from these replicates."""
    margin = ends - segments.each(target.value)
    share = segments.mean(np.heaviside(margin, 0))
    low, high = segments.quantiles(ends, [0.16, 0.84])
    reach = BANDWIDTH * (high - low) / 2
    near = segments.mean(np.abs(margin) < segments.each(reach)).value
    density = np.nan_to_num(ratio(near, 2 * reach))
    return replace(share, influence=share.influence - target.scaled(density).influence)


def _beyond_source(
    segments: Segments, ends: FloatArray, target: Statistic, spread: Statistic
) -> Statistic:
    """Return how often an end exceeds the expected truth of a table's source.

    That lies about the table's own, `target`, with a normal error whose SD is `spread`.
    """
    z = ratio(ends - segments.each(target.value), segments.each(spread.value))
    slope = ratio(np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi), segments.each(spread.value))
    moved = target.scaled(segments.mean(slope).value) + spread.scaled(
        segments.mean(slope * z).value
    )
    share = segments.mean(ndtr(z))
    return replace(share, influence=share.influence - moved.influence)
