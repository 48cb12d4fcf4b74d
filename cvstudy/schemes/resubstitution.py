"""The training error."""

from cvstudy.schemes.base import Outcome, Scheme, Trial


class Resubstitution(Scheme):
    """Score the model fitted to the whole sample on that same sample."""

    def evaluate(self, trial: Trial) -> Outcome:
        full = trial.fitter.full
        return Outcome({name: s.estimate for name, s in trial.scores(full).items()}, [full])
