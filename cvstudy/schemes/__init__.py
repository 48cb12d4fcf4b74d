"""Ways to estimate error from one sample. Any scikit-learn splitter is one already."""

from cvstudy.schemes.base import Scheme
from cvstudy.schemes.bias_corrected import BiasCorrected
from cvstudy.schemes.bootstrap import Bootstrap
from cvstudy.schemes.leaky import Leaky
from cvstudy.schemes.leave_pair_out import LeavePairOut
from cvstudy.schemes.not_nested import NotNested
from cvstudy.schemes.out_of_bag import OutOfBag
from cvstudy.schemes.rebalanced import Rebalanced
from cvstudy.schemes.resubstitution import Resubstitution
from cvstudy.schemes.splitters import k_sweep

__all__ = [
    "BiasCorrected",
    "Bootstrap",
    "Leaky",
    "LeavePairOut",
    "NotNested",
    "OutOfBag",
    "Rebalanced",
    "Resubstitution",
    "Scheme",
    "k_sweep",
]
