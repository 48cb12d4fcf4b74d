"""The JSON file that says what a folder's records mean and where they came from."""

import json
import platform
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias
from uuid import uuid4

import pandas as pd

from cvstudy.errors import InputError, StaleRecordsError
from cvstudy.records.batch import Row
from cvstudy.records.factors import PARTS
from cvstudy.records.folder import MANIFEST, write_atomically
from cvstudy.records.schema import SCENARIO

FORMAT = 2
LIBRARIES = ("cvstudy", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy")
TABLE_KEYS = {"scenarios": SCENARIO, "schemes": ["scheme"], "metrics": ["metric"]}
START_AFRESH = (
    "pass fresh=True (--fresh on the command line) to set the saved records aside and start again"
)

# By kind ("learner", "setting", ...) and name: a readable "spec", and digests of its "parameters"
# and of any "code" of the user's. Format 1 had neither digest.
Fingerprints: TypeAlias = dict[str, dict[str, dict[str, str]]]


@dataclass(frozen=True)
class Manifest:
    design: Fingerprints = field(default_factory=dict)
    # The values of each key column, in the order that tables list them.
    order: dict[str, list[Any]] = field(default_factory=dict)
    # The rows of a `Recording`'s side tables.
    tables: dict[str, list[Row]] = field(default_factory=dict)
    # A folder of stacked studies lists them, and each has a subfolder with its own manifest.
    studies: list[str] = field(default_factory=list)
    # When, with which libraries and at which commit rows were added.
    runs: list[Row] = field(default_factory=list)
    # Whether the last run that added rows came to its end, and the files that there were then.
    finished: bool = False
    parts: list[str] = field(default_factory=list)
    id: str = field(default_factory=lambda: uuid4().hex)

    def extended(self, new: "Manifest") -> "Manifest":
        """Add the names of another design, in which shared names mean the same."""
        if not self.tables:
            return replace(new, id=self.id)
        order = {key: union(self.order.get(key, []), values) for key, values in new.order.items()}
        tables = {
            name: _rows_in_order([*self.tables[name], *new.tables[name]], keys, order)
            for name, keys in TABLE_KEYS.items()
        }
        factors = [*self.tables.get("factors", []), *new.tables.get("factors", [])]
        latest = {(PARTS.index(r["part"]), order[r["part"]].index(r["name"])): r for r in factors}
        tables["factors"] = [latest[rank] for rank in sorted(latest)]
        old, settings = self.tables["settings"][0], dict(new.tables["settings"][0])
        settings |= {"alpha": old["alpha"]} if "alpha" in old.keys() - settings else {}
        settings["replicates"] = max(old["replicates"], settings["replicates"])
        if self.order["interval"]:
            settings["level"] = old["level"]
        design = {kind: self.design.get(kind, {}) | named for kind, named in new.design.items()}
        return replace(self, design=design, order=order, tables=tables | {"settings": [settings]})

    def frames(self) -> dict[str, pd.DataFrame]:
        frames = {name: pd.DataFrame(rows) for name, rows in self.tables.items() if rows}
        # Metrics that 0.1.0 saved have no ideal value.
        ideal = [row.get("ideal") for row in self.tables["metrics"]]
        frames["metrics"]["ideal"] = pd.Series(ideal, dtype="float64")
        frames["schemes"]["family"] = _sweeps(frames["schemes"])
        return frames

    def write(self, records: Path) -> None:
        text = json.dumps({"format": FORMAT, **vars(self)}, indent=1, default=_plain)
        write_atomically(records / MANIFEST, f"{text}\n".encode())


def read_manifest(records: Path) -> Manifest | None:
    path = records / MANIFEST
    if not path.is_file():
        return None
    try:
        found = json.loads(path.read_bytes())
        if found["format"] <= FORMAT:
            for scenario in found["tables"].get("scenarios", []):
                scenario.setdefault("population_rows", _population_rows(scenario))
            return Manifest(**{one.name: found[one.name] for one in fields(Manifest)})
    except (ValueError, KeyError, TypeError):
        raise StaleRecordsError(
            f"{path} is damaged, so what its records mean is unknown; restore it, or run the "
            f"study and {START_AFRESH}."
        ) from None
    raise InputError(
        f"{records} is saved in format {found['format']}, and cvstudy {version('cvstudy')} reads "
        f"formats up to {FORMAT}; upgrade cvstudy."
    )


def this_run() -> Row:
    started = datetime.now(UTC).isoformat(timespec="seconds")
    return {"started": started, "versions": versions(), "git_commit": _git_commit()}


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def union(old: Sequence[Any], new: Sequence[Any]) -> list[Any]:
    """Return the values of both, in the new order if that has them all."""
    return list(new) if set(old) <= set(new) else list(dict.fromkeys([*old, *new]))


def _rows_in_order(rows: list[Row], keys: list[str], order: Mapping[str, list[Any]]) -> list[Row]:
    latest = {tuple(order[key].index(row[key]) for key in keys): row for row in rows}
    return [latest[rank] for rank in sorted(latest)]


def _sweeps(schemes: pd.DataFrame) -> pd.Series:
    """Return the families, where leave-one-out ends another sweep if there is no plain K-fold."""
    family, is_loo = schemes["family"], schemes["spec"] == "LeaveOneOut()"
    sweeps = family[~is_loo & family.str.fullmatch(r"(\d+x )?(stratified )?K-fold")]
    if sweeps.empty or "K-fold" in set(sweeps):
        return family
    return family.mask(is_loo, max(sweeps, key=list(sweeps).count))


def _population_rows(scenario: Row) -> int:
    """Return a table's rows from its description, the only place where 0.1.0 saved them."""
    found = re.match(r"Table\(([\d,]+) rows", scenario["generator_spec"])
    return int(found[1].replace(",", "")) if found and scenario["finite_population"] else 0


def _plain(number: Any) -> Any:
    return number.item()


def _git_commit() -> str | None:
    command = ["git", "rev-parse", "--verify", "--quiet", "HEAD"]
    try:
        answer = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=5)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return answer.stdout.strip() or None
