"""Other shapes.

The speed-up of a study over the `cross_val_score` loop, for the same sweep of K. Both are timed
briefly, so read only the first digit.
"""

from dataclasses import replace

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cvstudy.generators import GaussianClasses
from tests.benchmarks.harness import figure
from tests.benchmarks.shortcuts import LEARNERS, case

BRIEFLY = 0.25


def cases(name):
    usual = case(name, 100, 10)
    has_classes = usual.generator.task == "classification"
    three_classes = replace(usual, generator=GaussianClasses(10, 2.0, n_classes=3))
    return {
        "n=97": case(name, 97, 10),
        "n=50, p=500": case(name, 50, 500),
        "n=5,000": case(name, 5000, 10),
        "three classes": three_classes if has_classes else None,
        "scaler in front": replace(usual, learner=make_pipeline(StandardScaler(), usual.learner)),
    }


def cell(one):
    if one is None:
        return ""
    one = replace(one, effort=BRIEFLY)
    return f"{figure(one.loop_seconds() / one.study_seconds())}×"


def rows(wanted):
    for name in LEARNERS:
        if wanted(name) and "refit" not in name:
            yield {"learner": name} | {shape: cell(one) for shape, one in cases(name).items()}
