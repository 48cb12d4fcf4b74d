"""Votes from scikit-learn's own k-d tree, which alone knows how a refit breaks ties."""

from typing import Any

import numpy as np
from sklearn.neighbors import KDTree

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.shortcuts.neighbours.votes import Search


def tree_votes(
    estimator: Any, search: Search, sample: int, rows: IntArray, points: IntArray, n_classes: int
) -> FloatArray | float:
    """Return class shares, or the mean response, at the points; NaN if a refit would differ."""
    k, is_in_range = estimator.n_neighbors, not np.isnan(search.slack[sample, points]).any()
    if estimator.algorithm == "ball_tree" or len(rows) < k or not is_in_range:
        return np.nan
    tree = KDTree(search.X[sample, rows], estimator.leaf_size, metric="euclidean")
    distances, nearest = tree.query(search.points[sample, points], k)
    y = search.y[sample, rows[nearest]][..., None]
    answers = y == np.arange(n_classes) if n_classes else y
    if estimator.weights != "distance":
        return np.asarray(answers.mean(axis=1))
    # Neighbours at distance zero take all the weight.
    weights = 1.0 * (distances == 0)
    np.divide(1, distances, out=weights, where=distances[:, :1] > 0)
    return np.asarray((answers * weights[..., None]).sum(axis=1) / weights.sum(axis=1)[:, None])
