"""From a file as someone saved it to features and a target, with every choice written down."""

from cvstudy.advice.reading.dataset import Dataset, read_dataset
from cvstudy.advice.reading.hints import Hints

__all__ = ["Dataset", "Hints", "read_dataset"]
