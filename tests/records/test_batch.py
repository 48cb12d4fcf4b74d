"""Rows come out in order, whether they were computed in long runs or short ones."""

import numpy as np
import pyarrow as pa
import pytest

from cvstudy.records.batch import LONG_RUN, as_frame


@pytest.mark.parametrize("run", [1, 3 * LONG_RUN])
def test_rows_are_sorted_by_key_and_then_replicate(run):
    ordered = [(name, at) for name in ("b", "a") for at in range(6 * LONG_RUN)]
    runs = np.random.default_rng(0).permutation(np.arange(len(ordered)).reshape(-1, run))
    rows = [{"scheme": name, "replicate": at, "k": 2, "checksum": 0.0} for name, at in ordered]
    frame = as_frame(pa.Table.from_pylist(rows).take(runs.ravel()), {"scheme": ["b", "a"]})
    assert list(frame.itertuples(index=False)) == [(*row, 2) for row in ordered]
    assert list(frame.index) == list(range(len(ordered)))
