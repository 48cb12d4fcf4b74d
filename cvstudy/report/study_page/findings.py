"""Verdicts and plotted numbers, put into plain sentences. `keys` are the columns of a case."""

from collections.abc import Callable, Iterable

import pandas as pd

from cvstudy.analysis.accuracy import MARGIN
from cvstudy.analysis.rejections import POWER, SIZE
from cvstudy.analysis.significance import CANNOT_TELL, LEAST_REPLICATES, clear_signs
from cvstudy.analysis.verdicts import IN_PLACES
from cvstudy.report.display import counted, plain, plus_minus
from cvstudy.report.figures.panels import name_parts, varying
from cvstudy.report.figures.view import View, has_level, matching, present, split_by

# Past this many outcomes, the rest are left to the table.
MOST_OUTCOMES = 4
# How a sentence names a factor's values. These are tried after those of grids, in this order.
_OPENINGS = {
    "learner": "For {}",
    "n": "At {}",
    "generator": "On data from {}",
    "metric": "Measured by {}",
    "study": "In {}",
}
# Figures whose finding is the range of one column over another: the two, a format and a sentence.
_OF_VARIANCE = " makes up {} of the variance."
_QUOTIENTS = {
    "fold_spread": (
        "fold_se",
        "sd",
        ".2f",
        "The usual standard error, SD/√K, is {} times the real SD.",
    ),
    "variance_parts": ("gamma_part", "variance", ".0%", "Covariance between folds" + _OF_VARIANCE),
    "partition": ("partition_part", "variance", ".0%", "The partition" + _OF_VARIANCE),
    "learning_curve": (
        "fold_truth",
        "truth",
        ".2f",
        "The fold models' true error is {} times the full model's.",
    ),
}


def on_figure(name: str, view: View, drawn: pd.DataFrame, verdicts: pd.DataFrame) -> str:
    """Return what a figure of `Plots` shows, given its numbers."""
    keys, summary = view.case_keys, view.rows("summary")
    verdicts = matching(verdicts, drawn, keys)
    if name in _QUOTIENTS:
        above, below, form, sentence = _QUOTIENTS[name]
        rows = _enough(drawn, above)
        return _about(rows[above] / rows[below].where(rows[below] > 0), form, sentence)
    sentences: dict[str, Callable[[], str]] = {
        "rmse": lambda: on_best(verdicts, keys),
        "bias": lambda: on_bias(verdicts, keys),
        "tradeoff": lambda: on_variance(verdicts, keys),
        "schemes": lambda: on_best(verdicts, keys) or on_bias(verdicts, keys),
        "best_k": lambda: on_best(verdicts, keys),
        "variance_ratios": lambda: _on_ratios(drawn),
        "cost": lambda: on_best(verdicts, keys),
        "budget": lambda: _on_repeating(drawn, view.factors),
        "gaps": lambda: _on_gaps(drawn, keys),
        "estimate_vs_truth": lambda: _on_correlation(matching(summary, drawn, view.factors)),
        "coverage": lambda: on_coverage(drawn, keys),
        "zip": lambda: f"{(~drawn['covers']).sum()} of the {len(drawn)} intervals drawn miss.",
        "rejections": lambda: on_rejections(drawn),
        "selection": lambda: _on_selection(drawn),
        "tails": lambda: on_tails(summary, keys),
    }
    return sentences[name]()


def _on_repeating(drawn: pd.DataFrame, factors: list[str]) -> str:
    is_once = drawn["budget"].isna()
    rows = drawn[~is_once].merge(drawn[is_once], on=present(drawn, factors), suffixes=("", "_once"))
    rows = _enough(rows, "rmse")
    shares = rows["rmse"] / rows["rmse_once"].where(rows["rmse_once"] > 0)
    return _about(shares, ".2f", "With repeats, the RMSE is {} times that of one run.")


def _listed(names: Iterable[object], word: str = "and") -> str:
    *most, last = map(str, names)
    return f"{', '.join(most)} {word} {last}" if most else last


def _placed(clause: str, some: pd.DataFrame, every: pd.DataFrame, keys: list[str]) -> str:
    """Make a sentence of a clause that holds in some of the scenarios."""
    where = _where(some, every, varying(every, keys))
    return f"{where}, {clause}." if where else f"{clause[0].upper()}{clause[1:]}."


def _where(some: pd.DataFrame, every: pd.DataFrame, keys: list[str]) -> str:
    """Say which of the scenarios these are, as briefly as the factors allow."""
    noun = "cases" if every["metric"].nunique() > 1 else "scenarios"
    if len(some) == len(every):
        return {1: "", 2: f"In both {noun}"}.get(len(every), f"In all {len(every)} {noun}")
    factors = [key for key in keys if key not in _OPENINGS and has_level(some[key]).all()]
    for key in [*factors, *(key for key in _OPENINGS if key in keys)]:
        values = some.drop_duplicates(key)
        if len(values) <= 3 and every[key].isin(values[key]).sum() == len(some):
            names = _listed(name_parts(row, [key])[0] for _, row in values.iterrows())
            return _OPENINGS.get(key, "With {}").format(names)
    if len(some) == 1:
        first, *others = name_parts(some.iloc[0], keys)
        return f"For {first} ({', '.join(others)})"
    return f"In {len(some)} of {len(every)} {noun}"


def _by_outcome(
    verdicts: pd.DataFrame,
    keys: list[str],
    applies: pd.Series,
    outcome: list[str],
    say: Callable[[pd.DataFrame], str],
) -> str:
    """Write a sentence for each distinct outcome, the commonest first."""
    parts = [part for _, part in verdicts[applies].groupby(outcome, sort=False, dropna=False)]
    parts.sort(key=len, reverse=True)
    sentences = [_placed(say(part), part, verdicts, keys) for part in parts[:MOST_OUTCOMES]]
    if len(parts) > MOST_OUTCOMES:
        sentences.append("The table of findings has the others.")
    return " ".join(sentences)


def on_best(verdicts: pd.DataFrame, keys: list[str]) -> str:
    def say(part: pd.DataFrame) -> str:
        cheapest, within = part["cheapest"].iloc[0], f"within {MARGIN:.0%} of the best RMSE"
        if pd.isna(cheapest):
            return f"these replicates {CANNOT_TELL} which scheme is {within}"
        alone = (part["near_best"].map(len) == 1).all()
        return f"the {'only' if alone else 'cheapest'} scheme shown to be {within} is {cheapest}"

    return _by_outcome(verdicts, keys, verdicts["several_schemes"], ["cheapest"], say)


def on_variance(verdicts: pd.DataFrame, keys: list[str]) -> str:
    def say(part: pd.DataFrame) -> str:
        verdict = part["variance"].iloc[0]
        if verdict == CANNOT_TELL:
            return f"these replicates {CANNOT_TELL} whether the variance rises or falls with K"
        if verdict.endswith(IN_PLACES):
            return (
                f"the estimate's variance {verdict.removesuffix(IN_PLACES)} over part of the range "
                "of K, and its other steps are not clear"
            )
        return f"the estimate's variance {verdict} as K grows"

    return _by_outcome(verdicts, keys, verdicts["variance"] != "", ["variance"], say)


def on_bias(verdicts: pd.DataFrame, keys: list[str]) -> str:
    def say(part: pd.DataFrame) -> str:
        first = part.iloc[0]
        if pd.isna(first["biased"]):
            return f"these replicates {CANNOT_TELL} any scheme's bias from zero"
        size = f" ({plus_minus(first['bias'], first['bias_mcse'])})" if len(part) == 1 else ""
        aside = ", heavy tails aside," if part["heavy_tail"].any() else ""
        scheme, direction = first[["biased", "direction"]]
        return f"the largest clear bias{aside} is that of {scheme}, which is {direction}{size}"

    return _by_outcome(verdicts, keys, verdicts["direction"].notna(), ["biased", "direction"], say)


def _enough(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    return rows[(rows["replicates"] >= LEAST_REPLICATES) & rows[column].notna()]


def _span(values: pd.Series, form: str) -> str:
    """Return the range of some values, or one value if both ends read the same."""
    low, high = (format(end, f"z{form}").replace("-", "−") for end in (values.min(), values.max()))
    return low if low == high else f"between {low} and {high}"


def _about(values: pd.Series, form: str, sentence: str) -> str:
    values = values.dropna()
    if values.empty:
        return "No conclusion is drawn: the replicates are too few, or the figures do not exist."
    return sentence.format(_span(values, form))


def _on_ratios(rows: pd.DataFrame) -> str:
    rows = _enough(rows, "variance_ratio")
    ratio = _about(rows["variance_ratio"], ".2f", "The ratio of variances is {}.")
    pairs = rows[["a", "b"]].drop_duplicates()
    if len(pairs) != 1:
        return ratio
    a, b = pairs.iloc[0]
    return f"The variance under {a} is {_span(rows['variance_ratio'], '.2f')} times that under {b}."


def _on_gaps(rows: pd.DataFrame, keys: list[str]) -> str:
    rows = _enough(rows, "q50")
    widths = (rows["q975"] - rows["q025"]).rename("width")
    spreads = [part["width"] for part in split_by(rows.join(widths), keys) if len(part) > 1]
    if len(rows) == 1:
        low, high = map(plain, rows[["q025", "q975"]].iloc[0])
        return f"95% of gaps lie between {low} and {high}."
    times = pd.Series([w.max() / w.min() for w in spreads if w.min() > 0], dtype=float)
    return _about(times, ".1f", "The widest 95% range of gaps is {} times the narrowest.")


def _on_correlation(summary: pd.DataFrame) -> str:
    if summary["correlation"].isna().all():
        return "The correlation of estimate and truth is not defined here."
    correlations = _enough(summary, "correlation")["correlation"]
    return _about(correlations, ".2f", "The estimate's correlation with the truth is {}.")


def on_coverage(rows: pd.DataFrame, keys: list[str]) -> str:
    rows = _enough(rows[rows["target"] == "conditional"], "coverage")
    if rows.empty:
        return f"These replicates {CANNOT_TELL} how often the intervals cover."
    sentences = []
    for part in split_by(rows, ["interval", "level"]):
        widths = [
            f"{_span(p['width'].dropna(), '.3g')} in {p['metric'].iloc[0]}"
            for p in split_by(part[part["width"].notna()], ["metric"])
        ]
        level, name = part["level"].iloc[0], part["interval"].iloc[0]
        short = sum(
            (clear_signs(p["coverage"] - level, p["coverage_mcse"], p["replicates"]) < 0).sum()
            for p in split_by(part, keys)
        )
        sentences.append(
            f"The {100 * level:g}% {name} interval covers the conditional truth "
            f"{_span(part['coverage'], '.0%')} of the time, clearly too seldom in {short} of "
            f"{counted(len(part), 'setting')}; "
            + (f"its mean width is {_listed(widths)}." if widths else "its width has no mean.")
        )
    return " ".join(sentences)


def on_rejections(rows: pd.DataFrame) -> str:
    sentences = []
    for part in split_by(rows, ["test", "level"]):
        size, power = (part[part["measures"] == name] for name in (SIZE, POWER))
        level, clauses = part["level"].iloc[0], []
        if len(size):
            signs = clear_signs(size["rejected"] - level, size["rejected_mcse"], size["replicates"])
            clauses.append(
                f"{_span(size['rejected'], '.0%')} of the time between equally good learners "
                f"(clearly too often in {(signs > 0).sum()} of {counted(len(size), 'setting')})"
            )
        if len(power):
            clauses.append(f"{_span(power['rejected'], '.0%')} of the time where they differ")
        if clauses:
            name = f"At {100 * level:g}%, {part['test'].iloc[0]}"
            sentences.append(f"{name} rejects {', and '.join(clauses)}.")
    if untold := int((rows["measures"] == CANNOT_TELL).sum()):
        sentences.append(
            f"In {untold} of {counted(len(rows), 'setting')} these replicates {CANNOT_TELL} "
            "whether the learners differ enough to matter."
        )
    return " ".join(sentences)


def _on_selection(rows: pd.DataFrame) -> str:
    rows = _enough(rows, "correct")
    if len(rows) == 1:
        share = plus_minus(100 * rows["correct"].item(), 100 * rows["correct_mcse"].item())
        return f"The estimate picks the truly best learner {share}% of the time."
    sentence = "The schemes pick the truly best learner {} of the time."
    return _about(rows["correct"], ".0%", sentence)


def on_tails(summary: pd.DataFrame, keys: list[str]) -> str:
    heavy = summary[summary["heavy_tail"]]
    if heavy.empty:
        return ""
    some, every = (rows.drop_duplicates(keys) for rows in (heavy, summary))
    schemes = _listed(heavy["scheme"].unique(), "or")
    clause = f"the tail under {schemes} is too heavy for a variance, so medians are shown instead"
    return _placed(clause, some, every, keys)


def on_failures(summary: pd.DataFrame) -> str:
    failed = int(summary["failed"].sum())
    if not failed:
        return ""
    dead = int((summary["replicates"] == 0).sum())
    total = failed + int(summary["replicates"].sum())
    wholly = f", among them all of those in {counted(dead, 'row')} of the summary" * bool(dead)
    return f"{failed:,} of {total:,} estimates failed{wholly}. Results describe only the others."
