"""Call code that cvstudy did not write, so that nothing it does can spoil a number.

Such code may use the global random state, swallow Ctrl-C, exit, or fail because the machine did.
It may also change its arguments and reuse what it returns, so callers copy both.
"""

import builtins
import pickle
import random
import re
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from cvstudy.errors import ExitError, cause_of

T = TypeVar("T")

# These say nothing about a model, so they stop a run, and the next one tries again.
MACHINE_ERRORS = (OSError, MemoryError)
_MACHINE_NAMES = [
    name
    for name, kind in vars(builtins).items()
    if isinstance(kind, type) and issubclass(kind, MACHINE_ERRORS)
]
# A search catches its candidates' errors, and keeps only the text of their tracebacks.
_IN_A_TRACEBACK = re.compile(rf"^[\w.]*(?:{'|'.join(_MACHINE_NAMES)})\b.*", re.MULTILINE)
# Code from these is tested with cvstudy, and changes only with its version.
TRUSTED = frozenset({"builtins", "cvstudy", "functools", "numpy", "pandas", "scipy", "sklearn"})


def is_trusted(value: Any) -> bool:
    """Say whether a function, a class or an object's class comes from a trusted library."""
    module = getattr(value, "__module__", None) or type(value).__module__
    return module.partition(".")[0] in TRUSTED


@contextmanager
def isolated(seed: int) -> Iterator[None]:
    """Seed numpy's and Python's global random state, and put the caller's back afterwards."""
    numpy_state, python_state = np.random.get_state(legacy=False), random.getstate()  # noqa: NPY002
    try:
        np.random.seed(seed)  # noqa: NPY002
        random.seed(seed)
        with _interruptible():
            yield
    except SystemExit as error:
        raise ExitError(
            f"A learner, generator, scheme or metric called exit({error.code!r}), so the run is "
            "not finished; have it raise an error instead."
        ) from error
    finally:
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(python_state)


@contextmanager
def rewound_on_error() -> Iterator[None]:
    """Undo any draws from the global random state, if the block raises."""
    numpy_state, python_state = np.random.get_state(legacy=False), random.getstate()  # noqa: NPY002
    try:
        yield
    except Exception:
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(python_state)
        raise


def global_random_state() -> tuple[Any, ...]:
    """Return a value that changes whenever something draws from the global random state."""
    return pickle.dumps(np.random.get_state(legacy=False)), random.getstate()  # noqa: NPY002


@contextmanager
def _interruptible() -> Iterator[None]:
    """Raise Ctrl-C again if it was caught, as a neural network does to keep a half-made fit."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    raised: list[BaseException] = []

    def remember(*arguments: Any) -> None:
        try:
            handler(*arguments)
        except BaseException as interrupt:
            raised.append(interrupt)
            raise

    signal.signal(signal.SIGINT, remember)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if raised:
            raise raised[0]


@dataclass
class Attempt(Generic[T]):
    """What a call returned, or else the error that it raised; and its warnings."""

    answer: T | None = None
    error: Exception | None = None
    warnings: list[Warning] = field(default_factory=list)

    @property
    def warning(self) -> str | None:
        return cause_of(self.warnings[0]) if self.warnings else None


def attempt(call: Callable[[], T], seed: int, expected: type[Exception] = Exception) -> Attempt[T]:
    """Make an isolated call. An expected error is its result, unless the machine is to blame."""
    result: Attempt[T] = Attempt()
    with isolated(seed), warnings.catch_warnings(record=True) as caught:
        # An ensemble copies every filter for each of its members.
        warnings.resetwarnings()
        warnings.simplefilter("always")
        try:
            result.answer = call()
        except (*MACHINE_ERRORS, ExitError):
            raise
        except expected as error:
            _raise_if_machine_failed(error)
            result.error = error
    result.warnings = [one.message for one in caught if isinstance(one.message, Warning)]
    for message in result.warnings:
        _raise_if_machine_failed(message)
    return result


def _raise_if_machine_failed(problem: BaseException) -> None:
    if isinstance(problem.__cause__, MACHINE_ERRORS):
        raise problem.__cause__
    if found := _IN_A_TRACEBACK.search(str(problem)):
        raise OSError(f"A fit inside the learner failed with {found[0]}") from problem
