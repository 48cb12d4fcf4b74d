"""scikit-learn's `cross_val_score` and `cross_val_predict`, with the shortcuts."""

from cvstudy.cross_val.functions import cross_val_predict, cross_val_score

__all__ = ["cross_val_predict", "cross_val_score"]
