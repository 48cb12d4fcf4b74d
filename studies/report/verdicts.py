"""Claims and rules of thumb, and how the signs of their cases add up to a verdict."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cvstudy.analysis.significance import LEAST_REPLICATES, RISK, clear_signs
from studies.report.prose import shown
from studies.report.saved import FACTORS

METHOD = (
    "Each rule is split into claims, and each claim sets a measured figure against a threshold in "
    "one or more cases. A case counts for or against the claim if the figure is clear of the "
    f"threshold by a two-sided test at {RISK:.0%}, shared among the claim's cases, and rests on at "
    f"least {LEAST_REPLICATES} replicates. A claim holds if more than half its cases are for it "
    "and none against; it fails in the opposite event; it depends if there are cases on both "
    "sides; otherwise it is unresolved. A rule fails if any of its claims does, and holds if all "
    "do; otherwise it depends if its cases fall on both sides, and is unresolved if not. The "
    "thresholds are judgements of what matters in practice."
)
# How a sentence names a factor. Where several separate the cases equally well, these come first.
NAMES = {"learner": "learner", "n": "sample size", "scheme": "scheme", "metric": "metric"}
NAMES |= {key: "data" if key == "generator" else key for key in FACTORS if key not in NAMES}


@dataclass(frozen=True, eq=False)
class Claim:
    """`statement` is true where `quantity`, as `measured`, is above and below its thresholds."""

    statement: str
    quantity: str
    measured: pd.DataFrame
    above: float = -np.inf
    below: float = np.inf
    # From how many values each case's was picked.
    picked_from: int = 1

    @cached_property
    def cases(self) -> pd.DataFrame:
        """The measurements, each with its `lead` in errors and its `side`: 1, -1 or 0."""
        cases = self.measured.reset_index(drop=True)
        margin = np.minimum(cases.value - self.above, self.below - cases.value)
        error = np.maximum(cases.se, 1e-12)
        side = clear_signs(margin, error, cases.replicates, tests=len(cases) * self.picked_from)
        return cases.assign(lead=margin / error, side=side.astype(int))

    @property
    def test(self) -> str:
        limits = {"above": self.above, "below": self.below}
        stated = [f"{word} {limit:g}" for word, limit in limits.items() if np.isfinite(limit)]
        return f"{self.quantity} {' and '.join(stated)}"

    def count(self, side: int) -> int:
        return int((self.cases.side == side).sum())

    @property
    def verdict(self) -> str:
        if self.count(1) and self.count(-1):
            return "depends"
        for side, verdict in ((1, "holds"), (-1, "fails")):
            if 2 * self.count(side) > len(self.cases):
                return verdict
        return "unresolved"

    @property
    def deciding(self) -> pd.Series:
        """The clearest case against; failing that the closest case for; failing that the first."""
        resolved = self.cases[self.cases.side != 0]
        return self.cases.iloc[0] if resolved.empty else resolved.loc[resolved.lead.idxmin()]

    def described(self, case: pd.Series) -> str:
        further = [case[name] for name in ("scheme", "metric") if name in self._varying]
        where = ", ".join([case.generator, f"n={case.n}", *further])
        return f"{shown(case)} ({case.learner}; {where})"

    @property
    def pattern(self) -> str:
        """Count the cases, and name the factor that best separates the two sides."""
        counts = f"true in {self.count(1)} and false in {self.count(-1)} of {len(self.cases)} cases"
        if self.verdict != "depends":
            return counts.removeprefix("true in 0 and ")
        resolved = self.cases[self.cases.side != 0]
        leanings = {name: resolved.groupby(name).side.sum() for name in self._varying}
        factor = max(leanings, key=lambda name: leanings[name].abs().sum())
        rare = 1 if self.count(1) < self.count(-1) else -1
        levels = resolved[resolved.side == rare][factor]
        leaning = leanings[factor].index[leanings[factor] * rare > 0]
        named = leaning if len(leaning) else levels.unique()
        where = ", ".join(f"n={level}" if factor == "n" else level for level in named)
        extent = "only" if levels.isin(named).all() else "mainly"
        return f"{counts}, by {NAMES[factor]}: shown {str(rare > 0).lower()} {extent} for {where}"

    @cached_property
    def _varying(self) -> list[str]:
        names = [name for name in NAMES if name in self.cases and self.cases[name].nunique() > 1]
        # A metric that only follows the generator's task tells nothing apart.
        if "metric" in names and self.cases.groupby("generator").metric.nunique().max() == 1:
            names.remove("metric")
        return names


@dataclass(frozen=True, eq=False)
class Rule:
    number: int
    text: str
    # The study file whose section holds the evidence.
    stem: str
    claims: list[Claim]

    @property
    def verdict(self) -> str:
        verdicts = {claim.verdict for claim in self.claims}
        if "fails" in verdicts:
            return "fails"
        if all(any(claim.count(side) for claim in self.claims) for side in (1, -1)):
            return "depends"
        return "holds" if verdicts == {"holds"} else "unresolved"

    @property
    def deciding(self) -> Claim:
        """Of the claims with the rule's verdict, the one with the largest share against it."""
        alike = [claim for claim in self.claims if claim.verdict == self.verdict] or self.claims
        return max(alike, key=lambda c: (c.count(-1) / len(c.cases), -c.count(1) / len(c.cases)))

    @property
    def qualifier(self) -> str:
        """Say which claim fails, what the verdict depends on, or how much is left open."""
        claim = self.deciding
        if self.verdict in ("depends", "fails"):
            return f"“{claim.statement}” is {claim.pattern}"
        untold = sum(one.count(0) for one in self.claims) if self.verdict == "holds" else 0
        cases = sum(len(one.cases) for one in self.claims)
        return f"In {untold} of its {cases} cases the replicates cannot tell" if untold else ""
