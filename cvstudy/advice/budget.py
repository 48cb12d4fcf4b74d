"""Run schemes on one data set while time lasts, and keep count of what happened."""

import logging
import time
from typing import Any

import numpy as np

from cvstudy.schemes.base import Outcome, Trial
from cvstudy.schemes.cross_validation import CrossValidation
from cvstudy.schemes.scores import Scores

LOG = logging.getLogger("cvstudy")
# A run that will take this many seconds is announced.
LONG_RUN = 3


class Budget:
    """Declines any run that, at the latest cost of a training row, would end after the deadline.

    The first run always goes ahead. Once one is declined, so are all later ones.
    """

    def __init__(self, seconds: float, bar: Any) -> None:
        self._deadline, self._bar = time.monotonic() + seconds, bar
        self._seconds_a_row = 0.0
        self.ran_out = False
        self.fits = self.refits = 0
        # The first cause by K, and each distinct warning.
        self.failures: dict[int, str] = {}
        self.warnings: dict[str, None] = {}
        # The scores of the last run that succeeded.
        self.latest: Scores | None = None

    def run(self, scheme: CrossValidation, trial: Trial) -> Outcome | None:
        """Return the scheme's outcome; None if it failed or there is no time for it."""
        if self.ran_out:
            return None
        fits = scheme.count_fits(trial.block.samples)
        rows = max(int(scheme.splits(trial.block).train_sizes.sum()), 1)
        start, expected = time.monotonic(), rows * self._seconds_a_row
        self.ran_out = self.fits > 0 and start + expected > self._deadline
        if self.ran_out:
            return None
        self._announce(fits, expected, self._deadline - start)
        outcome = scheme.evaluate(trial)
        (models,), (estimate,) = outcome.models, outcome.estimates.values()
        pace = (time.monotonic() - start) / rows
        # A shortcut's time may have been mostly compilation, so its best pace is the guide.
        if len(models.refitted) < fits:
            pace = min(pace, self._seconds_a_row) if self._seconds_a_row else pace * (self.fits > 0)
        self._seconds_a_row = pace
        self.fits += fits
        self.refits += len(models.refitted)
        self._bar.update(fits)
        self.warnings |= dict.fromkeys(text for _, text in models.warned())
        causes = [*models.splits.failures.values(), *models.failures.values()]
        if causes or not np.isfinite(estimate).all():
            self.failures.setdefault(fits, causes[0] if causes else "the score is undefined")
            return None
        (self.latest,) = outcome.folds.values()
        return outcome

    def _announce(self, fits: int, expected: float, left: float) -> None:
        """The bar moves only between runs, so say how long it will stand still."""
        text = f"{fits} more fits take about {expected:.0f} s; {left:.0f} s of the budget are left"
        if not self._bar.disable:
            self._bar.set_postfix_str(text if expected >= LONG_RUN else "", refresh=False)
            self._bar.update(0)
        elif expected >= LONG_RUN:
            LOG.info(f"{self.fits} fits made. {text}.")
