"""Look at the data before any fit: for copies of rows, counters, and the target in disguise."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cvstudy.advice.features import Features, first_rows
from cvstudy.advice.giveaways import find_counters, find_giveaways
from cvstudy.advice.group_splits import DealtGroups, HeldGroups
from cvstudy.advice.reading.names import listed
from cvstudy.advice.repeats import Repeats, find_repeats
from cvstudy.advice.structure import Structure, code_for
from cvstudy.core.arrays import IntArray
from cvstudy.core.samples import Samples
from cvstudy.errors import InputError

GIVEAWAY = (
    "the target can be read from this alone, as if one were made from the other. Unless it is "
    "known before the target is, the estimate is far too good: leave it out."
)
COUNTER = (
    "this looks like a row counter. A model can learn from it how the table was sorted, which "
    "says nothing of new rows. Unless it is a time or a measurement, leave it out."
)
COPIES = (
    "No model is tested on a copy of a row that it was trained on, so the estimate is for rows "
    "that are new. If the copies are a mistake, remove them."
)
SAME_FEATURES = (
    "The estimate is for new rows at these same values. If such rows share a subject, and new "
    "subjects are what matters, give the groups."
)


@dataclass(frozen=True, eq=False)
class Screening:
    """What was found. In `samples`, the groups also keep the copies of a row together."""

    samples: Samples
    cautions: list[str]
    # One row for each set of copies.
    originals: IntArray
    # The lines that make those groups, as `together`, if they are not the user's own.
    groups_code: str | None = None

    def usable(self, splitter: Any, structure: Structure) -> tuple[Any, str]:
        """Return a splitter that needs no groups but the user's, and the code that makes it."""
        if self.groups_code is None or self.samples.groups is None:
            return splitter, code_for(splitter)
        if structure.kind == "groups" and not isinstance(splitter, DealtGroups):
            splitter = HeldGroups(splitter, self.samples.groups[0])
        lines = f"{self.groups_code}\n{code_for(splitter, 'together')}".splitlines()
        return splitter, "\n".join(dict.fromkeys(lines))


def screen(features: Features, samples: Samples, steps: IntArray | None) -> Screening:
    (y,), groups = samples.y, samples.groups_of(0)
    counters = find_counters(features, np.arange(samples.n))
    if (repeats := find_repeats(features, y, counters)) and not counters:
        # The rows may have been numbered before they were copied.
        counters = find_counters(features, first_rows(repeats.same))
    units = repeats.same if repeats and groups is None else groups
    giveaways = [at for at in find_giveaways(features, y, units) if at not in counters]
    cautions = [
        f"{_columns(features, found)}: {text}"
        for found, text in [(giveaways, GIVEAWAY), (counters, COUNTER)]
        if found
    ]
    given = [parts for parts in (groups, steps) if parts is not None]
    if repeats is None or not repeats.are_copies:
        if repeats and not given and not features.is_kernel:
            cautions.append(f"{_counted(repeats)}, though not always its target. {SAME_FEATURES}")
        return Screening(samples, cautions, np.arange(samples.n))
    originals = first_rows(repeats.same)
    if not all(repeats.cross(parts) for parts in given):
        return Screening(samples, cautions, originals)
    together, code = repeats.joined_with(groups)
    if not together.any():
        raise InputError(
            f"{_counted(repeats)} and its target, and these copies link all the groups, so none "
            "can be tested as new; remove the copies."
        )
    cautions.append(f"{_counted(repeats)} and its target, too many for chance. {COPIES}")
    return Screening(replace(samples, groups=together[None]), cautions, originals, code)


def _columns(features: Features, found: list[int]) -> str:
    return (
        f"Column{'s' * (len(found) > 1)} {listed((repr(features.names[at]) for at in found), 20)}"
    )


def _counted(repeats: Repeats) -> str:
    n = len(repeats.same)
    return f"Of {n:,} rows, {n - repeats.distinct:,} repeat an earlier row's features"
