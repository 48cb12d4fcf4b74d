"""Bootstrap estimates of prediction error."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cvstudy.core.arrays import Array, FloatArray, ratio, segment_means
from cvstudy.core.limits import MAX_SPLITS, most_split_rows
from cvstudy.core.samples import Block, Points, Samples
from cvstudy.core.splits import Splits
from cvstudy.errors import require_choice, require_count
from cvstudy.fitting.fitter import Models
from cvstudy.metrics import Scorer
from cvstudy.metrics.means import SQUARED, MeansScorer
from cvstudy.metrics.negated import Negated
from cvstudy.schemes.base import Outcome, Scheme, Trial
from cvstudy.schemes.scores import Scores, on_whole_samples

RULES = ("naive", "out-of-bag", ".632", ".632+", "optimism")
IN_BAG, OUT_OF_BAG = 0.632, 0.368
# The most pairs of a response and a prediction that a user's function is given for γ.
MAX_PAIRS = 4_000_000


class Bootstrap(Scheme):
    """Fit to `draws` resamples of the rows. All the rules see the same resamples.

    "naive" scores each fit on the whole sample, and "out-of-bag" on the rows that it did not
    see. ".632" mixes that with the training error; ".632+" shifts the mix as overfitting grows.
    "optimism" corrects the training error by how much better each fit does on its own resample
    than on the whole sample.
    """

    def __init__(self, draws: int = 200, rule: str = ".632+") -> None:
        self.draws = require_count("draws", draws, 1, MAX_SPLITS)
        require_choice("bootstrap rule", rule, RULES)
        self.rule = rule

    def evaluate(self, trial: Trial) -> Outcome:
        models = trial.fitter.fit(self.splits(trial.block))
        if self.rule == "naive":
            scores = on_whole_samples(models, list(trial.scorers))
            first = models.splits.first
            return Outcome({name: segment_means(s, first) for name, s in scores.items()}, [models])
        if self.rule == "optimism":
            optimism, full = _optimism(models, trial.scorers), trial.fitter.full
            corrected = {
                name: s.estimate - optimism[name] for name, s in trial.scores(full).items()
            }
            return Outcome(corrected, [models, full])
        estimates = {name: _out_of_bag(scores) for name, scores in trial.scores(models).items()}
        if self.rule == "out-of-bag":
            return Outcome(estimates, [models])
        for name, apparent in trial.scores(trial.fitter.full).items():
            mix = _mix_632 if self.rule == ".632" else _mix_632_plus
            estimates[name] = mix(apparent, estimates[name])
        return Outcome(estimates, [models, trial.fitter.full])

    def splits(self, block: Block) -> Splits:
        n = block.samples.n
        stream = block.stream.child("bootstrap", self.draws)
        rows = (stream.uniforms(block.replicates, self.draws * n) * n).astype(np.int64)
        rows = rows.reshape(-1, n)
        cells = (rows + np.arange(len(rows))[:, None] * n).ravel()
        counts = np.bincount(cells, minlength=rows.size).reshape(len(block), self.draws, n)
        return replace(Splits.from_counts(counts, counts == 0), ordered_train=rows.__getitem__)

    def count_fits(self, sample: Samples) -> int:
        return self.draws + (self.rule not in ("naive", "out-of-bag"))

    def obstacle(self, learner: Any, sample: Samples, scorers: Sequence[Scorer]) -> str | None:
        most = most_split_rows(sample.n_classes) // sample.n
        if self.draws > most:
            return (
                f"makes {self.draws:,} draws, and the limit at n={sample.n} is {most:,}; use fewer"
            )
        for scorer in scorers:
            if self.rule == ".632+" and scorer.ideal is not None:
                return (
                    f"needs a metric that is best when lowest or highest, but {scorer.name!r} is "
                    f"best at {scorer.ideal:g}; use the rule 'optimism'"
                )
        return None


def _optimism(models: Models, scorers: Sequence[Scorer]) -> dict[str, FloatArray]:
    """Return the mean over resamples of a fit's score on its own rows, less that on all rows."""
    samples, splits = models.fitter.samples, models.splits
    gains = {scorer.name: np.empty(len(models)) for scorer in scorers}
    for sample, y in enumerate(samples.y):
        own = splits.of_sample(sample)
        # (draws, 2, n): each resample's rows, then all the rows.
        rows = np.tile(np.arange(samples.n), (len(own), 2, 1))
        rows[:, 0] = [splits.train(split) for split in own]
        for part, scorer, predicted in models.predict_for(scorers, sample, samples.X[sample], y):
            scored = rows[part.start - own.start : part.stop - own.start].ravel()
            model = np.arange(len(predicted)).repeat(2 * samples.n)
            starts = np.arange(0, len(scored) + 1, samples.n)
            scores = scorer.score(y[scored], predicted[model, scored], starts)
            gains[scorer.name][part] = scores[::2] - scores[1::2]
    return {name: segment_means(gain, splits.first) for name, gain in gains.items()}


def _out_of_bag(scores: Scores) -> FloatArray:
    """Average losses for each row, then over rows; any other metric, over the draws' scores."""
    splits = scores.splits
    if not scores.scorer.per_row or scores.scorer.fold_mean:
        return segment_means(scores.by_fold, splits.first)
    cells = len(splits.per_sample) * splits.n
    times = np.bincount(splits.test_positions, minlength=cells).reshape(-1, splits.n)
    totals = np.bincount(splits.test_positions, scores.losses, cells).reshape(-1, splits.n)
    return ratio((totals / np.maximum(times, 1)).sum(axis=1), (times > 0).sum(axis=1))


def _mix_632(apparent: Scores, out_of_bag: FloatArray) -> FloatArray:
    return OUT_OF_BAG * apparent.estimate + IN_BAG * out_of_bag


def _mix_632_plus(apparent: Scores, out_of_bag: FloatArray) -> FloatArray:
    """Return the .632 estimate + (w − .632)·(min(out-of-bag, γ) − training).

    γ is the error when responses and predictions are unrelated, w = .632 / (1 − .368·R), and the
    overfitting rate R is how far the out-of-bag error has gone from the training error towards γ.
    """
    sign = -1 if apparent.scorer.greater_is_better else 1
    training, chance = sign * apparent.estimate, sign * _no_information(apparent)
    capped = np.minimum(sign * out_of_bag, chance)
    rate = np.where(capped > training, ratio(capped - training, chance - training), 0)
    weight = IN_BAG / (1 - OUT_OF_BAG * rate)
    shift = sign * (weight - IN_BAG) * (capped - training)
    return np.asarray(_mix_632(apparent, out_of_bag) + shift)


def _no_information(apparent: Scores) -> FloatArray:
    """Score every response against every prediction of the full fit."""
    scorer, y = apparent.scorer, apparent.models.fitter.samples.y
    size, n = y.shape
    if scorer.kind == "auc":
        # Every class then has the same scores.
        return np.full(size, 0.5)
    predicted = apparent.models.held_out[scorer.needs]
    predicted = predicted.reshape(size, n, *predicted.shape[1:])
    n_classes = apparent.models.fitter.samples.n_classes
    return np.array([_over_pairs(scorer, y[b], predicted[b], n_classes) for b in range(size)])


def _over_pairs(scorer: Scorer, y: Array, predicted: FloatArray, n_classes: int) -> float:
    """Where it can, take the true error at points whose response is any of y, at random."""
    if isinstance(scorer, Negated):
        return -_over_pairs(scorer.loss, y, predicted, n_classes)
    n = len(y)
    if n_classes and isinstance(scorer, MeansScorer):
        shares = np.broadcast_to(np.bincount(y, minlength=n_classes) / n, (n, n_classes))
        return float(*scorer.risk_value(Points(None, y, shares), predicted[None]))
    if scorer.kind in SQUARED:
        points = Points(None, y, mean=np.full(n, y.mean()), noise_variance=y.var())
        return float(*scorer.risk_value(points, predicted[None]))
    ranked = np.sort(y)
    if scorer.kind == "mae":
        ranked, predicted = ranked - y.mean(), predicted - y.mean()
        below = np.searchsorted(ranked, predicted)
        return float(
            np.mean(predicted * (2 * below - n) - 2 * np.append(0, ranked.cumsum())[below]) / n
        )
    # Each prediction meets evenly spaced ranks of y from a random start; for small n, all.
    steps = np.linspace(0, n, min(n, max(1, MAX_PAIRS // n)), endpoint=False).astype(np.int64)
    partners = ((steps[:, None] + np.random.default_rng(0).permutation(n)) % n).ravel()
    repeated = np.concatenate([predicted] * len(steps))
    return float(*scorer.score(ranked[partners], repeated, np.array([0, len(partners)])))
