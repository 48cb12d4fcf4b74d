"""The interval interface."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import ndtri, stdtrit

from cvstudy.core.arrays import Array, FloatArray
from cvstudy.core.samples import Samples
from cvstudy.fitting.fitter import Models
from cvstudy.metrics import Scorer
from cvstudy.schemes.base import Outcome, Scheme, Trial


@dataclass(frozen=True, eq=False)
class Ends:
    """One interval for each sample; NaN where a fit failed or a score is undefined."""

    lower: FloatArray
    upper: FloatArray
    # The further fits that were made, if `count_fits` cannot know.
    fits: Array | None = None
    # The samples that have one, if not all.
    samples: Array | None = None

    @classmethod
    def around(
        cls, centre: FloatArray, se: FloatArray, level: float, freedom: Array | None = None
    ) -> "Ends":
        """Return centre ± quantile·se: Student's with these degrees of freedom, else normal."""
        chance = (1 + level) / 2
        reach = se * (ndtri(chance) if freedom is None else stdtrit(freedom, chance))
        return cls(centre - reach, centre + reach)


def unless_failed(values: FloatArray, *fits: Models) -> FloatArray:
    """Blank each sample (the last axis) on which a split or a fit has failed so far.

    Scores do not show that by themselves: a failed fit's NaN counts as a wrong label.
    """
    blanked = np.array(values, dtype=np.float64)
    for models in fits:
        blanked[..., list(models.splits.failures)] = np.nan
        blanked[..., models.splits.sample[list(models.failures)]] = np.nan
    return blanked


class Interval(ABC):
    name: ClassVar[str]

    @abstractmethod
    def ends(self, trial: Trial, scheme: Scheme, outcome: Outcome, level: float) -> dict[str, Ends]:
        """Return the interval for each metric that it applies to."""

    def applies_to(self, scheme: Scheme, sample: Samples, scorers: Sequence[Scorer]) -> bool:
        return scheme.gives_folds and scheme.count_fits(sample) > 1

    def obstacle(self, scheme: Scheme, sample: Samples) -> str | None:
        """Say why it is too large for a scheme that it applies to, and what to do instead."""
        return None

    def fits_at_once(self, scheme: Scheme, sample: Samples) -> int:
        """Return the most fits that it holds for a sample, if that is more than the scheme does."""
        return 0

    def count_fits(self, scheme: Scheme, sample: Samples) -> int:
        """Return the fits needed for each sample, beyond the scheme's own."""
        return 0
