"""Run jobs on a Dask cluster. Dask is optional, so it is imported only once it is in use."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from joblib import parallel_config

from cvstudy.engine.jobs import Done, Job
from cvstudy.engine.schedule import GOES_ON, Schedule, worker_deaths
from cvstudy.engine.shipping import run_packed
from cvstudy.errors import InputError, WorkerError, cause_of

CONNECT_SECONDS = 5
# How often to count the workers, who may come and go.
RECOUNT_SECONDS = 2
# Once there have been workers, this long is allowed for one to be restarted.
RESTART_SECONDS = 60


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
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answered at {address!r} ({cause_of(error)}); start one with "
            "`dask scheduler`, and give the address that it prints."
        ) from None
    with client, parallel_config(backend="dask"):
        yield


def is_dask(backend: Any) -> bool:
    return type(backend).__name__ == "DaskDistributedBackend"


def answers(
    backend: Any,
    schedule: Schedule,
    next_job: Callable[[], tuple[Job, tuple[Any, ...]] | None],
) -> Iterator[tuple[int, Done | str]]:
    """Yield the answers of `run_packed`, keeping two jobs out for each of the cluster's threads.

    Jobs go to the back end's client directly: `joblib.Parallel` would wait for ever for one that
    the scheduler has given up, as it does after killing several workers.
    """
    from distributed import KilledWorker, wait

    client = backend.client
    out: dict[Any, Job] = {}
    last_seen, patience = time.monotonic(), backend.wait_for_workers_timeout or math.inf
    try:
        while schedule:
            threads = sum(client.nthreads().values())
            schedule.workers = max(1, threads)
            if threads:
                last_seen, patience = time.monotonic(), max(patience, RESTART_SECONDS)
            elif time.monotonic() - last_seen > patience:
                raise WorkerError(
                    f"The Dask scheduler has had no worker for {patience:g} seconds; start some "
                    f"with `dask worker {client.scheduler.address}`. {GOES_ON}"
                )
            while len(out) < 2 * schedule.workers and (taken := next_job()):
                # One opaque argument, since Dask searches tuples for tasks and keys.
                call = partial(run_packed, *taken[1])
                out[client.submit(call, pure=False, **backend.submit_kwargs)] = taken[0]
            with suppress(TimeoutError):
                wait(list(out), RECOUNT_SECONDS, return_when="FIRST_COMPLETED")
            for future in [future for future in out if future.done()]:
                job = out.pop(future)
                try:
                    yield future.result()
                except KilledWorker as error:
                    raise worker_deaths([job], error.allowed_failures + 1) from None
    except (OSError, CancelledError) as error:
        raise WorkerError(
            f"The Dask scheduler was lost ({type(error).__name__}); start it again. {GOES_ON}"
        ) from None
    finally:
        for future in out:
            future.release()
