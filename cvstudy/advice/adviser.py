"""Recommend a scheme for one data set."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from tqdm import tqdm

from cvstudy.advice import inputs, scoring
from cvstudy.advice.budget import Budget
from cvstudy.advice.cautions import cautions
from cvstudy.advice.effort import Effort, effort_for
from cvstudy.advice.evidence import Evidence, gather, steps_for
from cvstudy.advice.families import family_of
from cvstudy.advice.interval import interval_around
from cvstudy.advice.kernel import by_rows
from cvstudy.advice.result import Advice
from cvstudy.advice.rule import choose, starting_k, usual_choice
from cvstudy.advice.screening import Screening, screen
from cvstudy.advice.structure import Choice, structure_of, with_every_class
from cvstudy.core.compiling import CompileNotice, is_watched
from cvstudy.core.randomness import Stream, seeded
from cvstudy.core.samples import Block, Samples
from cvstudy.engine import arguments
from cvstudy.errors import InputError, require_count
from cvstudy.fitting.choice import routed
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.refit import can_supply, steps_of
from cvstudy.metrics import MetricSpec, Scorer
from cvstudy.schemes.base import Trial
from cvstudy.schemes.cross_validation import CrossValidation

LARGEST_SEED = 2**32 - 1
BAR = "{n_fmt}/{total_fmt} fits |{bar}| {elapsed}{postfix}"


def advise(
    estimator: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    time: Any = None,
    metric: MetricSpec | None = None,
    positive: Any = None,
    seed: int = 0,
    budget: float = 120,
    progress: bool = True,
) -> Advice:
    """Recommend K and a number of repeats for this estimator on these data, with the evidence.

    Rows that share one of `groups` stay on one side of every split. With `time`, one value a row
    or True for rows in order, models are tested only on their future. `metric` defaults to "mse"
    or "error". `positive` is one of two classes, or its text; by default 1 of 0 and 1, and else the
    rarer. The work is planned in fits; `budget`, in seconds, only cuts a slow run short.
    """
    _check_settings(seed, budget)
    learner = seeded(arguments.learners({"estimator": estimator})["estimator"], seed)
    features, samples = inputs.features_of(learner, X), inputs.sample_of(learner, X, y, groups)
    effort, steps = effort_for(learner, samples), inputs.steps_of_time(time, samples.n)
    if features.is_kernel:
        learner, numbered = by_rows(learner, features.table)
        samples = replace(samples, X=[numbered])
    position = scoring.positive_class(samples, positive, metric)
    scorer = scoring.scorer_of(metric, samples, position)
    with np.errstate(all="ignore"):
        screening = screen(features, samples, steps)
    samples = screening.samples
    if scoring.needs_every_class(scorer, samples):
        structure = with_every_class(samples, steps, effort.ks)
    else:
        structure = structure_of(samples, steps)
    compiling = CompileNotice(progress)
    with compiling.here():
        trial = _trial(learner, samples, scorer, seed)
    planned = sum(k for k, _ in steps_for(structure, effort))
    with _bar(planned, progress) as bar, compiling.here(), np.errstate(all="ignore"):
        spent = Budget(budget, bar)
        evidence = _sound(gather(trial, structure, effort, spent.run), spent, effort)
        start = starting_k(trial, structure)
        (choice,), extra = choose(evidence, effort, start), {}
        bar.total = spent.fits + choice.fits
        if outcome := spent.run(CrossValidation(structure.splitter(choice, seed)), trial):
            extra[choice] = float(*next(iter(outcome.estimates.values())))
        assert spent.latest is not None
        unrelated = screening.originals if groups is None else None
        doubts = cautions(spent.latest, structure, inputs.row_names(y), unrelated)
    if choice.fits in spent.failures and choice not in extra and not spent.ran_out:
        raise _failure(structure.name(choice), spent.failures[choice.fits])
    estimate = extra.get(choice, float(evidence.by_k[max(evidence.by_k)].mean[0]))
    is_void = any(doubt.voids_interval for doubt in doubts)
    splitter, code = screening.usable(structure.splitter(choice, seed), structure)
    label = None if position is None else scoring.labels_of(samples)[position]
    return Advice(
        recommended=splitter,
        scheme=structure.name(choice),
        k=choice.k,
        repeats=choice.repeats,
        family=family_of(estimator),
        starting_k=start,
        code="\n".join([code, *scoring.scoring_code(metric, scorer, label)]),
        estimate=estimate,
        interval=None if is_void else _interval(estimate, evidence, scorer, screening),
        schemes=_table(evidence, extra, scorer),
        standard_error=float(evidence.standard_error[0]),
        metric=scorer.name,
        pooled=not scorer.fold_mean,
        positive=label,
        task="classification" if is_classifier(learner) else "regression",
        structure=structure.kind,
        units=structure.units,
        rows=samples.n,
        copies=samples.n - len(screening.originals),
        features=features.names,
        model=" then ".join(" ".join(repr(step).split()) for step in steps_of(estimator)),
        seed=seed,
        fits=spent.fits,
        refits=spent.refits,
        complete=not spent.ran_out,
        cautions=[*screening.cautions, *(doubt.text for doubt in doubts)],
        notes=_notes(spent, budget, evidence, usual_choice(structure, effort), choice in extra),
    )


def _check_settings(seed: int, budget: float) -> None:
    if require_count("seed", seed, 0) > LARGEST_SEED:
        raise InputError(f"seed={seed} is too large; use at most {LARGEST_SEED}.")
    if not isinstance(budget, Real) or not budget > 0:
        raise InputError(f"budget={budget!r} is not allowed; use a number of seconds above 0.")


def _bar(fits: int, wanted: bool) -> Any:
    is_seen = is_watched()
    timing: dict[str, Any] = {"delay": 2, "mininterval": 0, "miniters": 0}
    return tqdm(total=fits, bar_format=BAR, leave=False, disable=not (wanted and is_seen), **timing)


def _trial(learner: Any, samples: Samples, scorer: Scorer, seed: int) -> Trial:
    if not can_supply(learner, scorer.needs):
        raise InputError(
            f"Metric {scorer.name!r} needs {scorer.needs}, which the estimator cannot give; "
            "choose another metric."
        )
    fitter = routed(Fitter(learner, samples, frozenset([scorer.needs])))
    return Trial(Block(samples, range(1), Stream((seed, "advice"))), fitter, [scorer])


def _sound(evidence: Evidence, spent: Budget, effort: Effort) -> Evidence:
    """Drop every K that failed on any partition, and refuse if too little is left."""
    by_k = {k: measured for k, measured in evidence.by_k.items() if k not in spent.failures}
    usual = usual_choice(evidence.structure, effort).k
    if usual in spent.failures or not by_k:
        k = usual if usual in spent.failures else min(spent.failures)
        raise _failure(evidence.structure.name(Choice(k)), spent.failures[k])
    return replace(evidence, by_k=by_k)


def _interval(
    estimate: float, evidence: Evidence, scorer: Scorer, screening: Screening
) -> tuple[float, float] | None:
    """Copies tell nothing new, and a metric of every class is only as sure as the rarest allows."""
    samples, rows = screening.samples, len(screening.originals)
    if scoring.needs_every_class(scorer, samples):
        rows = int(np.bincount(samples.y[0, screening.originals]).min())
    ends = interval_around(np.array([estimate]), evidence, scorer, rows / samples.n)
    lower, upper = float(ends.lower[0]), float(ends.upper[0])
    return (lower, upper) if np.isfinite([lower, upper]).all() else None


def _failure(scheme: str, cause: str) -> InputError:
    return InputError(
        f"The estimator could not be scored with {scheme} ({cause}). Check that it fits these "
        "data, with a pipeline that encodes any text and fills any gaps; that no class has a "
        "single row or group; and, if time is given with groups or repeated rows, that some "
        "groups end before others begin."
    )


def _table(evidence: Evidence, extra: dict[Choice, float], scorer: Scorer) -> pd.DataFrame:
    """Return a row for each scheme that was run. Pessimism is positive when it looks worse."""
    structure, sign = evidence.structure, -1 if scorer.greater_is_better else 1
    estimates = extra | {Choice(k): float(one.mean[0]) for k, one in evidence.by_k.items()}
    choices = sorted(estimates, key=lambda one: (one.k, one.repeats))
    reference = max(choices, key=lambda one: (one.k, -one.repeats))
    rows = []
    for choice in choices:
        measured = evidence.by_k.get(choice.k)
        variance = None if measured is None else measured.partition_variance
        is_fixed = choice.k == structure.units or not structure.is_random
        unknown = 0.0 if is_fixed else np.nan
        rows.append(
            {
                "scheme": structure.name(choice),
                "k": choice.k,
                "repeats": choice.repeats,
                "estimate": estimates[choice],
                "partition_sd": unknown
                if variance is None
                else np.sqrt(variance[0] / choice.repeats),
                "pessimism": sign * (estimates[choice] - estimates[reference]) + 0.0,
                "curve_pessimism": sign * evidence.pessimism(choice.k)[0] + 0.0,
                "fits": choice.fits,
            }
        )
    return pd.DataFrame(rows)


def _notes(
    spent: Budget, budget: float, evidence: Evidence, usual: Choice, was_run: bool
) -> list[str]:
    name = evidence.structure.name
    notes = []
    if spent.ran_out:
        notes.append(
            f"The budget of {budget:g} s ran out after {spent.fits} fits, so this result depends "
            "on the machine's speed; a larger budget makes it repeatable."
        )
    if usual.k not in evidence.by_k:
        notes.append(
            f"There was no time to measure {name(usual)}, so K is a default, not a finding."
        )
    if not was_run:
        notes.append(f"The estimate is that of {name(Choice(max(evidence.by_k)))}.")
    notes += [f"{name(Choice(k))} is not shown: {cause}." for k, cause in spent.failures.items()]
    return notes + [f"Fitting warned: {text}" for text in list(spent.warnings)[:3]]
