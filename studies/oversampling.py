"""What does it cost to oversample a rare class before the rows are split?"""

from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier

import cvstudy
from cvstudy.generators import GaussianClasses, NoSignal
from cvstudy.schemes import Leaky

folds = StratifiedKFold(5, shuffle=True)

study = cvstudy.Study(
    generators={
        "noise": NoSignal(10, prior=0.1, fixed_counts=True),
        "signal": GaussianClasses(10, 1.5, prior=0.1, fixed_counts=True),
    },
    learners={
        "copies, 5 neighbours": make_pipeline(RandomOverSampler(), KNeighborsClassifier(5)),
        "SMOTE, 5 neighbours": make_pipeline(SMOTE(), KNeighborsClassifier(5)),
        "SMOTE, logistic": make_pipeline(SMOTE(), LogisticRegression()),
    },
    schemes={"proper": folds, "leaky": Leaky(folds)},
    metrics="auc",
    n=200,
    replicates=120,
    seed=1,
)
