"""How do the bias and variance of K-fold cross-validation change with K?

The study draws many samples from a known source. On each, it compares the cross-validation
estimate with the fitted model's true error on new data.

Run this file with `cvstudy run FILE`, or see what that would cost with `cvstudy plan FILE`.
After adding a learner, a size, a K or more replicates, run it again: only the new part is computed.
"""

from sklearn.linear_model import LinearRegression, Ridge

import cvstudy
from cvstudy.generators import Linear

study = cvstudy.Study(
    # Where the data come from. A generator also knows the true error of any fitted model.
    # For your own, use Custom(draw, task), or Table(X, y) for a real data set.
    generators={"linear": Linear(p=10, noise=1.0)},
    # The models to fit: any scikit-learn estimators or pipelines.
    learners={"least squares": LinearRegression(), "ridge": Ridge(alpha=10.0)},
    # The ways to estimate the error: here K-fold at four K, and leave-one-out ("loo").
    # Add any scikit-learn splitter by name, as with `| {"holdout": ShuffleSplit(1)}`.
    schemes=cvstudy.k_sweep([2, 3, 5, 10, "loo"]),
    # The number of rows in a sample.
    n=[50, 100],
    # What "error" means: names such as "mae" or "r2", or your own function(y_true, predicted).
    metrics=["mse"],
    # How many samples to draw of each kind. Four times as many halve the ± of every result.
    replicates=2000,
    # The same seed gives the same results.
    seed=1,
)
