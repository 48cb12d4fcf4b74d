"""Run schemes on one data set while time lasts, and keep count of what happened."""

import time
from typing import Any

import numpy as np

from cvstudy.schemes.base import Outcome, Trial
from cvstudy.schemes.cross_validation import CrossValidation


class Budget:
    """Declines any run that, at the latest cost of a fit, would end after the deadline.

    The first run always goes ahead. Once one is declined, so are all later ones.
    """

    def __init__(self, seconds: float, bar: Any) -> None:
        self._deadline, self._bar = time.monotonic() + seconds, bar
        self._seconds_a_fit = 0.0
        self.ran_out = False
        self.fits = self.refits = 0
        # The first cause by K, and each distinct warning.
        self.failures: dict[int, str] = {}
        self.warnings: dict[str, None] = {}

    def run(self, scheme: CrossValidation, trial: Trial) -> Outcome | None:
        """Return the scheme's outcome; None if it failed or there is no time for it."""
        fits, start = scheme.count_fits(trial.block.samples), time.monotonic()
        self.ran_out |= self.fits > 0 and start + fits * self._seconds_a_fit > self._deadline
        if self.ran_out:
            return None
        outcome = scheme.evaluate(trial)
        (models,), (estimate,) = outcome.models, outcome.estimates.values()
        # A shortcut's time says nothing of the next run: most of it may have been compilation.
        was_refitted = len(models.refitted) == fits
        self._seconds_a_fit = (time.monotonic() - start) / fits if was_refitted else 0.0
        self.fits += fits
        self.refits += len(models.refitted)
        self._bar.update(fits)
        self.warnings |= dict.fromkeys(
            [*models.splits.warnings.values(), *models.warnings.values()]
        )
        causes = [*models.splits.failures.values(), *models.failures.values()]
        if causes or not np.isfinite(estimate).all():
            self.failures.setdefault(fits, causes[0] if causes else "the score is undefined")
            return None
        return outcome
