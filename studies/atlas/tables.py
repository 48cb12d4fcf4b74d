"""The atlas's measurements, laid out as the report's tables."""

from collections.abc import Callable, Mapping

import pandas as pd

from studies.atlas import design
from studies.atlas.means import LEAVE_ONE_OUT
from studies.atlas.real_tables import TABLES
from studies.atlas.saved import FAMILIES, FAMILY_NAMES, METRICS, SIZES, SKILLS, Atlas
from studies.report.evidence import percent

NOT_RUN = "–"


def scheme(folds: int, repeats: int = 1) -> str:
    if folds == LEAVE_ONE_OUT:
        return "leave-one-out"
    return f"{repeats:.0f}×{folds:.0f}-fold" if repeats > 1 else f"{folds:.0f}-fold"


def cases(measured: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """Keep the rows with each wanted level, or one of a list of them, and name each row."""
    rows, keys = measured.reset_index(), list(measured.index.names)
    for key, level in wanted.items():
        rows = rows[rows[key].isin(level if isinstance(level, list) else [level])]
    labels = rows[keys].astype(str)
    if "folds" in keys:
        labels["folds"] = rows.folds.map(scheme)
    return rows.assign(case=labels.agg("; ".join, axis=1))


def column(measured: pd.DataFrame, name: str) -> pd.DataFrame:
    """Make another of the columns the measurement."""
    return measured.assign(value=measured[name], se=measured[f"{name}_se"])


def extra(row: pd.Series) -> str:
    """Show a ratio as what it adds."""
    return percent((row.value - 1, row.se))


def share(row: pd.Series) -> str:
    return percent((row.value, row.se))


def two_places(row: pd.Series) -> str:
    return f"{row.value:z.2f} ± {row.se:.2f}".replace("-", "−")


def three_places(row: pd.Series) -> str:
    return f"{row.value:.3f} ± {row.se:.3f}"


def highest(row: pd.Series) -> str:
    return f"{row.highest:.2f}"


def lowest_share(row: pd.Series) -> str:
    return percent(row.lowest)


def recommended(row: pd.Series) -> str:
    name = scheme(row.folds, row.repeats)
    return name if name == "10-fold" else f"{name} ({extra(row)})"


def crossed(measured: pd.DataFrame, show: Callable[[pd.Series], str], heading: str) -> pd.DataFrame:
    """Run the first level of the index across, and the second down."""
    texts = measured.apply(show, axis=1).unstack(0)
    return _named(texts.rename_axis(heading).fillna(NOT_RUN))


def beside(
    heading: str, columns: Mapping[str, tuple[pd.DataFrame, Callable[[pd.Series], str]]]
) -> pd.DataFrame:
    texts = pd.DataFrame({name: rows.apply(show, axis=1) for name, (rows, show) in columns.items()})
    return _named(texts.rename_axis(heading).fillna(NOT_RUN))


def _named(texts: pd.DataFrame) -> pd.DataFrame:
    order = [*FAMILIES, *METRICS, *SIZES, *SKILLS, *design.KS, LEAVE_ONE_OUT]

    def place(names: pd.Index) -> pd.Index:
        return names.map(lambda name: order.index(name) if name in order else len(order))

    def name_of(level: object) -> str:
        return (
            (METRICS | FAMILY_NAMES).get(level, level) if isinstance(level, str) else scheme(level)
        )

    texts = texts.sort_index(key=place, kind="stable").sort_index(axis=1, key=place, kind="stable")
    return texts.rename(index=name_of, columns=name_of).rename_axis(columns=None).reset_index()


def worst_cases(atlas: Atlas, judged: pd.DataFrame) -> pd.DataFrame:
    """Describe, for each recommendation that is not 10-fold, where it did worst."""
    problems = atlas.cells.drop_duplicates("problem").set_index("problem")
    rows = (
        judged[judged.folds != 10].reset_index().join(problems[["n", "p", "form"]], "worst_problem")
    )
    rows = rows.sort_values("worst", ascending=False)
    return pd.DataFrame(
        {
            "Metric": rows.metric.map(METRICS),
            "Family": rows.family.map(FAMILY_NAMES),
            "Scheme": list(map(scheme, rows.folds, rows.repeats)),
            "Mean": column(rows, "equal_cost").apply(two_places, axis=1),
            "90th percentile": rows.unlucky.map("{:.2f}".format),
            "Worst": column(rows, "worst").apply(two_places, axis=1),
            "Worst problem": [f"{r.form}, {r.n}×{r.p}" for r in rows.itertuples()],
        }
    )


def real_data(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.sort_values("task", kind="stable")
    ratios = {"The recommendations": rows.equal_cost, "12×5-fold": rows.five}
    texts = {name: values.map("{:.2f}".format) for name, values in ratios.items()}
    return pd.DataFrame({"Task": rows.task, **texts}).rename_axis("Data set").reset_index()


def learners(atlas: Atlas) -> pd.DataFrame:
    counts = atlas.cells.groupby(["task", "family"]).problem.nunique()
    names = atlas.cells.groupby(["task", "family"]).learner.unique().map(", ".join)
    texts = (names + " (" + counts.astype(str) + ")").unstack(0)
    return _named(texts.rename_axis("Family").rename(columns=str.capitalize).fillna(NOT_RUN))


def credits() -> pd.DataFrame:
    rows = [[name, table.task, table.credit] for name, table in TABLES.items()]
    return pd.DataFrame(rows, columns=["Data set", "Task", "Source"])
