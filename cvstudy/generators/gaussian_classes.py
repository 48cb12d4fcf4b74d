"""Classes whose features are Gaussian."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import helmert
from scipy.special import ndtr

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.core.limits import MAX_SAMPLE_VALUES, require_room
from cvstudy.core.samples import Points, Samples
from cvstudy.errors import InputError, require_count, require_flag
from cvstudy.fitting.fitter import Models
from cvstudy.generators import integrals
from cvstudy.generators.base import BatchGenerator
from cvstudy.generators.features import (
    GaussianFeatures,
    Structure,
    dot,
    informative_count,
    squared_norm,
    standard_normals,
)
from cvstudy.generators.parameters import feature_count, numbers_in, require_number
from cvstudy.metrics import Scorer

MAX_CLASSES = 100


@dataclass(eq=False, repr=False)
class GaussianClasses(BatchGenerator):
    """Labels are i.i.d. with P(y=1) = prior; the class means are `separation` apart.

    For more classes, list their probabilities in `prior`, or give `n_classes` equally likely ones;
    every pair of means is then `separation` apart. They differ in the first `informative`
    features. With a `correlation`, the separation is Mahalanobis's. With `fixed_counts`, every
    sample holds n·prior rows of each class, rounded, in random order.

    A correlation carries part of the means' difference into the other features, unless
    `sparse_means`. The informative features' deviations grow by a constant factor from class to
    class, from 1 in the first to `spread` in the last; the separation is by the first's.
    """

    p: int
    separation: float
    prior: float | Sequence[float] = 0.5
    _: KW_ONLY
    n_classes: int | None = None
    fixed_counts: bool = False
    informative: int | None = None
    correlation: float = 0.0
    structure: Structure = "decaying"
    block_size: int | None = None
    sparse_means: bool = False
    spread: float = 1.0
    task = "classification"

    def __post_init__(self) -> None:
        self.p = feature_count(self.p)
        require_number("separation", self.separation, 0)
        require_flag("fixed_counts", self.fixed_counts)
        require_flag("sparse_means", self.sparse_means)
        require_number("spread", self.spread, 1e-3, 1e3)
        self.features = GaussianFeatures(self.p, self.correlation, self.structure, self.block_size)
        lowest = self.features.lowest_correlation if self.sparse_means or self.spread != 1 else -1
        if self.correlation in (lowest, 1):
            raise InputError(
                f"correlation={self.correlation!r} leaves no room between the classes; "
                f"use one between {lowest:g} and 1."
            )
        self.probabilities = _class_probabilities(self.prior, self.n_classes)
        self.classes, self.iid = list(range(len(self.probabilities))), not self.fixed_counts
        means = len(self.probabilities) * self.p
        require_room("The table of class means", means, MAX_SAMPLE_VALUES, "lower p or n_classes")
        # The class means before the features are correlated.
        self.centres = np.zeros((len(self.probabilities), self.p))
        used = informative_count(self.informative, self.p)
        if self.separation:
            self.centres[:, :used] = self.separation * _simplex(len(self.probabilities), used)
        if self.separation and self.sparse_means:
            self.centres = self.separation * _equidistant(self.features.whiten(self.centres))
        # Each class's deviation in each feature; one line serves them all if they are alike.
        self.scales = np.ones((1 if self.spread == 1 else len(self.probabilities), self.p))
        self.scales[:, :used] = np.geomspace(1, self.spread, len(self.scales))[:, None]

    def check_size(self, n: int) -> None:
        if self.fixed_counts and not (counts := self._counts(n)).all():
            raise InputError(
                f"With fixed counts, n={n} gives the classes {counts.tolist()} rows, and each "
                f"needs one; use n={int(np.ceil(1 / self.probabilities.min()))} or more."
            )

    def draw_batch(self, size: int, n: int, rng: np.random.Generator) -> Samples:
        classes = np.arange(len(self.probabilities))
        if self.fixed_counts:
            y = rng.permuted(np.tile(np.repeat(classes, self._counts(n)), (size, 1)), axis=1)
        else:
            y = self._classes_at(rng.random((size, n)))
        return Samples(self._features_of(y, standard_normals(rng, size, n, self.p)), y, classes)

    def test_points(self, sample: Samples, size: int, rng: np.random.Generator) -> Points:
        if paired := integrals.is_stratified(self.p):
            # The first coordinate picks the class, and what is left of it is uniform again.
            uniforms = integrals.stratified_uniforms(size, self.p, rng)
            y = self._classes_at(uniforms[:, 0])
            uniforms[:, 0] = (self.probabilities.cumsum()[y] - uniforms[:, 0]) / self.probabilities[
                y
            ]
            z = integrals.normal_quantiles(uniforms)
        else:
            y, z = self._classes_at(rng.random(size)), rng.standard_normal((size, self.p))
        X = self._features_of(y, z)
        logs = self._linear_logs(z) if self.spread == 1 else self._quadratic_logs(X)
        odds = np.exp(logs - logs.max(axis=0))
        return Points(X, y, (odds / odds.sum(axis=0)).T, paired=paired)

    def exact_risk(self, models: Models, samples: Samples, metric: Scorer) -> FloatArray | None:
        if (level := self._chance_level(metric)) is not None:
            # The truth needs no model, but a fit that fails must still mark its row.
            _ = models.held_out
            return np.full(len(models), level)
        if integrals.reads_confusion(metric) and len(self.probabilities) <= 3:
            return integrals.of_linear(models, partial(self._label_risk, metric))
        if metric.kind is not None and len(self.probabilities) == 2:
            return integrals.of_linear(models, partial(self._score_risk, metric))
        return None

    def truth_method(self, exact: bool, test_points: int) -> str:
        return "exact" if exact else integrals.sampling_method(self.p, test_points)

    def _classes_at(self, uniforms: FloatArray) -> IntArray:
        return np.searchsorted(self.probabilities.cumsum()[:-1], uniforms, side="right")

    def _counts(self, n: int) -> IntArray:
        """Round n·prior down, and give the rows left over to the largest remainders."""
        counts = np.floor(n * self.probabilities).astype(np.int64)
        counts[np.argsort(counts - n * self.probabilities, kind="stable")[: n - counts.sum()]] += 1
        return counts

    def _features_of(self, y: IntArray, z: FloatArray) -> FloatArray:
        """Return the features of these labels. With a common covariance, z moves to its centres."""
        if self.spread == 1:
            z += self.centres.take(y, axis=0)
            return self.features.correlate(z)
        means = self.features.correlate(self.centres)
        return np.asarray(self.features.correlate(z) * self.scales[y] + means[y])

    def _linear_logs(self, z: FloatArray) -> FloatArray:
        """Return the (K, points) log posteriors, up to a constant, under a common covariance."""
        offsets = np.log(self.probabilities) - squared_norm(self.centres) / 2
        return np.asarray(self.centres @ z.T + offsets[:, None])

    def _quadratic_logs(self, X: FloatArray) -> FloatArray:
        """Return the same where each class has its own covariance."""
        classes = zip(self.features.correlate(self.centres), self.scales, strict=True)
        distances = [squared_norm(self.features.whiten((X - m) / scale)) for m, scale in classes]
        offsets = np.log(self.probabilities) - np.log(self.scales).sum(axis=1)
        return np.asarray(offsets[:, None] - np.array(distances) / 2)

    def _chance_level(self, metric: Scorer) -> float | None:
        """Return the value that every model has when the features say nothing of the label."""
        if self.separation or self.spread != 1:
            return None
        share = 1 / len(self.probabilities)
        levels: dict[str | None, float] = {"auc": 0.5, "balanced_accuracy": share}
        if np.ptp(self.probabilities) == 0:
            levels |= {"accuracy": share, "error": 1 - share}
        return levels.get(metric.kind)

    def _within_classes(
        self, coef: FloatArray, intercept: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the (F, K) means of linear scores, and their loadings on each line of `scales`."""
        loadings = self.features.loadings(coef[:, None] * self.scales)
        means = [dot(loadings[:, 0], centre) + intercept for centre in self.centres]
        return np.stack(means, axis=1), loadings

    def _label_risk(self, metric: Scorer, coef: FloatArray, intercept: FloatArray) -> FloatArray:
        if len(self.probabilities) == 2:
            means, loadings = self._within_classes(coef[:, 0], intercept[:, 0])
            lead = integrals.standardised(means, np.sqrt(squared_norm(loadings)), False)
            called = [ndtr(-lead), ndtr(lead)]
        else:
            called = [self._beats_both(label, coef, intercept) for label in range(3)]
        return integrals.from_confusion(
            metric, np.stack(called, axis=-1) * self.probabilities[:, None]
        )

    def _beats_both(self, label: int, coef: FloatArray, intercept: FloatArray) -> FloatArray:
        """Return P(this label has the first largest of three scores | each true class)."""
        leads, directions = [], []
        for rival in (other for other in range(3) if other != label):
            means, gap = self._within_classes(
                coef[:, label] - coef[:, rival], intercept[:, label] - intercept[:, rival]
            )
            sd = np.sqrt(squared_norm(gap))
            leads.append(integrals.standardised(means, sd, wins_ties=label < rival))
            directions.append(gap / np.where(sd > 0, sd, 1)[..., None])
        return integrals.bivariate_normal(leads[0], leads[1], dot(*directions))

    def _score_risk(self, metric: Scorer, coef: FloatArray, intercept: FloatArray) -> FloatArray:
        means, loadings = self._within_classes(coef[:, 0], intercept[:, 0])
        variances = np.broadcast_to(squared_norm(loadings), means.shape)
        if metric.kind == "auc":
            lead = dot(loadings[:, 0], self.centres[1] - self.centres[0])
            sd = np.sqrt(variances.sum(axis=1))
            return np.asarray(ndtr(lead / np.where(sd > 0, sd, 1)))
        means, sd = means.ravel(), np.sqrt(variances).ravel()
        z, weights = integrals.normal_panels(integrals.score_cuts(metric, means, sd))
        scores = (means[:, None] + sd[:, None] * z).reshape(len(coef), 2, -1)
        probabilities = weights.reshape(scores.shape) * self.probabilities[:, None]
        return integrals.from_binary_scores(metric, scores, probabilities)


def _class_probabilities(prior: Any, n_classes: int | None) -> FloatArray:
    probabilities = numbers_in("prior", prior)
    if len(probabilities) == 1:
        probabilities = np.array([1 - probabilities[0], probabilities[0]])
    if n_classes is not None:
        count = require_count("n_classes", n_classes, 2, MAX_CLASSES)
        if np.ndim(prior) == 0 and prior == 0.5:
            return np.full(count, 1 / count)
        if len(probabilities) != count:
            raise InputError(
                f"prior={prior!r} does not describe n_classes={count} classes; "
                "list one probability for each class."
            )
    if (
        probabilities.min() <= 0
        or abs(probabilities.sum() - 1) > 1e-6
        or len(probabilities) > MAX_CLASSES
    ):
        raise InputError(
            f"prior={prior!r} is not allowed; use P(y=1) strictly between 0 and 1, or a list of "
            f"up to {MAX_CLASSES} positive probabilities that sum to 1."
        )
    return np.asarray(probabilities / probabilities.sum())


def _simplex(n_classes: int, p: int) -> FloatArray:
    """Return points 1 apart about the origin, spread over p features by a cosine basis."""
    if p < n_classes - 1:
        raise InputError(
            f"{n_classes} classes cannot be equally far apart in {p} informative features; "
            f"use at least {n_classes - 1}."
        )
    basis = np.cos(np.pi * np.outer(np.arange(n_classes - 1), np.arange(p) + 0.5) / p)
    basis /= np.sqrt(squared_norm(basis))[:, None]
    return np.asarray(-helmert(n_classes).T @ basis / np.sqrt(2))


def _equidistant(points: FloatArray) -> FloatArray:
    """Move K points about the origin, within the space that they span, until all are 1 apart."""
    left, _, right = np.linalg.svd(points, full_matrices=False)
    return np.asarray(left[:, : len(points) - 1] @ right[: len(points) - 1] / np.sqrt(2))
