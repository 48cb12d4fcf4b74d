"""Short names for scenarios, made of the factors that tell them apart."""

from collections.abc import Iterable, Sequence

import pandas as pd

from cvstudy.report.figures.view import PANEL, present
from cvstudy.report.marks import LETTER, wrap

TABLE_MARK = "†"
_JOIN = " · "
_ORDER = ["study", "learner", "generator", "n", "metric"]


def varying(rows: pd.DataFrame, keys: Iterable[str] = PANEL) -> list[str]:
    """Return the keys that differ, without the study if the others say as much."""
    differ = [key for key in present(rows, keys) if rows[key].nunique() > 1]
    others = [key for key in differ if key != "study"]
    distinct = rows[differ].drop_duplicates()
    return others if others and not distinct.duplicated(others).any() else differ


def constant(rows: pd.DataFrame, keys: Iterable[str] = PANEL) -> list[str]:
    """Return the keys with one value. A study's name is left out: it only groups scenarios."""
    return [key for key in present(rows, keys) if key != "study" and rows[key].nunique() == 1]


def name_parts(row: pd.Series, keys: Sequence[str]) -> list[str]:
    """Return the row's value of each key as text, marking a generator that is a finite table."""
    texts = {key: str(row[key]) for key in [*_ORDER, *keys] if key in keys}
    if "n" in texts:
        texts["n"] = f"n={texts['n']}"
    if "generator" in texts and row.get("finite_population", False):
        texts["generator"] += TABLE_MARK
    return list(texts.values())


def fitted(parts: Sequence[str], inches: float, lines: int) -> str:
    """Join parts within a box. The longest are shortened first, so that none is lost."""
    packed: list[str] = []
    for part_lines, share in [(2, 1.0), *((1, tenths / 10) for tenths in range(10, 0, -1))]:
        packed = _packed([wrap(part, share * inches, part_lines) for part in parts], inches)
        if len(packed) <= lines:
            break
    return "\n".join(packed)


def _packed(parts: Sequence[str], inches: float) -> list[str]:
    lines: list[str] = []
    for part in parts:
        if lines and len(lines[-1] + _JOIN + part) * LETTER <= inches:
            lines[-1] += _JOIN + part
        else:
            lines += part.split("\n")
    return lines


def replicate_count(rows: pd.DataFrame) -> str:
    """Return "2,000 replicates", or the range where cells differ."""
    counts = rows["replicates"][rows["replicates"] > 0]
    if counts.empty:
        return "No successful replicates"
    return " to ".join(f"{n:,}" for n in sorted({counts.min(), counts.max()})) + " replicates"
