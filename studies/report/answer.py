"""The first screen: what the sweep says about choosing K."""

import pandas as pd

from cvstudy.analysis.accuracy import MARGIN
from cvstudy.analysis.significance import LEAST_REPLICATES
from cvstudy.report import Bold, Bullets, Element, Heading, Link, Paragraph, Plots, Text
from studies.report.prose import picture, shown
from studies.report.rules.choosing_k import loo_variance_claim, rmse_over_best_rival
from studies.report.saved import SavedStudies, SavedStudy
from studies.report.verdicts import Claim

NEAR = 1 + MARGIN
SIZES = {"up to 40 rows": [25, 40], "at 60": [60], "at 200": [200], "at 1,000": [1000]}
SHOWCASE = {
    "generator": ["sparse linear, p=20", "far classes, p=5", "noise, p=200", "coin flips"],
    "learner": ["least squares", "LDA", "best predictor", "majority vote"],
    "n": [40, 60],
}


def answer(studies: SavedStudies) -> list[Element]:
    sweep = studies["k_sweep"]
    plot = Plots(sweep.tables)
    return [
        Heading("The answer"),
        Bullets(headlines(studies)),
        picture(
            plot.tradeoff(**SHOWCASE),
            "tradeoff",
            "Four of the scenarios, from a stable learner to the least stable.",
        ),
        picture(
            plot.variance_ratios("loo", "10-fold", n=[40, 60]),
            "variance-ratios",
            "Left of 1, leave-one-out varies less than 10-fold. These are the scenarios with 40 or "
            "60 rows.",
        ),
        Paragraph(
            "RMSE is the typical distance of the estimate from the conditional truth: the true "
            "error of the model fitted to that very sample. Every ± is one Monte Carlo standard "
            "error. ",
            Link("The sweep", "#k_sweep"),
            " has all the scenarios.",
        ),
    ]


def headlines(studies: SavedStudies) -> list[Text]:
    sweep = studies["k_sweep"]
    if sweep.rows().replicates.max() < LEAST_REPLICATES:
        return [
            f"With {sweep.rows().replicates.max()} replicates this report cannot tell which K is "
            f"best, or how variance changes with K; it needs at least {LEAST_REPLICATES}."
        ]
    return [_variance(sweep), _two_folds(sweep), _which_k(sweep), _exceptions(sweep)]


def _variance(sweep: SavedStudy) -> Text:
    ten = Claim("", "", sweep.paired("variance_ratio", "10-fold", "2-fold"), above=1)
    loo = loo_variance_claim(sweep)
    lead = "These results do not show one direction in which more folds move the variance."
    if all(claim.count(-1) > claim.count(1) for claim in (ten, loo)):
        lead = "Where the change is clear, more folds usually lower the variance."
    elif all(claim.count(-1) < claim.count(1) for claim in (ten, loo)):
        lead = "Where the change is clear, more folds usually raise the variance."
    return [
        Bold(lead),
        f" Of {len(loo.cases)} scenarios, the estimate's variance falls from 2 folds to 10 in "
        f"{ten.count(-1)} and rises in {ten.count(1)}. From 10 folds to leave-one-out it falls in "
        f"{loo.count(-1)} and rises in {loo.count(1)}. The rest are too close to call.",
    ]


def _two_folds(sweep: SavedStudy) -> Text:
    def gain(a: str, b: str) -> str:
        return f"{1 - sweep.rmse_ratio(a, b).value.median():z.0%}"

    return [
        Bold("What more folds buy:"),
        f" in the median scenario, going from 2 folds to 10 lowers the RMSE by "
        f"{gain('10-fold', '2-fold')}, and going on to leave-one-out by {gain('loo', '10-fold')} "
        "more.",
    ]


def _which_k(sweep: SavedStudy) -> Text:
    ten, five = (rmse_over_best_rival(sweep, scheme) for scheme in ("10-fold", "5-fold"))

    def losses(ratios: pd.DataFrame) -> list[str]:
        excess = (ratios.value - 1).clip(lower=0)
        return [f"{excess[ratios.n.isin(sizes)].median():z.0%}" for sizes in SIZES.values()]

    by_size = ", ".join(f"{loss} {band}" for loss, band in zip(losses(ten), SIZES, strict=True))
    return [
        Bold("Which K:"),
        f" 10-fold is shown to be within {NEAR - 1:.0%} of the best K's RMSE in "
        f"{Claim('', '', ten, below=NEAR).count(1)} scenarios. Against the best K it loses a "
        f"median {by_size}; 5-fold loses {', '.join(losses(five))}. Most scenarios have five "
        "features.",
    ]


def _exceptions(sweep: SavedStudy) -> Text:
    claim = Claim("", "", sweep.rmse_ratio("loo", "10-fold"), above=1)
    worse = claim.cases[claim.cases.side > 0]
    if worse.empty:
        return "In no scenario can leave-one-out be told to be less accurate than 10-fold."
    worst = worse.loc[worse.value.idxmax()]
    return [
        Bold("When to avoid leave-one-out:"),
        f" it is less accurate than 10-fold in {len(worse)} scenarios, with these learners: "
        f"{', '.join(worse.sort_values('value', ascending=False).learner.unique())}. At worst its "
        f"RMSE is {shown(worst)} times as large ({worst.learner}, n={worst.n}).",
    ]
