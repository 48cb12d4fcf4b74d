"""Where does the variance come from: single losses, shared models or overlapping training sets?

The set-up is that of Bengio and Grandvalet (2004), Figure 5.
"""

from sklearn.linear_model import LinearRegression

import cvstudy
from cvstudy.generators import Linear

# One row in 20 has 100 times the variance; this keeps the response's variance as it was.
SHRINK = (0.95 + 0.05 * 100) ** -0.5

study = cvstudy.Study(
    generators={
        "clean": Linear(30, signal=3**0.5),
        "outliers": Linear(30, noise=SHRINK, signal=3**0.5 * SHRINK, outliers=0.05),
    },
    learners={"least squares": LinearRegression(fit_intercept=False)},
    schemes=cvstudy.k_sweep([2, 5, 10, "loo"]),
    n=120,
    replicates=20_000,
    seed=1,
)
