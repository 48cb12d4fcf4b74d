"""The answers to a study's main questions, in plain sentences. `keys` are the columns of a case."""

from collections.abc import Iterator

import pandas as pd

from cvstudy.analysis.accuracy import MARGIN
from cvstudy.analysis.budget import USUAL_FITS, rmse_at
from cvstudy.analysis.rejections import POWER, SIZE
from cvstudy.analysis.significance import CANNOT_TELL, clear_signs
from cvstudy.analysis.verdicts import IN_PLACES, sweep_of
from cvstudy.report.display import counted
from cvstudy.report.figures.view import split_by
from cvstudy.report.study_page.phrases import (
    EVERYWHERE,
    UNSETTLED,
    Answer,
    by_outcome,
    enough,
    joined,
    listed,
    placed,
    sized,
    span,
    spelled,
)

_TRENDS = {
    "falls": "more folds make the estimate steadier",
    "rises": "more folds make the estimate less steady",
    "falls, then rises": "more folds first make the estimate steadier, and then less steady",
    "rises, then falls": "more folds first make the estimate less steady, and then steadier",
    "both rises and falls": "more folds make the estimate now steadier, now less steady",
    CANNOT_TELL: f"{UNSETTLED} whether more folds make the estimate steadier",
}


def on_best(verdicts: pd.DataFrame, summary: pd.DataFrame, keys: list[str]) -> Answer:
    def say(part: pd.DataFrame) -> str:
        if pd.isna(cheapest := part["cheapest"].iloc[0]):
            return f"{UNSETTLED} which scheme is near the best"
        if (part["near_best"].map(len) == 1).all():
            return f"only {spelled(cheapest)} is shown to be near the best"
        return f"the cheapest scheme shown to be near the best is {spelled(cheapest)}"

    rows = enough(summary, "rmse")
    if not verdicts["several_schemes"].any():
        sentence = "The estimate typically misses the true error by {}."
        one_scale = summary["metric"].nunique() == 1
        return Answer(sized(sentence, rows["rmse"], "#.3g") if one_scale else "")
    errors = [case["rmse"] for case in split_by(rows, keys) if len(case) > 1]
    size = joined(
        f"Near the best means that a scheme's typical miss is at most {MARGIN:.0%} above the "
        "smallest.",
        sized(
            "As measured, the worst scheme misses by {} times as much as the best.",
            pd.Series([one.max() / one.min() for one in errors if one.min() > 0], dtype=float),
            ".2f",
        ),
    )
    return by_outcome(
        verdicts, keys, verdicts.loc[verdicts["several_schemes"], ["cheapest"]], say, size
    )


def on_bias(verdicts: pd.DataFrame, keys: list[str]) -> Answer:
    def say(part: pd.DataFrame) -> str:
        scheme, direction = part.iloc[0][["biased", "direction"]]
        if pd.isna(scheme):
            return f"{UNSETTLED} whether any scheme is biased"
        look = "better" if direction == "optimistic" else "worse"
        return f"the estimate from {spelled(scheme)} makes the model look {look} than it is"

    clear, size = verdicts[verdicts["biased"].notna()], ""
    if len(clear):
        aside = ", among the schemes that have no heavy tail" * bool(clear["heavy_tail"].any())
        size = f"No other scheme has a clear bias that is larger{aside}."
        if verdicts["metric"].nunique() == 1:
            size = joined(sized("On average it is off by {}.", clear["bias"].abs(), "#.3g"), size)
    return by_outcome(verdicts, keys, verdicts[["biased", "direction"]], say, size)


def sweep_ends(summary: pd.DataFrame, keys: list[str]) -> Iterator[pd.DataFrame]:
    """Yield for each case the rows of its fewest and its most folds, if it has several K."""
    for case in split_by(summary, keys):
        if (sweep := sweep_of(case.assign(family=case["series"])))["k"].nunique() > 1:
            yield sweep.sort_values("k", kind="stable").iloc[[0, -1]]


def on_variance(verdicts: pd.DataFrame, summary: pd.DataFrame, keys: list[str]) -> Answer:
    def say(part: pd.DataFrame) -> str:
        verdict: str = part["variance"].iloc[0]
        extent = " over at least part of the range of K" * verdict.endswith(IN_PLACES)
        return _TRENDS[verdict.removesuffix(IN_PLACES)] + extent

    trends = verdicts.loc[verdicts["variance"] != "", ["variance"]]
    # What holds at every step holds in places, so the two need no sentence each.
    stems = trends["variance"].str.removesuffix(IN_PLACES)
    trends["variance"] = trends["variance"].groupby(stems).transform("max")
    ends = (enough(rows, "sd")["sd"] for rows in sweep_ends(summary, keys))
    ratios = [sd.iloc[1] / sd.iloc[0] for sd in ends if len(sd) == 2 and sd.iloc[0] > 0]
    sentence = "With the most folds, its standard deviation is {} times that with the fewest."
    size = sized(sentence, pd.Series(ratios, dtype=float), ".2f")
    return by_outcome(verdicts.assign(variance=trends["variance"]), keys, trends, say, size)


def on_equal_cost(ranked: pd.DataFrame, keys: list[str]) -> Answer:
    """`ranked` holds rows of `ranked_at_budget`."""

    def say(part: pd.DataFrame) -> str:
        first = part.iloc[0]
        if not first["lowest"]:
            return f"{UNSETTLED} which K is best at equal cost"
        repeated = " with repeats" * int(first["repeats"] > 1)
        return f"the lowest RMSE measured is that of {spelled(first['scheme'])}{repeated}"

    rows = enough(ranked[ranked["repeats"] > 1], "rmse")
    once = rmse_at(rows, 1)["rmse"]
    size = joined(
        f"Each K is repeated on new random folds, as often as {USUAL_FITS} model fits allow.",
        sized(
            "With repeats, the RMSE is {} times that of one run.",
            rows["rmse"] / once.where(once > 0),
            ".2f",
        ),
    )
    if not ranked.duplicated(keys).any():
        return Answer("The study has no second K to compare at this cost.", size)
    cases = pd.concat(case.loc[[case["lowest"].idxmax()]] for case in split_by(ranked, keys))
    outcome = cases[["scheme"]].where(cases["lowest"], axis=0)
    lead, detail = by_outcome(cases, keys, outcome, say)
    clear = cases.loc[cases["lowest"], "clear lead"]
    if clear.all():
        return Answer(lead, joined("Its lead is clear." * len(clear[:1]), size, detail))
    doubt = (
        "In some scenarios the lead may be chance." if clear.any() else "The lead may be chance."
    )
    return Answer(joined(lead, doubt), joined(size, detail.removesuffix(EVERYWHERE)))


def judged_coverage(coverage: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that can be judged, with `off` where they clearly cover too seldom."""
    rows = enough(coverage[coverage["target"] == "conditional"], "coverage")
    return rows.assign(off=_signs(rows, "coverage", "interval") < 0)


def judged_size(rejections: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of equally good learners, with `off` where too many are rejected."""
    rows = rejections[rejections["measures"] == SIZE]
    return rows.assign(off=_signs(rows, "rejected", "test") > 0)


def _signs(rows: pd.DataFrame, share: str, method: str) -> pd.Series:
    """One miss anywhere makes a headline, so all of a method's rows share one risk."""
    signs = pd.Series(0.0, rows.index)
    for part in split_by(rows, [method]):
        excess = part[share] - part["level"]
        signs[part.index] = clear_signs(excess, part[f"{share}_mcse"], part["replicates"])
    return signs


def _under(rows: pd.DataFrame) -> str:
    """Name the schemes with which a method is clearly off, unless that is all or none."""
    off = rows.loc[rows["off"], "scheme"].unique()
    return f" with {listed(map(spelled, off))}" if 0 < len(off) < rows["scheme"].nunique() else ""


def on_coverage(coverage: pd.DataFrame) -> list[Answer]:
    answers = []
    for part in split_by(judged_coverage(coverage), ["interval", "level"]):
        level, name = part["level"].iloc[0], part["interval"].iloc[0]
        verdict = "can miss the true error" if part["off"].any() else "is not shown to miss"
        detail = joined(
            f"It should contain the true error {100 * level:g}% of the time.",
            f"It did so {span(part['coverage'], '.0%')} of the time.",
        )
        answers.append(Answer(f"The {name} interval {verdict} too often{_under(part)}.", detail))
    return answers or [Answer(f"{UNSETTLED.capitalize()} how often the intervals miss.")]


def on_rejections(rejections: pd.DataFrame) -> list[Answer]:
    answers = []
    for part in split_by(rejections, ["test", "level"]):
        level, name, size = part["level"].iloc[0], part["test"].iloc[0], judged_size(part)
        if size.empty:
            lead = f"{UNSETTLED.capitalize()} whether the {name} test gives too many false alarms."
        else:
            verdict = "can give" if size["off"].any() else "is not shown to give"
            lead = f"The {name} test {verdict} too many false alarms{_under(size)}."
        detail = joined(
            "Between equally good learners, it should report a difference at most "
            f"{100 * level:g}% of the time.",
            sized("It did so {} of the time.", size["rejected"], ".0%")
            or "No two learners here are shown to be equally good.",
            sized(
                "Where the learners do differ, it noticed {} of the time.",
                part.loc[part["measures"] == POWER, "rejected"],
                ".0%",
            ),
            "Pairs of learners that may be either equal or different are not counted."
            * bool((part["measures"] == CANNOT_TELL).any()),
        )
        answers.append(Answer(lead, detail))
    return answers


def on_tails(summary: pd.DataFrame, keys: list[str]) -> Answer:
    heavy = summary[summary["heavy_tail"]]
    if heavy.empty:
        return Answer("")
    some, every = (rows.drop_duplicates(keys) for rows in (heavy, summary))
    schemes = listed(map(spelled, heavy["scheme"].unique()), "or")
    return Answer(
        placed(f"a few samples give extreme errors with {schemes}", some, every, keys),
        "Such a heavy tail makes means and variances unreliable, so medians are shown instead.",
    )


def on_failures(summary: pd.DataFrame) -> Answer:
    failed = int(summary["failed"].sum())
    if not failed:
        return Answer("")
    dead = int((summary["replicates"] == 0).sum())
    total = failed + int(summary["replicates"].sum())
    return Answer(
        "Some estimates failed, and the results describe only the others."
        if failed < total
        else "Every estimate failed.",
        joined(
            f"In all, {failed:,} of {total:,} estimates failed.",
            f"That leaves {counted(dead, 'row')} of the summary empty." * bool(dead),
            "The causes are under “Failures and warnings”.",
        ),
    )
