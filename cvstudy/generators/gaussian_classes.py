"""Gaussian classes with a common covariance."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import helmert
from scipy.special import ndtr

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.core.samples import Points, Samples
from cvstudy.errors import InputError
from cvstudy.fitting.fitter import Models
from cvstudy.generators import integrals
from cvstudy.generators.base import BatchGenerator
from cvstudy.generators.features import (
    GaussianFeatures,
    Structure,
    dot,
    informative_count,
    squared_norm,
)
from cvstudy.generators.parameters import (
    count_up_to,
    feature_count,
    numbers_in,
    require_flag,
    require_number,
)
from cvstudy.metrics import Scorer

MAX_CLASSES = 100


@dataclass(eq=False, repr=False)
class GaussianClasses(BatchGenerator):
    """Labels are i.i.d. with P(y=1) = prior; the class means are `separation` apart.

    For more classes, list their probabilities in `prior`, or give `n_classes` equally likely ones;
    every pair of means is then `separation` apart. They differ in the first `informative`
    features. With a `correlation`, the separation is Mahalanobis's. With `fixed_counts`, every
    sample holds n·prior rows of each class, rounded, in random order.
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
    task = "classification"

    def __post_init__(self) -> None:
        self.p = feature_count(self.p)
        require_number("separation", self.separation, 0)
        require_flag("fixed_counts", self.fixed_counts)
        self.features = GaussianFeatures(self.p, self.correlation, self.structure)
        if abs(self.correlation) == 1:
            raise InputError(
                f"correlation={self.correlation!r} leaves no room between the classes; "
                "use one between -1 and 1."
            )
        self.probabilities = _class_probabilities(self.prior, self.n_classes)
        self.classes, self.iid = list(range(len(self.probabilities))), not self.fixed_counts
        # The class means before the features are correlated.
        self.centres = np.zeros((len(self.probabilities), self.p))
        used = informative_count(self.informative, self.p)
        if self.separation:
            self.centres[:, :used] = self.separation * _simplex(len(self.probabilities), used)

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
        z = rng.standard_normal((size, n, self.p))
        z += self.centres.take(y, axis=0)
        return Samples(self.features.correlate(z), y, classes)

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
        z += self.centres.take(y, axis=0)
        return Points(self.features.correlate(z), y, self._posterior(z), paired=paired)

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

    def _posterior(self, z: FloatArray) -> FloatArray:
        offsets = np.log(self.probabilities) - squared_norm(self.centres) / 2
        logs = self.centres @ z.T + offsets[:, None]
        odds = np.exp(logs - logs.max(axis=0))
        return np.asarray((odds / odds.sum(axis=0)).T)

    def _chance_level(self, metric: Scorer) -> float | None:
        """Return the value that every model has when the features say nothing of the label."""
        if self.separation:
            return None
        share = 1 / len(self.probabilities)
        levels: dict[str | None, float] = {"auc": 0.5, "balanced_accuracy": share}
        if np.ptp(self.probabilities) == 0:
            levels |= {"accuracy": share, "error": 1 - share}
        return levels.get(metric.kind)

    def _means(self, loadings: FloatArray, intercept: FloatArray) -> FloatArray:
        """Return the (F, K) mean of a linear score within each class."""
        return np.stack([dot(loadings, centre) + intercept for centre in self.centres], axis=1)

    def _label_risk(self, metric: Scorer, coef: FloatArray, intercept: FloatArray) -> FloatArray:
        loadings = self.features.loadings(coef)
        if len(self.probabilities) == 2:
            sd = np.sqrt(squared_norm(loadings))
            lead = integrals.standardised(self._means(loadings[:, 0], intercept[:, 0]), sd, False)
            called = [ndtr(-lead), ndtr(lead)]
        else:
            called = [self._beats_both(label, loadings, intercept) for label in range(3)]
        return integrals.from_confusion(
            metric, np.stack(called, axis=-1) * self.probabilities[:, None]
        )

    def _beats_both(self, label: int, loadings: FloatArray, intercept: FloatArray) -> FloatArray:
        """Return P(this label has the first largest of three scores | each true class)."""
        leads, directions = [], []
        for rival in (other for other in range(3) if other != label):
            gap = loadings[:, label] - loadings[:, rival]
            sd = np.sqrt(squared_norm(gap))[:, None]
            means = self._means(gap, intercept[:, label] - intercept[:, rival])
            leads.append(integrals.standardised(means, sd, wins_ties=label < rival))
            directions.append(gap / np.where(sd > 0, sd, 1))
        return integrals.bivariate_normal(leads[0], leads[1], dot(*directions)[:, None])

    def _score_risk(self, metric: Scorer, coef: FloatArray, intercept: FloatArray) -> FloatArray:
        loadings = self.features.loadings(coef[:, 0])
        sd = np.sqrt(squared_norm(loadings))
        if metric.kind == "auc":
            lead = dot(loadings, self.centres[1] - self.centres[0])
            return np.asarray(ndtr(lead / np.where(sd > 0, np.sqrt(2) * sd, 1)))
        means, sd = self._means(loadings, intercept[:, 0]).ravel(), np.repeat(sd, 2)
        z, weights = integrals.normal_panels(integrals.crossings(integrals.LOSS_BENDS, means, sd))
        scores = (means[:, None] + sd[:, None] * z).reshape(len(coef), 2, -1)
        probabilities = weights.reshape(scores.shape) * self.probabilities[:, None]
        return integrals.from_binary_scores(metric, scores, probabilities)


def _class_probabilities(prior: Any, n_classes: int | None) -> FloatArray:
    probabilities = numbers_in("prior", prior)
    if len(probabilities) == 1:
        probabilities = np.array([1 - probabilities[0], probabilities[0]])
    if n_classes is not None:
        count = count_up_to("n_classes", n_classes, 2, MAX_CLASSES)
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
