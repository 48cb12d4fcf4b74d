"""A study: generators × sizes × learners × schemes × metrics."""

import copy
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from cvstudy.core.limits import MAX_REPLICATES
from cvstudy.engine import arguments
from cvstudy.engine.design import Design
from cvstudy.engine.replicate import Replicate
from cvstudy.engine.running.plan import plan
from cvstudy.engine.running.precision import Precision, largest_relative_error
from cvstudy.engine.running.run import Options, check_names, check_size, run
from cvstudy.errors import InputError, require_count, require_flag
from cvstudy.records.recording import Recording
from cvstudy.records.store import claimed, study_folders
from cvstudy.results import Results


class Study(Design):
    """Every scheme and learner is run on the same `replicates` samples of each generator and size.

    `metrics` defaults to "mse" or "error". `test_points` is the size of a truth that must be
    sampled. `fold_truth` also records the fold models' true error, `partitions` the spread over
    that many draws of the splits, `intervals` confidence intervals at `level`, and `tests` tests
    between each pair of learners, which reject at `alpha`. A scheme, an interval or a test may be a
    plain function.
    """

    def run(
        self,
        n_jobs: int | None = -1,
        out: str | os.PathLike[str] | None = None,
        shortcuts: bool = True,
        precision: float | None = None,
        progress: bool = True,
        *,
        fresh: bool = False,
    ) -> Results:
        """Run the study. Its numbers depend on neither `n_jobs` nor the back end.

        With `out`, rows are saved in that folder as they finish, and only missing ones are
        computed; `fresh` first sets aside whatever is saved there. With `precision`, replicates
        are added until each RMSE's Monte Carlo error is within that share of it, and
        `replicates` is the cap. `shortcuts=False` refits everything.
        """
        options = _options(n_jobs, shortcuts, precision, progress)
        check_size(self, options, saved=out is not None)
        with _folder(out, fresh) as records:
            return self._run(options, records)

    def plan(self, shortcuts: bool = True) -> pd.DataFrame:
        """Return each scenario's fits, its path and why, its seconds on one core and its size.

        `refitted` is the share of the fits that scikit-learn made in a short trial.
        """
        check_size(self, Options(), saved=True)
        return plan(self, require_flag("shortcuts", shortcuts))

    def with_replicates(self, replicates: int) -> "Study":
        """Return this study with another number of replicates; the first ones stay the same."""
        other = copy.copy(self)
        other.replicates = require_count("replicates", replicates, 2, MAX_REPLICATES)
        return other

    def sample(self, generator: str, n: int, replicate: int) -> Replicate:
        """Return one replicate's data, splits and seeded learners."""
        return Replicate(self, generator, n, replicate)

    def __repr__(self) -> str:
        labels = ("generators", "n", "learners", "schemes", "metrics")
        parts = zip(labels, self.parts.values(), strict=False)
        lines = (f"  {label}: {', '.join(map(str, names))}" for label, names in parts)
        heading = f"Study of {self.replicates:,} replicates, with seed {self.settings.seed}"
        return "\n".join([heading, *lines])

    def _run(self, options: Options, records: Path | None, title: str = "") -> Results:
        read = run(self, options, records, title)
        cells = sum(len(one.schemes) * len(one.scorers) for one in self.scenarios)
        return Results(read() if records is None else read, cells * self.replicates)


def run_studies(
    studies: Mapping[str, Study],
    n_jobs: int | None = -1,
    out: str | os.PathLike[str] | None = None,
    shortcuts: bool = True,
    precision: float | None = None,
    progress: bool = True,
    *,
    fresh: bool = False,
) -> Results:
    """Run several studies as `Study.run` does, and stack their results under a `study` column."""
    named = named_studies(studies)
    options = _options(n_jobs, shortcuts, precision, progress)
    for study in named.values():
        check_size(study, options, saved=out is not None)
    with _folder(out, fresh) as records:
        folders = {} if records is None else study_folders(records, list(named))
        for name, folder in folders.items():
            check_names(named[name], folder)
        return Results.stacked(
            {name: study._run(options, folders.get(name), name) for name, study in named.items()}
        )


def named_studies(given: Any) -> dict[str, Study]:
    studies = arguments.by_name("studies", given, '{"small": Study(...), "large": Study(...)}')
    for name, study in studies.items():
        if not isinstance(study, Study):
            raise InputError(f"Study {name!r} is {study!r}; pass a cvstudy.Study.")
    return studies


def _folder(out: Any, fresh: bool) -> AbstractContextManager[Path | None]:
    fresh = require_flag("fresh", fresh)
    return nullcontext() if out is None else claimed(out, fresh)


def _options(
    n_jobs: int | None, shortcuts: bool, precision: float | None, progress: bool
) -> Options:
    rule = None if precision is None else Precision(precision, _largest_relative_error)
    shortcuts, progress = require_flag("shortcuts", shortcuts), require_flag("progress", progress)
    return Options(n_jobs, shortcuts, rule, progress)


def _largest_relative_error(recording: Recording) -> float:
    return largest_relative_error(Results(recording).summary())
