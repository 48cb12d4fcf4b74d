"""Get a schedule's jobs done: in this process, by joblib's workers, or on a Dask cluster."""

import math
import os
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from functools import lru_cache
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar
from uuid import uuid4

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import LokyBackend, get_active_backend

from cvstudy.core.limits import MAX_WORKERS
from cvstudy.engine.running import cluster
from cvstudy.engine.running.progress import Progress
from cvstudy.engine.running.remote import Answer, follow, pack, run_packed
from cvstudy.engine.running.schedule import Schedule
from cvstudy.engine.simulate import simulate
from cvstudy.errors import InputError, WorkerError
from cvstudy.records.batch import Batch, Span, first_difference, this_process

# The seconds that it takes to start workers, or to turn to those of an earlier run.
COLD_START, WARM_START = 2.5, 0.2
# joblib lets idle workers go after 300 seconds.
STAY_WARM = 280.0


def check_n_jobs(n_jobs: Any) -> None:
    is_whole = isinstance(n_jobs, Integral) and not isinstance(n_jobs, bool)
    if n_jobs is not None and not (is_whole and 0 < abs(n_jobs) <= MAX_WORKERS):
        raise InputError(
            f"n_jobs={n_jobs!r} is not allowed; use a number of workers up to {MAX_WORKERS:,}, or "
            "-1 for every core."
        )


def _surroundings() -> tuple[Any, ...]:
    """Return what a worker inherits when it starts."""
    return Path.cwd(), list(sys.path), dict(os.environ)


class Workers:
    """Runs jobs on joblib's active back end, and passes each result to `receive`."""

    _warm_until: ClassVar[float] = float("-inf")

    def __init__(
        self,
        n_jobs: int | None,
        schedule: Schedule,
        receive: Callable[[Batch], None],
        progress: Progress,
    ) -> None:
        self._schedule, self._receive, self._progress = schedule, receive, progress
        self._backend, configured = get_active_backend()
        # As in scikit-learn, None is what joblib is configured for, and otherwise one.
        self._n_jobs = int(configured or n_jobs or 1) if n_jobs in (-1, None) else int(n_jobs or 1)
        self._pack = lru_cache(maxsize=4)(pack)
        self._run = uuid4().hex
        self._received: Counter[object] = Counter()
        self._signal: Path | None = None

    def complete(self) -> None:
        if not (schedule := self._schedule):
            return
        if type(self._backend).__name__ == "DaskDistributedBackend":
            with self._progress.compiling.on_workers() as self._signal:
                for answer in cluster.answers(self._backend, schedule, self._next):
                    self._accept(answer)
            return
        # Threads could only take turns, and a fit on one would catch the warnings of the others.
        uses_threads = getattr(self._backend, "uses_threads", False)
        workers = 1 if uses_threads else effective_n_jobs(self._n_jobs)
        while schedule and not self._are_worth_starting(workers):
            job = schedule.take()
            assert job is not None
            self._deliver(self._run_here(job))
        schedule.workers = workers
        while schedule:
            try:
                with self._progress.compiling.on_workers() as self._signal:
                    self._wave(workers)
            except BrokenExecutor:
                self._progress.note("A worker died.")
            schedule.lost()

    def _are_worth_starting(self, workers: int) -> bool:
        if workers == 1 or self._n_jobs != -1 or not isinstance(self._backend, LokyBackend):
            return workers > 1
        start = WARM_START if time.monotonic() < Workers._warm_until else COLD_START
        return self._schedule.seconds_left() * (1 - 1 / workers) > start

    def _wave(self, workers: int) -> None:
        """Run jobs until none are left, or until results arrive faster than they are saved."""
        calls = (delayed(run_packed)(*arguments) for _, arguments in iter(self._next, None))
        streams = self._backend.supports_return_generator
        return_as = "generator_unordered" if streams else "list"
        options: dict[str, Any] = {"batch_size": 1, "return_as": return_as}
        if isinstance(self._backend, LokyBackend):
            given = self._backend.backend_kwargs
            own_start = given.get("initializer"), given.get("initargs", ())
            options |= {
                "initializer": follow,
                "initargs": (os.getpid(), _surroundings(), *own_start),
            }
        answers: Iterator[Any] = iter(Parallel(workers, **options)(calls))
        Workers._warm_until = float("-inf")
        try:
            with warnings.catch_warnings():
                # joblib replaces, between jobs, a worker that has grown by 300 MB. Nothing is lost.
                warnings.filterwarnings("ignore", "A worker stopped while", UserWarning)
                for answer in answers:
                    self._accept(answer)
        finally:
            # After an error or an interrupt this stops the workers, and joblib warns that it did.
            with warnings.catch_warnings(action="ignore"):
                getattr(answers, "close", lambda: None)()
        if isinstance(self._backend, LokyBackend):
            Workers._warm_until = time.monotonic() + STAY_WARM

    def _next(self) -> tuple[Span, tuple[Any, ...]] | None:
        """Return the next job, and the arguments with which `run_packed` does it."""
        if (job := self._schedule.take()) is None:
            return None
        packed = self._pack(self._schedule.scenarios[job.scenario])
        self._schedule.allow_for_sending(job.scenario, len(packed))
        return job, (packed, job, self._run, this_process(), self._signal)

    def _run_here(self, job: Span) -> Batch:
        return simulate(self._schedule.scenarios[job.scenario], job)

    def _accept(self, answer: Answer) -> None:
        if not isinstance(answer, Batch):
            job, traceback = answer
            # Jobs are repeatable, so this raises the worker's error with a traceback to debug.
            self._run_here(job)
            raise WorkerError(
                f"The {self._schedule.scenarios[job.scenario].label} runs here but failed on a "
                "worker; give the workers the same packages and files, or run with n_jobs=1."
                f"\n\n{traceback}"
            )
        scenario = self._schedule.scenarios[answer.span.scenario]
        # Each worker's first job is checked, and each scenario's 1st, 4th, 16th and so on.
        if scenario.has_black_box:
            self._received.update([scenario, answer.process])
            if self._received[answer.process] == 1 or math.log2(self._received[scenario]) % 2 == 0:
                self._check(answer, scenario.label)
        self._deliver(answer)

    def _check(self, batch: Batch, label: str) -> None:
        """Compute a job's first replicate here too, since a worker may see other code or files."""
        first = replace(batch.span, replicates=batch.span.replicates[:1])
        ours, theirs = self._run_here(first).rows(), batch.only(first).rows()
        if not (difference := first_difference(ours, theirs)):
            return
        if first_difference(ours, self._run_here(first).rows()):
            self._progress.alert(
                f"The {label} draws random numbers without a seed, so its results cannot be "
                "repeated, resumed or checked; give it a random_state."
            )
            return
        raise WorkerError(
            f"A worker got other numbers than this process for replicate "
            f"{first.replicates.start} of {label}: it {difference}. The worker's were not "
            "saved. A module was changed in memory or edited since it was imported, or the worker "
            "has other files; restart Python, or run with n_jobs=1."
        )

    def _deliver(self, batch: Batch) -> None:
        self._receive(batch)
        self._schedule.received(batch.span, batch.seconds)
        self._progress.advance(batch.seconds, self._schedule)
