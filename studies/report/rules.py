"""The rules of thumb, each as claims that the saved tables can decide."""

import pandas as pd

from studies.report.catalogue import SWEEP
from studies.report.evidence import FACTORS, SCENARIO, Evidence, Saved, difference, quotient, size
from studies.report.verdicts import Claim, Rule


def all_rules(evidence: Evidence) -> list[Rule]:
    parts = (choosing_k, reading_a_result, other_splits, structured_data, leakage_and_tuning)
    return [rule for part in parts for rule in part(evidence)]


def rmse_over_best_rival(sweep: Saved, scheme: str) -> pd.DataFrame:
    """Return, for each scenario, the scheme's largest RMSE ratio to another K."""
    ratios = pd.concat([sweep.rmse_ratio(scheme, rival) for rival in SWEEP if rival != scheme])
    return ratios.sort_values("value", ascending=False).drop_duplicates(SCENARIO).sort_index()


def loo_variance_claim(sweep: Saved) -> Claim:
    ratios = sweep.paired("variance_ratio", "loo", "10-fold")
    return Claim(
        "Leave-one-out varies more than 10-fold", "Var(LOO) / Var(10-fold)", ratios, above=1
    )


def choosing_k(evidence: Evidence) -> list[Rule]:
    sweep = evidence["k_sweep"]
    sizes = sweep.rows().n.unique().tolist()
    small, large = [n for n in sizes if n <= 100], [n for n in sizes if n > 500]

    def correlation(scheme: str) -> pd.DataFrame:
        return sweep.measure("fold_correlation", "decompose", scheme=scheme)

    def cost(column: str) -> pd.DataFrame:
        ratio = quotient(*(sweep.measure(column, scheme=s) for s in ("20-fold", "10-fold")))
        return size(ratio.assign(value=ratio.value / 2 - 1))

    bias = [
        Claim(
            "10-fold is less pessimistic than 2-fold",
            "bias(10-fold) − bias(2-fold)",
            sweep.paired("bias_diff", "10-fold", "2-fold"),
            below=0,
        ),
        Claim(
            "Leave-one-out is nearly unbiased",
            "|bias| / truth",
            size(sweep.relative_bias(scheme="loo")),
            below=0.05,
        ),
        Claim(
            "2-fold is badly biased",
            "bias / truth",
            sweep.relative_bias(scheme="2-fold"),
            above=0.1,
        ),
    ]
    variance = [
        loo_variance_claim(sweep),
        Claim(
            "10-fold varies more than 2-fold",
            "Var(10-fold) / Var(2-fold)",
            sweep.paired("variance_ratio", "10-fold", "2-fold"),
            above=1,
        ),
    ]
    overlap = Claim(
        "Fold scores are more correlated at 10-fold than at 2-fold, whose training sets are disjoint",
        "correlation(10-fold) − correlation(2-fold)",
        difference(correlation("10-fold"), correlation("2-fold")),
        above=0,
    )
    compromise = [
        Claim(
            f"{scheme} is within 5% of the best K",
            "RMSE / lowest other RMSE",
            rmse_over_best_rival(sweep, scheme),
            below=1.05,
        )
        for scheme in ("10-fold", "5-fold")
    ]
    by_size = [
        Claim(
            "Up to 100 rows, leave-one-out is more accurate than 10-fold",
            "RMSE(LOO) / RMSE(10-fold)",
            sweep.rmse_ratio("loo", "10-fold", n=small),
            below=1,
        ),
        Claim(
            "Past 500 rows, 10-fold is within 5% of leave-one-out",
            "RMSE(10-fold) / RMSE(LOO)",
            sweep.rmse_ratio("10-fold", "loo", n=large),
            below=1.05,
        ),
        Claim(
            "Past 500 rows, 5-fold is within 5% of leave-one-out",
            "RMSE(5-fold) / RMSE(LOO)",
            sweep.rmse_ratio("5-fold", "loo", n=large),
            below=1.05,
        ),
    ]
    doubling = Claim(
        "Doubling K from 10 doubles the rows that refitting must fit",
        "relative distance from double",
        cost("rows_fitted"),
        below=0.1,
    )
    return [
        Rule(1, "Bias shrinks as K grows: small for leave-one-out, bad for K=2", "k_sweep", bias),
        Rule(2, "Variance grows with K and is highest for leave-one-out", "k_sweep", variance),
        Rule(
            3,
            "Overlapping training sets are what correlates the folds",
            "variance_parts",
            [overlap],
        ),
        Rule(4, "K=5 or K=10 is the best compromise everywhere", "k_sweep", compromise),
        Rule(
            5, "Leave-one-out suits small samples; K=5 is enough for large ones", "k_sweep", by_size
        ),
        Rule(6, "Cost grows in proportion to K", "k_sweep", [doubling]),
    ]


def reading_a_result(evidence: Evidence) -> list[Rule]:
    sweep, folds, bootstrap = evidence["k_sweep"], evidence["unequal_folds"], evidence["bootstrap"]
    seen, real = (sweep.measure(name, scheme="10-fold") for name in ("fold_se", "sd"))
    spread = [
        Claim(
            "At 10-fold, sd(fold scores)/√K is at least 90% of the real sd",
            "fold standard error / real sd",
            quotient(seen, real),
            above=0.9,
        ),
        Claim(
            "The usual 90% interval covers the conditional truth 88% of the time or more",
            "coverage",
            evidence["intervals"].measure(
                "coverage", "coverage", interval="fold_t", target="conditional"
            ),
            above=0.88,
        ),
    ]
    correlations = pd.concat(
        [
            saved.measure("correlation", scheme="10-fold")
            for saved in (sweep, evidence["which_truth"])
        ]
    )
    deployed = Claim(
        "The 10-fold estimate follows the conditional truth",
        "correlation of estimate and truth",
        correlations.dropna(subset="value"),
        above=0.3,
    )
    unweighted, weighted = (folds.measure("rmse", metric=m) for m in ("unweighted", "weighted"))
    weighting = Claim(
        "Ignoring fold sizes costs more than 2% in RMSE",
        "RMSE(unweighted) / RMSE(weighted)",
        quotient(unweighted, weighted, FACTORS[:4]),
        above=1.02,
    )

    def training(**wanted: object) -> pd.DataFrame:
        return bootstrap.measure("bias", scheme="training error", **wanted)

    linear = {"learner": "least squares"}
    optimism = [
        Claim("Training error is optimistic", "bias", training(), below=0),
        Claim(
            "It is more so with 50 rows than with 200",
            "bias(n=50) − bias(n=200)",
            difference(training(n=50, **linear), training(n=200, **linear), ["generator"]),
            below=0,
        ),
        Claim(
            "It is more so with 12 features than with 3",
            "bias(p=12) − bias(p=3)",
            difference(
                training(generator="linear, p=12"), training(generator="linear, p=3"), ["n"]
            ),
            below=0,
        ),
    ]
    return [
        Rule(
            7,
            "The spread of the fold scores shows how reliable the estimate is",
            "intervals",
            spread,
        ),
        Rule(
            8,
            "Cross-validation estimates the error of the model you deploy",
            "which_truth",
            [deployed],
        ),
        Rule(9, "Unequal folds must be weighted by their size", "unequal_folds", [weighting]),
        Rule(
            10,
            "Training error is optimistic, more so with few rows or many features",
            "bootstrap",
            optimism,
        ),
    ]


def other_splits(evidence: Evidence) -> list[Rule]:
    splits, choice = evidence["other_splits"], evidence["model_choice"]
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


def structured_data(evidence: Evidence) -> list[Rule]:
    rare, series, groups = (evidence[s] for s in ("imbalance", "time_order", "groups_and_shift"))
    stratified = "stratified 10-fold"
    imbalance = [
        Claim(
            "Plain folds inflate the score",
            "bias of plain 10-fold",
            rare.measure("bias", scheme="10-fold"),
            above=0,
        ),
        Claim(
            "Stratifying lowers the variance",
            "Var(stratified) / Var(plain)",
            rare.paired("variance_ratio", stratified, "10-fold"),
            below=1,
        ),
        Claim(
            "Stratified 10-fold beats leave-one-out",
            "RMSE(stratified) / RMSE(LOO)",
            rare.rmse_ratio(stratified, "loo"),
            below=1,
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


def leakage_and_tuning(evidence: Evidence) -> list[Rule]:
    leakage, tuning = evidence["leakage"], evidence["tuning"]
    leak = quotient(
        leakage.paired("bias_diff", "leaky", "proper"), leakage.measure("truth", scheme="proper")
    )
    nesting = [
        Claim(
            "The best tuned score is optimistic",
            "bias",
            tuning.measure("bias", scheme="best score"),
            below=0,
        ),
        Claim(
            "Nested cross-validation is not optimistic by over 2%",
            "bias / truth",
            tuning.relative_bias(scheme="nested"),
            above=-0.02,
        ),
    ]
    return [
        Rule(
            17,
            "Preprocessing outside the folds makes the score optimistic",
            "leakage",
            [
                Claim(
                    "The leak lowers the estimated error by over 2%",
                    "(leaky − proper) / truth",
                    leak,
                    below=-0.02,
                )
            ],
        ),
        Rule(
            18,
            "The best tuned score is optimistic, and nesting removes that bias",
            "tuning",
            nesting,
        ),
    ]
