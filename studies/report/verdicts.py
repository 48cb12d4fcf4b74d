"""The one rule by which every claim is judged."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import norm

from studies.report.evidence import FACTORS
from studies.report.prose import shown

# The chance that any of a claim's cases is counted on the wrong side.
RISK = 0.05
# With fewer replicates, the Monte Carlo errors of variances are themselves unreliable.
LEAST_REPLICATES = 100

METHOD = (
    "Each rule is split into claims, and each claim sets a measured figure against a threshold in "
    "one or more cases. A case counts for or against the claim if the figure is clear of the "
    f"threshold by a two-sided test at {RISK:.0%}, shared among the claim's cases, and rests on at "
    f"least {LEAST_REPLICATES} replicates. A claim holds if more than half its cases are for it and "
    "none against; it fails in the opposite event; it depends if there are cases on both sides; "
    "otherwise it is unresolved. A rule holds or fails if all its claims do, depends if its cases "
    "fall on both sides, and is otherwise unresolved."
)
NAMES = {"n": "sample size", "generator": "data"}


@dataclass(frozen=True, eq=False)
class Claim:
    """`statement` is true where `quantity`, as `measured`, is above or below a threshold."""

    statement: str
    quantity: str
    measured: pd.DataFrame
    above: float | None = None
    below: float | None = None

    @cached_property
    def cases(self) -> pd.DataFrame:
        """The measurements, each with its `lead` in errors and its `side`: 1, -1 or 0."""
        cases = self.measured.reset_index(drop=True)
        lead = cases.value - self.above if self.below is None else self.below - cases.value
        lead = lead / np.maximum(cases.se, 1e-12)
        clear = (lead.abs() > norm.isf(RISK / 2 / len(cases))) & (
            cases.replicates >= LEAST_REPLICATES
        )
        return cases.assign(lead=lead, side=np.where(clear, np.sign(lead), 0).astype(int))

    @property
    def test(self) -> str:
        limit = f"above {self.above:g}" if self.below is None else f"below {self.below:g}"
        return f"{self.quantity} {limit}"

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
        cases = self.cases
        resolved = cases[cases.side != 0]
        return cases.iloc[0] if resolved.empty else resolved.loc[resolved.lead.idxmin()]

    def figure(self, case: pd.Series) -> str:
        return f"{shown(case)} ({self.label(case)})"

    def label(self, case: pd.Series) -> str:
        varying = [name for name in ("scheme", "metric") if name in self._varying]
        return ", ".join([f"{case.learner}; {case.generator}", f"n={case.n}", *case[varying]])

    def exceptions(self) -> str:
        """Name the factor whose levels best separate the cases against from those for."""
        resolved = self.cases[self.cases.side != 0]
        leanings = {name: resolved.groupby(name, sort=False).side.sum() for name in self._varying}
        factor = max(leanings, key=lambda name: (leanings[name].abs().sum(), -len(leanings[name])))
        against = resolved[resolved.side < 0][factor]
        levels = [level for level, leaning in leanings[factor].items() if leaning < 0]
        if not levels or len(levels) == len(leanings[factor]):
            return f"false in {len(against)} of {len(self.cases)} cases"
        where = ", ".join(f"n={level}" if factor == "n" else str(level) for level in levels)
        alone = against.isin(levels).all()
        return f"on the {NAMES.get(factor, factor)}: false {'' if alone else 'mainly '}for {where}"

    @property
    def _varying(self) -> list[str]:
        return [name for name in FACTORS if name in self.cases and self.cases[name].nunique() > 1]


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
        if all(any(claim.count(side) for claim in self.claims) for side in (1, -1)):
            return "depends"
        return verdicts.pop() if len(verdicts) == 1 else "unresolved"

    @property
    def deciding(self) -> Claim:
        """The claim with the largest share of cases against it, or else the fewest for it."""
        return max(
            self.claims, key=lambda c: (c.count(-1) / len(c.cases), -c.count(1) / len(c.cases))
        )

    @property
    def qualifier(self) -> str:
        """Say what a verdict of "depends" depends on."""
        if self.verdict != "depends":
            return ""
        claim = self.deciding
        if claim.verdict == "depends":
            which = f"“{claim.statement}” depends " if len(self.claims) > 1 else "It depends "
            exceptions = claim.exceptions()
            return which + (
                exceptions if exceptions.startswith("on") else f"on the case: {exceptions}"
            )
        return f"Only part is true: “{claim.statement}” is false in {claim.count(-1)} of {len(claim.cases)} cases"
