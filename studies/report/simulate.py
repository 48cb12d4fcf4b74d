"""Run the study files and save the small tables that the report is drawn from."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

import cvstudy
from cvstudy.errors import StaleRecordsError, StudyWarning, require_choice
from cvstudy.records.outputs import require_replaceable, write_files
from cvstudy.records.unlisted import figures_of
from cvstudy.report.tables import csv_text, table_paths
from studies.report.catalogue import ALWAYS_SAVED, CATALOGUE, studies_in
from studies.report.saved import FACTORS

CHECKED_REPLICATES = 2
CHECK_KEYS = ["study", *FACTORS, "replicate"]


def run_all(
    out: Path, replicates: int | None = None, only: Sequence[str] = (), n_jobs: int = -1
) -> None:
    for stem in only:
        require_choice("study", stem, CATALOGUE)
    require_replaceable(_paths(out))
    stems = only or list(CATALOGUE)
    for number, stem in enumerate(stems, 1):
        print(f"[{number}/{len(stems)}] studies/{stem}.py", flush=True)
        folder, (tables, pairs) = out / stem, CATALOGUE[stem]
        results = run(stem, replicates, folder, n_jobs)
        files = dict(results.tables.files(folder, ALWAYS_SAVED + tables))
        files[folder / "tables" / "checks.csv"] = csv_text(check_values(results), 11).encode()
        if pairs:
            compared = pd.concat([results.compare(a, b) for a, b in pairs])
            files[folder / "tables" / "pairs.csv"] = csv_text(compared).encode()
        write_files(files)


def _paths(out: Path) -> Iterator[Path]:
    """Yield the files that the studies and their report may replace."""
    for stem, (tables, _) in CATALOGUE.items():
        yield from table_paths(out / stem, [*ALWAYS_SAVED, *tables, "checks", "pairs"])
    yield from (out / name for name in ("conclusions.csv", "known_values.csv"))
    yield from (out / name for name in ("report.md", "report.html", "explorer.html"))
    yield from figures_of(out / "report.md")


def run(
    stem: str, replicates: int | None, folder: Path | None, n_jobs: int = -1
) -> cvstudy.Results:
    studies = {
        name: study if replicates is None else study.with_replicates(replicates)
        for name, study in studies_in(stem).items()
    }
    # The report counts failures and warnings itself.
    with warnings.catch_warnings(action="ignore", category=StudyWarning):
        try:
            return cvstudy.run_studies(studies, n_jobs, folder)
        except StaleRecordsError:
            print("The study or its code has changed; setting the old records aside.")
            return cvstudy.run_studies(studies, n_jobs, folder, fresh=True)


def check_values(results: cvstudy.Results) -> pd.DataFrame:
    records = results.records
    return records.loc[records.replicate < CHECKED_REPLICATES, [*CHECK_KEYS, "estimate", "truth"]]
