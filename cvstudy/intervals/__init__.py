"""Confidence intervals for prediction error, and tests between learners, from one sample."""

from cvstudy.intervals.base import Ends, Interval
from cvstudy.intervals.conservative_z import ConservativeZ
from cvstudy.intervals.from_folds import CorrectedT, FoldT, Pointwise
from cvstudy.intervals.nested import Nested

INTERVALS: dict[str, Interval] = {
    interval.name: interval
    for interval in (FoldT(), Pointwise(), CorrectedT(), ConservativeZ(), Nested())
}

__all__ = [
    "INTERVALS",
    "ConservativeZ",
    "CorrectedT",
    "Ends",
    "FoldT",
    "Interval",
    "Nested",
    "Pointwise",
]
