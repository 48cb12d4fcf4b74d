"""Run a job in another process, which may have none of the user's files."""

import io
import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from functools import cache, lru_cache
from importlib import invalidate_caches
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeAlias

import cloudpickle
import psutil
from sklearn import config_context, get_config

from cvstudy.core.compiling import signalling
from cvstudy.engine.running.own_code import is_own_module
from cvstudy.engine.scenario import Scenario
from cvstudy.engine.simulate import simulate
from cvstudy.errors import InputError, cause_of
from cvstudy.records.batch import Batch, Span, this_process

CACHED_FUNCTION = type(cache(abs))
WATCH_SECONDS = 0.5

# A job's rows, or the job and the traceback of its error.
Answer: TypeAlias = Batch | tuple[Span, str]

# The run that this process last worked for.
_runs: list[str] = []


def pack(scenario: Scenario) -> bytes:
    """Pickle a scenario together with the user's own classes and functions."""
    content = (scenario, get_config())
    try:
        return _by_value(content)
    except Exception:
        # A module that holds a lock or a connection still works where a worker can import it.
        try:
            return bytes(cloudpickle.dumps(content))
        except Exception as error:
            raise InputError(
                f"The {scenario.label} cannot be sent to a worker ({cause_of(error)}); create "
                "that object inside the function that uses it, or run with n_jobs=1."
            ) from None


def run_packed(
    packed: bytes, span: Span, run: str, driver: tuple[str, int], signal: Path | None = None
) -> Answer:
    """Run a job on a worker. An error comes back as text, since not every one can be pickled."""
    try:
        if _runs != [run]:
            _runs[:] = [run]
            _unpack.cache_clear()
            if driver != this_process():
                _forget_own_modules()
        scenario, config = _unpack(packed)
        with config_context(**config), signalling(signal):
            return simulate(scenario, span)
    except Exception:
        return span, traceback.format_exc()


def follow(driver: int, surroundings: object, start: Any, arguments: tuple[Any, ...]) -> None:
    """Start a local worker, which ends when its driver does, however that ends.

    joblib keeps workers only while these arguments stay the same. `start` is the user's own.
    """

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(driver)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    if start is not None:
        start(*arguments)


def _forget_own_modules() -> None:
    """Have the user's modules imported again, since they or their data may have been edited."""
    for name in [name for name in sys.modules if not name.startswith("__")]:
        if getattr(sys.modules[name], "__file__", None) and is_own_module(name):
            del sys.modules[name]
    invalidate_caches()


@lru_cache(maxsize=1)
def _unpack(packed: bytes) -> Any:
    return cloudpickle.loads(packed)


def _by_value(content: Any) -> bytes:
    file = io.BytesIO()
    before = cloudpickle.list_registry_pickle_by_value()
    try:
        _OwnCodePickler(file).dump(content)
    finally:
        for name in cloudpickle.list_registry_pickle_by_value() - before:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])
    return file.getvalue()


class _OwnCodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CACHED_FUNCTION) and is_own_module(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, FunctionType | type | ModuleType):
            name = value.__name__ if isinstance(value, ModuleType) else value.__module__
            if name in sys.modules and is_own_module(name):
                cloudpickle.register_pickle_by_value(sys.modules[name])
        return super().reducer_override(value)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
