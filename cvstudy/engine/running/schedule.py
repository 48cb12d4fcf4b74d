"""Cut the missing replicates into jobs: spans that are sized by how long earlier ones took."""

import threading
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cvstudy.engine.scenario import Scenario
from cvstudy.errors import WorkerError
from cvstudy.records.batch import Span
from cvstudy.records.schema import ScenarioKey

SHORTEST_JOB, LONGEST_JOB = 0.1, 1.0
BYTES_A_JOB_SECOND = 10_000_000
FIRST_JOB = {"refit": 1, "shortcut": 8}
GROWTH = 32
# Every scenario runs this many replicates before any runs the rest: faults and costs show early.
FIRST_REPLICATES = 20
# The rows of one job, and of all those that have been handed out and not yet received.
JOB_ROWS, PENDING_ROWS = 100_000, 2_000_000
PENDING_PER_WORKER = 6
RETRIES = 3
GOES_ON = "A saved run resumes from where it stopped."


@dataclass(eq=False)
class _Pace:
    """A scenario's seconds a fit, from its latest jobs."""

    scenario: Scenario
    jobs: int = 0
    replicates: int = 0
    handed_out: int = 0
    seconds: float = 0.0
    fits: float = 0.0
    shortest: float = SHORTEST_JOB
    # A first job mostly times imports and the loading of compiled code.
    is_known: bool = False

    def update(self, job: Span, seconds: float) -> None:
        memory = 0.7 if self.jobs > 1 else 0.0
        self.seconds = memory * self.seconds + seconds
        self.fits = memory * self.fits + self.scenario.count_fits(job)
        self.jobs += 1
        self.replicates += len(job.replicates)
        self.is_known = self.jobs > 1 or (self.scenario.path == "refit" and seconds > SHORTEST_JOB)

    def seconds_for(self, span: Span) -> float:
        return self.scenario.count_fits(span) * self.seconds / self.fits if self.fits else 0.0


class Schedule:
    """The work that remains. joblib takes jobs from another thread, hence the lock."""

    def __init__(self, scenarios: Sequence[Scenario]) -> None:
        self.scenarios = {one.key: one for one in scenarios}
        self.workers = 1
        self._todo: list[Span] = []
        self._paces = {one.key: _Pace(one) for one in scenarios}
        self._pending: list[Span] = []
        self._again: deque[Span] = deque()
        self._losses: Counter[Span] = Counter()
        self._lock = threading.RLock()

    def __bool__(self) -> bool:
        return bool(self._todo or self._again or self._pending)

    def add(self, missing: Sequence[Span]) -> None:
        self._todo.extend(missing)

    def allow_for_sending(self, scenario: ScenarioKey, size: int) -> None:
        """Make jobs long enough to be worth sending a scenario of this many bytes with each."""
        self._paces[scenario].shortest = SHORTEST_JOB + size / BYTES_A_JOB_SECOND

    def take(self) -> Span | None:
        """Hand out a job; None if there is none, or too many are waiting to be received."""
        with self._lock:
            if len(self._pending) >= PENDING_PER_WORKER * self.workers:
                return None
            if not (self._again or self._todo):
                return None
            job = (
                self._again.popleft() if self._again else self._cut(min(self._todo, key=self._turn))
            )
            self._pending.append(job)
            return job

    def received(self, job: Span, seconds: float) -> None:
        with self._lock:
            self._pending.remove(job)
            self._paces[job.scenario].update(job, seconds)

    def lost(self) -> None:
        """Put back every job that was out when a worker died, a bounded number of times each."""
        with self._lock:
            self._losses.update(self._pending)
            for job in self._pending:
                if self._losses[job] > RETRIES:
                    raise self.worker_deaths(self._pending, RETRIES + 1)
            self._again.extendleft(reversed(self._pending))
            self._pending.clear()

    def worker_deaths(self, jobs: Sequence[Span], deaths: int) -> WorkerError:
        labels = " or ".join(dict.fromkeys(self.scenarios[job.scenario].label for job in jobs))
        return WorkerError(
            f"A worker died {deaths} times while running {labels}. It may have run out of memory "
            "or crashed in compiled code; use fewer workers, or n_jobs=1 to see the fault. "
            + GOES_ON
        )

    @property
    def is_timed(self) -> bool:
        with self._lock:
            return all(self._paces[job.scenario].is_known for job in self._todo)

    def seconds_left(self) -> float:
        """Return one core's time for the unfinished work of the scenarios timed so far."""
        with self._lock:
            return self._seconds([*self._todo, *self._again, *self._pending])

    def _seconds(self, jobs: Sequence[Span]) -> float:
        paced = [(self._paces[job.scenario], job) for job in jobs]
        return sum(pace.seconds_for(job) for pace, job in paced if pace.is_known)

    def _turn(self, rest: Span) -> tuple[int, float]:
        """Order new scenarios first, then the slowest, so that the last jobs can be short."""
        pace = self._paces[rest.scenario]
        one = replace(rest, replicates=range(1))
        return min(pace.handed_out, FIRST_REPLICATES), -pace.seconds_for(one)

    def _cut(self, rest: Span) -> Span:
        replicates = rest.replicates
        stop = replicates.start + self._size(rest)
        block = self.scenarios[rest.scenario].source.block_size
        # A job that ends inside a block makes the next one draw that block again.
        if stop < replicates.stop and stop - stop % block > replicates.start:
            stop -= stop % block
        size = stop - replicates.start
        job, after = (
            replace(rest, replicates=part) for part in (replicates[:size], replicates[size:])
        )
        at = self._todo.index(rest)
        self._todo[at : at + 1] = [after] if after.replicates else []
        self._paces[rest.scenario].handed_out += len(job.replicates)
        return job

    def _size(self, rest: Span) -> int:
        pace = self._paces[rest.scenario]
        if not pace.jobs:
            return FIRST_JOB[self.scenarios[rest.scenario].path]
        seconds = LONGEST_JOB if pace.is_known else 2 * SHORTEST_JOB
        if self.workers > 1 and self.is_timed:
            # Ever shorter towards the end, so that the workers finish together.
            seconds = min(seconds, self._seconds(self._todo) / (2 * self.workers))
        seconds = max(seconds, pace.shortest)
        each = pace.seconds_for(rest) / len(rest.replicates)
        rows = min(JOB_ROWS, PENDING_ROWS // (PENDING_PER_WORKER * self.workers))
        limits = (seconds / max(each, 1e-9), GROWTH * pace.replicates, rows / len(rest.cells))
        return max(1, int(min(limits)))
