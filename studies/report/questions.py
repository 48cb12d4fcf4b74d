"""Each study's section: its question, set-up and figures, and any finding that is no rule's."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from cvstudy.report import Block, Details, Paragraph, Plots
from studies.report.evidence import Saved
from studies.report.known import least_squares_risk, majority_variance, mean_variance
from studies.report.prose import only, picture, scheme_name, shown
from studies.report.verdicts import Claim


@dataclass(frozen=True)
class Question:
    stem: str
    title: str
    set_up: str
    show: Callable[[Saved, Plots], list[Block]]


def tally(claim: Claim, yes: str, no: str) -> str:
    return (
        f"Of {len(claim.cases)} scenarios, {yes} in {claim.count(1)} and {no} in "
        f"{claim.count(-1)}; in {claim.count(0)} the replicates cannot tell."
    )


def k_sweep(saved: Saved, plot: Plots) -> list[Block]:
    refitted = {"study": ["regression tree", "classification tree", "forest"]}
    small = {"study": "classification", "generator": "close classes, p=5", "n": 25}
    more = [
        picture(
            plot.variance_ratios("loo", "10-fold"),
            "all-variance-ratios",
            "Leave-one-out against 10-fold in every scenario.",
        ),
        picture(
            plot.tradeoff(study="regression", generator="weak linear, p=5"),
            "tradeoff-regression",
            "Regression with a weak signal.",
        ),
        picture(
            plot.tradeoff(study="classification", generator="close classes, p=5"),
            "tradeoff-classification",
            "Classification with close classes.",
        ),
        picture(plot.tradeoff(**refitted), "tradeoff-trees", "Trees and a small forest."),
        picture(plot.gaps(**small), "gaps", "How far single estimates fall from the truth."),
        picture(plot.cost(**small), "cost", "What further fits buy."),
    ]
    best = plot.best_k(
        "n", study=["regression", "classification", "large regression", "large classification"]
    )
    return [
        picture(best, "best-k", "The best K by sample size, with five features."),
        Details("More figures", more),
    ]


def exact_theory(saved: Saved, plot: Plots) -> list[Block]:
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


def variance_parts(saved: Saved, plot: Plots) -> list[Block]:
    disjoint = only(
        saved.measure("fold_correlation", "decompose", generator="clean", scheme="2-fold")
    )
    return [
        picture(plot.variance_parts(), "variance-parts", "The three parts of the variance."),
        Paragraph(
            f"At K=2 the training sets share no row. The two fold scores of the clean data have a correlation of {disjoint}."
        ),
    ]


def which_truth(saved: Saved, plot: Plots) -> list[Block]:
    def correlation(learner: str) -> str:
        return only(saved.measure("correlation", scheme="10-fold", learner=learner))

    curve = plot.learning_curve(study="least squares")
    return [
        picture(
            plot.estimate_vs_truth(scheme="10-fold"),
            "estimate-and-truth",
            "The 10-fold estimate against the true error of the same sample's model.",
        ),
        Paragraph(
            f"The correlation of the two is {correlation('least squares')} for least squares, and "
            f"{correlation('best 10')} for the best 10 features, whose relative bias is "
            f"{only(saved.relative_bias(scheme='10-fold', learner='best 10'))}."
        ),
        Details(
            "The learning curve",
            [
                picture(
                    curve, "learning-curve", "K-fold aims at the error at its own training size."
                )
            ],
        ),
    ]


def intervals(saved: Saved, plot: Plots) -> list[Block]:
    wanted = {"study": "regression", "scheme": "10-fold"}
    covered = ", ".join(
        f"{name} {only(saved.measure('coverage', 'coverage', interval=name, target='conditional', **wanted))}"
        for name in saved.rows("coverage").interval.unique()
    )
    more = [
        picture(plot.zip(**wanted), "zip", "Single intervals for least squares at 10-fold."),
        picture(plot.fold_spread(), "fold-spread", "What the folds suggest, and the real spread."),
    ]
    return [
        picture(plot.coverage(), "coverage", "Coverage of nominal 90% intervals."),
        Paragraph(
            f"For least squares at 10-fold, the coverage of the conditional truth is: {covered}."
        ),
        Details("More figures", more),
    ]


def bootstrap(saved: Saved, plot: Plots) -> list[Block]:
    def against(a: str, b: str) -> str:
        claim = Claim("", "", saved.rmse_ratio(a, b), below=1)
        return tally(claim, f"{a} has a lower RMSE than {b}", "a higher one")

    return [
        picture(plot.schemes(n=50), "bootstrap", "Bias and accuracy with 50 rows."),
        Paragraph(
            against("bootstrap .632+", "10-fold"), " ", against("corrected 5-fold", "5-fold")
        ),
    ]


def other_splits(saved: Saved, plot: Plots) -> list[Block]:
    return [
        picture(plot.schemes(), "other-splits", "Bias and accuracy of each way of splitting."),
        picture(plot.partition(), "partition", "Repeating can remove only the partition's part."),
    ]


def model_choice(saved: Saved, plot: Plots) -> list[Block]:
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


def real_data(saved: Saved, plot: Plots) -> list[Block]:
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


def advice(saved: Saved, plot: Plots) -> list[Block]:
    claim = Claim("", "", saved.rmse_ratio("advised", "10-fold"), below=1)
    ratios, fits = claim.cases.sort_values("value"), saved.rows(scheme="advised").fits
    chart = plot.variance_ratios(saved.rows("pairs", b="10-fold"))
    return [
        Paragraph(
            tally(claim, "the advice has a lower RMSE than 10-fold", "a higher one"),
            f" The ratio runs from {shown(ratios.iloc[0])} to {shown(ratios.iloc[-1])}, with a "
            f"median of {ratios.value.median():.3f}. The advice takes {fits.min():.0f} to "
            f"{fits.max():.0f} fits, evidence included, where 10-fold takes 10.",
        ),
        picture(chart, "advice", "The variance of the advised scheme over that of 10-fold."),
    ]


def schemes_figure(
    name: str, lead: str, **filters: object
) -> Callable[[Saved, Plots], list[Block]]:
    return lambda saved, plot: [picture(plot.schemes(**filters), name, lead)]


QUESTIONS = [
    Question(
        "k_sweep",
        "How do bias and variance change with K?",
        "Plain shuffled K-fold from K=2 to leave-one-out, with weak and strong signals, few and many features, and stable and unstable learners. The metric is squared error, or the error rate for classes.",
        k_sweep,
    ),
    Question(
        "exact_theory",
        "Does the simulation match exact theory?",
        "Three learners for which the mean or variance of cross-validation is known in closed form.",
        exact_theory,
    ),
    Question(
        "variance_parts",
        "Where does the variance come from?",
        "Least squares with 30 features, on clean data and with outliers, as in Bengio and Grandvalet's Figure 5. The variance splits into that of single losses (σ²), their covariance within a fold (ω) and their covariance between folds (γ). The rule is judged on all the scenarios of the sweep.",
        variance_parts,
    ),
    Question(
        "which_truth",
        "Which error does cross-validation estimate?",
        "Least squares, and best-subset regression as in section 7.12 of The Elements of Statistical Learning. The rule is judged on these and on every scenario of the sweep whose truth measurably varies.",
        which_truth,
    ),
    Question(
        "intervals",
        "Can the interval be trusted?",
        "Five kinds of interval, each set against three truths: this sample's model (conditional), its mean over samples (expected), and the fold models' own.",
        intervals,
    ),
    Question(
        "unequal_folds",
        "Must unequal folds be weighted?",
        "Ridge regression, with folds that differ by one row and with folds of very different sizes. Both estimates come from the same fits.",
        schemes_figure("unequal-folds", "Pooling the rows, and averaging the folds."),
    ),
    Question(
        "bootstrap",
        "Training error, the bootstrap and Burman's correction",
        "Least squares, and one nearest neighbour with no signal as in section 7.11 of The Elements of Statistical Learning. Each bootstrap makes 100 draws.",
        bootstrap,
    ),
    Question(
        "other_splits",
        "One split, random splits or repeats?",
        "A holdout of a fifth, ten random splits, K-fold, repeated K-fold and leave-2-out. Each sample is split twice, to tell the partition's variance from the sample's.",
        other_splits,
    ),
    Question(
        "model_choice",
        "Which scheme picks the best model?",
        "Each scheme picks one of four ridge penalties on each sample, and is judged by the true error of its pick.",
        model_choice,
    ),
    Question(
        "imbalance",
        "What does stratifying change?",
        "One row in ten is positive. Accuracy and pooled AUC are scores, so a positive bias is optimistic.",
        schemes_figure(
            "imbalance", "Plain folds, stratified folds and leave-one-out with 100 rows.", n=100
        ),
    ),
    Question(
        "time_order",
        "Must a time series be split forward?",
        "The truth is the mean squared error over the next 20 steps of the same series. Forward splits test the last five runs of 20 rows.",
        schemes_figure("time-order", "Shuffled folds, consecutive blocks and forward splits."),
    ),
    Question(
        "groups_and_shift",
        "Groups, and the wrong population",
        "With grouped rows, the truth is the error on new groups. With a shift, every feature's mean is two standard deviations higher in use than in training.",
        schemes_figure("groups-and-shift", "Grouped rows, and a shifted population."),
    ),
    Question(
        "leakage",
        "Which preprocessing leaks?",
        "Each step is fitted inside the folds and, leakily, on all rows, with the same samples and folds.",
        schemes_figure("leakage", "Preprocessing inside and outside the folds."),
    ),
    Question(
        "tuning",
        "Is a tuned score optimistic?",
        "A grid search's own best score, beside 5-fold cross-validation of the whole search.",
        schemes_figure("tuning", "The best score and the nested estimate."),
    ),
    Question(
        "real_data",
        "Does it hold on real tables?",
        "Samples are drawn from the diabetes, breast cancer and digits tables that scikit-learn bundles, and the truth is the error on the rows left over. The results are conditional on those tables.",
        real_data,
    ),
    Question(
        "advice",
        "Does cvstudy's advice beat 10-fold?",
        "The rule of cvstudy.advise is applied to each sample, on generators that it was not designed on.",
        advice,
    ),
]
