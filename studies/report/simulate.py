"""Run the study files and save the small tables that the report is drawn from."""

import warnings
from pathlib import Path

import pandas as pd

import cvstudy
from cvstudy.errors import StaleRecordsError, StudyWarning
from studies.report.bundled import bundled_scores
from studies.report.catalogue import ALWAYS_SAVED, CATALOGUE, studies_in

CHECKED_REPLICATES = 2
CHECK_COLUMNS = [
    *("study", "generator", "n", "learner", "scheme", "metric", "replicate"),
    *("estimate", "truth"),
]


def run_all(out: Path, replicates: int | None = None) -> None:
    for number, (stem, (tables, pairs)) in enumerate(CATALOGUE.items(), 1):
        print(f"[{number}/{len(CATALOGUE)}] studies/{stem}.py", flush=True)
        folder = out / stem
        results = run(stem, replicates, folder)
        results.tables.save(folder, ALWAYS_SAVED + tables)
        save(check_values(results), folder / "tables" / "checks.csv", digits=11)
        if pairs:
            compared = pd.concat([results.compare(a, b) for a, b in pairs])
            save(compared, folder / "tables" / "pairs.csv")
    save(bundled_scores(), out / "bundled.csv")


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
    return records.loc[records.replicate < CHECKED_REPLICATES, CHECK_COLUMNS]


def save(table: pd.DataFrame, path: Path, digits: int = 7) -> None:
    table.to_csv(path, index=False, float_format=f"%.{digits}g", lineterminator="\n")
