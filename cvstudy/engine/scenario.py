"""One generator, size and learner, ready to run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cvstudy.core.block import Block
from cvstudy.core.samples import Samples
from cvstudy.core.seeding import seeded
from cvstudy.engine.design import Settings
from cvstudy.engine.source import Source
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.recognise import Recipe
from cvstudy.intervals import Interval
from cvstudy.metrics import Scorer
from cvstudy.schemes.base import Scheme, Trial
from cvstudy.schemes.cross_validation import CrossValidation


@dataclass(frozen=True, eq=False)
class Scenario:
    source: Source
    learner_name: str
    learner: Any
    schemes: Mapping[str, Scheme]
    scorers: tuple[Scorer, ...]
    settings: Settings
    shortcuts: bool = False
    recipe: Recipe | None = None
    # The shortcut's name, or why there is none.
    reason: str = ""

    @property
    def keys(self) -> dict[str, Any]:
        return {"generator": self.source.name, "n": self.source.n, "learner": self.learner_name}

    @property
    def label(self) -> str:
        return f"learner {self.learner_name!r} on {self.source.name!r} at n={self.source.n}"

    @property
    def path(self) -> str:
        return "refit" if self.recipe is None else "shortcut"

    def trial(self, block: Block) -> Trial:
        seeds = learner_seeds(block, self.learner_name)
        fitter = Fitter(
            self.learner,
            block.samples,
            frozenset(scorer.needs for scorer in self.scorers),
            seeds,
            lambda sample: seeded(self.learner, seeds[sample]),
            self.recipe,
        )
        return Trial(block, fitter, self.scorers, self.shortcuts)

    def intervals(self, scheme: Scheme, sample: Samples) -> list[Interval]:
        """Return the intervals that go with a scheme: only plain cross-validation has any."""
        if type(scheme) is not CrossValidation:
            return []
        return [one for one in self.settings.intervals if one.applies_to(scheme, sample)]

    def count_fits(self, scheme: Scheme, sample: Samples) -> int:
        """Return all the fits that a scheme costs a replicate, its intervals included."""
        fits = scheme.count_fits(sample) * self.settings.partitions
        if isinstance(scheme, CrossValidation):
            fits += sum(one.count_fits(scheme, sample) for one in self.intervals(scheme, sample))
        return fits


def learner_seeds(block: Block, learner_name: str) -> list[int]:
    seeds: list[int] = block.stream.child("learner", learner_name).seeds(block.replicates).tolist()
    return seeds
