"""Match names as people type them, and list things in messages."""

import unicodedata
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from cvstudy.errors import InputError

# The header is looked for in this many rows at the top.
HEADER_ROWS = 50
# Not all compatibility forms: those would turn 10² into 102.
FULL_WIDTH = {0xFEE0 + code: code for code in range(ord("!"), ord("~") + 1)}
PLAIN_FORMS = FULL_WIDTH | dict.fromkeys(map(ord, "\0\u200b\ufeff"))


def tidy(text: str) -> str:
    """Remove differences that nobody can see: stray spaces, and the form of accents and widths."""
    return " ".join(unicodedata.normalize("NFC", text).translate(PLAIN_FORMS).split())


def likeness(wanted: str, name: str) -> float:
    """Return 1 for names that differ only in case and spacing, and less the more they differ."""
    return SequenceMatcher(None, tidy(wanted).casefold(), tidy(name[:200]).casefold()).ratio()


def header_among(rows: Sequence[Sequence[str]], target: str) -> int:
    """Return the first of the fullest rows among those with a cell most like the target's name.

    A title has too few cells to count, and a name that resembles nothing leaves the fullest row.
    """

    def merit(at: int) -> tuple[bool, float, int]:
        cells = [cell for cell in rows[at] if cell.strip()]
        best = max((likeness(target, cell) for cell in cells), default=0.0)
        words = sum(any(map(str.isalpha, cell)) for cell in cells)
        return len(cells) > 1, best if best > 0.7 else 0.0, len(cells) if best > 0.7 else words

    return max(range(min(len(rows), HEADER_ROWS)), key=merit)


def find(wanted: str, names: Sequence[str], option: str, what: str = "column") -> str:
    """Return the name that was meant, or refuse with the nearest ones."""
    if tidy(wanted) in names:
        return tidy(wanted)
    same = [name for name in names if tidy(name).casefold() == tidy(wanted).casefold()]
    if len(same) == 1:
        return same[0]
    nearest = sorted(names, key=lambda name: -likeness(wanted, name))
    close = [name for name in nearest[:3] if likeness(wanted, name) > 0.5]
    raise InputError(
        f"{option} {wanted!r} is not the name of a {what}; the nearest are "
        f"{listed(map(repr, close or nearest[:1]))}. All of them: {listed(map(repr, names), 30)}."
    )


def listed(items: Iterable[object], most: int = 6) -> str:
    texts = [str(item) for item in items]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def rows_named(rows: Iterable[int]) -> str:
    numbers = list(rows)
    return f"row{'s' if len(numbers) > 1 else ''} {listed(numbers)}"
