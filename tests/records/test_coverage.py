from hypothesis import given
from hypothesis import strategies as st

from cvstudy.records.batch import Span
from cvstudy.records.parts import SavedRanges, joined
from cvstudy.records.schema import Cell

CELLS = tuple(Cell("g", 10, "l", scheme, "mse") for scheme in "abc")
spans = st.builds(
    lambda cells, start, size: Span(tuple(sorted(cells)), range(start, start + size), True),
    st.sets(st.sampled_from(CELLS), min_size=1),
    st.integers(0, 12),
    st.integers(1, 5),
)


def listed(some):
    return sorted((cell, r) for span in some for cell in span.cells for r in span.replicates)


@given(st.lists(spans, max_size=8), spans, st.integers(1, 20))
def test_coverage_agrees_with_a_set_of_rows(held, other, stop):
    coverage, rows = SavedRanges(held), set(listed(held))
    missing = [Span(cells, stretch, True) for cells, stretch in coverage.missing(CELLS, stop)]
    assert listed(missing) == sorted(set(listed([Span(CELLS, range(stop), True)])) - rows)
    assert coverage.overlaps(other) == bool(rows & set(listed([other])))


@given(st.lists(spans, max_size=8))
def test_joining_keeps_every_row(held):
    assert listed(joined(held)) == listed(held)


def test_consecutive_spans_become_one():
    pieces = [Span(CELLS, range(4, 9), True), Span(CELLS, range(4), True)]
    assert joined(pieces) == [Span(CELLS, range(9), True)]
