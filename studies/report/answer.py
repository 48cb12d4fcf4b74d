"""The first screen: what the sweep says about choosing K."""

import pandas as pd

from cvstudy.report import Block, Bold, Bullets, Heading, Link, Paragraph, Plots, Text
from studies.report.catalogue import SWEEP
from studies.report.evidence import Evidence, Saved
from studies.report.prose import picture, scheme_name, shown
from studies.report.rules import loo_variance_claim, rmse_over_best_rival
from studies.report.verdicts import LEAST_REPLICATES, Claim

# A K is enough for a size if its RMSE is this near the best K's in this share of the scenarios.
NEAR, MOST = 1.05, 0.75
BANDS = {
    "Up to 40 rows": (0, 40),
    "At 60 rows": (60, 60),
    "At 200 rows": (200, 200),
    "At 1,000 rows": (1000, 1000),
}
SHOWCASE = {
    "generator": ["sparse linear, p=20", "far classes, p=5", "noise, p=200", "coin flips"],
    "learner": ["least squares", "LDA", "best predictor", "majority vote"],
    "n": [40, 60],
}


def answer(evidence: Evidence) -> list[Block]:
    sweep = evidence["k_sweep"]
    plot = Plots(sweep.tables)
    return [
        Heading("The answer"),
        Bullets(headlines(evidence)),
        picture(
            plot.tradeoff(**SHOWCASE),
            "tradeoff",
            "Four of the scenarios, from a stable learner to the least stable.",
        ),
        picture(
            plot.variance_ratios("loo", "10-fold", n=[40, 60]),
            "variance-ratios",
            "Left of 1, leave-one-out varies less than 10-fold. These are the scenarios with 40 or 60 rows.",
        ),
        Paragraph(
            "RMSE is the typical distance of the estimate from the conditional truth: the true "
            "error of the model fitted to that very sample. Every ± is one Monte Carlo standard error. ",
            Link("The sweep", "#k_sweep"),
            " has all the scenarios.",
        ),
    ]


def headlines(evidence: Evidence) -> list[Text]:
    sweep = evidence["k_sweep"]
    if sweep.rows().replicates.max() < LEAST_REPLICATES:
        return [
            f"With {sweep.rows().replicates.max()} replicates this report cannot tell which K is "
            f"best, or how variance changes with K; it needs at least {LEAST_REPLICATES}."
        ]
    return [_variance(sweep), _two_folds(sweep), _enough(sweep), _exceptions(sweep)]


def _variance(sweep: Saved) -> Text:
    claim = loo_variance_claim(sweep)
    higher, lower = claim.count(1), claim.count(-1)
    lead = "More folds usually mean more variance."
    if lower >= higher:
        lead = "More folds usually do not mean more variance."
    if higher + lower == 0:
        lead = "The replicates cannot tell how variance changes with K."
    return [
        Bold(lead),
        f" Of {len(claim.cases)} scenarios, leave-one-out varies less than 10-fold in {lower} and "
        f"more in {higher}; in {claim.count(0)} the two cannot be told apart.",
    ]


def _two_folds(sweep: Saved) -> Text:
    claim = Claim("", "", sweep.rmse_ratio("10-fold", "2-fold"), below=1)
    return [
        Bold("Ten folds against two:"),
        f" 10-fold has the lower RMSE in {claim.count(1)} scenarios and the higher in "
        f"{claim.count(-1)}. The median ratio is {claim.cases.value.median():.2f}.",
    ]


def _enough(sweep: Saved) -> Text:
    ratios = pd.concat(
        [rmse_over_best_rival(sweep, scheme).assign(scheme=scheme) for scheme in SWEEP]
    )
    parts = []
    for band, (low, high) in BANDS.items():
        near = (ratios.value < NEAR)[ratios.n.between(low, high)]
        shares = near.groupby(ratios.scheme[ratios.n.between(low, high)], sort=False).mean()
        enough = shares.index[shares >= MOST]
        parts.append(f"{band.lower()}, {scheme_name(enough[0]) if len(enough) else 'none'}")
    return [
        Bold("Which K:"),
        f" the smallest whose measured RMSE is within {NEAR - 1:.0%} of the best K's in at least "
        f"{MOST:.0%} of the scenarios is, {'; '.join(parts)}.",
    ]


def _exceptions(sweep: Saved) -> Text:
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
