"""Run the atlas problem by problem, resuming where it stopped, and save its tables."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import cvstudy
from cvstudy.errors import StudyWarning
from cvstudy.records.outputs import require_replaceable, write_files
from cvstudy.report.tables import csv_text
from cvstudy.report.text import slug
from studies.atlas import design, tabulate, trial
from studies.atlas.problems import Problem


@dataclass(frozen=True)
class Stage:
    """Some problems, the studies of each, and by file the function that gives its rows."""

    problems: Callable[[], dict[str, Problem]]
    studies_of: Callable[[str], dict[str, cvstudy.Study]]
    tables: Mapping[str, Callable[[str, Problem, cvstudy.Results], pd.DataFrame]]

    def run(self, names: Iterable[str], out: Path | None, n_jobs: int) -> dict[str, pd.DataFrame]:
        """Return the tables of these problems, keeping the records under `out` if it is given."""
        names, rows = list(names), {file: [] for file in self.tables}
        for number, name in enumerate(names, 1):
            problem = self.problems()[name]
            print(f"[{number}/{len(names)}] {name}: {problem.n} x {problem.p}", flush=True)
            folder = None if out is None else out / "records" / slug(name)
            # The tables count the replicates that succeeded.
            with warnings.catch_warnings(action="ignore", category=StudyWarning):
                results = cvstudy.run_studies(self.studies_of(name), n_jobs, folder, progress=False)
            for file, rows_of in self.tables.items():
                rows[file].append(rows_of(name, problem, results))
        return {file: pd.concat(parts, ignore_index=True) for file, parts in rows.items()}

    def cheap_slice(self) -> list[str]:
        """Return the smallest problem of each task that meets every learner, and a real table."""
        problems, found = self.problems(), {}
        for name in sorted(problems, key=lambda name: (problems[name].n, problems[name].p, name)):
            one = problems[name]
            if one.generator.is_table:
                found.setdefault("table", name)
            elif one.classes <= 2 and "linear" in design.families(one):
                found.setdefault(one.task, name)
        return [name for name in problems if name in found.values()]


STAGES = {
    "sweep": Stage(
        design.problems,
        design.studies_of,
        {"cells.csv": tabulate.cell_rows, "selection.csv": tabulate.selection_rows},
    ),
    "advice": Stage(trial.problems, trial.studies_of, {"advice.csv": trial.rows}),
}


def run_all(out: Path, stages: Iterable[str] = STAGES, n_jobs: int = -1) -> None:
    chosen = [STAGES[name] for name in stages]
    require_replaceable(out / file for stage in chosen for file in stage.tables)
    for stage in chosen:
        save(out, stage.run(stage.problems(), out, n_jobs))


def save(out: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    write_files({out / file: csv_text(table).encode() for file, table in tables.items()})
