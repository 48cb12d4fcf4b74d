"""How often the advice's interval holds the conditional truth: `python -m tests.advice.coverage`.

The ranges that the advice quotes for groups and time come from here. It also counts how often the
interval is withheld, and how often a caution is given.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import cvstudy
from cvstudy import generators as g
from cvstudy.advice import Advised
from cvstudy.advice.cautions import cautions
from cvstudy.advice.effort import FULL
from cvstudy.advice.evidence import gather
from cvstudy.advice.interval import interval_around
from cvstudy.advice.structure import Choice, structure_of
from cvstudy.generators.truth import risks
from cvstudy.schemes.cross_validation import CrossValidation

SETTINGS = {
    "least squares, p=20, n=100": (g.Linear(20), 100, LinearRegression()),
    "least squares, p=20, n=40": (g.Linear(20), 40, LinearRegression()),
    "ridge, t(5) noise, n=100": (g.Linear(10, noise_df=5), 100, Ridge()),
    "ridge, rare outliers, n=100": (g.Linear(10, outliers=0.01), 100, Ridge()),
    "two classes, n=40": (g.GaussianClasses(10, 2), 40, RidgeClassifier()),
    "neighbours, 10% positives, n=150": (g.GaussianClasses(5, 2, 0.1), 150, KNeighborsClassifier()),
    "40 groups of 5": (g.Clustered(5), 200, Ridge()),
    "40 groups of 5, neighbours": (g.Clustered(5), 200, KNeighborsRegressor()),
    "8 groups of 20": (g.Clustered(5, group_size=20), 160, Ridge()),
    "4 groups of 25": (g.Clustered(3, group_size=25), 100, Ridge()),
    "stationary series, next step": (g.Autoregressive(horizon=1), 200, Ridge()),
    "short stationary series": (g.Autoregressive(horizon=1), 40, Ridge()),
    "random walk from its lag": (g.RandomWalk(horizon=1, lags=1, time=False), 200, Ridge()),
    "short walk from the time": (g.RandomWalk(horizon=1), 40, Ridge()),
    "random walk from the time, next step": (g.RandomWalk(horizon=1), 200, Ridge()),
    "random walk from the time, 20 steps": (g.RandomWalk(horizon=20), 200, Ridge()),
}


def coverage(setting, replicates):
    generator, n, learner = SETTINGS[setting]
    in_time = isinstance(generator, g.Autoregressive | g.RandomWalk)
    scheme = Advised(time=in_time)
    study = cvstudy.Study({setting: generator}, {"learner": learner}, {"advised": scheme}, n)
    scenario = study.scenarios[0].prepared(shortcuts=True)
    (scorer,), found = scenario.scorers, []
    for block in scenario.source.blocks(range(replicates)):
        trial = scenario.trial(block)
        structure = structure_of(block.samples, np.arange(n) if in_time else None)
        evidence = gather(trial, structure, FULL, lambda one, own: one.evaluate(own))
        estimate = scheme.evaluate(trial).estimates[scorer.name]
        ends = interval_around(estimate, evidence, scorer)
        truths = [
            risks(source, trial.fitter.full, block, [scorer], 2000)[scorer.name].value
            for source in (generator, _without_outliers(generator))
        ]
        unrelated = np.arange(n) if structure.kind == "independent" else None
        for at, values in enumerate(zip(estimate, ends.lower, ends.upper, *truths, strict=True)):
            finest = CrossValidation(structure.splitter(Choice(structure.units)))
            (scores,) = finest.evaluate(scenario.trial(block[at : at + 1])).folds.values()
            signs = cautions(scores, structure, np.arange(n), unrelated)
            found.append([*values, bool(signs), any(sign.voids_interval for sign in signs)])
    names = ["estimate", "lower", "upper", "truth", "ordinary_truth", "cautioned", "withheld"]
    return pd.DataFrame(found, columns=names)


def _without_outliers(generator):
    return replace(generator, outliers=0) if getattr(generator, "outliers", 0) else generator


def share_covered(samples, truth="truth"):
    """An interval with an infinite end says nothing, and counts as a miss."""
    is_finite = np.isfinite(samples.upper - samples.lower)
    return (is_finite & samples[truth].between(samples.lower, samples.upper)).mean()


def relative_width(samples):
    """Return the mean width over that of the fixed interval that would cover 95% of the time."""
    needed = 2 * (samples.estimate - samples.truth).abs().quantile(0.95)
    return (samples.upper - samples.lower).mean(skipna=False) / needed


def _described(samples, truth="truth"):
    if samples.empty:
        return "nothing"
    share = share_covered(samples, truth)
    return f"{share:.1%} ± {np.sqrt(share * (1 - share) / len(samples)):.1%} of {len(samples)}"


if __name__ == "__main__":
    for name in SETTINGS:
        samples = coverage(name, 500)
        given = samples[~samples.withheld]
        print(
            f"{name:38}covers {_described(given)}; width {relative_width(given):.1f}; "
            f"cautions {samples.cautioned.mean():.1%}; withheld {samples.withheld.mean():.1%}",
            flush=True,
        )
        if "outliers" in name:
            clean = given[~given.cautioned]
            print(
                f"  with a caution {_described(given[given.cautioned])}; with none "
                f"{_described(clean)}, and for ordinary rows {_described(clean, 'ordinary_truth')}"
            )
