"""The sizes past which a study is refused. docs/long-runs.md lists them all."""

from cvstudy.errors import InputError

# As a cap for `precision`, and the last replicate that can be asked for by its number.
MAX_REPLICATES, LAST_REPLICATE = 10**18, 2**32
MAX_SCENARIOS = 100_000
# The members of a grid, or of any list or dict that a study takes.
MAX_ENTRIES = 10_000
MAX_TESTED_LEARNERS = 100
MAX_WORKERS = 1024
MAX_PARTITIONS = 10_000
MAX_TEST_POINTS = 10_000_000
MAX_LABELS = 1000
# Rows times features, in one sample and in one set of test points.
MAX_SAMPLE_VALUES = 50_000_000
MAX_TEST_VALUES = 200_000_000
# The splits of one sample, the rows that they list in all, and those rows times the classes.
MAX_SPLITS = 200_000
MAX_SPLIT_ROWS = 50_000_000
MAX_PREDICTIONS = 200_000_000


def most_split_rows(n_classes: int) -> int:
    return min(MAX_SPLIT_ROWS, MAX_PREDICTIONS // max(1, n_classes))


def require_room(what: str, values: float, most: int, remedy: str) -> None:
    """Refuse a table of too many values. `what` begins the sentence."""
    if values > most:
        raise InputError(f"{what} holds {values:,.0f} values, and the limit is {most:,}; {remedy}.")
