"""What cvstudy raises and warns with."""

import os
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import Any


class InputError(ValueError):
    """Something the user can fix. The message gives the value, the rule and the remedy."""


class StaleRecordsError(InputError):
    """A folder holds records that this study would not give, so the two must not be mixed."""


class ExitError(InputError):
    """The user's code tried to end the program, which must not look like a finished run."""


class SaveError(OSError):
    """Records could not be written. Those already saved are intact."""


class WorkerError(RuntimeError):
    """Workers kept dying, were lost, or failed on work that the driver can do."""


class StudyWarning(UserWarning):
    """Something that happened in a run and that its reader should know."""


def cause_of(problem: BaseException) -> str:
    """Return an exception or warning as one short line, fit for a table cell."""
    return f"{type(problem).__name__}: {' '.join(str(problem).split())}"[:300]


def require_count(name: str, value: object, least: int, most: int | None = None) -> int:
    """Return `value` as an int, or refuse it if it is no whole number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name}={value!r} is not allowed; use a whole number, {least} or more.")
    if most is not None and int(value) > most:
        raise InputError(f"{name}={int(value):,} is too large; use {most:,} or less.")
    return int(value)


def require_flag(name: str, value: Any) -> bool:
    """Return Python's or numpy's True or False as a bool. The text "False" would count as true."""
    is_numpys = getattr(value, "dtype", None) == "bool" and getattr(value, "ndim", None) == 0
    if not (isinstance(value, bool) or is_numpys):
        raise InputError(f"{name}={value!r} is not allowed; use True or False.")
    return bool(value)


def require_text(name: str, value: object) -> None:
    """Refuse anything but text or None."""
    if not (value is None or isinstance(value, str)):
        raise InputError(f"{name}={value!r} is not allowed; use text.")


def require_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name}={value!r} is not allowed; give a path, as text or a Path.")
    return Path(value)


def require_choice(what: str, value: object, known: Iterable[object]) -> None:
    """Refuse a value that is not among the known ones, and list those."""
    choices = list(known)
    if getattr(value, "ndim", 0) or value not in choices:
        raise InputError(f"Unknown {what} {value!r}; use one of {', '.join(map(repr, choices))}.")
