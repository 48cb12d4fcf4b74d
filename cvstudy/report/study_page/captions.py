"""The finding that opens each figure's caption."""

from collections.abc import Callable

import pandas as pd

from cvstudy.analysis.budget import USUAL_FITS, ranked_at_budget
from cvstudy.report.display import plain, plus_minus
from cvstudy.report.figures.view import View, matching, split_by
from cvstudy.report.study_page import findings
from cvstudy.report.study_page.phrases import Answer, enough, joined, sized, span, spelled

NO_FINDING = "There are too few replicates for a finding, or the numbers do not exist."
# Figures whose finding is the range of one column over another: the two, a format and a sentence.
_QUOTIENTS = {
    "fold_spread": (
        "fold_se",
        "sd",
        ".2f",
        "The usual standard error is {} times the estimate's real standard deviation.",
    ),
    "variance_parts": (
        "gamma_part",
        "variance",
        ".0%",
        "Errors in different folds move together by enough to make up {} of the variance.",
    ),
    "partition": (
        "partition_part",
        "variance",
        ".0%",
        "The random choice of splits causes {} of the variance.",
    ),
    "learning_curve": (
        "fold_truth",
        "truth",
        ".2f",
        "Models fitted within the folds have {} times the true error of the full model.",
    ),
}


def on_figure(name: str, view: View, drawn: pd.DataFrame, verdicts: pd.DataFrame) -> str:
    """Return what a figure of `Plots` shows, given its numbers."""
    keys, summary = view.case_keys, view.rows("summary")
    verdicts = matching(verdicts, drawn, keys)
    if name in _QUOTIENTS:
        above, below, form, sentence = _QUOTIENTS[name]
        rows = enough(drawn, above)
        return sized(sentence, rows[above] / rows[below].where(rows[below] > 0), form) or NO_FINDING

    def best() -> str:
        return findings.on_best(verdicts, summary, keys).lead

    def bias() -> str:
        return findings.on_bias(verdicts, keys).lead

    def leads(answers: list[Answer]) -> str:
        return joined(*(answer.lead for answer in answers))

    def equal_cost() -> str:
        ranked = ranked_at_budget(view.rows("repeating"), USUAL_FITS, keys)
        return findings.on_equal_cost(ranked, keys).lead

    def judged(table: str) -> pd.DataFrame:
        # The verdict is the whole study's, even if the figure shows only some scenarios.
        return View(view.tables).rows(table)

    sentences: dict[str, Callable[[], str]] = {
        "rmse": best,
        "bias": bias,
        "tradeoff": lambda: findings.on_variance(verdicts, summary, keys).lead or bias(),
        "schemes": bias,
        "best_k": best,
        "variance_ratios": lambda: _on_ratios(drawn),
        "cost": best,
        "budget": equal_cost,
        "gaps": lambda: _on_gaps(drawn, keys),
        "estimate_vs_truth": lambda: _on_correlation(matching(summary, drawn, view.factors)),
        "coverage": lambda: leads(findings.on_coverage(judged("coverage"))),
        "zip": lambda: (
            f"Of the intervals drawn here, {(~drawn['covers']).mean():.0%} miss the true error."
        ),
        "rejections": lambda: leads(findings.on_rejections(judged("rejections"))),
        "selection": lambda: _on_selection(drawn),
        "tails": lambda: findings.on_tails(summary, keys).lead,
    }
    return sentences[name]() or NO_FINDING


def _on_ratios(rows: pd.DataFrame) -> str:
    rows = enough(rows, "variance_ratio")
    pairs = rows[["a", "b"]].drop_duplicates()
    if len(pairs) != 1:
        sentence = "The first scheme of each pair has {} times the variance of the second."
        return sized(sentence, rows["variance_ratio"], ".2f")
    a, b = map(spelled, pairs.iloc[0])
    return f"The variance with {a} is {span(rows['variance_ratio'], '.2f')} times that with {b}."


def _on_gaps(rows: pd.DataFrame, keys: list[str]) -> str:
    rows = enough(rows, "q50")
    if len(rows) == 1:
        low, high = map(plain, rows[["q025", "q975"]].iloc[0])
        return f"The estimate minus the true error is nearly always between {low} and {high}."
    widths = (rows["q975"] - rows["q025"]).rename("width")
    spreads = [part["width"] for part in split_by(rows.join(widths), keys) if len(part) > 1]
    times = pd.Series([w.max() / w.min() for w in spreads if w.min() > 0], dtype=float)
    sentence = "The widest spread of misses is {} times the narrowest."
    return sized(sentence, times, ".1f")


def _on_correlation(summary: pd.DataFrame) -> str:
    if summary["correlation"].isna().all():
        return "The correlation of the estimate with the true error is not defined here."
    sentence = "The estimate's correlation with the true error is {}."
    return sized(sentence, enough(summary, "correlation")["correlation"], ".2f")


def _on_selection(rows: pd.DataFrame) -> str:
    rows = enough(rows, "correct")
    sentence = "The learner with the best estimate is truly the best {} of the time."
    if len(rows) == 1:
        share = plus_minus(100 * rows["correct"].item(), 100 * rows["correct_mcse"].item())
        return sentence.format(f"{share}%")
    return sized(sentence, rows["correct"], ".0%")
