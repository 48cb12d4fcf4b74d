"""How optimistic is the training error, and do the bootstrap or Burman's correction repair it?

The nearest-neighbour scenario is that of The Elements of Statistical Learning, section 7.11.
"""

from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier

import cvstudy
from cvstudy.generators import Linear, NoSignal
from cvstudy.schemes import BiasCorrected, Bootstrap, Resubstitution

schemes = (
    {"training error": Resubstitution()}
    | {
        f"bootstrap {rule}": Bootstrap(100, rule)
        for rule in ("naive", "out-of-bag", ".632", ".632+")
    }
    | cvstudy.k_sweep([5, 10])
    | {"corrected 5-fold": BiasCorrected(KFold(5, shuffle=True))}
)

study = {
    "regression": cvstudy.Study(
        generators={"linear, p=3": Linear(3), "linear, p=12": Linear(12)},
        learners={"least squares": LinearRegression()},
        schemes=schemes,
        n=[50, 200],
        replicates=1000,
        seed=1,
    ),
    "classification": cvstudy.Study(
        generators={"noise, p=5": NoSignal(5)},
        learners={"1 neighbour": KNeighborsClassifier(1)},
        schemes=schemes,
        n=50,
        replicates=2000,
        seed=1,
    ),
}
