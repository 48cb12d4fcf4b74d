"""The parameters that grids varied, as columns beside the names that they belong to."""

from collections.abc import Sequence
from typing import TypeAlias

import pandas as pd

from cvstudy.records.schema import SCHEMAS, Cell

Level: TypeAlias = bool | int | float | str

# The key columns whose names may come from a grid. In every table their factors follow them.
PARTS = ("generator", "learner", "scheme")
_NAMES = ("study", *Cell._fields, "k")

_OF_DESIGN = """task iid finite_population generator_spec learner_spec path reason truth_method
    population_rows family spec"""
_OF_ANALYSES = """a analysis b best_learner bias bias_diff candidates cause cells centile cheapest
    correct correct_expected correlation count coverage covers effect estimated_difference failed
    fold_correlation fold_se gamma_part heavy_tail k_a k_b kind learners level lowest margin
    measures median median_abs_gap median_fold_truth median_gap median_width mse_excess
    mse_expected_ratio mse_ratio near_best note omega_part other_bias partition_part
    partition_share picked_truth q025 q10 q25 q50 q75 q90 q975 reference regret regret_diff rejected
    replicates rmse rmse_expected sample_part sd sigma_part size_bias size_share survival tail
    tail_index target tied true_difference truth_above truth_below truth_sd unresolved value
    variance variance_ratio where width mse mse_floor repeats rmse_ratio"""
_OF_FIGURES = """across against at best biased bounded budget col direction down exact fold_mean
    greater_is_better hue ideal infinite ks lines mcse name off pair per_row place rank row
    series several_schemes shade share_y shown table x y"""
# No factor may take these names. A test keeps the list in step with the tables.
RESERVED = frozenset(
    [
        *_NAMES,
        *(name for schema in SCHEMAS.values() for name in schema.names),
        *f"{_OF_DESIGN} {_OF_ANALYSES} {_OF_FIGURES}".split(),
    ]
)


def factors_of(part: str, keys: Sequence[str]) -> list[str]:
    """Return the factors of the generator, learner or scheme, among a table's keys in order."""
    after = list(keys[keys.index(part) + 1 :]) if part in keys else []
    return after[: next((i for i, key in enumerate(after) if key in RESERVED), len(after))]


def typed(levels: Sequence[Level | None]) -> pd.Series:
    """Return one type that holds them all. None, for a name without the factor, is missing."""
    kinds, whole = {type(level) for level in levels if level is not None}, None not in levels
    if kinds == {bool}:
        return pd.Series(levels, dtype="bool" if whole else "boolean")
    if kinds == {int} and all(abs(int(level or 0)) < 2**63 for level in levels):
        return pd.Series(levels, dtype="int64" if whole else "Int64")
    if kinds <= {int, float}:
        return pd.Series(levels, dtype="float64")
    return pd.Series(["" if level is None else str(level) for level in levels])
