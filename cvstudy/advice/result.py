"""The advice for one data set."""

import json
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cvstudy.advice.wording import as_page, as_text, coverage
from cvstudy.errors import InputError
from cvstudy.records.outputs import require_replaceable

if TYPE_CHECKING:
    from cvstudy.report import Chart


@dataclass(frozen=True, eq=False, repr=False)
class Advice:
    """`recommended` is a splitter for `cv=`, `code` remakes it, and `schemes` is the evidence."""

    recommended: Any
    scheme: str
    k: int
    repeats: int
    # The learner's family in the atlas, and the K from which the rule started.
    family: str
    starting_k: int
    code: str
    estimate: float
    # None where it is known to fail.
    interval: tuple[float, float] | None
    schemes: pd.DataFrame
    standard_error: float
    metric: str
    # Whether the estimate scores all held-out rows at once, or is the mean of the folds' scores.
    pooled: bool
    # The positive class, if there are two.
    positive: Any
    task: str
    # "independent", "groups" or "time", and the number of rows, groups or times tested.
    structure: str
    units: int
    rows: int
    # The rows that are copies of an earlier one, beyond chance.
    copies: int
    features: list[str]
    model: str
    seed: int
    # All the fits made, and those that no shortcut answered.
    fits: int
    refits: int
    # False if the time budget cut the run short.
    complete: bool
    # Signs in these data that the estimate or its interval may mislead.
    cautions: list[str]
    notes: list[str]
    subject: str = "these data"

    def __repr__(self) -> str:
        return as_text(self)

    def to_dict(self) -> dict[str, Any]:
        """Return values that JSON can hold: `recommended` is a name, and NaN is None."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        values["recommended"] = values.pop("scheme")
        values |= {"schemes": self.schemes.to_dict("records"), "coverage": coverage(self)}
        plain = json.dumps(values, default=_plain)
        return dict(json.loads(plain, parse_constant=lambda _: None))

    def plot(self) -> "Chart":
        from cvstudy.report.advice import draw_advice

        return draw_advice(
            self.schemes, self.scheme, self.interval, self.metric, self.units, self.structure
        )

    def report(self, path: str | PathLike[str]) -> Path:
        """Write the advice as one HTML file that needs no other, and return its path."""
        path = Path(path)
        check_page_path(path)
        try:
            as_page(self).write_html(path)
        except OSError as error:
            raise InputError(f"The page cannot be written ({error}); name another.") from None
        return path


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else str(value)


def check_page_path(path: Path) -> None:
    """Refuse a name that could belong to the user's data."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"The page cannot be {str(path)!r}; name a file that ends in .html.")
    require_replaceable([path])
