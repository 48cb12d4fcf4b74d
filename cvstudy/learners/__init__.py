"""Learners that the literature uses and scikit-learn lacks."""

from cvstudy.learners.subsets import BestSubset, ForwardStepwise

__all__ = ["BestSubset", "ForwardStepwise"]
