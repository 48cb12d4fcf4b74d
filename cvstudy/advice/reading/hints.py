"""What a user can say about a file where it is ambiguous."""

from collections.abc import Sequence
from dataclasses import dataclass

from cvstudy.errors import require_choice


@dataclass(frozen=True)
class Hints:
    """One field for each of the command's reading options."""

    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing: Sequence[str] = ()
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            require_choice("decimal mark", self.decimal, ["point", "comma"])
