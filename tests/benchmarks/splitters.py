"""Every kind of split stays on the fast path.

Processor time a replicate with ridge, or the ridge classifier where stratified, at n=100, p=10.
"""

from sklearn import model_selection as ms
from sklearn.linear_model import Ridge, RidgeClassifier

from cvstudy.generators import Autoregressive, Clustered, GaussianClasses, Linear
from cvstudy.schemes import Bootstrap
from tests.benchmarks.harness import Case, against_loop

PLAIN, CLASSES = (Ridge(), Linear(10)), (RidgeClassifier(), GaussianClasses(10, 2.0))
GROUPS, SERIES = (Ridge(), Clustered(10)), (Ridge(), Autoregressive(lags=10))
SCHEMES = {
    "10-fold": (*PLAIN, ms.KFold(10, shuffle=True)),
    "stratified 10-fold": (*CLASSES, ms.StratifiedKFold(10, shuffle=True)),
    "repeated, 10x10-fold": (*PLAIN, ms.RepeatedKFold(n_splits=10, n_repeats=10)),
    "repeated stratified": (*CLASSES, ms.RepeatedStratifiedKFold(n_splits=10, n_repeats=10)),
    "Monte Carlo, 50 splits": (*PLAIN, ms.ShuffleSplit(50, test_size=0.2)),
    "stratified Monte Carlo": (*CLASSES, ms.StratifiedShuffleSplit(50, test_size=0.2)),
    "grouped 10-fold": (*GROUPS, ms.GroupKFold(10)),
    "grouped 10-fold, shuffled": (*GROUPS, ms.GroupKFold(10, shuffle=True)),
    "leave one group out": (*GROUPS, ms.LeaveOneGroupOut()),
    "forward, 5 splits": (*SERIES, ms.TimeSeriesSplit(5)),
    "bootstrap, 100 draws": (*PLAIN, Bootstrap(100, "out-of-bag")),
}


def rows(wanted):
    for name, (learner, generator, scheme) in SCHEMES.items():
        if wanted(name):
            yield {
                "scheme": name,
                **against_loop(Case(learner, generator, 100, {name: scheme}, effort=0.3)),
            }
