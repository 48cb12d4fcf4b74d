"""Compute a span of one scenario, so that its numbers are the same wherever that is done."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from joblib import parallel_config
from threadpoolctl import ThreadpoolController

from cvstudy.core.arrays import Array, FloatArray, IntArray
from cvstudy.core.black_box import global_random_state, is_trusted, isolated
from cvstudy.core.samples import Block
from cvstudy.engine.columns import metric_columns, scheme_columns
from cvstudy.engine.scenario import Scenario
from cvstudy.engine.source import checksums
from cvstudy.fitting.fitter import Models
from cvstudy.generators.truth import Risk, risks
from cvstudy.intervals.base import unless_failed
from cvstudy.records.batch import Batch, Rows, Span
from cvstudy.records.schema import INTERVALS, RECORDS
from cvstudy.schemes.base import Outcome, Scheme, Trial
from cvstudy.schemes.cross_validation import CrossValidation

# A block is cut into slices whose largest set of splits holds about this many numbers.
SLICE_VALUES = 5_000_000
REFIT_SLICE = 16


# Warnings are caught, and BLAS threads set, for a whole process: so one span at a time in each.
_PROCESS = threading.RLock()


def simulate(scenario: Scenario, span: Span) -> Batch:
    """Return exactly the rows of a span, running only the schemes and intervals that it names."""
    # Undefined scores and failed fits travel as NaN, and are counted in the records.
    with one_thread(), np.errstate(all="ignore"):
        start, run = time.perf_counter(), _Simulation(scenario, span)
        _keep_freed_memory()
        for block in scenario.source.blocks(span.replicates):
            for part in run.slices(block):
                run.record(scenario.trial(part))
        tables = run.records.table(), run.intervals.table()
        batch = Batch(span, *tables, run.refits, time.perf_counter() - start)
    is_all = len(span.cells) == len(run.schemes) * len(scenario.scorers)
    return batch if is_all and run.named == {""} else batch.only(span)


@contextmanager
def one_thread() -> Iterator[None]:
    """Compute on one thread, since a sum's last bits depend on how it is shared out."""
    with _PROCESS, _thread_pools(len(sys.modules)).limit(limits=1), parallel_config("sequential"):
        yield


@lru_cache(maxsize=1)
def _thread_pools(imported_modules: int) -> ThreadpoolController:
    """Finding the loaded libraries is slow, so it is done again only after an import."""
    return ThreadpoolController()


def _keep_freed_memory() -> None:
    """Spare each block the page faults of getting its arrays back from the operating system.

    glibc holds on to freed memory in proportion to the largest array yet freed, up to 32 MiB.
    """
    np.empty(30 * 2**20, dtype=np.uint8)


def _own_trial(scheme: Scheme, trial: Trial) -> Trial:
    """Give a user's scheme samples that it is free to change."""
    if is_trusted(scheme):
        return trial
    return trial.on(replace(trial.block, samples=trial.block.samples.copied()))


class _Simulation:
    def __init__(self, scenario: Scenario, span: Span) -> None:
        self.scenario, self.settings = scenario, scenario.settings
        self.schemes = {cell.scheme: scenario.schemes[cell.scheme] for cell in span.cells}
        self.named = {cell.interval for cell in span.cells}
        self._values_a_fit = 0
        self.records, self.intervals, self.refits = Rows(RECORDS), Rows(INTERVALS), 0
        self._pending: list[tuple[Rows, dict[str, Any], dict[str, Array]]] = []

    def slices(self, block: Block) -> Iterator[Block]:
        sample = block.samples[:1]
        fits = max(scheme.count_fits(sample) for scheme in self.schemes.values())
        self._values_a_fit = (
            self._values_a_fit or self.scenario.trial(block[:1]).fitter.values_a_fit
        )
        is_fast = self.scenario.path == "shortcut"
        size = max(1, SLICE_VALUES // (fits * self._values_a_fit))
        size = size if is_fast else min(size, REFIT_SLICE)
        takes_batches = all(
            one.takes_batches(self.scenario.learner) for one in self.schemes.values()
        )
        # One sample with a gap must not send the others in its batch to the refit path.
        if not takes_batches or (is_fast and block.samples.matrix is None):
            size = 1
        if size >= len(block):
            return iter([block])
        return (block[at : at + size] for at in range(0, len(block), size))

    def record(self, trial: Trial) -> None:
        """Add a slice's rows. Metrics share predictions, unless that would spread a failure."""
        self._pending.clear()
        block = trial.block
        with isolated(int(block.stream.child("global").seeds(block.replicates[:1])[0])):
            untouched = global_random_state()
            answered = self._collect(trial)
            drew = global_random_state() != untouched
        if drew and len(block) > 1:
            # A user's scheme or metric is random, so each replicate needs a seed of its own.
            for at in range(len(block)):
                one = self.scenario.trial(block[at : at + 1])
                fitter = replace(one.fitter, outputs=trial.fitter.outputs)
                self.record(replace(one, fitter=fitter, scorers=trial.scorers))
            return
        if answered or len(trial.fitter.outputs) == 1:
            for rows, keys, columns in self._pending:
                rows.add(keys, columns)
            return
        for output in sorted(trial.fitter.outputs):
            fitter = replace(trial.fitter, outputs=frozenset([output]))
            scorers = [scorer for scorer in trial.scorers if scorer.needs == output]
            self.record(replace(trial, fitter=fitter, scorers=scorers))

    def _collect(self, trial: Trial) -> bool:
        """Compute the pending rows, and say whether every fitted model gave its answers."""
        answered = True
        full, n = trial.fitter.full, trial.block.samples.n
        replicates = {
            "replicate": np.arange(trial.block.replicates.start, trial.block.replicates.stop)
        }
        is_users = self.scenario.source.generator.is_black_box
        blank = np.full(len(trial.block), np.nan)
        drawn = {"checksum": checksums(trial.block.samples) if is_users else blank}
        truths = self._risks(trial, full)
        truth_failures = dict(full.failures)
        for name, scheme in self.schemes.items():
            own = _own_trial(scheme, trial)
            outcome = scheme.evaluate(own)
            fold_truths = self._fold_truths(own, outcome)
            spreads = self._partition_variances(trial, scheme, outcome)
            shared = replicates | drawn | scheme_columns(outcome, truth_failures)
            for metric, truth in truths.items():
                keys = self.scenario.keys | {"scheme": name, "k": scheme.k(n), "metric": metric}
                columns = metric_columns(shared, outcome, metric, truth)
                columns["fold_truth"] = fold_truths.get(metric, blank)
                columns["partition_var"] = spreads.get(metric, blank)
                self._pending.append((self.records, keys, columns))
            if isinstance(scheme, CrossValidation):
                self._record_intervals(trial, name, scheme, outcome, replicates)
            self.refits += sum(len(m.refitted) for m in outcome.models if m is not full)
            answered &= not any(models.failed_after_fitting for models in outcome.models)
        self.refits += len(full.refitted)
        return answered and not full.failed_after_fitting

    def _risks(self, trial: Trial, models: Models, with_se: bool = True) -> dict[str, Risk]:
        generator, size = self.scenario.source.generator, self.settings.test_points
        return risks(generator, models, trial.block, trial.scorers, size, with_se)

    def _fold_truths(self, trial: Trial, outcome: Outcome) -> dict[str, FloatArray]:
        models = outcome.models[0]
        if not (self.settings.fold_truth and outcome.folds and models.fitter is trial.fitter):
            return {}
        found = self._risks(trial, models, with_se=False)
        return {name: folds.over_folds(found[name].value) for name, folds in outcome.folds.items()}

    def _partition_variances(
        self, trial: Trial, scheme: Scheme, outcome: Outcome
    ) -> dict[str, FloatArray]:
        if self.settings.partitions == 1:
            return {}
        outcomes = [outcome] + [
            scheme.evaluate(
                _own_trial(scheme, replace(trial, block=trial.block.redrawn("partition", number)))
            )
            for number in range(1, self.settings.partitions)
        ]
        variances = {}
        for name, first in outcome.estimates.items():
            shifts = [unless_failed(one.estimates[name] - first, *one.models) for one in outcomes]
            variances[name] = np.stack(shifts, axis=1).var(axis=1, ddof=1)
        return variances

    def _record_intervals(
        self,
        trial: Trial,
        name: str,
        scheme: CrossValidation,
        outcome: Outcome,
        replicates: dict[str, IntArray],
    ) -> None:
        sample = trial.block.samples[:1]
        counts = self.scenario.intervals(scheme, sample)
        for interval in self.settings.intervals:
            if interval.name not in self.named.intersection(counts):
                continue
            keys = self.scenario.keys | {
                "scheme": name,
                "k": scheme.k(sample.n),
                "interval": interval.name,
            }
            fits = np.full(len(trial.block), counts[interval.name])
            for metric, ends in interval.ends(
                trial, scheme, outcome.folds, self.settings.level
            ).items():
                columns = {"lower": ends.lower, "upper": ends.upper, "fits": fits}
                self._pending.append(
                    (self.intervals, keys | {"metric": metric}, replicates | columns)
                )
