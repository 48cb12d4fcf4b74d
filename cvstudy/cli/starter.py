"""How do the bias and variance of K-fold cross-validation change with K?

Run this file with `cvstudy run FILE`, or see what that would cost with `cvstudy plan FILE`.
After adding a learner, a size, a K or more replicates, run it again: only the new part is computed.
"""

from sklearn.linear_model import LinearRegression, Ridge

import cvstudy
from cvstudy.generators import Linear

study = cvstudy.Study(
    # Where samples come from; each generator knows the true error of any fitted model.
    # For your own, use Custom(draw, task), or Table(X, y) for a real data set.
    generators={"linear": Linear(p=10, noise=1.0)},
    # Any scikit-learn estimators or pipelines.
    learners={"least squares": LinearRegression(), "ridge": Ridge(alpha=10.0)},
    # Any scikit-learn splitters by name. Add more with `| {"holdout": ShuffleSplit(1)}`.
    schemes=cvstudy.k_sweep([2, 3, 5, 10, "loo"]),
    # The sample sizes.
    n=[50, 100],
    # What "error" means: names such as "mae" or "r2", or your own function(y_true, predicted).
    metrics=["mse"],
    # Samples of each generator and size. Four times as many halve every Monte Carlo error.
    replicates=2000,
    seed=1,
)
