"""Every reported error against the real spread over independent studies."""

import pytest
from sklearn.linear_model import Ridge

from cvstudy import k_sweep
from cvstudy.generators import Linear
from tests.analysis.recordings import error_over_spread, in_pieces, run

STUDIES, REPLICATES = 200, 200


@pytest.fixture(scope="module")
def studies():
    learners = {"light": Ridge(alpha=1.0), "firm": Ridge(alpha=10.0)}
    settings = {"fold_truth": True, "partitions": 2, "intervals": ["pointwise"], "level": 0.8}
    whole = run(Linear(p=4), learners, k_sweep([2, 10]), 30, STUDIES * REPLICATES, **settings)
    return in_pieces(whole, REPLICATES)


def misjudged(table, by):
    """Return the errors that are off by over 20%: 4 errors of a spread of 200 studies."""
    columns = [name.removesuffix("_mcse") for name in table if name.endswith("_mcse")]
    ratios = {
        (key, column): error_over_spread(rows, column)
        for key, rows in table.groupby(by)
        for column in columns
        # A figure that is given only when it is clear is a selected one, and a share near 0 or 1
        # has a floor on its error.
        if rows[column].notna().mean() > 0.9 and rows[column].std() > 0
    }
    assert len(ratios) >= len(columns)
    return {key: ratio for key, ratio in ratios.items() if not 0.8 < ratio < 1.2}


@pytest.mark.parametrize(
    ("name", "by"),
    [
        ("summary", ["learner", "scheme"]),
        ("comparisons", ["learner", "kind"]),
        ("decompose", ["learner", "scheme"]),
        ("coverage", ["learner", "scheme", "target"]),
        ("selection", ["scheme"]),
        ("learning_curve", ["learner", "scheme"]),
    ],
)
def test_errors_match_the_spread(studies, name, by):
    assert misjudged(studies.tables[name], by) == {}


def test_errors_match_the_spread_between_learners(studies):
    assert misjudged(studies.compare("light", "firm"), ["scheme"]) == {}
