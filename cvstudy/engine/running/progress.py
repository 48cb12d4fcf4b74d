"""What a run says while it goes: a bar on a terminal or in a notebook, and otherwise a log."""

import logging
import shutil
import sys
import warnings
from types import TracebackType
from typing import Any

from cvstudy.engine.running.schedule import Schedule
from cvstudy.errors import StudyWarning

LOG = logging.getLogger("cvstudy")
BAR = "{desc}{percentage:3.0f}%|{bar}| {elapsed}{postfix}"


class Progress:
    """The bar measures time, not replicates, whose cost varies a thousandfold in one study."""

    def __init__(self, wanted: bool, title: str = "") -> None:
        self._bar: Any = None
        self._worked = 0.0
        self._alerts: set[str] = set()
        # Whether the end is decided as the run goes, so that the time left is a lower bound.
        self.is_open_ended = False
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        if wanted and (is_terminal or "ipykernel" in sys.modules):
            # Without ipywidgets, tqdm warns and draws its bar as text.
            with warnings.catch_warnings(action="ignore"):
                from tqdm.auto import tqdm
            # tqdm would draw nothing on a terminal that gives its size as zero.
            columns, lines = shutil.get_terminal_size()
            size: dict[str, Any] = {"ncols": columns - 1, "nrows": lines} if is_terminal else {}
            prefix = f"{title} " if title else ""
            self._bar = tqdm(total=1.0, desc=prefix, bar_format=BAR, miniters=0, **size)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if self._bar is not None:
            self._show(self._bar.n if error else 1.0, "stopped" if error else "done")
            self._bar.close()

    def advance(self, seconds: float, schedule: Schedule) -> None:
        if self._bar is None:
            return
        self._worked += seconds
        if not schedule.is_timed:
            self._show(self._bar.n, "timing the scenarios")
            return
        left = schedule.seconds_left()
        bound = "at least" if self.is_open_ended else "about"
        text = f"{bound} {self._bar.format_interval(left / schedule.workers)} left"
        self._show(self._worked / (self._worked + left), text)

    def note(self, message: str) -> None:
        if self._bar is None:
            LOG.info(message)
        else:
            self._bar.write(message, file=sys.stderr)

    def alert(self, message: str) -> None:
        """Warn at once, and only once."""
        if message not in self._alerts:
            self._alerts.add(message)
            if self._bar is not None:
                self._bar.clear()
            warnings.warn(message, StudyWarning, stacklevel=2)

    def _show(self, share: float, text: str) -> None:
        self._bar.set_postfix_str(text, refresh=False)
        self._bar.n = share
        self._bar.update(0)
