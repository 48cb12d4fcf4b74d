import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import cvstudy
from cvstudy import InputError, Results
from cvstudy.generators import Linear
from tests.analysis.recordings import cell, recording_of, results_of


def test_many_records_are_loaded_once_and_only_when_asked_for():
    loads = []

    def load():
        loads.append(1)
        return recording_of(cell([1.0, 2.0, 4.0]))

    results = Results(load, rows=10**7)
    stacked = Results.stacked({"only": results})
    assert "not yet loaded" in repr(results)
    assert stacked._repr_html_() is None
    assert not loads
    assert len(stacked.summary()) == len(results.best()) == 1
    assert "10-fold" in repr(results)
    assert loads == [1]


def test_a_small_saved_run_displays_itself_and_loads_again(tmp_path):
    study = cvstudy.Study(
        {"g": Linear(p=2)}, {"ridge": Ridge()}, cvstudy.k_sweep([2]), 20, None, 30
    )
    results = study.run(n_jobs=1, out=tmp_path, progress=False)
    assert "1 scenario, each on 30 replicates" in repr(results)
    pd.testing.assert_frame_equal(cvstudy.load(tmp_path).summary(), results.summary())


def test_names_are_text_in_a_notebook():
    page = results_of(cell([1.0, 2.0], learner="<b>x</b>"), cell([1.0, None]))._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x" not in page


def test_changing_a_returned_table_changes_no_later_one():
    results = results_of(cell([1.0, 2.0]))
    first = results.summary()
    first.loc[0, "bias"] = 99
    del results.records["gap"]
    assert "gap" in results.records
    assert results.summary()["bias"][0] == 1.5


def test_a_stack_of_stacks_keeps_its_studies_apart():
    one = results_of(cell([1.0, 2.0]))
    pair = Results.stacked({"a": one, "b": one})
    assert Results.stacked({"x": pair, "y": one}).summary()["study"].tolist() == ["x/a", "x/b", "y"]
    with pytest.raises(InputError, match="Two studies would be named 'x/a'"):
        Results.stacked({"x": pair, "x/a": one}).summary()


@pytest.mark.parametrize("given", [{}, [], {"a": None}])
def test_only_named_results_stack(given):
    with pytest.raises(InputError, match="dict of one or more Results"):
        Results.stacked(given)
