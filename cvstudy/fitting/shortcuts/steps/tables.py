"""Read an array or a DataFrame as numbers, with a code for each text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cvstudy.core.arrays import Array, FloatArray
from cvstudy.core.samples import is_plain
from cvstudy.fitting.shortcuts.steps.features import NUMBER, OTHER, TEXT, Features, Uncovered

# The code of a text that the sample lacks.
UNSEEN = -1.0
DEFAULT_FILL = "missing_value"


def read_sample(table: Any, steps: Sequence[Any]) -> tuple[Features, dict[str, float]]:
    """Return a sample's features, and the codes of its texts and of those that the steps name."""
    columns = None if _is_numeric_array(table) else _columns(table)
    texts = {text for kind, one in columns or () if kind == TEXT for text in pd.unique(one)}
    if texts:
        texts = {*_texts_in([step.get_params() for step in steps]), *_texts_in(list(texts))}
    codes = {text: float(at) for at, text in enumerate(sorted({*texts, DEFAULT_FILL}))}
    return _features(table, columns, codes), codes


def with_points(sample: Features, points: Any, codes: Mapping[str, float]) -> Features:
    """Return the sample's features with further rows below."""
    new = _features(points, None if _is_numeric_array(points) else _columns(points), codes)
    if not np.array_equal(new.kinds, sample.kinds):
        raise Uncovered
    values = np.concatenate([sample.values, new.values], axis=1)
    has_gaps = sample.has_gaps or new.has_gaps
    return Features(values, sample.present, sample.kinds, has_gaps, header=sample.header)


def has_short_integers(table: Any) -> bool:
    kinds = set(table.dtypes) if isinstance(table, pd.DataFrame) else {table.dtype}
    stored = [getattr(kind, "categories", np.empty(0)).dtype for kind in kinds]
    return any(kind.kind in "biu" and kind.itemsize < 8 for kind in (*kinds, *stored))


def _is_numeric_array(table: Any) -> bool:
    return isinstance(table, np.ndarray) and is_plain(table)


def _features(
    table: Any, columns: list[tuple[int, Array]] | None, codes: Mapping[str, float]
) -> Features:
    if columns is None:
        values, kinds = np.asarray(table, np.float64), np.full(table.shape[1], NUMBER)
    else:
        values = np.column_stack([_as_numbers(*column, codes) for column in columns])
        kinds = np.array([kind for kind, _ in columns])
    has_gaps = not np.isfinite(values).all()
    if has_gaps and np.isinf(values).any():
        raise Uncovered
    header = table.iloc[:0] if isinstance(table, pd.DataFrame) else None
    return Features(values[None], np.ones((1, len(kinds)), bool), kinds, has_gaps, header=header)


def _columns(table: Any) -> list[tuple[int, Array]]:
    if isinstance(table, np.ndarray):
        return [_column(one) for one in table.T]
    if type(table) is not pd.DataFrame:
        raise Uncovered
    return [_column(one) for _, one in table.items()]


def _column(given: Any) -> tuple[int, Array]:
    """scikit-learn treats None, pd.NA and float32 in ways of their own, so those are OTHER."""
    column, dtype = np.asarray(given), getattr(given.dtype, "categories", given).dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return NUMBER if is_plain(column) else TEXT if dtype.kind == "U" else OTHER, column
    is_gap = pd.isna(column)
    are_nan = all(isinstance(gap, float) for gap in column[is_gap])
    is_text = are_nan and pd.api.types.infer_dtype(column[~is_gap]) == "string"
    return TEXT if is_text and getattr(dtype, "na_value", np.nan) is not pd.NA else OTHER, column


def _as_numbers(kind: int, column: Array, codes: Mapping[str, float]) -> FloatArray:
    if kind != TEXT:
        return column.astype(np.float64) if kind == NUMBER else np.zeros(len(column))
    which, texts = pd.factorize(column)
    known: FloatArray = np.array([*(codes.get(text, UNSEEN) for text in texts), np.nan])
    return np.asarray(known[which])


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple) or np.ndim(value) == 1:
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(part)
