"""Plain cross-validation with any splitter."""

from collections.abc import Sequence
from typing import Any

from sklearn import model_selection as ms

from cvstudy.core.block import Block
from cvstudy.core.samples import Samples
from cvstudy.core.splits import Splits
from cvstudy.errors import InputError
from cvstudy.metrics import Scorer
from cvstudy.schemes import splitters
from cvstudy.schemes.base import Outcome, Scheme, Trial
from cvstudy.schemes.splitting import Splitting


class CrossValidation(Scheme):
    """Fit on each training set of `cv`, predict its test rows, and pool."""

    def __init__(self, cv: Any) -> None:
        if isinstance(cv, type | str) or not callable(getattr(cv, "split", None)):
            raise InputError(
                f"{cv!r} is not a splitter; pass an object such as KFold(5, shuffle=True), "
                "or use cvstudy.k_sweep([5, 10])."
            )
        self.cv = cv
        self._splitting = Splitting(cv)

    def evaluate(self, trial: Trial) -> Outcome:
        models = trial.fitter.fit(self.splits(trial.block))
        folds = trial.scores(models)
        return Outcome({name: scores.estimate for name, scores in folds.items()}, [models], folds)

    @property
    def family(self) -> str:
        return splitters.family(self.cv)

    def k(self, n: int) -> int | None:
        return n if isinstance(self.cv, ms.LeaveOneOut) else splitters.fold_count(self.cv)

    def splits(self, block: Block) -> Splits:
        return self._splitting.draw(block)

    def count_fits(self, sample: Samples) -> int:
        return splitters.count_splits(self.cv, sample)

    def obstacle(self, learner: Any, sample: Samples, scorers: Sequence[Scorer]) -> str | None:
        return splitters.obstacle(self.cv, sample)


def as_scheme(scheme: Any) -> Scheme:
    return scheme if isinstance(scheme, Scheme) else CrossValidation(scheme)
