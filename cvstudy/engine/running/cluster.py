"""Run jobs on a Dask cluster. Dask is optional, so it is imported only once it is in use."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeAlias

from joblib import parallel_config

from cvstudy.engine.running.remote import Answer, run_packed
from cvstudy.engine.running.schedule import GOES_ON, Schedule
from cvstudy.errors import InputError, WorkerError, cause_of
from cvstudy.records.batch import Span

CONNECT_SECONDS = 5
# How often to count the workers, who may come and go.
RECOUNT_SECONDS = 2
# Once there have been workers, this long is allowed for one to be restarted.
RESTART_SECONDS = 60

NextJob: TypeAlias = Callable[[], tuple[Span, tuple[Any, ...]] | None]


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Make the scheduler at this address joblib's back end, for the command line."""
    # Given no address, or one inside this process, Dask would look for a network of its own.
    if not address.strip() or address.startswith("inproc"):
        raise InputError(f"{address!r} is not a scheduler's address; use tcp://HOST:PORT.")
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask; run: pip install 'cvstudy[dask]'") from None
    # Dask logs tracebacks about a lost connection, which the run reports in one message.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answered at {address!r} ({cause_of(error)}); start one with "
            "`dask scheduler`, and give the address that it prints."
        ) from None
    with client, parallel_config(backend="dask"):
        yield


def answers(backend: Any, schedule: Schedule, next_job: NextJob) -> Iterator[Answer]:
    """Yield the answers of `run_packed`, keeping two jobs out for each of the cluster's threads.

    Jobs go to the back end's client directly: `joblib.Parallel` would wait for ever for one that
    the scheduler has given up, as it does after killing several workers.
    """
    cluster = _Cluster(backend)
    try:
        while schedule:
            schedule.workers = max(1, cluster.count_threads())
            while len(cluster.out) < 2 * schedule.workers and (taken := next_job()):
                cluster.submit(*taken)
            yield from cluster.finished(schedule)
    except (OSError, CancelledError) as error:
        raise WorkerError(
            f"The Dask scheduler was lost ({type(error).__name__}); start it again. {GOES_ON}"
        ) from None
    finally:
        for future in cluster.out:
            future.release()


class _Cluster:
    """The jobs that are out on a cluster. Nothing here waits without a time limit."""

    def __init__(self, backend: Any) -> None:
        self.out: dict[Any, Span] = {}
        self._client, self._options = backend.client, backend.submit_kwargs
        self._patience = backend.wait_for_workers_timeout or math.inf
        self._last_seen = time.monotonic()
        self._fetch_seconds = RECOUNT_SECONDS

    def count_threads(self) -> int:
        threads: int = sum(self._client.nthreads().values())
        if threads:
            self._last_seen, self._patience = time.monotonic(), max(self._patience, RESTART_SECONDS)
        elif time.monotonic() - self._last_seen > self._patience:
            raise WorkerError(
                f"The Dask scheduler has had no worker for {self._patience:g} seconds; start some "
                f"with `dask worker {self._client.scheduler.address}`. {GOES_ON}"
            )
        return threads

    def submit(self, job: Span, arguments: tuple[Any, ...]) -> None:
        # One opaque callable, since Dask searches tuples of arguments for tasks and keys.
        call = partial(run_packed, *arguments)
        self.out[self._client.submit(call, pure=False, **self._options)] = job

    def finished(self, schedule: Schedule) -> Iterator[Answer]:
        from distributed import KilledWorker, wait

        with suppress(TimeoutError):
            wait(list(self.out), RECOUNT_SECONDS, return_when="FIRST_COMPLETED")
        for future in [future for future in self.out if future.done()]:
            try:
                answer = future.result(self._fetch_seconds)
            except KilledWorker as error:
                deaths = error.allowed_failures + 1
                raise schedule.worker_deaths([self.out[future]], deaths) from None
            except TimeoutError:
                # Its worker died before handing it over, or else the network is slow.
                self._fetch_seconds = min(2 * self._fetch_seconds, RESTART_SECONDS)
            else:
                del self.out[future]
                yield answer
