"""Refuse saved records that the present study would not give.

Declared parameters are compared. All else is judged by its output: every sample that a user's
generator drew is drawn again, and a spread of the saved rows is computed again.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from cvstudy.engine.design import Design
from cvstudy.engine.fingerprint import cvstudys_code
from cvstudy.engine.scenario import Scenario
from cvstudy.engine.simulate import simulate
from cvstudy.engine.source import Source, checksums
from cvstudy.errors import StaleRecordsError
from cvstudy.records.batch import CHECKSUM_TOLERANCE, Span, first_difference
from cvstudy.records.manifest import START_AFRESH, Fingerprints, Manifest, versions
from cvstudy.records.schema import OK, SCENARIO, Cell, ScenarioKey
from cvstudy.records.store import Store

# Of R replicates, √R are checked where there is a doubt, and this many times more after an edit.
AFTER_AN_EDIT = 10


def refuse_changed_names(folder: Path | None, saved: Manifest, design: Fingerprints) -> None:
    changes = []
    for kind, name, old, new in _shared_names(saved, design):
        if "parameters" not in old and (new["code"] or new["spec"].startswith("Table(")):
            raise StaleRecordsError(
                f"The records in {folder} were saved by cvstudy 0.1.0, in format 1. That cannot "
                f"show whether {kind} {name!r} has changed, so nothing can be added to them. They "
                "were left as they "
                f"are, and cvstudy.load opens them. Choose another folder, or {START_AFRESH}."
            )
        key = "parameters" if "parameters" in old else "spec"
        if old[key] != new[key]:
            label = name if kind == "setting" else f"{kind} {name!r}"
            change = f"was {old['spec']} and is now {new['spec']}"
            change = "has other parameters or data" if old["spec"] == new["spec"] else change
            changes.append(f"{label} {change}")
    if changes:
        _refuse(folder, saved, changes, "Undo the change, give what changed a new name")


def refuse_changed_numbers(
    store: Store, design: Design, names: Fingerprints, scenarios: Sequence[Scenario]
) -> None:
    if not store.parts:
        return
    upgrades = _upgrades(store.manifest)
    shared = list(_shared_names(store.manifest, names))
    edited = {(kind, name) for kind, name, old, new in shared if old.get("code", "") != new["code"]}
    spans = defaultdict(list)
    for span in (span for part in store.parts for span in part.spans):
        spans[span.scenario].append(span)
    _redraw_samples(store, design)
    extremes = _extremes(store, [one for one in scenarios if one.has_black_box])
    checks = []
    for scenario in scenarios:
        key = scenario.key
        doubt = AFTER_AN_EDIT if edited & _names(scenario.cells) else bool(upgrades)
        chosen = _spread(spans[key], doubt or scenario.has_black_box) | extremes[key]
        checks += [(scenario, span) for span in _checks(scenario, spans[key], chosen)]
    _recompute(store, checks)
    saved = _names(cell for own in spans.values() for span in own for cell in span.cells)
    in_doubt = saved & {(kind, name) for kind, name, *_ in shared} if upgrades else saved & edited
    checked = _names(cell for _, span in checks for cell in span.cells)
    if unchecked := [f"{kind} {name!r}" for kind, name in sorted(in_doubt - checked)]:
        raise StaleRecordsError(
            f"The records in {store.folder} were made by other code, and were left as they are."
            f"{_listed(upgrades)}\nThis study repeats no saved result that uses "
            f"{' or '.join(unchecked)}, "
            "so it cannot check that the numbers are the same. Put such a combination back in the "
            "study, choose another "
            f"folder, or {START_AFRESH}."
        )


def _redraw_samples(store: Store, design: Design) -> None:
    """Check every saved sample of a user's generator, also at sizes that the study leaves out."""
    names = [name for name, generator in design.generators.items() if generator.is_black_box]
    drawn: dict[tuple[str, int], dict[int, float]] = defaultdict(dict)
    for frame in _saved(store, ["generator", "n", "replicate", "checksum"]) if names else ():
        frame = frame[frame["generator"].isin(names)].dropna().drop_duplicates()
        for (name, n), rows in frame.groupby(["generator", "n"]):
            source = Source(name, design.generators[name], int(n), design.settings.seed)
            known = drawn[name, n]
            for replicate, before in zip(rows["replicate"].tolist(), rows["checksum"], strict=True):
                if replicate not in known:
                    for block in source.blocks(source.block_around(replicate)):
                        known.update(zip(block.replicates, checksums(block.samples), strict=True))
                if abs(known[replicate] - before) > CHECKSUM_TOLERANCE:
                    change = (
                        f"generator {name!r} draws another sample for replicate {replicate} at "
                        f"n={n}, so some code, data file or library has changed"
                    )
                    _refuse(store.folder, store.manifest, [change], "Undo the change")


def _extremes(store: Store, scenarios: Sequence[Scenario]) -> dict[ScenarioKey, set[int]]:
    """Find by scenario the replicates most likely to meet a rare branch: outermost, or failed."""

    def outermost(rows: pd.DataFrame) -> pd.DataFrame:
        cells = [*SCENARIO, "metric"]
        kept = [rows[rows["status"] != OK].drop_duplicates([*SCENARIO, "status"]).head(20)]
        for column in ("estimate", "truth"):
            ranked = rows.dropna(subset=column).sort_values([column, "replicate"])
            kept += [ranked.drop_duplicates(cells, keep=end) for end in ("first", "last")]
        return pd.concat(kept)

    found: dict[ScenarioKey, set[int]] = defaultdict(set)
    columns = [*SCENARIO, "metric", "replicate", "estimate", "truth", "status"]
    if parts := [outermost(frame) for frame in (_saved(store, columns) if scenarios else ())]:
        rows = outermost(pd.concat(parts)).groupby(SCENARIO)["replicate"].agg(set)
        found.update({key: rows.get(key, set()) for key in (s.key for s in scenarios)})
    return found


def _saved(store: Store, columns: list[str]) -> Iterator[pd.DataFrame]:
    parts = (part for part in store.parts if part.table == "records")
    return (part.rows(None).select(columns).to_pandas() for part in parts)


def _spread(spans: Sequence[Span], doubt: int) -> set[int]:
    """Return each cell's first replicate, and doubt·√R that are evenly spaced."""
    latest_first = sorted(spans, key=lambda span: -span.replicates.start)
    first = {cell: span.replicates.start for span in latest_first for cell in span.cells}
    stop = max((span.replicates.stop for span in spans), default=0)
    count = min(stop, doubt * math.isqrt(stop))
    return {*first.values(), *np.linspace(0, stop - 1, count).round().astype(int).tolist()}


def _checks(scenario: Scenario, spans: Sequence[Span], replicates: set[int]) -> Iterator[Span]:
    """Yield the saved cells that the study asks for, with shortcuts on or off as they were.

    Where it asks only for other schemes, the first of those still gives the truth to compare.
    """
    for replicate in sorted(replicates):
        saved: dict[bool, set[Cell]] = defaultdict(set)
        for span in spans:
            if replicate in span.replicates:
                saved[span.shortcuts].update(span.cells)
        for shortcuts, own in saved.items():
            cells = [cell for cell in scenario.cells if cell in own]
            metrics = {cell.metric for cell in own} - {cell.metric for cell in cells}
            cheapest = min(scenario.fits, key=scenario.fits.__getitem__)
            cells += [scenario.cells[0]._replace(scheme=cheapest, metric=one) for one in metrics]
            if cells := [cell for cell in scenario.cells if cell in cells]:
                yield Span(tuple(cells), range(replicate, replicate + 1), shortcuts)


def _recompute(store: Store, checks: Sequence[tuple[Scenario, Span]]) -> None:
    saved = store.rows_at((span.scenario, span.replicates.start) for _, span in checks)
    prepared = cache(Scenario.prepared)
    for asked, span in checks:
        scenario = asked if asked.shortcuts == span.shortcuts else prepared(asked, span.shortcuts)
        before = saved[span.scenario, span.replicates.start]
        if difference := first_difference(before, simulate(scenario, span).rows()):
            change = (
                f"replicate {span.replicates.start} of {scenario.label} {difference}, so some "
                "code, data file or library has changed, or draws random numbers without a seed"
            )
            _refuse(store.folder, store.manifest, [change], "Undo the change")


def _shared_names(
    saved: Manifest, design: Fingerprints
) -> Iterator[tuple[str, str, dict[str, str], dict[str, str]]]:
    for kind, named in saved.design.items():
        yield from (
            (kind, k, old, design[kind][k]) for k, old in named.items() if k in design[kind]
        )


def _names(cells: Iterable[Cell]) -> set[tuple[str, str]]:
    named = (pair for cell in set(cells) for pair in cell._asdict().items())
    return {
        (kind.replace("rival", "learner"), name) for kind, name in named if kind != "n" and name
    }


def _upgrades(saved: Manifest) -> list[str]:
    """Say what differs from any earlier run, since each of them left rows."""
    now = {**versions(), "cvstudy's code": cvstudys_code()}
    before = [
        pair for run in saved.runs for pair in (run["versions"] | run.get("code", {})).items()
    ]
    return [
        f"{name} was {old} and is now {now[name]}"
        for name, old in dict.fromkeys(before)
        if now.get(name, old) != old
    ]


def _listed(changes: Sequence[str]) -> str:
    return "".join(f"\n  - {change}" for change in changes)


def _refuse(folder: Path | None, saved: Manifest, changes: list[str], remedy: str) -> NoReturn:
    raise StaleRecordsError(
        f"The records in {folder} are of another study, and were left as they are:"
        f"{_listed([*changes, *_upgrades(saved)])}\n"
        f"{remedy}, choose another folder, or {START_AFRESH}."
    )
