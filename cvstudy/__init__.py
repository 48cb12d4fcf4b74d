"""Measure the bias and variance of cross-validation against the true error."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cvstudy.cross_val import cross_val_predict as cross_val_predict
    from cvstudy.cross_val import cross_val_score as cross_val_score
    from cvstudy.cross_val import cross_validate as cross_validate
    from cvstudy.engine.grids import grid as grid
    from cvstudy.engine.grids import random_grid as random_grid
    from cvstudy.errors import InputError as InputError
    from cvstudy.errors import StaleRecordsError as StaleRecordsError
    from cvstudy.errors import StudyWarning as StudyWarning
    from cvstudy.metrics import FoldMean as FoldMean
    from cvstudy.metrics import Metric as Metric
    from cvstudy.report.export import to_csv as to_csv
    from cvstudy.report.export import to_latex as to_latex
    from cvstudy.results import Results as Results
    from cvstudy.results import load as load
    from cvstudy.schemes import k_sweep as k_sweep
    from cvstudy.study import Study as Study
    from cvstudy.study import run_studies as run_studies

# Imported on first use, so that the command line starts without scikit-learn or pandas.
_HOMES = {
    "FoldMean": "metrics",
    "InputError": "errors",
    "Metric": "metrics",
    "Results": "results",
    "StaleRecordsError": "errors",
    "Study": "study",
    "StudyWarning": "errors",
    "advise": "advice",
    "cross_val_predict": "cross_val",
    "cross_val_score": "cross_val",
    "cross_validate": "cross_val",
    "grid": "engine.grids",
    "k_sweep": "schemes",
    "load": "results",
    "random_grid": "engine.grids",
    "to_csv": "report.export",
    "to_latex": "report.export",
    "run_studies": "study",
}
_SUBPACKAGES = ("generators", "intervals", "learners", "report", "schemes")

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"cvstudy.{name}")
    if name in _HOMES:
        return getattr(import_module(f"cvstudy.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'cvstudy' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBPACKAGES]
