"""Find rows that are copies of each other, as opposed to rows that coincide by chance."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.stats import binom

from cvstudy.advice.features import Features, codes_of, first_rows, is_whole, joint
from cvstudy.core.arrays import Array, IntArray

# Fewer distinct rows than this are the levels of a design, however often each occurs.
LEAST_DISTINCT = 10
# One or two repeated rows, such as a row of zeros, are common values.
LEAST_REPEATED = 3
CHANCE = 1e-3
# The columns that confirm a repeat must agree for at most this share of all pairs of rows.
TELLING = 0.1
# Copies share their target too, in at least this share of the repeated rows.
SAME_TARGET = 0.9


@dataclass(frozen=True, eq=False)
class Repeats:
    """`same` gives rows with equal features one number, and `code` computes it from `X`."""

    same: IntArray
    code: str
    # Whether such rows share their target too. If not, they may be new draws at the same point.
    are_copies: bool

    @property
    def distinct(self) -> int:
        return int(self.same.max()) + 1

    def cross(self, parts: IntArray) -> bool:
        """Say whether some row has copies in more than one of these groups or times."""
        return bool(joint(self.same, parts).max() > self.same.max())

    def joined_with(self, groups: IntArray | None) -> tuple[IntArray, str]:
        """Return the rows that must stay together, and the code that makes them `together`."""
        if groups is None:
            return self.same, f"{self.code}\ntogether = same"
        links = sparse.csr_array((np.ones(len(groups)), (groups, self.same)))
        return connected_components(links @ links.T)[1][groups].astype(np.int64), (
            f"{self.code}\n"
            "from scipy.sparse import csgraph, csr_array\n"
            "group = pd.factorize(np.ravel(groups), sort=True)[0]\n"
            "links = csr_array((np.ones(len(group)), (group, same)))\n"
            "together = csgraph.connected_components(links @ links.T)[1][group]"
        )


def find_repeats(features: Features, y: Array, counters: list[int]) -> Repeats | None:
    """Return the repeated rows, unless chance explains them. Counters and names are ignored."""
    names = [at for at, values in enumerate(features.comparable) if _are_names(values)]
    ignored = [] if sparse.issparse(features.table) else sorted([*counters, *names])
    columns = [values for at, values in enumerate(features.comparable) if at not in ignored]
    same = np.zeros(len(y), np.int64)
    for values in columns:
        same = joint(same, codes_of(values))
        if same.max() + 1 == len(y):
            return None
    repeated = np.bincount(same) > 1
    if len(repeated) < LEAST_DISTINCT or repeated.sum() < LEAST_REPEATED:
        return None
    target, rows = codes_of(y), first_rows(same)
    if np.gcd.reduce(np.bincount(joint(same, target))) > 1:
        # The whole table occurs several times, which shows even among discrete features.
        return Repeats(same, _code(features, ignored), are_copies=True)
    has_one_target = np.bincount(same[first_rows(joint(same, target))]) == 1
    are_copies = bool(has_one_target[repeated].mean() >= SAME_TARGET)
    distinct = [values[rows] for values in columns]
    if _by_chance(distinct, target[rows] if are_copies else None, int(repeated.sum())):
        return None
    return Repeats(same, _code(features, ignored), are_copies)


def _are_names(values: Array) -> bool:
    """Say whether every row has a word of its own."""
    is_distinct_text = values.dtype == object and codes_of(values).max() + 1 == len(values)
    return bool(is_distinct_text and not any(" " in str(value) for value in values))


def _by_chance(columns: list[Array], target: IntArray | None, repeated: int) -> bool:
    """Say whether chance could repeat so many of these distinct rows.

    Rows that coincide by chance come with many more that agree in only some columns. So columns
    are taken, the most varied first, until fewer pairs agree in them than there are repeats. If
    the repeats agree in all the other columns too, and that is unlikely, they are copies. This
    assumes nothing of how the columns taken depend on each other, as dummies and counts do.
    """
    coded = [codes_of(values) for values in columns]
    order = sorted(range(len(coded)), key=lambda at: _agreement(coded[at]))
    taken = rest = np.zeros(len(coded[0]), np.int64)
    count = 0
    while _pairs(taken) >= repeated or count == 0:
        taken, count = joint(taken, coded[order[count]]), count + 1
    for at in order[count:]:
        rest = joint(rest, coded[at])
    # A measurement or a text that all but identifies a row needs less to confirm it.
    is_fine = count == 1 and not is_whole(columns[order[0]])
    if is_fine and target is not None:
        rest = joint(rest, target)
    agreement = _agreement(rest)
    unlikely = binom.sf(repeated - 1, repeated + _pairs(taken), agreement) < CHANCE
    return not (unlikely and (agreement <= TELLING or (is_fine and target is not None)))


def _pairs(codes: IntArray) -> int:
    counts = np.bincount(codes)
    return int((counts * (counts - 1)).sum() // 2)


def _agreement(codes: IntArray) -> float:
    """Return the chance that two rows, drawn with replacement, have the same code."""
    return float((np.bincount(codes) ** 2).sum() / len(codes) ** 2)


def _code(features: Features, ignored: list[int]) -> str:
    codes = f"np.delete(codes, {ignored}, axis=1)" if ignored else "codes"
    return (
        "import numpy as np\n"
        "import pandas as pd\n"
        f"codes = {features.code}.apply(lambda column: pd.factorize(column)[0])\n"
        f"same = pd.factorize(np.unique({codes}, axis=0, return_inverse=True)[1].ravel())[0]"
    )
