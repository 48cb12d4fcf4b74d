"""The columns of the records, the interval ends and the tests."""

from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa


class Cell(NamedTuple):
    """The keys of one row a replicate. Every other list of key columns is made from this one."""

    generator: str
    n: int
    learner: str
    scheme: str
    metric: str
    # These are "" for a row of the records. Other rows hold an interval's ends, or the p-value of
    # a test between the learner and a rival that the study lists before it.
    interval: str = ""
    test: str = ""
    rival: str = ""

    @property
    def scenario(self) -> "ScenarioKey":
        return self[: len(SCENARIO)]

    @property
    def table(self) -> str:
        return "intervals" if self.interval else "tests" if self.test else "records"


ScenarioKey: TypeAlias = tuple[Any, ...]
SCENARIO = list(Cell._fields[: Cell._fields.index("scheme")])
WITHIN_SCENARIO = list(Cell._fields[len(SCENARIO) :])
# One row of the summary; stacked results have a "study" column in front.
CELL = [*SCENARIO, "scheme", "k", "metric"]

OK = "ok"

_KEYS = [
    (name, pa.string() if Cell.__annotations__.get(name) is str else pa.int64())
    for name in (*CELL, "replicate")
]

RECORDS = pa.schema(
    [
        *_KEYS,
        ("estimate", pa.float64()),
        ("truth", pa.float64()),
        ("truth_se", pa.float64()),
        ("gap", pa.float64()),
        # The fold models' true error, weighted as the estimate weights folds.
        ("fold_truth", pa.float64()),
        ("fold_sd", pa.float64()),
        ("fits", pa.int64()),
        ("status", pa.string()),
        # The scheme's own splits, and how many of them have no score of their own.
        ("folds", pa.int64()),
        ("undefined_folds", pa.int64()),
        # The mean training size of those splits, and the training rows of all the fits together.
        ("train_size", pa.float64()),
        ("rows_fitted", pa.int64()),
        # For a pooled per-row metric on one partition: Σ loss²/n; the mean of the squared fold
        # means and of the fold means, both weighted by (nₖ/n)²; and the sum of those weights.
        ("mean_sq_loss", pa.float64()),
        ("mean_sq_fold", pa.float64()),
        ("mean_fold", pa.float64()),
        ("fold_weight", pa.float64()),
        # The estimate's mean and unbiased variance over `Study(partitions=...)` sets of splits.
        ("partition_mean", pa.float64()),
        ("partition_var", pa.float64()),
        # How many fits or splits warned, and the first message ("" if none).
        ("warnings", pa.int64()),
        ("warning", pa.string()),
        # Of a sample that the user's code drew. It is saved, but left out of `Results.records`.
        ("checksum", pa.float64()),
    ]
)

# `fits` counts those that the interval needs beyond the scheme's own.
INTERVALS = pa.schema(
    [
        *_KEYS,
        ("interval", pa.string()),
        ("lower", pa.float64()),
        ("upper", pa.float64()),
        ("fits", pa.int64()),
    ]
)
TESTS = pa.schema(
    [
        *_KEYS,
        ("test", pa.string()),
        ("rival", pa.string()),
        ("p_value", pa.float64()),
        ("fits", pa.int64()),
    ]
)
SCHEMAS = {"records": RECORDS, "intervals": INTERVALS, "tests": TESTS}
