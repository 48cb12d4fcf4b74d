"""Run the atlas problem by problem, resuming where it stopped."""

import warnings
from pathlib import Path

import cvstudy
from cvstudy.errors import StudyWarning
from cvstudy.report.text import slug
from studies.atlas import design


def folder_of(out: Path, problem: str) -> Path:
    return out / "records" / slug(problem)


def run_all(out: Path) -> None:
    problems = design.problems()
    large = design.with_ensembles(problems)
    for number, (name, problem) in enumerate(problems.items(), 1):
        print(
            f"[{number}/{len(problems)}] {name}: {problem.n} rows, {problem.p} features", flush=True
        )
        studies = design.studies_of(name, problem, name in large)
        # The table counts failures itself.
        with warnings.catch_warnings(action="ignore", category=StudyWarning):
            cvstudy.run_studies(studies, out=folder_of(out, name), progress=False)
