"""Check what a user's `draw` returned, and stack it into a batch."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cvstudy.core.arrays import Array
from cvstudy.core.black_box import isolated
from cvstudy.core.limits import MAX_SAMPLE_VALUES, MAX_TEST_VALUES, require_room
from cvstudy.core.samples import Samples, class_positions, copied
from cvstudy.errors import InputError
from cvstudy.generators.parameters import brief

# The share by which a draw of test points may miss the number asked for.
ROUNDING = 0.25
# A draw of this many rows shows how wide a larger one would be.
FEW_ROWS = 60
FEWER = "use fewer rows or features"


def require_sample_fits(generator: Any, n: int) -> None:
    """Refuse a sample that is too large, before it is drawn."""
    p = getattr(generator, "p", None)
    if not isinstance(p, int):
        p = values_a_row(generator.draw) if n > FEW_ROWS else 1
    require_room(f"A sample of n={n:,} rows", n * p, MAX_SAMPLE_VALUES, FEWER)


def values_a_row(draw: Callable[..., Any]) -> float:
    """Count the values in a row of a small draw; of a sparse one, those that it stores."""
    # A draw may refuse so few rows. If it is faulty, the real one will say how.
    with isolated(0), warnings.catch_warnings(action="ignore"), suppress(Exception):
        X = draw(FEW_ROWS, np.random.default_rng(0))[0]
        return max(1.0, np.size(X) / FEW_ROWS)
    return 1.0


def draw_about(generator: Any, n: int, rng: np.random.Generator) -> Samples:
    """Draw one sample of roughly n rows: a generator of whole groups may round the number."""
    drawn = checked_draw(generator.draw(n, rng), n, roughly=True)
    return _stacked(generator, [drawn])


def collect(generator: Any, draws: Iterable[Any], n: int) -> Samples:
    """Copy each draw before the next is made, since they may share one array."""
    return _stacked(generator, [checked_draw(drawn, n) for drawn in draws])


def _stacked(generator: Any, checked: Sequence[tuple[Any, ...]]) -> Samples:
    tables = [drawn[0] for drawn in checked]
    # A real table may have gaps, but in a simulated array NaN is a slip.
    for table in tables:
        if isinstance(table, np.ndarray) and not generator.is_table:
            _require_finite("X", table, "to study missing values, return X as a DataFrame")
        require_same_columns(tables[0], table)
    if len(set(map(len, checked))) > 1:
        raise InputError("draw returned groups in some calls only; return them always or never.")
    # Stacking would give one sample the type of the others in its batch.
    are_alike = all(isinstance(one, np.ndarray) and one.dtype == tables[0].dtype for one in tables)
    X = np.stack(tables) if are_alike else tables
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


def require_same_columns(one: Any, other: Any) -> None:
    """A model reads columns by position, so each must mean the same in every draw."""
    first, later = (list(getattr(X, "columns", ())) or X.shape[1] for X in (one, other))
    if first != later:
        raise InputError(
            f"draw returned different columns from one call to the next ({brief(first)}, then "
            f"{brief(later)}); give the same columns in the same order every time."
        )


def checked_draw(drawn: Any, n: int, roughly: bool = False) -> tuple[Any, ...]:
    """Return copies of `X, y` or `X, y, groups` as arrays of n rows; a DataFrame stays one."""
    if not isinstance(drawn, tuple | list) or len(drawn) not in (2, 3):
        raise InputError(
            f"draw returned a {type(drawn).__name__}; it must return `X, y` or `X, y, groups`."
        )
    X: Any = drawn[0] if hasattr(drawn[0], "shape") else np.array(drawn[0])
    slack = ROUNDING * n if roughly else 0
    if len(X.shape) != 2 or abs(X.shape[0] - n) > slack or X.shape[1] == 0:
        raise InputError(
            f"draw({n}, rng) returned X of shape {X.shape}; it must be ({n}, features). "
            "For one feature, use X.reshape(-1, 1)."
        )
    most = MAX_TEST_VALUES if roughly else MAX_SAMPLE_VALUES
    require_room(f"The X from draw({n}, rng)", getattr(X, "size", 0), most, FEWER)
    X = X.tocsr(copy=True) if sparse.issparse(X) else copied(X)
    columns = [np.asarray(column) for column in drawn[1:]]
    for name, column in zip(("y", "groups"), columns, strict=False):
        if column.shape != X.shape[:1]:
            raise InputError(
                f"draw({n}, rng) returned {name} of shape {column.shape}; it must be "
                f"{X.shape[:1]}. Return one value for each row."
            )
        _require_finite(name, column, "return a value for every row")
    return X, *map(np.array, columns)


def _require_finite(name: str, values: Array, remedy: str) -> None:
    if (~np.isfinite(values) if values.dtype.kind == "f" else pd.isna(values)).any():
        raise InputError(
            f"draw returned NaN or infinity in {name}, which must be finite; {remedy}."
        )
