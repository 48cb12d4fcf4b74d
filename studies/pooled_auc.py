"""How biased is an AUC that pools the predictions of different models, and what repairs it?"""

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut

import cvstudy
from cvstudy.generators import Logistic
from cvstudy.schemes import LeavePairOut, Rebalanced

stratified = cvstudy.k_sweep([10], stratify=True)
shared = {
    "generators": {
        "noise": Logistic(p=10, signal=0, prevalence=0.3),
        "signal": Logistic(p=10, signal=1.5, prevalence=0.3),
    },
    "learners": {
        "default penalty": LogisticRegression(),
        "heavy penalty": LogisticRegression(C=0.001),
    },
    "n": 100,
    "replicates": 1000,
    "seed": 1,
}

study = {
    "pooled": cvstudy.Study(
        schemes=cvstudy.k_sweep(["loo", 10])
        | stratified
        | {"rebalanced loo": Rebalanced(LeaveOneOut()), "leave-pair-out": LeavePairOut(pairs=100)},
        metrics=["auc", "brier"],
        **shared,
    ),
    "fold by fold": cvstudy.Study(
        schemes={"mean of stratified folds": stratified["stratified 10-fold"]},
        metrics={"auc": cvstudy.FoldMean("auc")},
        **shared,
    ),
}
