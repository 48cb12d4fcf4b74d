"""Known distributions: each draws samples and knows the true error of any fitted model."""

from cvstudy.core.samples import Points
from cvstudy.generators.base import Generator
from cvstudy.generators.custom import Custom
from cvstudy.generators.gaussian_classes import GaussianClasses
from cvstudy.generators.linear import Linear

__all__ = ["Custom", "GaussianClasses", "Generator", "Linear", "Points"]
