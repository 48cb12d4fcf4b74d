"""With a rare class, what does stratifying the folds change?"""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

import cvstudy
from cvstudy.generators import GaussianClasses

study = cvstudy.Study(
    generators={"10% positive, p=5": GaussianClasses(5, 1.5, prior=0.1)},
    learners={"LDA": LinearDiscriminantAnalysis(), "5 neighbours": KNeighborsClassifier(5)},
    schemes=cvstudy.k_sweep([10]) | cvstudy.k_sweep([10], stratify=True) | cvstudy.k_sweep(["loo"]),
    n=[100, 300],
    metrics=["accuracy", "auc"],
    replicates=3000,
    seed=1,
)
