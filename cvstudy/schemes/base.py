"""The scheme interface: ask for fits, and reduce their predictions to an estimate."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cvstudy.core.arrays import FloatArray
from cvstudy.core.samples import Block, Samples
from cvstudy.core.splits import Splits
from cvstudy.fitting.fitter import Fitter, Models
from cvstudy.metrics import Scorer
from cvstudy.schemes.scores import Scores
from cvstudy.schemes.slow_scores import SlowScores


@dataclass(frozen=True, eq=False)
class Trial:
    """One learner on one block of replicates: all that a scheme has to work with."""

    block: Block
    fitter: Fitter
    scorers: Sequence[Scorer]
    # Whether a scheme that fits other estimators than the learner may use shortcuts for them.
    shortcuts: bool = True

    def scores(self, models: Models) -> dict[str, Scores]:
        return {
            one.name: SlowScores(models, one, one.in_detail(self.block.replicates))
            if one.is_slow and not one.fold_mean
            else Scores(models, one)
            for one in self.scorers
        }

    def on(self, block: Block) -> "Trial":
        """Return the same learners' trial on other samples of the same replicates."""
        return replace(self, block=block, fitter=replace(self.fitter, samples=block.samples))


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a scheme found for each sample of a block."""

    # By metric.
    estimates: Mapping[str, FloatArray]
    # Every fit that the estimate rests on; the first are the scheme's own splits.
    models: Sequence[Models]
    # The held-out scores by metric, where the estimate is just their pooling.
    folds: Mapping[str, Scores] = field(default_factory=dict)


class Scheme(ABC):
    """A way to estimate error from one sample. The defaults suit one that does not split."""

    # Whether its outcomes have `folds`, which most intervals need.
    gives_folds = False
    # Whether running it again on the same sample may give another estimate.
    is_random = True

    @abstractmethod
    def evaluate(self, trial: Trial) -> Outcome: ...

    @property
    def family(self) -> str:
        """The name shared by schemes that differ only in K; figures join these with a line."""
        return type(self).__name__

    def k(self, n: int) -> int | None:
        return None

    def splits(self, block: Block) -> Splits:
        return Splits.whole(len(block), block.samples.n)

    def count_fits(self, sample: Samples) -> int:
        """Return the fits that this sample needs, without making its splits."""
        return 1

    def obstacle(self, learner: Any, sample: Samples, scorers: Sequence[Scorer]) -> str | None:
        """Say why the scheme cannot run on samples like this one, and what to do instead."""
        return None

    def takes_batches(self, learner: Any) -> bool:
        """Say whether a trial may hold several samples."""
        return True

    def takes_metric(self, scorer: Scorer) -> bool:
        """Say whether it can estimate this metric; if not, the pair is skipped."""
        return True

    def applies_to(self, learner: Any) -> bool:
        """Say whether the scheme means anything for this learner; if not, the pair is skipped."""
        return True
