"""Pass on numba's word that it has begun to compile a kernel. Loading one is not compiling."""

from typing import Any

from numba.core import event

from cvstudy.core.compiling import compiling_starts


class _Listener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if str(started.data["dispatcher"].py_func.__module__).startswith("cvstudy."):
            compiling_starts()

    def on_end(self, ended: Any) -> None:
        pass


def listen() -> None:
    event.register("numba:compile", _Listener())
