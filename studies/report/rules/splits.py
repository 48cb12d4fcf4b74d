"""Rules of thumb on other ways to split, and on data with structure."""

import pandas as pd

from studies.report.saved import SavedStudies, difference, quotient
from studies.report.verdicts import Claim, Rule


def other_splits(studies: SavedStudies) -> list[Rule]:
    splits, choice = studies["other_splits"], studies["model_choice"]
    picks = [
        choice.measure("correct", "selection", scheme=s).assign(learner="choice of ridge")
        for s in ("holdout", "10-fold")
    ]

    def partition(column: str, scheme: str | list[str]) -> pd.DataFrame:
        return splits.measure(f"partition_{column}", "decompose", scheme=scheme)

    holdout = [
        Claim(
            "One split has over twice the variance of 10-fold",
            "Var(holdout) / Var(10-fold)",
            splits.paired("variance_ratio", "holdout", "10-fold"),
            above=2,
        ),
        Claim(
            "One split picks the best model less often",
            "share right(holdout) − share right(10-fold)",
            difference(*picks),
            below=0,
        ),
    ]
    partitions = [
        Claim(
            "The partition moves 2-fold more than 10-fold",
            "partition variance, 2-fold / 10-fold",
            quotient(partition("part", "2-fold"), partition("part", "10-fold")),
            above=1,
        ),
        Claim(
            "It does not move leave-one-out or leave-2-out",
            "the partition's share of the variance",
            partition("share", ["loo", "leave-2-out"]),
            below=0.001,
        ),
        Claim(
            "Repeating 10-fold five times steadies it",
            "Var(5x10-fold) / Var(10-fold)",
            splits.paired("variance_ratio", "5x10-fold", "10-fold"),
            below=1,
        ),
    ]
    monte_carlo = [
        Claim(
            f"{scheme} are within 5% of 10-fold",
            f"RMSE({scheme}) / RMSE(10-fold)",
            splits.rmse_ratio(scheme, "10-fold"),
            below=1.05,
        )
        for scheme in ("10 random tenths", "10 random fifths")
    ]
    return [
        Rule(
            11,
            "One split is far less stable than K-fold, and can pick the wrong model",
            "other_splits",
            holdout,
        ),
        Rule(
            12,
            "K-fold moves with the partition, most at small K; repeating steadies it",
            "other_splits",
            partitions,
        ),
        Rule(
            13,
            "Monte Carlo splitting serves as well for the same number of fits",
            "other_splits",
            monte_carlo,
        ),
    ]


def structured_data(studies: SavedStudies) -> list[Rule]:
    rare, series, groups = (studies[s] for s in ("imbalance", "time_order", "groups_and_shift"))
    stratified = "stratified 10-fold"
    imbalance = [
        Claim(
            "Plain folds inflate the score by over 1%",
            "bias / truth of plain 10-fold",
            rare.relative_bias(scheme="10-fold"),
            above=0.01,
        ),
        Claim(
            "Stratifying lowers the variance by over 5%",
            "Var(stratified) / Var(plain)",
            rare.paired("variance_ratio", stratified, "10-fold"),
            below=0.95,
        ),
        Claim(
            "Stratified 10-fold beats leave-one-out by over 2%",
            "RMSE(stratified) / RMSE(LOO)",
            rare.rmse_ratio(stratified, "loo"),
            below=0.98,
        ),
    ]
    time_order = [
        Claim(
            "Shuffled folds are optimistic by over 2%",
            "bias / truth",
            series.relative_bias(scheme="shuffled 10-fold"),
            below=-0.02,
        ),
        Claim(
            "Forward splits are more accurate",
            "RMSE(forward) / RMSE(shuffled)",
            series.rmse_ratio("forward", "shuffled 10-fold"),
            below=1,
        ),
    ]
    grouping = [
        Claim(
            "Folds that split groups are optimistic by over 2%",
            "bias / truth",
            groups.relative_bias(study="groups", scheme="10-fold"),
            below=-0.02,
        ),
        Claim(
            "Grouped folds are within 5% of unbiased",
            "bias / truth",
            groups.relative_bias(scheme="grouped 10-fold"),
            above=-0.05,
            below=0.05,
        ),
        Claim(
            "After a shift, every K is optimistic by over 10%",
            "bias / truth",
            groups.relative_bias(study="shift"),
            below=-0.1,
        ),
    ]
    return [
        Rule(
            14,
            "With a rare class, plain folds inflate the score and stratified folds are best",
            "imbalance",
            imbalance,
        ),
        Rule(
            15,
            "Shuffled folds are optimistic on a time series, so always chain forward",
            "time_order",
            time_order,
        ),
        Rule(
            16,
            "Folds must respect groups, and no K repairs the wrong population",
            "groups_and_shift",
            grouping,
        ),
    ]
