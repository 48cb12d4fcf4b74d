"""Send a scenario to a worker that may have none of the user's files."""

import io
import sys
import traceback
from functools import cache, lru_cache
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
from sklearn import config_context, get_config

from cvstudy.engine.running.jobs import Done, timed
from cvstudy.engine.running.own_code import is_own_module
from cvstudy.engine.scenario import Scenario
from cvstudy.errors import InputError, cause_of
from cvstudy.records.coverage import Span

CACHED_FUNCTION = type(cache(abs))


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


def run_packed(number: int, packed: bytes, span: Span) -> tuple[int, Done | str]:
    """Run a job on a worker. An error comes back as text, since not every one can be pickled."""
    try:
        scenario, config = _unpack(packed)
        with config_context(**config):
            return number, timed(scenario, span)
    except Exception:
        return number, traceback.format_exc()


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
