"""The area under the ROC curve; for more than two classes, the mean of one against the rest."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cvstudy.core.arrays import Array, FloatArray, IntArray, ratio, segment_sums, starts_of
from cvstudy.core.samples import Points
from cvstudy.metrics.scorer import Scorer, standard_error, unit_numbers


@dataclass(frozen=True, kw_only=True, eq=False)
class AucScorer(Scorer):
    n_classes: int

    def score(self, y: Array, predicted: FloatArray, starts: IntArray) -> FloatArray:
        areas = []
        for label, scores in self._contrasts(predicted):
            positive = (y == label).astype(np.float64)
            wins = segment_sums(positive * weight_below(scores, 1 - positive, starts), starts)
            positives = segment_sums(positive, starts)
            areas.append(ratio(wins, positives * (np.diff(starts) - positives)))
        return np.asarray(sum(areas) / len(areas))

    def risk(self, points: Points, predicted: FloatArray) -> tuple[FloatArray, FloatArray]:
        probabilities = points.probabilities
        if probabilities is None:
            probabilities = np.eye(self.n_classes)[points.y]
        units = unit_numbers(points)
        values, errors = np.empty((2, len(predicted)))
        for model, of_model in enumerate(predicted):
            contrasts = self._contrasts(of_model)
            parts = [_area(s, probabilities[:, label], points.paired) for label, s in contrasts]
            influence = np.bincount(units, np.mean([part[1] for part in parts], axis=0))
            values[model] = np.mean([part[0] for part in parts])
            errors[model] = standard_error(influence, points.paired)
        return values, errors

    def _contrasts(self, predicted: FloatArray) -> Iterator[tuple[int, FloatArray]]:
        return iter([(1, predicted)]) if self.n_classes == 2 else enumerate(predicted.T)


def _area(scores: FloatArray, positive: FloatArray, stratified: bool) -> tuple[float, FloatArray]:
    """Return the AUC of points with these probabilities of being positive, and their influence."""
    negative = 1 - positive
    beats, beaten_by = weight_below(
        scores, np.stack([negative, positive]), np.array([0, len(scores)])
    )
    # A point is never paired with itself, unless it stands for its share of a stratum.
    self_pairs = 0.0 if stratified else (positive * negative).sum()
    pairs = positive.sum() * negative.sum() - self_pairs
    if pairs <= 0:
        return np.nan, np.full(len(scores), np.nan)
    area = ((positive * beats).sum() - self_pairs / 2) / pairs
    as_positive = positive * (beats - area * negative.sum())
    as_negative = negative * ((1 - area) * positive.sum() - beaten_by)
    return float(area), (as_positive + as_negative) / pairs


def weight_below(
    scores: FloatArray, weights: FloatArray, starts: IntArray, ties: bool = True
) -> FloatArray:
    """Return, for each row, its segment's weight at lower scores; `ties` count half, or not."""
    sizes = np.diff(starts)
    segment = np.repeat(np.arange(len(sizes)), sizes)
    order = np.argsort(scores)
    # Small integers are radix-sorted, which is several times faster than a lexical sort.
    order = order[np.argsort(segment[order].astype(np.min_scalar_type(len(sizes))), kind="stable")]
    ranked = scores[order]
    is_new = np.ones(len(order), dtype=bool)
    is_new[1:] = (ranked[1:] != ranked[:-1]) | (segment[1:] != segment[:-1])
    runs = np.append(np.flatnonzero(is_new), len(order))
    run = np.empty_like(order)
    run[order] = starts_of(is_new)[1:] - 1
    before = np.zeros((*weights.shape[:-1], len(order) + 1))
    np.cumsum(weights.take(order, axis=-1), axis=-1, out=before[..., 1:])
    middle = (
        before.take(runs[:-1], axis=-1) + before.take(runs[1:] if ties else runs[:-1], axis=-1)
    ) / 2
    return np.asarray(middle.take(run, axis=-1) - before.take(starts[segment], axis=-1))
