"""scikit-learn's three cross-validation functions, with the shortcuts."""

from cvstudy.cross_val.functions import cross_val_predict, cross_val_score, cross_validate

__all__ = ["cross_val_predict", "cross_val_score", "cross_validate"]
