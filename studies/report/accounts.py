"""Tables for the appendix: what each study cost, how it found its truths, and what failed."""

import pandas as pd

from cvstudy.records.schema import SCENARIO
from cvstudy.report import Code, Link
from cvstudy.report.display import count_range
from studies.report.catalogue import CATALOGUE
from studies.report.saved import SavedStudies, SavedStudy


def costs(studies: SavedStudies) -> pd.DataFrame:
    return pd.DataFrame([_cost(stem, studies[stem]) for stem in CATALOGUE])


def generators(studies: SavedStudies) -> pd.DataFrame:
    keys = ["file", "generator", "generator_spec", "truth_method"]
    return pd.DataFrame(
        {
            "Study": file,
            "Data": name,
            "Definition": Code(spec),
            "Learners": "; ".join(rows.learner.unique()),
            "Truth": truth,
        }
        for (file, name, spec, truth), rows in _stacked(studies, "scenarios").groupby(
            keys, sort=False
        )
    )


def problems(studies: SavedStudies) -> pd.DataFrame:
    groups = _stacked(studies, "problems").groupby(["file", "learner", "kind", "cause"], sort=False)
    counts = groups.replicates.sum().reset_index()
    return counts.set_axis(["Study", "Learner", "Problem", "Cause", "Records"], axis=1)


def _stacked(studies: SavedStudies, table: str) -> pd.DataFrame:
    parts = [studies[stem].rows(table).assign(file=stem) for stem in CATALOGUE]
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)


def _cost(stem: str, saved: SavedStudy) -> dict[str, object]:
    keys = ["study", *SCENARIO]
    # Metrics share their fits.
    cells = saved.rows().drop_duplicates([*keys, "scheme"])
    fits = ((cells.replicates + cells.failed) * cells.fits).sum()
    return {
        "Study": Link(stem, f"../studies/{stem}.py"),
        "Results": Link("table", f"{stem}/summary.csv"),
        "Rows": count_range(cells.n),
        "Replicates": count_range(saved.rows("settings").replicates),
        "Fits": f"{fits:,.0f}",
        "Failed records": int(saved.rows().failed.sum()),
    }
