"""Tables drawn from a generator must, on average, give that generator's figures."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import ShuffleSplit

import cvstudy
from cvstudy.generators import Clustered, Linear, Table
from tests.analysis.recordings import cell, error_over_spread, results_of

N, ROWS = 100, 500


def assert_on_average(tables, expected, expected_mcse=0.0):
    assert abs(tables.mean() - expected) < 4 * np.hypot(tables.sem(), expected_mcse)


def means_of_tables(losses, rng, replicates, held_out=N):
    """Return the records of a fixed model on each (tables, ROWS) table, with unit intervals."""
    order = rng.random((len(losses), replicates, ROWS)).argsort()
    shuffled = np.take_along_axis(losses[:, None], order, axis=2)
    tested, rest = shuffled[..., :held_out], shuffled[..., N:]
    se = rest.std(axis=2, ddof=1) / np.sqrt(ROWS - N)
    folds = tested.reshape(len(losses), replicates, 10, -1).mean(axis=3)
    parts = {"mean_sq_loss": (tested**2).mean(axis=2), "mean_sq_fold": (folds**2).mean(axis=2)}
    parts |= {"mean_fold": folds.mean(axis=2), "fold_weight": 0.1}
    records = cell(tested.mean(axis=2), rest.mean(axis=2), truth_se=se, **parts)
    return results_of(records, population_rows=ROWS, bounded=True, reach=ndtri(0.9) / np.sqrt(N))


@pytest.mark.parametrize("held_out", [N, 20])
def test_a_mean_of_losses_has_its_exact_variance_and_rmse(held_out):
    rng = np.random.default_rng(0)
    summary = means_of_tables(rng.normal(size=(200, ROWS)), rng, 100, held_out).summary()
    for squares in (summary["variance"], summary["rmse"] ** 2, summary["rmse_expected"] ** 2):
        assert_on_average(squares, 1 / held_out)


def test_independent_losses_do_not_covary_and_their_interval_has_its_level():
    rng = np.random.default_rng(1)
    results = means_of_tables(rng.normal(size=(200, ROWS)), rng, 100)
    for part, expected in {"sigma_part": 1 / N, "omega_part": 0, "gamma_part": 0}.items():
        assert_on_average(results.decompose()[part], expected)
    for _, rows in results.coverage().groupby("target"):
        assert_on_average(rows["coverage"], 0.8)


def test_the_errors_are_the_spread_of_repeated_runs_on_one_table():
    rng = np.random.default_rng(2)
    results = means_of_tables(np.tile(rng.normal(size=ROWS), (200, 1)), rng, 100)
    expected = results.coverage().query("target == 'expected'")
    for table, column in (
        (results.summary(), "variance"),
        (results.summary(), "rmse_expected"),
        (results.decompose(), "gamma_part"),
        (expected, "coverage"),
    ):
        # The spread of 200 runs is itself known to 5%.
        assert error_over_spread(table, column) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    ("generator", "schemes"),
    [
        (Linear(2), cvstudy.k_sweep([5]) | {"holdout": ShuffleSplit(1, test_size=0.25)}),
        (Clustered(2, group_size=2), cvstudy.k_sweep([5])),
    ],
)
def test_tables_agree_with_the_generator_that_made_them(generator, schemes):
    def summary(generators, replicates):
        study = cvstudy.Study(generators, {"ridge": Ridge()}, schemes, 60, ["mse"], replicates)
        return study.run(n_jobs=1, progress=False).summary()

    drawn = generator.draw_batch(60, 300, np.random.default_rng(3))
    groups = [None] * 60 if drawn.groups is None else drawn.groups
    tables = summary({str(i): Table(drawn.X[i], drawn.y[i], groups[i]) for i in range(60)}, 40)
    for known in summary({"source": generator}, 3000).itertuples():
        own = tables[tables["scheme"] == known.scheme]
        assert_on_average(own["variance"], known.variance, known.variance_mcse)
        assert_on_average(own["rmse"] ** 2, known.rmse**2, 2 * known.rmse * known.rmse_mcse)


def test_a_folder_that_names_the_rows_only_in_its_description_is_corrected_too(tmp_path):
    X = np.random.default_rng(4).normal(size=(1200, 2))
    generators = {"table": Table(X, X[:, 0], np.arange(1200) // 2), "linear": Linear(2)}
    study = cvstudy.Study(generators, {"mean": DummyRegressor()}, cvstudy.k_sweep([2]), 40, None, 9)
    expected = study.run(1, tmp_path).summary()
    path = tmp_path / "records" / "_manifest.json"
    manifest = json.loads(path.read_bytes())
    for scenario in manifest["tables"]["scenarios"]:
        del scenario["population_rows"]
    path.write_text(json.dumps(manifest), encoding="utf-8")
    loaded = cvstudy.load(tmp_path)
    assert loaded.scenarios["population_rows"].tolist() == [1200, 0]
    pd.testing.assert_frame_equal(loaded.summary(), expected)
