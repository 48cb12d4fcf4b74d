"""Match names as people type them, and list things in messages."""

import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from cvstudy.errors import InputError


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find(wanted: str, names: Sequence[str], option: str, what: str = "column") -> str:
    """Return the name that was meant, or refuse with the nearest ones."""
    same = [wanted] if wanted in names else [n for n in names if folded(n) == folded(wanted)]
    if len(same) == 1:
        return same[0]
    nearest = same or get_close_matches(wanted, names) or get_close_matches(wanted, names, 1, 0)
    raise InputError(
        f"{option} {wanted!r} is not the name of a {what}; the nearest are "
        f"{listed(map(repr, nearest))}. All of them: {listed(map(repr, names), 30)}."
    )


def listed(items: Iterable[object], most: int = 6) -> str:
    texts = [str(item) for item in items]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def rows_named(rows: Iterable[int]) -> str:
    numbers = list(rows)
    return f"row{'s' if len(numbers) > 1 else ''} {listed(numbers)}"
