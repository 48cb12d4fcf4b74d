"""An omics comparison.

The study of docs/factorial.md at full size: 750 features, of which ten are selected in each fold,
three separations, 40 and 80 rows, and stratified 2-, 5- and 10-fold. Processor time is for one
replicate of all six settings.
"""

from dataclasses import dataclass

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from cvstudy import Study, grid, k_sweep
from cvstudy.generators import GaussianClasses
from tests.benchmarks.harness import Case, against_loop

GENERATORS = grid(
    GaussianClasses, {"separation": [1, 2, 3]}, p=750, informative=10, fixed_counts=True
)
SIZES = (40, 80)
SCHEMES = k_sweep([2, 5, 10], stratify=True)
CLASSIFIERS = {
    "LDA": LinearDiscriminantAnalysis(),
    "3 neighbours": KNeighborsClassifier(3),
    "SVM": SVC(kernel="linear"),
    "forest of 100": RandomForestClassifier(100),
}


@dataclass(frozen=True)
class Factorial(Case):
    """One learner in every setting: `generator` is a grid, and `n` its sizes."""

    def study(self, replicates):
        return Study(
            self.generator, {"learner": self.learner}, self.schemes, self.n, None, replicates
        )

    def loop_seconds(self):
        # The signal hardly changes a fit's time, so the middle one stands for all.
        middle = list(self.generator.values())[len(self.generator) // 2]
        cases = (Case(self.learner, middle, n, self.schemes, self.effort) for n in self.n)
        return len(self.generator) * sum(case.loop_seconds() for case in cases)


def rows(wanted):
    for name, classifier in CLASSIFIERS.items():
        if wanted(name):
            learner = make_pipeline(SelectKBest(k=10), classifier)
            case = Factorial(learner, GENERATORS, SIZES, SCHEMES, effort=0.5)
            yield {"learner": name, **against_loop(case)}
