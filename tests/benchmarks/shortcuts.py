"""A study against the `cross_val_score` loop.

Processor time a replicate, on one core, for K in 2, 5, 10, 20, 50 and n. The study also draws the
samples, finds the truth and keeps the records. Where a scheme's loop takes over 0.25 s, it is timed
on that much of its folds and scaled. The refitted learner skips leave-one-out at n=1000.
"""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import ExtraTreeClassifier

from cvstudy import k_sweep
from cvstudy.generators import GaussianClasses, Linear
from tests.benchmarks.harness import KS, Case, against_loop

SHAPES = ((100, 10), (1000, 50))
# Each learner's target speed-up at the two shapes.
LEARNERS = {
    "ridge": (Ridge(), 2500, 500),
    "logistic": (LogisticRegression(), 300, 50),
    "5 nearest neighbours": (KNeighborsClassifier(5), 300, 50),
    "lasso": (Lasso(0.05), 800, 150),
    "LDA": (LinearDiscriminantAnalysis(), 500, 100),
    "naive Bayes": (GaussianNB(), 500, 100),
    "extra tree (refit)": (ExtraTreeClassifier(), 2, 1),
}


def case(name, n, p):
    learner = LEARNERS[name][0]
    generator = Linear(p) if name in ("ridge", "lasso") else GaussianClasses(p, 2.0)
    return Case(learner, generator, n, k_sweep(KS[:-1] if "refit" in name and n > 100 else KS))


def rows(wanted):
    for name, (_, *targets) in LEARNERS.items():
        for (n, p), target in zip(SHAPES, targets, strict=True):
            if wanted(f"{name} n={n}, p={p}"):
                cells = against_loop(case(name, n, p), target)
                yield {"learner": name, "shape": f"n={n}, p={p}", **cells}
