"""Compute a span of one scenario, so that its numbers are the same wherever that is done."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from joblib import parallel_config
from threadpoolctl import ThreadpoolController

from cvstudy.core.arrays import Array, FloatArray
from cvstudy.core.black_box import global_random_state, is_trusted, isolated
from cvstudy.core.samples import Block, Points, Samples
from cvstudy.engine.columns import metric_columns, scheme_columns
from cvstudy.engine.scenario import Scenario
from cvstudy.engine.source import checksums
from cvstudy.fitting.fitter import Models
from cvstudy.generators.truth import Risk, exact_risk, risks
from cvstudy.intervals.base import unless_failed
from cvstudy.intervals.function import answers
from cvstudy.records.batch import Batch, Row, Rows, Span
from cvstudy.records.schema import SCHEMAS
from cvstudy.schemes.base import Outcome, Scheme, Trial
from cvstudy.schemes.function import FunctionScheme

# A block is cut into slices whose largest set of splits holds about this many numbers.
SLICE_VALUES = 5_000_000
REFIT_SLICE = 16
# The fold models' truths share a slice's test points, of which about this many are then held.
SLICE_POINTS = 2**15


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
        tables = {name: rows.table() for name, rows in run.rows.items()}
        batch = Batch(span, **tables, refits=run.refits, seconds=time.perf_counter() - start)
    is_all = len(span.cells) == sum(
        s.takes_metric(m) for s in run.schemes.values() for m in scenario.scorers
    )
    return batch if is_all and not (run.intervals or run.tests) else batch.only(span)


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
        self.intervals = {(cell.scheme, cell.interval) for cell in span.cells if cell.interval}
        self.tests = {(cell.scheme, cell.rival, cell.test) for cell in span.cells if cell.test}
        self._size = 0
        self._points: dict[int, Points] | None = None
        self.rows, self.refits = {name: Rows(schema) for name, schema in SCHEMAS.items()}, 0
        self._pending: list[tuple[str, dict[str, Any], dict[str, Array]]] = []

    def slices(self, block: Block) -> Iterator[Block]:
        learners = self.scenario, *(self.scenario.rivals if self.tests else ())
        if not self._size:
            fits = max(self._fits_at_once(name, block.samples[:1]) for name in self.schemes)
            values = sum(one.trial(block[:1]).fitter.values_a_fit for one in learners)
            self._size = max(1, SLICE_VALUES // (fits * values))
            if self.settings.fold_truth and self._is_truth_sampled(self.scenario.trial(block[:1])):
                points = self.settings.test_points * max(1, block.samples.p // 20)
                self._size, self._points = min(self._size, max(1, SLICE_POINTS // points)), {}
        paths = {one.path for one in learners}
        size = min(self._size, REFIT_SLICE) if "refit" in paths else self._size
        takes_batches = all(
            scheme.takes_batches(one.learner)
            for scheme in self.schemes.values()
            for one in learners
        )
        # One sample with a gap must not send the others in its batch to the refit path.
        if not takes_batches or ("shortcut" in paths and block.samples.matrix is None):
            size = 1
        if size >= len(block):
            return iter([block])
        return (block[at : at + size] for at in range(0, len(block), size))

    @isolated(0)
    def _is_truth_sampled(self, trial: Trial) -> bool:
        """A table's test points are no work to draw, and may be too many to hold."""
        generator, full = self.scenario.source.generator, trial.fitter.full
        return not generator.is_table and any(
            exact_risk(generator, full, trial.block.samples, one) is None for one in trial.scorers
        )

    def _fits_at_once(self, name: str, sample: Samples) -> int:
        """A function's fits were counted by trying it."""
        scheme = self.schemes[name]
        is_function = isinstance(scheme, FunctionScheme)
        own = self.scenario.fits[name] if is_function else scheme.count_fits(sample)
        intervals = (self.settings.intervals[label] for of, label in self.intervals if of == name)
        return max([own, *(one.fits_at_once(scheme, sample) for one in intervals)])

    def record(self, trial: Trial) -> None:
        """Add a slice's rows. Metrics share predictions, unless that would spread a failure."""
        self._pending.clear()
        self._points = None if self._points is None else {}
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
            for table, keys, columns in self._pending:
                self.rows[table].add(keys, columns)
            return
        for output in sorted(trial.fitter.outputs):
            fitter = replace(trial.fitter, outputs=frozenset([output]))
            scorers = [scorer for scorer in trial.scorers if scorer.needs == output]
            self.record(replace(trial, fitter=fitter, scorers=scorers))

    def _collect(self, trial: Trial) -> bool:
        """Compute the pending rows, and say whether every fitted model gave its answers."""
        answered = True
        full = trial.fitter.full
        is_users = self.scenario.source.generator.is_black_box
        blank = np.full(len(trial.block), np.nan)
        drawn = {"checksum": checksums(trial.block.samples) if is_users else blank}
        truths = self._risks(trial, full)
        truth_failures = dict(full.failures)
        for name, scheme in self.schemes.items():
            if scorers := list(filter(scheme.takes_metric, trial.scorers)):
                answered &= self._record_scheme(
                    replace(trial, scorers=scorers), name, truths, drawn, truth_failures
                )
        self.refits += len(full.refitted)
        return answered and not full.failed_after_fitting

    def _record_scheme(
        self,
        trial: Trial,
        name: str,
        truths: dict[str, Risk],
        drawn: dict[str, Array],
        truth_failures: dict[int, str],
    ) -> bool:
        scheme, blank = self.schemes[name], np.full(len(trial.block), np.nan)
        outcome = scheme.evaluate(own := _own_trial(scheme, trial))
        fold_truths = self._fold_truths(own, outcome)
        spreads = self._over_partitions(trial, scheme, outcome)
        shared = drawn | scheme_columns(outcome, truth_failures)
        for metric in (scorer.name for scorer in trial.scorers):
            columns = metric_columns(shared, outcome, metric, truths[metric])
            columns["fold_truth"] = fold_truths.get(metric, blank)
            columns["partition_mean"], columns["partition_var"] = spreads.get(metric, [blank] * 2)
            self._add("records", trial.block, {"scheme": name, "metric": metric}, columns)
        self._record_intervals(trial, name, outcome)
        answered = self._record_tests(trial, name, outcome)
        self.refits += sum(len(m.refitted) for m in outcome.models if m is not trial.fitter.full)
        return answered and not any(models.failed_after_fitting for models in outcome.models)

    def _risks(self, trial: Trial, models: Models, with_se: bool = True) -> dict[str, Risk]:
        generator, size = self.scenario.source.generator, self.settings.test_points
        return risks(generator, models, trial.block, trial.scorers, size, with_se, self._points)

    def _fold_truths(self, trial: Trial, outcome: Outcome) -> dict[str, FloatArray]:
        models = outcome.models[0]
        if not (self.settings.fold_truth and outcome.folds and models.fitter is trial.fitter):
            return {}
        found = self._risks(trial, models, with_se=False)
        return {name: folds.over_folds(found[name].value) for name, folds in outcome.folds.items()}

    def _over_partitions(
        self, trial: Trial, scheme: Scheme, outcome: Outcome
    ) -> dict[str, list[FloatArray]]:
        """Return each metric's mean and variance over the partitions."""
        if self.settings.partitions == 1:
            return {}
        blocks = (trial.block.redrawn("partition", at) for at in range(1, self.settings.partitions))
        others = (scheme.evaluate(_own_trial(scheme, replace(trial, block=b))) for b in blocks)
        found = [
            {name: unless_failed(values, *one.models) for name, values in one.estimates.items()}
            for one in chain([outcome], others if scheme.is_random else [outcome])
        ]
        moments = {}
        for name, first in outcome.estimates.items():
            shifts = np.stack([one[name] - first for one in found], axis=1)
            moments[name] = [first + shifts.mean(axis=1), shifts.var(axis=1, ddof=1)]
        return moments

    def _record_intervals(self, trial: Trial, name: str, outcome: Outcome) -> None:
        scheme, sample = self.schemes[name], trial.block.samples[:1]
        for label, interval in self.settings.intervals.items():
            if (name, label) not in self.intervals:
                continue
            counted = np.full(len(trial.block), interval.count_fits(scheme, sample))
            for metric, ends in interval.ends(trial, scheme, outcome, self.settings.level).items():
                fits = counted if ends.fits is None else ends.fits
                keys = {"scheme": name, "metric": metric, "interval": label}
                columns = {"lower": ends.lower, "upper": ends.upper, "fits": fits}
                self._add("intervals", trial.block, keys, columns, ends.samples)

    def _record_tests(self, trial: Trial, name: str, outcome: Outcome) -> bool:
        """Run the scheme for each rival too, and say whether their models gave their answers."""
        answered, scheme = True, self.schemes[name]
        for rival in self.scenario.rivals:
            tests = [t for t in self.settings.tests if (name, rival.learner_name, t) in self.tests]
            if not tests:
                continue
            theirs = rival.trial(trial.block)
            fitter = replace(theirs.fitter, outputs=trial.fitter.outputs)
            theirs = replace(theirs, fitter=fitter, scorers=trial.scorers)
            found = scheme.evaluate(_own_trial(scheme, theirs))
            both = (theirs, found), (trial, outcome)
            for test in tests:
                for metric, one in answers(self.settings.tests[test], both):
                    keys = {"scheme": name, "metric": metric, "test": test}
                    columns = {"p_value": one.numbers[:, 0], "fits": one.fits}
                    self._add(
                        "tests",
                        trial.block,
                        keys | {"rival": rival.learner_name},
                        columns,
                        one.samples,
                    )
            answered &= not any(models.failed_after_fitting for models in found.models)
        return answered

    def _add(
        self,
        table: str,
        block: Block,
        keys: Row,
        columns: dict[str, Array],
        at: Array | None = None,
    ) -> None:
        """Hold rows for the block's samples, or for those at these places."""
        replicates = block.replicates.start + (np.arange(len(block)) if at is None else at)
        keys = self.scenario.keys | keys | {"k": self.schemes[keys["scheme"]].k(block.samples.n)}
        self._pending.append((table, keys, {"replicate": replicates, **columns}))
