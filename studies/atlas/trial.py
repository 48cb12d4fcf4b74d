"""Does the advice beat repeated 10-fold at equal cost? These problems had no part in its rule."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import cvstudy
from cvstudy.advice import Advised, AdvisedInterval
from cvstudy.advice.effort import FULL, effort_for
from cvstudy.analysis.accuracy import mse
from cvstudy.analysis.cells import cells_of
from cvstudy.analysis.compare import compare
from cvstudy.analysis.coverage import coverage
from cvstudy.analysis.statistics import with_errors
from cvstudy.core.samples import Samples
from cvstudy.schemes import BiasCorrected, Bootstrap
from cvstudy.schemes.base import Outcome, Trial
from cvstudy.schemes.cross_validation import CrossValidation
from studies.atlas import design, tabulate
from studies.atlas.problems import SEED, Problem, simulated

EACH_TASK, REPLICATES = 40, 50
# The corrected estimates run on the first problems of each task, for all but the ensembles.
WITH_CORRECTIONS = 12
USUAL = "repeated 10-fold"


class Smoothed(CrossValidation):
    """Calibrate the held-out scores of two classes, and average the implied chance of an error."""

    gives_folds = False

    def evaluate(self, trial: Trial) -> Outcome:
        fitter = replace(trial.fitter, outputs=frozenset(["labels", "scores"]))
        models = fitter.fit(self.splits(trial.block))
        y = trial.block.samples.y.take(models.splits.test_positions)
        columns = (y, models.held_out["labels"], models.held_out["scores"])
        by_sample = (column.reshape(len(trial.block), -1) for column in columns)
        return Outcome({"error": np.array(list(map(_implied_error, *by_sample)))}, [models])


def _implied_error(y: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> float:
    if not np.isfinite(scores).all() or y.min() == y.max():
        return np.nan
    x = ((scores - scores.mean()) / (scores.std() or 1))[:, None]
    positive = LogisticRegression(C=1e4).fit(x, y).predict_proba(x)[:, 1]
    return np.where(labels == 1, 1 - positive, positive).mean()


@cache
def problems() -> dict[str, Problem]:
    return {f"fresh {name}": one for name, one in simulated(EACH_TASK, SEED + 2).items()}


def studies_of(name: str) -> dict[str, cvstudy.Study]:
    """10-fold gets at least as many fits as the advice can make, its evidence included."""
    problem, groups = problems()[name], {}
    X, y = problem.generator.draw(problem.n, np.random.default_rng(0))
    for label, one in design.learners(problem).items():
        if design.is_moderate(problem) or one.family not in design.ENSEMBLES:
            effort = effort_for(one.estimator, Samples(X[None], y[None]))
            groups.setdefault(effort, {})[label] = one.estimator
    studies = {}
    for effort, learners in groups.items():
        (usual,) = _k_fold(problem, 10, math.ceil(effort.all_fits / 10))
        schemes = {"advised": Advised(), USUAL: usual}
        if effort is FULL and int(name[len("fresh R") :]) <= WITH_CORRECTIONS:
            schemes |= _corrections(problem)
        studies[f"{effort.all_fits} fits"] = cvstudy.Study(
            {name: problem.generator},
            learners,
            schemes,
            problem.n,
            replicates=REPLICATES,
            seed=SEED,
            intervals=[AdvisedInterval()],
        )
    return studies


def _corrections(problem: Problem) -> dict[str, object]:
    """Each gets the fits of the splitter that the advice recommends."""
    (thirds,) = _k_fold(problem, 3, FULL.most_fits // 3)
    found = {".632+": Bootstrap(FULL.most_fits, ".632+"), "Burman": BiasCorrected(thirds)}
    return found | ({"smoothed": Smoothed(thirds)} if problem.classes == 2 else {})


def _k_fold(problem: Problem, k: int, repeats: int):
    return cvstudy.k_sweep([k], design.can_stratify(problem, k), repeats).values()


def rows(name: str, problem: Problem, results: cvstudy.Results) -> pd.DataFrame:
    """Return each scheme's RMSE against the conditional truth, and its ratio to 10-fold's."""
    cells, keys = tabulate.finite(cells_of(results.recording)), ["learner", "scheme"]
    table = cells.frame(
        replicates=cells.segments.sizes,
        fits=cells.trait("fits"),
        **with_errors(
            truth=cells.segments.mean(cells["truth"]), rmse=mse(cells, "conditional").sqrt()
        ),
    )
    ratios = pd.concat(compare(cells, a, USUAL) for a in table.scheme.unique() if a != USUAL)
    ratio = np.sqrt(ratios.mse_ratio)
    ratios = ratios.assign(
        scheme=ratios.a, ratio=ratio, ratio_mcse=ratios.mse_ratio_mcse / ratio / 2
    )
    covered = coverage(cells).query("target == 'conditional'")
    table = table.merge(ratios[[*keys, "ratio", "ratio_mcse"]], how="left", on=keys).merge(
        covered[[*keys, "coverage", "coverage_mcse", "width"]], how="left", on=keys
    )
    table = tabulate.with_family(problem, table, "scheme")
    classes = {
        "classes": problem.classes or np.nan,
        "rarest": problem.factors.get("rarest", np.nan),
    }
    return tabulate.labelled(name, problem, table.assign(**classes))
