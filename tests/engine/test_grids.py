import copy
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor

from cvstudy import InputError, Results, Study, grid, k_sweep, load, random_grid
from cvstudy.analysis.tables import Tables
from cvstudy.generators import Linear
from cvstudy.records.factors import RESERVED

OLS = {"ols": LinearRegression()}
RIDGES = grid(Ridge, {"alpha": [0.1, 10]})
SPACE = {"p": [2, 3], "signal": scipy.stats.loguniform(0.3, 3)}


def run(generators=None, learners=OLS, schemes=None, out=None, replicates=3, **more):
    generators, schemes = generators or {"g": Linear(2)}, schemes or k_sweep([2])
    study = Study(generators, learners, schemes, 20, replicates=replicates, **more)
    return study.run(n_jobs=1, progress=False, out=out)


def test_a_grid_is_a_plain_dict_of_every_combination():
    made = grid(Linear, {"p": [2, 3], "noise": np.array([0.5, 1])}, signal=2)
    assert type(made) is dict
    assert [(one.p, one.noise, one.signal) for one in made.values()] == [
        *((2, 0.5, 2), (2, 1, 2), (3, 0.5, 2), (3, 1, 2))
    ]
    assert made["Linear(signal=2, p=3, noise=0.5)"].p == 3


@pytest.mark.parametrize(
    "learners",
    [
        OLS | RIDGES,
        RIDGES | OLS,
        {name: one for name, one in (RIDGES | OLS).items() if name != "other"},
        pickle.loads(pickle.dumps(copy.deepcopy(RIDGES | OLS))),
    ],
)
def test_factors_survive_whatever_keeps_the_keys(learners):
    alpha = run(learners=learners).summary().set_index("learner").alpha
    assert alpha.dropna().to_dict() == {"Ridge(alpha=0.1)": 0.1, "Ridge(alpha=10)": 10}
    assert np.isnan(alpha["ols"])


def test_different_grids_of_one_maker_do_not_overwrite_each_other():
    varied = {"noise": [1, 2]}
    grids = [
        *(grid(Linear, varied, p=p) for p in (2, 3)),
        *(grid(partial(Linear, p), varied) for p in (2, 3)),
        *(grid(lambda noise, p=p: Linear(p, noise), varied) for p in (4, 5)),
        *(grid(dict, varied, X=pd.DataFrame([x])) for x in (0, 1)),
        *(random_grid(Linear, varied, 2, seed, p=p) for seed in (0, 1) for p in (2, 3)),
    ]
    assert len({name for one in grids for name in one}) == 2 * len(grids)


def test_a_random_grid_keeps_its_draws_and_follows_its_distributions():
    many = random_grid(Linear, SPACE, 400, seed=1)
    assert list(random_grid(Linear, SPACE, 5, seed=1)) == list(many)[:5]
    signals = [one.signal for one in many.values()]
    wider = random_grid(Linear, {"noise": [1, 2]} | SPACE, 5, seed=1)
    assert [one.signal for one in wider.values()] == signals[:5]
    for p in (2, 3):
        own = [one.signal for one in many.values() if one.p == p]
        assert abs(len(own) - 200) < 4 * 10
        assert scipy.stats.kstest(own, SPACE["signal"].cdf).pvalue > 0.001


def test_each_kind_of_value_gets_a_typed_column():
    def ridge(**_):
        return Ridge()

    values = {"whole": [1], "real": [0.5], "flag": [True], "depth": [2, None], "mix": [[1, 2]]}
    values |= {"model": [Ridge(3)], "named": {"light": Ridge(0.1)}, "function": [np.mean]}
    table = run(learners=grid(ridge, values) | OLS).summary()
    assert table[list(values)].iloc[1].tolist() == [
        *(1, 0.5, True, "None", "[1, 2]", "Ridge(alpha=3)", "light", "mean")
    ]
    assert table.dtypes[["whole", "real", "flag"]].tolist() == ["Int64", "float64", "boolean"]
    assert table.depth.tolist() == ["2", "None", ""]


def test_every_table_has_the_factors_of_its_names_and_no_other_column_could_be_one(tmp_path):
    schemes = k_sweep([2, 4]) | grid(ShuffleSplit, {"test_size": [0.3]}, n_splits=2)
    extras = {"tests": ["paired_t"], "intervals": ["fold_t"], "fold_truth": True, "partitions": 2}
    generators = grid(Linear, {"p": [2, 3]}) | {"plain": Linear(4)}
    results = run(generators, RIDGES | OLS, schemes, replicates=12, alpha=0.2, **extras)
    results.tables.save(tmp_path)
    saved = Tables.load(tmp_path)
    tables = [results.records, results.intervals, results.tests, results.scenarios]
    tables += [results.best(), results.decompose("folds"), results.compare("2-fold", "4-fold")]
    tables += [saved[name] for name in saved if name not in ("settings", "grids")]
    expected = {
        ("generator", "p"): {"Linear(p=2)": 2, "Linear(p=3)": 3, "plain": 4},
        ("learner", "alpha"): {"Ridge(alpha=0.1)": 0.1, "Ridge(alpha=10)": 10},
        ("scheme", "test_size"): {list(schemes)[-1]: 0.3},
    }
    for table in tables:
        for (part, factor), levels in expected.items():
            assert (part in table) == (factor in table)
            if part in table:
                wanted = table[part].map(levels).astype(float)
                assert np.array_equal(table[factor], wanted, equal_nan=True)
        others = {name.removesuffix("_mcse") for name in table} - {"p", "alpha", "test_size"}
        assert others <= RESERVED
    assert set(results.rejections().level) == {0.2}


def test_factors_change_no_number():
    plain = {str(name): one for name, one in RIDGES.items()}
    with_factors = run(learners=RIDGES).records.drop(columns="alpha")
    pd.testing.assert_frame_equal(with_factors, run(learners=plain).records)


def test_factors_survive_saving_extending_and_stacking(tmp_path):
    first = run(random_grid(Linear, SPACE, 2), RIDGES, out=tmp_path)
    pd.testing.assert_frame_equal(load(tmp_path).records, first.records)
    problems = random_grid(Linear, SPACE, 3)
    run(problems, grid(Ridge, {"alpha": [5]}), out=tmp_path, replicates=4)
    summary = load(tmp_path).summary()
    assert set(summary.alpha) == {0.1, 10, 5}
    assert summary.signal.tolist() == [problems[name].signal for name in summary.generator]
    other = run(grid(lambda alpha: Linear(2, alpha), {"alpha": [7]}))
    stack = Results.stacked({"a": first, "b": run(), "c": other}).summary().groupby("study").alpha
    assert stack.max().fillna(-1).tolist() == [10, -1, 7]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: grid(Ridge, {"alhpa": [1]}), "Unknown parameter of Ridge: 'alhpa'.*'alpha'"),
        (lambda: grid(Ridge, {"alpha": [1]}, tool=1), "'tool'"),
        (lambda: grid(Ridge, {"alpha": [1]}, alpha=2), "both varied and fixed"),
        (lambda: grid(Ridge(), {"alpha": [1]}), "a class or a function"),
        (lambda: grid(Ridge, {}), "pass a dict"),
        (lambda: grid(Ridge, {"alpha": []}), "no values"),
        (lambda: grid(Ridge, {"solver": "svd"}), "not a list"),
        (lambda: grid(Linear, SPACE), "use random_grid"),
        (lambda: grid(Ridge, {"alpha": [1, 1]}), "Two values of 'alpha' read 1"),
        (lambda: grid(Linear, {"p": [0]}), "with p=0 failed"),
        (lambda: grid(Linear, {"correlation": [0]}, p=2), "named like a column.*lambda"),
        (lambda: grid(Ridge, {"alpha": range(999), "tol": range(999)}), "998,001.*10,000"),
        (lambda: grid(Ridge, {"alpha": range(10**12)}), "10,000"),
        (lambda: random_grid(Linear, SPACE, 10**9), "10,000"),
        (lambda: random_grid(Linear, SPACE, 0), "count=0"),
        (lambda: run(learners=grid(KNeighborsRegressor, {"p": [1]})), "about the generators"),
        (lambda: run(grid(lambda p: Linear(3, p), {"p": [2]})), "has 3 features"),
        (lambda: run(grid(lambda alpha: Linear(2), {"alpha": [1]}), RIDGES), "'alpha' of learner"),
    ],
)
def test_bad_grids_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
