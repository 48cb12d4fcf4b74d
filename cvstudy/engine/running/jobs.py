"""One piece of work, and the conditions that make its numbers the same wherever it runs."""

import os
import platform
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

from joblib import parallel_config
from threadpoolctl import ThreadpoolController

from cvstudy.engine.running.fingerprint import has_black_box
from cvstudy.engine.scenario import Scenario
from cvstudy.engine.simulate import simulate
from cvstudy.records.batch import Batch
from cvstudy.records.coverage import Cell, Span, rows_of

# Warnings are caught, and BLAS threads set, for a whole process: so one job at a time in each.
_PROCESS = threading.RLock()


@dataclass(frozen=True, eq=False)
class Subject:
    """A prepared scenario with its cells, and the fits that each scheme costs a replicate."""

    scenario: Scenario
    cells: tuple[Cell, ...]
    fits: dict[str, int]
    # Whether any of its code comes from outside the trusted libraries.
    has_black_box: bool

    @classmethod
    def of(cls, scenario: Scenario) -> "Subject":
        sample = scenario.source.replicate(0).samples
        cells = [
            Cell(**scenario.keys, scheme=name, metric=scorer.name, interval=interval)
            for name, scheme in scenario.schemes.items()
            for interval in ["", *(one.name for one in scenario.intervals(scheme, sample))]
            for scorer in scenario.scorers
        ]
        fits = {name: scenario.count_fits(one, sample) for name, one in scenario.schemes.items()}
        functions = not all(scorer.kind for scorer in scenario.scorers)
        parts = scenario.source.generator, scenario.learner, scenario.schemes, scenario.settings
        return cls(scenario, tuple(cells), fits, functions or has_black_box(*parts))

    def first(self, replicates: int) -> "Job":
        return Job(self, Span(self.cells, range(replicates), self.scenario.shortcuts))

    def count_fits(self, span: Span) -> int:
        """Return the fits of a span, with the one to each whole sample."""
        schemes = {cell.scheme for cell in span.cells}
        return len(span.replicates) * (1 + sum(self.fits[name] for name in schemes))


@dataclass(frozen=True, eq=False)
class Job:
    subject: Subject
    span: Span

    def run(self) -> "Done":
        return timed(self.subject.scenario, self.span)


@dataclass(frozen=True, eq=False)
class Done:
    batch: Batch
    seconds: float
    process: tuple[str, int]


def this_process() -> tuple[str, int]:
    return platform.node(), os.getpid()


def timed(scenario: Scenario, span: Span) -> Done:
    with one_thread():
        start = time.perf_counter()
        batch = compute(scenario, span)
        return Done(batch, time.perf_counter() - start, this_process())


def compute(scenario: Scenario, span: Span) -> Batch:
    """Return exactly the rows of a span, running only the schemes and intervals that it names."""
    schemes = list(dict.fromkeys(cell.scheme for cell in span.cells))
    named = {cell.interval for cell in span.cells}
    intervals = tuple(one for one in scenario.settings.intervals if one.name in named)
    scenario = replace(scenario, settings=replace(scenario.settings, intervals=intervals))
    batch = simulate(scenario, span.replicates, schemes)
    all_records = len(schemes) * len(scenario.scorers)
    if not intervals and len(span.cells) == all_records:
        return batch
    wanted = dict.fromkeys(span.cells, span.replicates)
    return Batch(rows_of(batch.records, wanted), rows_of(batch.intervals, wanted), batch.refits)


@contextmanager
def one_thread() -> Iterator[None]:
    """Compute on one thread, since a sum's last bits depend on how it is shared out."""
    with _PROCESS, _thread_pools(len(sys.modules)).limit(limits=1), parallel_config("sequential"):
        yield


@lru_cache(maxsize=1)
def _thread_pools(imported_modules: int) -> ThreadpoolController:
    """Finding the loaded libraries is slow, so it is done again only after an import."""
    return ThreadpoolController()
