"""The report's account of its own generators, truths, replicates and failures."""

import pandas as pd

from cvstudy.records.schema import SCENARIO
from cvstudy.report import Code, Details, Element, Heading, Link, Paragraph, Table
from cvstudy.report.display import count_range
from studies.report.catalogue import CATALOGUE
from studies.report.saved import SavedStudies, SavedStudy


def scope(saved: SavedStudy) -> str:
    scenarios, replicates = saved.rows("scenarios"), saved.rows("settings").replicates
    count = "One scenario" if len(scenarios) == 1 else f"{len(scenarios)} scenarios"
    return f"{count}, n = {count_range(scenarios.n)}, {count_range(replicates)} replicates"


def how_it_ran(studies: SavedStudies) -> list[Element]:
    def stacked(table: str) -> pd.DataFrame:
        parts = [studies[stem].rows(table).assign(file=stem) for stem in CATALOGUE]
        return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)

    costs = pd.DataFrame([_costs(stem, studies[stem]) for stem in CATALOGUE])
    fits, refits = costs["Fits"].sum(), costs["Fits with no shortcut"].sum()
    return [
        Heading("How it was run"),
        Paragraph(
            Code("make study"),
            f" rebuilds this page. Its estimates take {fits:,} fits, where a search counts as one "
            f"and intervals and second partitions are left out. Of those, {refits:,} belong to "
            "learners that scikit-learn refits; the rest use exact shortcuts. Within a study, all "
            "schemes and learners see the same samples, and no sample is redrawn. A replicate that "
            "fails is counted, and left out of its own cell only. ",
            Link("The methods", "../docs/methods.md"),
            " define every figure, and ",
            Link("the timings", "../docs/performance.md#long-runs"),
            " say how long it takes.",
        ),
        Table(costs.map(lambda cell: f"{cell:,}" if isinstance(cell, int) else cell)),
        Details(
            "Generators, and how each truth was computed",
            [Table(_generators(stacked("scenarios")))],
        ),
        Details("Failures, undefined fold scores and warnings", [_problems(stacked("problems"))]),
    ]


def _costs(stem: str, saved: SavedStudy) -> dict[str, object]:
    keys = ["study", *SCENARIO]
    # Metrics share their fits.
    cells = saved.rows().drop_duplicates([*keys, "scheme"]).merge(saved.rows("scenarios"), on=keys)
    runs, settings = cells.replicates + cells.failed, saved.rows("settings")
    return {
        "Study": Link(stem, f"#{stem}"),
        "Seed": count_range(settings.seed),
        "Replicates": count_range(settings.replicates),
        "Fits": round(float((runs * cells.fits).sum())),
        "Fits with no shortcut": round(float((runs * cells.fits)[cells.path == "refit"].sum())),
        "Rows fitted": round(float((runs * cells.rows_fitted).sum())),
        "Failed records": int(saved.rows().failed.sum()),
    }


def _generators(scenarios: pd.DataFrame) -> pd.DataFrame:
    groups = scenarios.groupby(["generator", "generator_spec", "truth_method"], sort=False)
    return pd.DataFrame(
        {
            "Generator": name,
            "Definition": Code(spec),
            "Learners": ", ".join(rows.learner.unique()),
            "Truth": truth,
        }
        for (name, spec, truth), rows in groups
    )


def _problems(problems: pd.DataFrame) -> Element:
    if problems.empty:
        return Paragraph("There were none.")
    groups = problems.groupby(["file", "learner", "kind", "cause"], sort=False)
    return Table(
        groups.replicates.sum()
        .reset_index()
        .set_axis(["Study", "Learner", "Problem", "Cause", "Records"], axis=1)
    )
