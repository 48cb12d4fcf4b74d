"""A study's parts, checked and named."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cvstudy.generators import Generator
from cvstudy.intervals import Interval
from cvstudy.metrics import MetricSpec
from cvstudy.schemes import Scheme


@dataclass(frozen=True)
class Settings:
    """The choices that every scenario shares."""

    seed: int
    test_points: int
    fold_truth: bool
    partitions: int
    intervals: tuple[Interval, ...]
    level: float


@dataclass(frozen=True, eq=False)
class Design:
    generators: Mapping[str, Generator]
    sizes: tuple[int, ...]
    learners: Mapping[str, Any]
    schemes: Mapping[str, Scheme]
    metrics: Mapping[str, MetricSpec]
    replicates: int
    settings: Settings

    @property
    def order(self) -> dict[str, list[Any]]:
        """The values of each key column, in the order that tables list them."""
        return {
            "generator": list(self.generators),
            "n": list(self.sizes),
            "learner": list(self.learners),
            "scheme": list(self.schemes),
            "metric": list(self.metrics),
            "interval": [interval.name for interval in self.settings.intervals],
        }
