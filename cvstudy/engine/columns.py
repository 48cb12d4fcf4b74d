"""From a scheme's outcome to the columns of its records."""

from collections.abc import Mapping

import numpy as np

from cvstudy.core.arrays import Array, ratio, segment_sums
from cvstudy.generators.truth import Risk
from cvstudy.records.schema import OK
from cvstudy.schemes.base import Outcome
from cvstudy.schemes.scores import Scores
from cvstudy.schemes.slow_scores import SlowScores


def scheme_columns(outcome: Outcome, truth_failures: Mapping[int, str]) -> dict[str, Array]:
    """Return the columns that all of a scheme's metrics share."""
    all_splits = [models.splits for models in outcome.models]
    own = all_splits[0]
    rows = [segment_sums(splits.train_sizes, splits.first) for splits in all_splits]
    return {
        "fits": sum((splits.per_sample for splits in all_splits[1:]), own.per_sample),
        "folds": own.per_sample,
        "train_size": ratio(rows[0], own.per_sample),
        "rows_fitted": sum(rows[1:], rows[0]).astype(np.int64),
        "status": _statuses(outcome, truth_failures),
        **_warnings(outcome),
    }


def metric_columns(
    shared: Mapping[str, Array], outcome: Outcome, metric: str, truth: Risk
) -> dict[str, Array]:
    """Add one metric's columns. A row that is not "ok" has no estimate."""
    status, estimate = shared["status"], outcome.estimates[metric]
    columns = _fold_columns(outcome.folds.get(metric), len(status))
    fitted = status == OK
    if not (fitted & np.isfinite(estimate) & np.isfinite(truth.value)).all():
        for values, cause in ((truth.value, "undefined truth"), (estimate, "undefined score")):
            status = np.where(fitted & ~np.isfinite(values), cause, status)
        estimate = np.where(status == OK, estimate, np.nan)
        columns = {
            name: np.where(fitted, values, 0 if values.dtype.kind == "i" else np.nan)
            for name, values in columns.items()
        }
    return {
        **shared,
        **columns,
        "status": status,
        "estimate": np.array(estimate, dtype=np.float64),
        "truth": truth.value,
        "truth_se": truth.se,
        "gap": estimate - truth.value,
    }


def _fold_columns(folds: Scores | None, size: int) -> dict[str, Array]:
    columns: dict[str, Array] = dict.fromkeys(
        ("fold_sd", "mean_sq_loss", "mean_sq_fold", "mean_fold", "fold_weight"),
        np.full(size, np.nan),
    )
    columns["undefined_folds"] = np.zeros(size, dtype=np.int64)
    if folds is None:
        return columns
    if isinstance(folds, SlowScores):
        columns["fold_sd"], columns["undefined_folds"] = folds.spread()
        return columns
    splits, scorer = folds.splits, folds.scorer
    columns["fold_sd"] = folds.fold_sd
    if (undefined := np.isnan(folds.by_fold)).any():
        columns["undefined_folds"] = segment_sums(undefined, splits.first).astype(np.int64)
    if scorer.per_row and not scorer.fold_mean and splits.is_partition and splits.repeats == 1:
        columns["mean_sq_loss"] = (folds.losses**2).reshape(size, -1).mean(axis=1)
        weights = (splits.test.sizes / splits.n) ** 2
        weighted = weights * folds.by_fold
        total = columns["fold_weight"] = segment_sums(weights, splits.first)
        columns["mean_fold"] = segment_sums(weighted, splits.first) / total
        columns["mean_sq_fold"] = segment_sums(weighted * folds.by_fold, splits.first) / total
    return columns


def _statuses(outcome: Outcome, truth_failures: Mapping[int, str]) -> Array:
    """Return each sample's earliest cause of failure, or "ok"."""
    causes = {sample: f"full fit: {cause}" for sample, cause in truth_failures.items()}
    for models in outcome.models:
        for sample, cause in models.splits.failures.items():
            causes.setdefault(sample, f"split: {cause}")
        for split in sorted(models.failures):
            causes.setdefault(int(models.splits.sample[split]), f"fit: {models.failures[split]}")
    return _texts(causes, len(outcome.models[0].splits.per_sample), OK)


def _warnings(outcome: Outcome) -> dict[str, Array]:
    counts = np.zeros(len(outcome.models[0].splits.per_sample), dtype=np.int64)
    first: dict[int, str] = {}
    for models in outcome.models:
        for sample, text in models.warned():
            counts[sample] += 1
            first.setdefault(sample, text)
    return {"warnings": counts, "warning": _texts(first, len(counts), "")}


def _texts(by_sample: Mapping[int, str], size: int, default: str) -> Array:
    texts = np.array([default], dtype=object).repeat(size)
    if by_sample:
        texts[list(by_sample)] = list(by_sample.values())
    return texts
