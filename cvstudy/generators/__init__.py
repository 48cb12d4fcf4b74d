"""Known distributions: each draws samples and knows the true error of any fitted model."""

from cvstudy.core.samples import Points
from cvstudy.generators.base import Generator
from cvstudy.generators.clustered import Clustered
from cvstudy.generators.curve import Curve
from cvstudy.generators.custom import Custom
from cvstudy.generators.drift import Drift
from cvstudy.generators.friedman import Friedman
from cvstudy.generators.gaussian_classes import GaussianClasses
from cvstudy.generators.linear import Linear
from cvstudy.generators.logistic import Logistic
from cvstudy.generators.no_signal import NoSignal
from cvstudy.generators.nonlinear import Nonlinear
from cvstudy.generators.series import Autoregressive, RandomWalk
from cvstudy.generators.shifted import Shifted
from cvstudy.generators.table import Table
from cvstudy.generators.truth import predictions_at

__all__ = [
    "Autoregressive",
    "Clustered",
    "Curve",
    "Custom",
    "Drift",
    "Friedman",
    "GaussianClasses",
    "Generator",
    "Linear",
    "Logistic",
    "NoSignal",
    "Nonlinear",
    "Points",
    "RandomWalk",
    "Shifted",
    "Table",
    "predictions_at",
]
