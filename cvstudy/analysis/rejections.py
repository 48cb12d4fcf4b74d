"""How often each test finds a difference between two learners, and whether there is one."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from cvstudy.analysis.cells import Cells, paired
from cvstudy.analysis.significance import CANNOT_TELL, LEAST_REPLICATES, RISK, SAME
from cvstudy.analysis.statistics import Statistic, with_errors
from cvstudy.core.arrays import Array, FloatArray
from cvstudy.errors import InputError

SIZE, POWER = "size", "power"
# A true difference of this many SDs of the estimated one takes an exact 5% z test to 6%.
NEGLIGIBLE = 0.3
_SIDES = ("learner", "rival")


def rejections(cells: Cells) -> pd.DataFrame:
    tests, own, rival = _tests_of(cells)
    segments, level = tests.segments, tests.trait("level")

    def difference(column: str) -> Statistic:
        return own.mean(own[column], column) - rival.mean(rival[column], column)

    truth, spread = difference("truth"), segments.variance(own["estimate"] - rival["estimate"])
    spread = rival.second_moment(own.second_moment(spread, "estimate"), "estimate").sqrt()
    rounding = SAME * segments.mean(np.abs(own["truth"])).value
    return tests.frame(
        level=level,
        replicates=segments.sizes,
        failed=tests.trait("attempted") - segments.sizes,
        fits=tests.trait("fits") + own.trait("fits") + rival.trait("fits"),
        **with_errors(rejected=segments.mean(tests["p_value"] <= segments.each(level)).as_share()),
        measures=_measures(truth, spread, rounding),
        **with_errors(
            true_difference=truth,
            estimated_difference=difference("estimate"),
            effect=truth / spread,
        ),
        heavy_tail=own.heavy_tail | rival.heavy_tail,
    )


def _tests_of(cells: Cells) -> tuple[Cells, Cells, Cells]:
    """Return the tests that gave a p-value, and row for row the records of their two learners."""
    recording = cells.recording
    if recording.tests.empty:
        raise InputError(
            "No tests were recorded; add Study(tests=['corrected_t']) and a second learner."
        )
    every = Cells.grouped(recording, recording.tests, "rival", "test")
    every = every.with_traits(
        attempted=every.segments.sizes,
        fits=every.segments.mean(every["fits"]).value,
        level=every.setting("alpha"),
    )
    sides = np.array([cells.find(every.table.assign(learner=every.table[side])) for side in _SIDES])
    # A run that was cut short may have saved a test before the rival's records.
    whole = np.flatnonzero(~np.isnan(sides).any(axis=0))
    tests = every.where(~np.isnan(every["p_value"])).take(whole)
    own, rival = paired(*(cells.take(side[whole].astype(np.int64)) for side in sides))
    tests, own = paired(tests, own)
    return tests, own, paired(rival, own)[0]


def _measures(truth: Statistic, spread: Statistic, rounding: FloatArray) -> Array:
    """Say where one-sided tests put the true difference within ±NEGLIGIBLE SDs, or beyond that."""
    sizes = truth.segments.sizes
    limit, critical = spread.scaled(np.full(len(sizes), NEGLIGIBLE)), stdtrit(sizes - 1, 1 - RISK)
    rooms = limit - truth, limit + truth
    within = np.all([room.value + rounding >= critical * room.mcse for room in rooms], axis=0)
    beyond = np.any([room.value + rounding < -critical * room.mcse for room in rooms], axis=0)
    enough = sizes >= LEAST_REPLICATES
    return np.select([enough & within, enough & beyond], [SIZE, POWER], CANNOT_TELL)
