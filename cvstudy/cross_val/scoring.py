"""The results of `cross_validate`: every scorer on every split."""

import warnings
from collections import defaultdict
from time import perf_counter
from typing import Any

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.core.samples import take_rows
from cvstudy.core.splits import RowSets
from cvstudy.cross_val.call import Call, Declined
from cvstudy.cross_val.data import indexable
from cvstudy.cross_val.formulas import formula_for
from cvstudy.cross_val.held_out import HeldOut, held_out, require_no_failure
from cvstudy.cross_val.scorers import Scoring, scorings_of
from cvstudy.fitting.fitter import Models


def split_scores(call: Call, scoring: Any, train: bool, indices: bool) -> dict[str, Any]:
    start, scoring_time = perf_counter(), 0.0
    scorings = scorings_of(call.estimator, scoring)
    if (train or len(scorings) > 1) and _overwrites_its_input(call.estimator):
        raise Declined("with copy=False, each score would see the rows as the last one left them")
    methods = sorted({one.method for one in scorings.values()})
    found = held_out(call, methods, with_training=train, keeps_pairs=indices)
    scores: dict[str, list[Any]] = defaultdict(list)
    for run, models in found.batches():
        sides = _sides(found, run, models)
        for key, one in scorings.items():
            for side, (sets, places) in sides.items():
                answers = one.answers(models, sets, places)
                require_no_failure(models)
                fitted = perf_counter()
                scores[f"{side}_{key}"] += _scores(found, one, call.y, sets, answers)
                scoring_time += perf_counter() - fitted
    # The splits share their work, so each is given an equal share of the time.
    count, fitting_time = len(found.splits), perf_counter() - start - scoring_time
    results: dict[str, Any] = {
        "fit_time": np.full(count, fitting_time / count),
        "score_time": np.full(count, scoring_time / count),
    }
    if indices:
        trains, tests = zip(*found.drawing.pairs, strict=True)
        results["indices"] = {"train": trains, "test": tests}
    return results | {key: np.asarray(values) for key, values in scores.items()}


def _overwrites_its_input(estimator: Any) -> bool:
    settings = estimator.get_params().items()
    return any(key.split("__")[-1] in ("copy", "copy_X") and not value for key, value in settings)


def _sides(found: HeldOut, run: IntArray, models: Models) -> dict[str, tuple[RowSets, Any]]:
    """Return the sets of rows that are scored, and their places among the models' answers."""
    asked, splits = models.splits.test, found.splits
    if not found.with_training:
        return {"test": (asked, slice(None))}

    def keys(sets: RowSets) -> IntArray:
        return np.arange(len(run)).repeat(sets.sizes) * splits.n + sets.rows

    sides = {"test": splits.test.only(run), "train": RowSets.of([splits.train(at) for at in run])}
    return {side: (sets, np.searchsorted(keys(asked), keys(sets))) for side, sets in sides.items()}


def _scores(found: HeldOut, one: Scoring, y: Any, sets: RowSets, answers: FloatArray) -> list[Any]:
    samples, y = found.fitter.samples, indexable(y)

    def by_scorer(split: int) -> Any:
        given = found.as_given(one.method, answers[sets.span(split)])
        return one.score(samples.classes, take_rows(y, sets[split]), given)

    scores = np.full(len(sets.sizes), np.nan)
    if one.name and (formula := formula_for(one.name, samples)):
        scores = formula(samples.y[0][sets.rows], answers, sets.starts)
    # One real call shows whether the scorer takes these labels, and still agrees with the formula.
    for split in np.flatnonzero(np.isfinite(scores))[:1].tolist():
        with warnings.catch_warnings(record=True) as caught:
            if not np.isclose(by_scorer(split), scores[split], rtol=1e-9, atol=1e-12) or caught:
                scores[:] = np.nan
    results = scores.tolist()
    for split in np.flatnonzero(~np.isfinite(scores)).tolist():
        results[split] = by_scorer(split)
    return list(results)
