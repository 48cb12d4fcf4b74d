"""Run the atlas problem by problem, resuming where it stopped, and save its tables."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

import cvstudy
from cvstudy.errors import StudyWarning
from cvstudy.records.outputs import require_replaceable, write_files
from cvstudy.report.tables import csv_text
from cvstudy.report.text import slug
from studies.atlas import design, tabulate
from studies.atlas.problems import Problem

TABLES = {"cells.csv": tabulate.cell_rows, "selection.csv": tabulate.selection_rows}


def run_all(out: Path) -> None:
    require_replaceable(out / name for name in TABLES)
    save(out, tables_of(design.problems(), out))


def save(out: Path, tables: dict[str, pd.DataFrame]) -> None:
    write_files({out / file: csv_text(table).encode() for file, table in tables.items()})


def tables_of(names: Iterable[str], out: Path | None, n_jobs: int = -1) -> dict[str, pd.DataFrame]:
    """Run these problems, keeping their records under `out` if it is given."""
    problems, names = design.problems(), list(names)
    moderate, rows = design.with_ensembles(problems), {file: [] for file in TABLES}
    for number, name in enumerate(names, 1):
        problem = problems[name]
        print(f"[{number}/{len(names)}] {name}: {problem.n} x {problem.p}", flush=True)
        folder = None if out is None else out / "records" / slug(name)
        results = run(design.studies_of(name, problem, name in moderate), folder, n_jobs)
        for file, rows_of in TABLES.items():
            rows[file].append(rows_of(name, problem, results))
    return {file: pd.concat(parts, ignore_index=True) for file, parts in rows.items()}


def run(studies: dict[str, cvstudy.Study], folder: Path | None, n_jobs: int) -> cvstudy.Results:
    # The tables count the replicates that succeeded.
    with warnings.catch_warnings(action="ignore", category=StudyWarning):
        return cvstudy.run_studies(studies, n_jobs, folder, progress=False)


def cheapest(problems: dict[str, Problem]) -> list[str]:
    """Return a slice that meets every learner: the smallest problem of each task, and a table."""
    moderate, by_size = design.with_ensembles(problems), {}
    for name in sorted(moderate, key=lambda name: (problems[name].n, problems[name].p, name)):
        one = problems[name]
        if one.generator.is_table or (one.classes <= 2 and "linear" in design.families(one)):
            by_size.setdefault("table" if one.generator.is_table else one.task, name)
    return [name for name in problems if name in by_size.values()]
