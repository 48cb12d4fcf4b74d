"""Does cross-validation estimate this model's error, or the procedure's average error?"""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier

import cvstudy
from cvstudy.generators import GaussianClasses, Linear

study = {
    "least squares": cvstudy.Study(
        generators={"linear, p=20": Linear(20)},
        learners={"least squares": LinearRegression()},
        schemes=cvstudy.k_sweep([5, 10, "loo"]),
        n=100,
        replicates=5000,
        seed=1,
    ),
    "classification": cvstudy.Study(
        generators={"far classes, p=5": GaussianClasses(5, 2.5)},
        learners={"LDA": LinearDiscriminantAnalysis(), "1 neighbour": KNeighborsClassifier(1)},
        schemes=cvstudy.k_sweep([10]),
        n=100,
        replicates=2000,
        seed=1,
    ),
}
