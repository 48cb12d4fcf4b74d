"""Trees, forests and boosting.

Processor time a replicate for a whole study and for the `cross_val_score` loop, on one core. The
sweep is K in 2, 5, 10, 20, 50 and n. Ensembles have 100 trees unless a row names fewer: at n=1000
both sides take time in proportion to the trees. LightGBM is the same loop on the same folds, with
100 trees of the same depth and leaf size; it bins the features, so its answers differ. Compiling is
what the first studies of a tree and of boosting take with an empty cache. Memory is the peak of a
new process that runs two replicates of 2-fold.
"""

import re
import tempfile
from dataclasses import replace

from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from cvstudy import k_sweep
from cvstudy.generators import GaussianClasses, Linear, Table
from tests.benchmarks.harness import KS, Case, duration, in_fresh_process, seconds, speed_up
from tests.benchmarks.startup import STATUS

SHAPES = ((100, 10), (1000, 50))
# Each learner's target for the sweep at the two shapes.
LEARNERS = {
    "regression tree": (DecisionTreeRegressor, 100, 60),
    "classification tree": (DecisionTreeClassifier, 100, 60),
    "regression forest": (RandomForestRegressor, 90, 90),
    "classification forest": (RandomForestClassifier, 150, 45),
    "regression boosting": (GradientBoostingRegressor, 40, 35),
    "classification boosting": (GradientBoostingClassifier, 40, 35),
}
TEN_FOLD, OTHER_SETTINGS, REAL_TABLE = 20, 30, 10
TABLES = {
    "regression": ("diabetes", load_diabetes),
    "classification": ("breast cancer", load_breast_cancer),
}
# A learner, its settings and its number of classes.
OTHERS = [
    ("classification tree", {}, 3),
    ("classification tree", {"criterion": "entropy"}, 2),
    ("classification tree", {"class_weight": "balanced"}, 2),
    ("classification tree", {"criterion": "entropy", "class_weight": "balanced"}, 2),
    ("regression forest", {"max_features": 0.33, "min_samples_leaf": 5}, 0),
    ("classification forest", {"class_weight": "balanced", "max_samples": 0.8}, 2),
    ("classification forest", {}, 3),
    ("regression boosting", {"subsample": 0.5, "max_depth": 4}, 0),
    ("classification boosting", {}, 3),
]
# The trees at n=1000, for the sweep and for 10-fold: enough to hide a refit's fixed cost.
FEWER_TREES = {"classification forest": (16, 100)}
USUALLY_FEWER = (4, 16)
# Cases that are far from their targets are timed for less long, and so pay more for starting.
BRIEF = 0.3


def case(name, n, p, ks=KS, trees=100, n_classes=2, **settings):
    kind = LEARNERS[name][0]
    learner = kind(**settings) if "tree" in name else kind(n_estimators=trees, **settings)
    generator = Linear(p) if "regression" in name else GaussianClasses(p, 2.0, n_classes=n_classes)
    return Case(learner, generator, n, k_sweep(ks), BRIEF if "boosting" in name else 1.0)


def cases():
    """Yield each row's learner, what else there is to say of it, its case and its target."""
    for name, (_, *targets) in LEARNERS.items():
        for (n, p), target in zip(SHAPES, targets, strict=True):
            trees = (100, 100) if n == 100 else FEWER_TREES.get(name, USUALLY_FEWER)
            yield name, "sweep", case(name, n, p, KS, trees[0]), target
            yield name, "10-fold", case(name, n, p, [10], trees[1]), TEN_FOLD
        title, load = TABLES[name.split()[0]]
        table = Table(*load(return_X_y=True))
        real = replace(case(name, 80, 10, [10]), generator=table, effort=BRIEF)
        yield name, f"10-fold on {title}", real, REAL_TABLE
    for name, settings, n_classes in OTHERS:
        said = ", ".join(f"{key}={value}" for key, value in settings.items()) or "three classes"
        other = case(name, 100, 10, n_classes=n_classes, **settings)
        yield name, f"sweep, {said}", replace(other, effort=BRIEF), OTHER_SETTINGS
    name = "classification tree"
    yield name, "sweep, three classes", case(name, 1000, 50, n_classes=3), OTHER_SETTINGS


def lightgbm_seconds(one):
    """Time 100 trees, over which its binning is spread in real use, and scale to the case's."""
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMRegressor if one.generator.task == "regression" else LGBMClassifier
    leaves = {"max_depth": 3, "num_leaves": 8, "min_child_samples": 1, "min_data_in_bin": 1}
    peer = kind(n_estimators=100, n_jobs=1, verbose=-1, **leaves)
    return replace(one, learner=peer).loop_seconds() * one.learner.n_estimators / 100


def compile_seconds():
    runs = [case(name, 40, 4, [2], 2).run for name in ("regression tree", "regression boosting")]
    return sum(seconds(run, 2) - seconds(run, 2) for run in runs)


def peak_megabytes():
    case("classification forest", 5000, 10, [2], 500).run(2)
    return int(re.search(r"VmHWM:\s+(\d+)", STATUS.read_text(encoding="utf-8"))[1]) * 1024 / 1e6


def row(learner, what, cells):
    blank = dict.fromkeys(("loop", "study", "speed-up", "target", "LightGBM's speed-up"), "")
    return {"learner": learner, "case": what} | blank | cells


def rows(wanted):
    for name, what, one, target in cases():
        trees = getattr(one.learner, "n_estimators", 100)
        what += f", n={one.n}, p={one.generator.p}" + (f", {trees} trees" if trees < 100 else "")
        if wanted(f"{name} {what}"):
            loop = one.loop_seconds()
            cells = speed_up("loop", loop, one.study_seconds(), target)
            if "boosting" in name and target != OTHER_SETTINGS:
                cells["LightGBM's speed-up"] = f"{loop / lightgbm_seconds(one):.1f}×"
            yield row(name, what, cells)
    if wanted("compiling"):
        with tempfile.TemporaryDirectory() as cache:
            taken = in_fresh_process(compile_seconds, NUMBA_CACHE_DIR=cache)
        yield row("all six", "compiling", {"study": duration(taken), "target": "under 20 s"})
    if wanted("memory") and STATUS.exists():
        cells = {"study": f"{in_fresh_process(peak_megabytes):.0f} MB", "target": "under 1,000 MB"}
        yield row("classification forest", "memory, n=5000, p=10, 500 trees", cells)
