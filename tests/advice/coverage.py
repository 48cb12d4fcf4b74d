"""How often the advice's interval holds the conditional truth: `python -m tests.advice.coverage`.

The ranges that the advice quotes, in cvstudy/advice/interval.py, come from here. It also counts
how often a caution is given.
"""

import numpy as np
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
from cvstudy.engine.prepare import prepared, scenarios_of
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
    "random walk from its lag": (g.RandomWalk(horizon=1, lags=1, time=False), 200, Ridge()),
    "random walk from the time, next step": (g.RandomWalk(horizon=1), 200, Ridge()),
    "random walk from the time, 20 steps": (g.RandomWalk(horizon=20), 200, Ridge()),
}


def coverage(setting, replicates):
    generator, n, learner = SETTINGS[setting]
    in_time = isinstance(generator, g.Autoregressive | g.RandomWalk)
    scheme = Advised(time=in_time)
    study = cvstudy.Study({setting: generator}, {"learner": learner}, {"advised": scheme}, n)
    scenario = prepared(scenarios_of(study.design)[0], shortcuts=True)
    (scorer,), covered, cautioned = scenario.scorers, [], []
    for block in scenario.source.blocks(range(replicates)):
        trial = scenario.trial(block)
        structure = structure_of(block.samples, np.arange(n) if in_time else None)
        evidence = gather(trial, structure, FULL, lambda one, own: one.evaluate(own))
        ends = interval_around(scheme.evaluate(trial).estimates[scorer.name], evidence, scorer)
        truth = risks(generator, trial.fitter.full, block, [scorer], 2000)[scorer.name].value
        covered.extend((ends.lower <= truth) & (truth <= ends.upper))
        for at in range(len(block)):
            finest = CrossValidation(structure.splitter(Choice(structure.units)))
            (scores,) = finest.evaluate(scenario.trial(block[at : at + 1])).folds.values()
            cautioned.append(bool(cautions(scores, structure, np.arange(n))))
    return np.array(covered), np.array(cautioned)


if __name__ == "__main__":
    for name in SETTINGS:
        covered, cautioned = coverage(name, 500)
        print(
            f"{name:40}covers {covered.mean():.1%}; cautions {cautioned.mean():.1%}, "
            f"and {cautioned[~covered].sum()} of {(~covered).sum()} misses"
        )
