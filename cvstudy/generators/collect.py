"""Check what a user's `draw` returned, and stack it into a batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cvstudy.core.arrays import Array
from cvstudy.core.samples import Samples, class_positions
from cvstudy.errors import InputError

# The share by which a draw of test points may miss the number asked for.
ROUNDING = 0.25


def draw_about(generator: Any, n: int, rng: np.random.Generator) -> Samples:
    """Draw one sample of roughly n rows: a generator of whole groups may round the number."""
    drawn = checked_draw(generator.draw(n, rng), n, roughly=True)
    return _stacked(generator, [drawn])


def collect(generator: Any, draws: Sequence[Any], n: int) -> Samples:
    return _stacked(generator, [checked_draw(drawn, n) for drawn in draws])


def _stacked(generator: Any, checked: Sequence[tuple[Any, ...]]) -> Samples:
    tables = [drawn[0] for drawn in checked]
    # A real table may have gaps, but in a simulated array NaN is a slip.
    for table in () if generator.finite_population else tables:
        if isinstance(table, np.ndarray):
            _require_finite("X", table, "to study missing values, return X as a DataFrame")
    if len({(drawn[0].shape, len(drawn)) for drawn in checked}) > 1:
        raise InputError(
            "draw returned different columns from one call to the next; keep the features fixed, "
            "and return groups always or never."
        )
    X = np.stack(tables) if isinstance(tables[0], np.ndarray) else tables
    y = np.stack([drawn[1] for drawn in checked])
    groups = np.stack([drawn[2] for drawn in checked]) if len(checked[0]) == 3 else None
    if generator.task == "regression":
        if y.dtype.kind not in "fiub":
            raise InputError(
                f"draw returned y of type {y.dtype}, but regression needs numbers; "
                "return numbers, or use task='classification'."
            )
        return Samples(X, y.astype(np.float64), None, groups)
    classes = np.unique(np.asarray([0, 1] if generator.classes is None else generator.classes))
    try:
        return Samples(X, class_positions(y, classes), classes, groups)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"draw returned a label outside the classes {classes.tolist()} ({error}); "
            "list every label in classes=[...]."
        ) from None


def checked_draw(drawn: Any, n: int, roughly: bool = False) -> tuple[Any, ...]:
    """Return `X, y` or `X, y, groups` as arrays of n rows; a DataFrame stays as it is."""
    if not isinstance(drawn, tuple | list) or len(drawn) not in (2, 3):
        raise InputError(
            f"draw returned a {type(drawn).__name__}; it must return `X, y` or `X, y, groups`."
        )
    X: Any = drawn[0] if hasattr(drawn[0], "shape") else np.asarray(drawn[0])
    slack = ROUNDING * n if roughly else 0
    if len(X.shape) != 2 or abs(X.shape[0] - n) > slack or X.shape[1] == 0:
        raise InputError(
            f"draw({n}, rng) returned X of shape {X.shape}; it must be ({n}, features). "
            "For one feature, use X.reshape(-1, 1)."
        )
    X = X.tocsr() if sparse.issparse(X) else X
    columns = [np.asarray(column) for column in drawn[1:]]
    for name, column in zip(("y", "groups"), columns, strict=False):
        if column.shape != X.shape[:1]:
            raise InputError(
                f"draw({n}, rng) returned {name} of shape {column.shape}; it must be "
                f"{X.shape[:1]}. Return one value for each row."
            )
        _require_finite(name, column, "return a value for every row")
    return X, *columns


def _require_finite(name: str, values: Array, remedy: str) -> None:
    if (~np.isfinite(values) if values.dtype.kind == "f" else pd.isna(values)).any():
        raise InputError(
            f"draw returned NaN or infinity in {name}, which must be finite; {remedy}."
        )
