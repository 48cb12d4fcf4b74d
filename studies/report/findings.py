"""Each study's figures, and the findings that belong to no rule of thumb."""

from collections.abc import Callable

import pandas as pd

from cvstudy.report import Details, Element, Paragraph, Plots, Table
from cvstudy.report.display import formatted
from studies.report.known import least_squares_risk, majority_variance, mean_variance
from studies.report.prose import only, picture, scheme_name, shown
from studies.report.saved import SavedStudy
from studies.report.verdicts import Claim


def tally(claim: Claim, yes: str, no: str) -> str:
    """Say in how many scenarios a claim is true, false and undecided."""
    total = len(claim.cases)
    if claim.count(0) == total:
        return f"The replicates cannot tell whether {yes}."
    against = f", and {no} in {claim.count(-1)}" if claim.count(-1) else ""
    undecided = f"; in {claim.count(0)} the replicates cannot tell" if claim.count(0) else ""
    return f"In {claim.count(1)} of {total} scenarios {yes}{against}{undecided}."


def k_sweep(saved: SavedStudy, plot: Plots) -> list[Element]:
    trees = {"study": ["regression tree", "classification tree", "forest"]}
    small = {"generator": "close classes, p=5", "n": 25}
    more = [
        picture(
            plot.variance_ratios("loo", "10-fold"),
            "all-variance-ratios",
            "Leave-one-out against 10-fold in every scenario. Each marker is judged alone, so "
            "more are filled than the verdicts count.",
        ),
        picture(
            plot.tradeoff(generator="weak linear, p=5", n=60),
            "tradeoff-regression",
            "Regression with a weak signal.",
        ),
        picture(
            plot.tradeoff(generator="close classes, p=5", n=60),
            "tradeoff-classification",
            "Classification with close classes.",
        ),
        picture(plot.tradeoff(**trees), "tradeoff-trees", "Trees and a small forest."),
        picture(plot.gaps(**small), "gaps", "How far single estimates fall from the truth."),
        picture(plot.cost(**small), "cost", "What further fits buy."),
    ]
    five = [name for name in saved.rows().generator.unique() if name.endswith("p=5")]
    best = plot.best_k(
        "n", generator=five, n=[25, 60, 200, 1000], learner=saved.rows(n=1000).learner.unique()
    )
    return [
        picture(best, "best-k", "The best K by sample size, with five features."),
        Details("More figures", more),
    ]


def exact_theory(saved: SavedStudy, plot: Plots) -> list[Element]:
    n, ks = 60, (2, 5, 10, 60)
    exact = pd.DataFrame(
        [
            *(
                {
                    "learner": "sample mean",
                    "k": k,
                    "bias": 1 / (n - n // k) - 1 / n,
                    "variance": mean_variance(n, k),
                }
                for k in ks
            ),
            *(
                {
                    "learner": "least squares",
                    "k": k,
                    "bias": least_squares_risk(n - n // k, 10) - least_squares_risk(n, 10),
                }
                for k in ks
            ),
            *(
                {"learner": "majority vote", "k": k, "bias": 0, "variance": majority_variance(n, k)}
                for k in ks
            ),
        ]
    )
    tails = saved.rows(study="no mean")
    flagged = ", ".join(
        f"{scheme_name(r.scheme)} ({r.tail})" for r in tails[tails.heavy_tail].itertuples()
    )
    return [
        picture(
            plot.tradeoff(exact=exact, n=n), "exact-theory", "Simulation beside the exact values."
        ),
        Paragraph(
            "With 40 rows and 20 features, theory gives 2-fold least squares no mean. The schemes "
            f"whose simulated tail is flagged: {flagged or 'none'}."
        ),
        Details(
            "The tails",
            [
                picture(
                    plot.tails(study="no mean"),
                    "tails",
                    "The largest estimates with 40 rows and 20 features.",
                )
            ],
        ),
    ]


def variance_parts(saved: SavedStudy, plot: Plots) -> list[Element]:
    disjoint = only(
        saved.measure("fold_correlation", "decompose", generator="clean", scheme="2-fold")
    )
    return [
        picture(plot.variance_parts(), "variance-parts", "The three parts of the variance."),
        Paragraph(
            "At K=2 the training sets share no row. The two fold scores of the clean data have a "
            f"correlation of {disjoint}."
        ),
    ]


def which_truth(saved: SavedStudy, plot: Plots) -> list[Element]:
    def by_size(measured: pd.DataFrame) -> list[str]:
        return [shown(case) for _, case in measured.iterrows()]

    subsets = {"Learner": saved.rows("scenarios", study="best subset").learner.tolist()}
    for scheme in ("10-fold", "loo"):
        wanted = {"study": "best subset", "scheme": scheme}
        subsets[f"Correlation, {scheme}"] = by_size(saved.measure("correlation", **wanted))
        subsets[f"Bias / truth, {scheme}"] = by_size(saved.relative_bias(**wanted))
    scatter = plot.estimate_vs_truth(
        scheme="10-fold", learner=["least squares", "best 4", "best 10"]
    )
    curve = plot.learning_curve(study="least squares")
    correlation = only(saved.measure("correlation", scheme="10-fold", learner="least squares"))
    return [
        picture(
            scatter,
            "estimate-and-truth",
            "The 10-fold estimate against the true error of the same sample's model.",
        ),
        Paragraph(f"For least squares, the correlation of the two is {correlation}."),
        Table(pd.DataFrame(subsets), "Best subsets of each size, against the conditional truth."),
        Details(
            "The learning curve",
            [
                picture(
                    curve, "learning-curve", "K-fold aims at the error at its own training size."
                )
            ],
        ),
    ]


def intervals(saved: SavedStudy, plot: Plots) -> list[Element]:
    wanted = {"study": "regression", "scheme": "10-fold"}
    rows = saved.rows("coverage", target="conditional", **wanted)
    prices = formatted(rows[["interval", "coverage", "coverage_mcse", "width", "width_mcse"]])
    more = [
        picture(plot.zip(**wanted), "zip", "Single intervals for least squares at 10-fold."),
        picture(plot.fold_spread(), "fold-spread", "What the folds suggest, and the real spread."),
    ]
    return [
        picture(plot.coverage(), "coverage", "Coverage and width of nominal 90% intervals."),
        Table(
            prices.rename(columns=str.capitalize),
            "Least squares at 10-fold: how often each interval covers the conditional truth, and "
            "its mean width in squared error.",
        ),
        Details("More figures", more),
    ]


def bootstrap(saved: SavedStudy, plot: Plots) -> list[Element]:
    def against(a: str, b: str) -> str:
        claim = Claim("", "", saved.rmse_ratio(a, b), below=1)
        return tally(claim, f"{a} has a lower RMSE than {b}", "a higher one")

    return [
        picture(plot.schemes(n=50), "bootstrap", "Bias and accuracy with 50 rows."),
        Paragraph(
            against("bootstrap .632+", "10-fold"), " ", against("corrected 5-fold", "5-fold")
        ),
    ]


def other_splits(saved: SavedStudy, plot: Plots) -> list[Element]:
    return [
        picture(plot.schemes(), "other-splits", "Bias and accuracy of each way of splitting."),
        picture(plot.partition(), "partition", "The variance by its source."),
    ]


def model_choice(saved: SavedStudy, plot: Plots) -> list[Element]:
    def excess(scheme: str) -> Claim:
        return Claim("", "", saved.measure("regret_diff", "selection", scheme=scheme), below=0)

    sentences = [
        tally(
            excess(scheme),
            f"the pick of {scheme_name(scheme)} has a lower true error than that of 10-fold",
            "a higher one",
        )
        + " "
        for scheme in ("2-fold", "loo", "5x10-fold")
    ]
    return [
        picture(plot.selection(), "selection", "Choosing among four penalties."),
        Paragraph(*sentences),
    ]


def real_data(saved: SavedStudy, plot: Plots) -> list[Element]:
    variance = Claim("", "", saved.paired("variance_ratio", "loo", "10-fold"), below=1)
    accuracy = Claim("", "", saved.rmse_ratio("10-fold", "2-fold"), below=1)
    return [
        picture(plot.tradeoff(), "real-data", "The tradeoff on three real tables."),
        Paragraph(
            tally(variance, "leave-one-out varies less than 10-fold", "more"),
            " ",
            tally(accuracy, "10-fold has a lower RMSE than 2-fold", "a higher one"),
        ),
    ]


def imbalance(saved: SavedStudy, plot: Plots) -> list[Element]:
    def undefined(scheme: str) -> str:
        (row,) = saved.rows(metric="auc", n=100, learner="LDA", scheme=scheme).itertuples()
        return f"{row.undefined_folds / (row.k * (row.replicates + row.failed)):.0%}"

    lead = "Plain folds, stratified folds and leave-one-out with 100 rows."
    return [
        picture(plot.schemes(n=100), "imbalance", lead),
        Paragraph(
            f"With 100 rows, {undefined('10-fold')} of the plain folds had no AUC of their own, "
            f"and {undefined('stratified 10-fold')} of the stratified ones."
        ),
    ]


def groups_and_shift(saved: SavedStudy, plot: Plots) -> list[Element]:
    claim = Claim("", "", saved.rmse_ratio("grouped 10-fold", "10-fold"), below=1)
    return [
        picture(plot.schemes(), "groups-and-shift", "Grouped rows, and a shifted population."),
        Paragraph(tally(claim, "grouped folds have a lower RMSE than plain ones", "a higher one")),
    ]


def advice(saved: SavedStudy, plot: Plots) -> list[Element]:
    rows = []
    for rival in ("10-fold", "stratified 10-fold", "8x10-fold"):
        claim = Claim("", "", saved.rmse_ratio("advised", rival), below=1)
        ratios = claim.cases.sort_values("value")
        rows.append(
            {
                "Against": rival,
                "Its fits": round(saved.rows(scheme=rival).fits.mean()),
                "Advice better": claim.count(1),
                "Worse": claim.count(-1),
                "Cannot tell": claim.count(0),
                "Median ratio": f"{ratios.value.median():.2f}",
                "Lowest": shown(ratios.iloc[0]),
                "Highest": shown(ratios.iloc[-1]),
            }
        )
    fits = saved.rows(scheme="advised").fits
    return [
        Table(
            pd.DataFrame(rows),
            "The RMSE of following the advice over that of a fixed scheme, against the conditional "
            f"truth, counted by scenario. The advice takes {fits.min():.0f} to {fits.max():.0f} "
            "fits, its evidence included.",
        ),
        picture(
            plot.variance_ratios(saved.rows("pairs", b="10-fold")),
            "advice",
            "The advice against 10-fold, in variance alone.",
        ),
    ]


def schemes_figure(
    name: str, lead: str, **filters: object
) -> Callable[[SavedStudy, Plots], list[Element]]:
    return lambda saved, plot: [picture(plot.schemes(**filters), name, lead)]
