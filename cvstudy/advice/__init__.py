"""Which cross-validation scheme suits one data set."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cvstudy.advice.advised import Advised as Advised
    from cvstudy.advice.advised import AdvisedInterval as AdvisedInterval
    from cvstudy.advice.adviser import advise as advise
    from cvstudy.advice.result import Advice as Advice

# Imported on first use, so that the command line starts without scikit-learn or pandas.
_HOMES = {
    "Advice": "result",
    "Advised": "advised",
    "AdvisedInterval": "advised",
    "advise": "adviser",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
