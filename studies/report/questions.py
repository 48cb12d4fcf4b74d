"""Each study's section of the report: its question and its set-up."""

from collections.abc import Callable
from dataclasses import dataclass

from cvstudy.report import Element, Plots
from studies.report import findings
from studies.report.saved import SavedStudy


@dataclass(frozen=True)
class Question:
    stem: str
    title: str
    set_up: str
    show: Callable[[SavedStudy, Plots], list[Element]]


QUESTIONS = [
    Question(
        "k_sweep",
        "How do bias and variance change with K?",
        "Plain shuffled K-fold from K=2 to leave-one-out, with weak and strong signals, few and "
        "many features, and stable and unstable learners. The metric is squared error, or the "
        "error rate for classes.",
        findings.k_sweep,
    ),
    Question(
        "exact_theory",
        "Does the simulation match exact theory?",
        "Three learners for which the mean or variance of cross-validation is known in closed "
        "form.",
        findings.exact_theory,
    ),
    Question(
        "variance_parts",
        "Where does the variance come from?",
        "Least squares with 30 features, on clean data and with outliers, as in Bengio and "
        "Grandvalet's Figure 5. The variance splits into that of single losses (σ²), their "
        "covariance within a fold (ω) and their covariance between folds (γ). The rule is judged "
        "on all the scenarios of the sweep.",
        findings.variance_parts,
    ),
    Question(
        "which_truth",
        "Which error does cross-validation estimate?",
        "Least squares, and best-subset regression as in section 7.12 of The Elements of "
        "Statistical Learning. The rule is judged on these and on every scenario of the sweep "
        "whose truth measurably varies.",
        findings.which_truth,
    ),
    Question(
        "intervals",
        "Can the interval be trusted?",
        "Five kinds of interval, each set against three truths: this sample's model (conditional), "
        "its mean over samples (expected), and the fold models' own.",
        findings.intervals,
    ),
    Question(
        "unequal_folds",
        "Must unequal folds be weighted?",
        "Ridge regression, with folds that differ by one row and with folds of very different "
        "sizes. Both estimates come from the same fits.",
        findings.schemes_figure("unequal-folds", "Pooling the rows, and averaging the folds."),
    ),
    Question(
        "bootstrap",
        "Training error, the bootstrap and Burman's correction",
        "Least squares, and one nearest neighbour with no signal as in section 7.11 of The "
        "Elements of Statistical Learning. Each bootstrap makes 100 draws.",
        findings.bootstrap,
    ),
    Question(
        "other_splits",
        "One split, random splits or repeats?",
        "A holdout of a fifth, ten random splits, K-fold, repeated K-fold and leave-2-out. Each "
        "sample is split twice, to tell the partition's variance from the sample's.",
        findings.other_splits,
    ),
    Question(
        "model_choice",
        "Which scheme picks the best model?",
        "Each scheme picks one of four ridge penalties on each sample, and is judged by the true "
        "error of its pick.",
        findings.model_choice,
    ),
    Question(
        "imbalance",
        "What does stratifying change?",
        "One row in ten is positive. Accuracy and pooled AUC are scores, so a positive bias is "
        "optimistic.",
        findings.imbalance,
    ),
    Question(
        "time_order",
        "Must a time series be split forward?",
        "The truth is the mean squared error over the next 20 steps of the same series. Forward "
        "splits test the last five runs of 20 rows.",
        findings.schemes_figure(
            "time-order", "Shuffled folds, consecutive blocks and forward splits."
        ),
    ),
    Question(
        "groups_and_shift",
        "Groups, and the wrong population",
        "With grouped rows, the truth is the error on new groups. With a shift, every feature's "
        "mean is two standard deviations higher in use than in training.",
        findings.groups_and_shift,
    ),
    Question(
        "leakage",
        "Which preprocessing leaks?",
        "Each step is fitted inside the folds and, leakily, on all rows, with the same samples and "
        "folds. The noise data have equal classes, so a plain fold that is rich in one leaves the "
        "other in the majority; that makes the proper estimate slightly pessimistic.",
        findings.schemes_figure("leakage", "Preprocessing inside and outside the folds."),
    ),
    Question(
        "tuning",
        "Is a tuned score optimistic?",
        "A grid search's own best score, beside 5-fold cross-validation of the whole search. Both "
        "train on fewer rows than the final model, which is pessimistic and can outweigh the "
        "optimism of choosing.",
        findings.schemes_figure("tuning", "The best score and the nested estimate."),
    ),
    Question(
        "real_data",
        "Does it hold on real tables?",
        "Samples are drawn from the diabetes, breast cancer and digits tables that scikit-learn "
        "bundles, and the truth is the error on the rows left over. The results are conditional on "
        "those tables.",
        findings.real_data,
    ),
    Question(
        "advice",
        "Does cvstudy's advice beat 10-fold?",
        "The rule of cvstudy.advise is applied to each sample, on generators that it was not "
        "designed on.",
        findings.advice,
    ),
]
