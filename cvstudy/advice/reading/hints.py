"""What a user can say about a file where it is ambiguous."""

from collections.abc import Sequence
from dataclasses import dataclass

from cvstudy.errors import require_choice

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}


@dataclass(frozen=True)
class Hints:
    """One field for each of the command's reading options."""

    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    missing: Sequence[str] = ()
    drop_row: Sequence[int] = ()
    keep_row: Sequence[int] = ()
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    first_year: int | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        require_choice("separator", self.separator or "tab", SEPARATORS)
        require_choice("decimal mark", self.decimal or "point", ["point", "comma"])
        require_choice("date order", self.date_order or "ymd", ["dmy", "mdy", "ymd"])
