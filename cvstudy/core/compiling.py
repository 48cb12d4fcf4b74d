"""Tell the user when kernels are being compiled, which would otherwise look like a hang."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory

LOG = logging.getLogger("cvstudy")
MESSAGE = (
    "Compiling fast code for this computer. This takes some seconds, and is kept for next time."
)
POLL_SECONDS = 0.2

_listener: ContextVar[Callable[[], None] | None] = ContextVar("listener", default=None)


def is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def is_watched() -> bool:
    """Say whether a progress bar would be seen: on a terminal, or in a notebook."""
    return is_terminal() or "ipykernel" in sys.modules


def compiling_starts() -> None:
    if listener := _listener.get():
        listener()


class CompileNotice:
    """Says once that kernels are being compiled: where a bar would show, or else in the log."""

    def __init__(self, wanted: bool = True) -> None:
        self._is_due = wanted

    def here(self) -> AbstractContextManager[None]:
        """Listen for compiling in this thread."""
        return _listening(self._say)

    @contextmanager
    def on_workers(self) -> Iterator[Path | None]:
        """Yield the file that a `signalling` worker creates, and watch for it meanwhile."""
        if not self._is_due:
            yield None
            return
        with TemporaryDirectory(prefix="cvstudy-", ignore_cleanup_errors=True) as folder:
            signal, finished = Path(folder, "compiling"), threading.Event()
            watcher = threading.Thread(target=self._watch, args=(signal, finished), daemon=True)
            watcher.start()
            try:
                yield signal
            finally:
                finished.set()
                watcher.join()

    def _watch(self, signal: Path, finished: threading.Event) -> None:
        while not (signal.exists() or finished.wait(POLL_SECONDS)):
            pass
        if signal.exists():
            self._say()

    def _say(self) -> None:
        is_due, self._is_due = self._is_due, False
        if is_due and is_watched():
            from tqdm import tqdm

            tqdm.write(MESSAGE, file=sys.stderr)
        elif is_due:
            LOG.info(MESSAGE)


def signalling(signal: Path | None) -> AbstractContextManager[None]:
    """On a worker, tell the driver of any compiling. One on another machine can only log it."""
    notice = CompileNotice()

    def tell() -> None:
        try:
            if signal is not None:
                signal.touch()
        except OSError:
            notice._say()

    return _listening(tell)


@contextmanager
def _listening(listener: Callable[[], None]) -> Iterator[None]:
    # The outermost call decides, so a quiet study stays quiet whatever its schemes call.
    token = _listener.set(_listener.get() or listener)
    try:
        yield
    finally:
        _listener.reset(token)
