"""Burman's correction for the smaller training sets of cross-validation."""

from cvstudy.core.samples import Samples
from cvstudy.schemes.base import Outcome, Trial
from cvstudy.schemes.cross_validation import CrossValidation
from cvstudy.schemes.scores import on_whole_samples


class BiasCorrected(CrossValidation):
    """CV + L(full fit, all rows) − Σₖ (nₖ/n)·L(fit without fold k, all rows)."""

    gives_folds = False

    def evaluate(self, trial: Trial) -> Outcome:
        plain = super().evaluate(trial)
        apparent = trial.scores(trial.fitter.full)
        on_all_rows = on_whole_samples(plain.models[0], list(trial.scorers))
        estimates = {
            name: folds.estimate + apparent[name].estimate - folds.over_folds(on_all_rows[name])
            for name, folds in plain.folds.items()
        }
        return Outcome(estimates, [*plain.models, trial.fitter.full])

    @property
    def family(self) -> str:
        return f"corrected {super().family}"

    def count_fits(self, sample: Samples) -> int:
        return super().count_fits(sample) + 1
