"""How the command line shows notes, warnings, errors and plans."""

import io
import logging
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from cvstudy.engine.running.own_code import is_own_module
from cvstudy.errors import InputError, SaveError, StudyWarning, WorkerError, cause_of

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def plain_messages() -> Iterator[None]:
    """Print cvstudy's notes and warnings as sentences, without the source line that made them."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    log, handler = logging.getLogger("cvstudy"), logging.StreamHandler()
    level, show_other = log.level, warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *rest: Any, **more: Any) -> None:
        if issubclass(category, StudyWarning):
            print(f"Warning: {message}", file=sys.stderr)
        else:
            show_other(message, category, *rest, **more)

    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings(action="always", category=StudyWarning):
            warnings.showwarning = show
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def explanation(error: BaseException) -> str:
    """Return one message, with a traceback only if the error arose in the user's own code."""
    if not isinstance(error, InputError | SaveError | WorkerError):
        if own := _own_traceback(error):
            return own.rstrip()
        if isinstance(error, OSError):
            return f"Error: {error}"
        return f"Error: {cause_of(error)}\nFor the details, run `cvstudy --traceback ...`."
    cause = "" if error.__cause__ is None else _own_traceback(error.__cause__)
    frames = [frame for frame in traceback.walk_tb(error.__traceback__) if _is_own(frame[0])]
    where = f" ({frames[-1][0].f_code.co_filename}, line {frames[-1][1]})" if frames else ""
    return f"{cause}Error: {error}{where}"


def plan_text(plan: "pd.DataFrame") -> str:
    shown = plan.assign(
        replicates=plan["replicates"].map("{:,}".format),
        fits=plan["fits"].map("{:,}".format),
        refitted=plan["refitted"].map("{:.0%}".format),
        time=plan["seconds"].map(_duration),
        disk=plan["disk_mb"].map(_size),
    )
    columns = [name for name in shown if name not in ("seconds", "disk_mb", "reason")]
    return (
        f"{shown[[*columns, 'reason']].to_string(index=False)}\n"
        "A shortcut gives scikit-learn's answers faster; a refit leaves each fit to scikit-learn.\n"
        "refitted is the share of fits left to it. reason names the shortcut, or why none is "
        "used.\n"
        f"In all: {plan['fits'].sum():,} fits. They take about {_duration(plan['seconds'].sum())} "
        f"on one core, and {_size(plan['disk_mb'].sum())} on disk."
    )


def _own_traceback(error: BaseException) -> str:
    """Return the traceback from the first frame of the user's code on, or "" if it has none."""
    start = error.__traceback__
    while start is not None and not _is_own(start.tb_frame):
        start = start.tb_next
    if start is None and not isinstance(error, SyntaxError):
        return "" if error.__cause__ is None else _own_traceback(error.__cause__)
    return "".join(traceback.format_exception(type(error), error, start))


def _is_own(frame: Any) -> bool:
    return is_own_module(frame.f_globals.get("__name__"))


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{max(seconds, 0.1):.1f} s"


def _size(megabytes: float) -> str:
    return f"{megabytes / 1000:,.1f} GB" if megabytes >= 1000 else f"{max(megabytes, 0.1):.1f} MB"
