"""Writing tables, figures and pages, without ever losing a file that cvstudy did not write.

Each folder has a ledger of the checksums of the files that were written there. A file may be
replaced or removed only while it still has its checksum.
"""

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from filelock import SoftFileLock, Timeout

from cvstudy.errors import InputError
from cvstudy.records import unlisted

# Every name that this module gives to a file of its own begins so.
PREFIX = ".cvstudy"
LEDGER, LOCK, COPIES = f"{PREFIX}.json", f"{PREFIX}.lock", f"{PREFIX}-replaced"
LOCK_SECONDS = 10

# Each file's new content, or None for one that is outdated.
Files: TypeAlias = Mapping[Path, bytes | None]


def write_files(files: Files) -> None:
    """Write all the files, or refuse before the first. An outdated one goes only if it is ours."""
    new = {path: data for path, data in files.items() if data is not None}
    require_replaceable(path for path, data in new.items() if not _holds(path, data))
    outdated = [path for path in files if path not in new and is_own(path)]
    old = {path: [_checksum(path.read_bytes())] for path in (*new, *outdated) if path.is_file()}
    final = {path: [_checksum(data)] for path, data in new.items()}
    _keep_copies([path for path in old if old[path] != final.get(path) and not _listed(path)])
    try:
        for path, data in new.items():
            _stage(path, data)
        # With both checksums listed, a crash leaves every file recognisable.
        _record({path: old.get(path, []) + final.get(path, []) for path in old | final})
        for path in outdated:
            path.unlink()
        for path in new:
            _staged(path).replace(path)
    finally:
        for path in new:
            _staged(path).unlink(missing_ok=True)
    _record(final | {path: [] for path in outdated})


def require_replaceable(paths: Iterable[Path]) -> None:
    """Refuse if writing any of these would destroy something that cvstudy did not write."""
    paths = list(paths)
    for folder in dict.fromkeys(folder for path in paths for folder in path.parents):
        if _is_taken(folder) and not folder.is_dir():
            raise InputError(f"{folder} is a file, and a folder is needed; choose another place.")
    if others := [str(path) for path in paths if _is_taken(path) and not is_own(path)]:
        these, them = ("this file", "it") if len(others) == 1 else ("these files", "them")
        raise InputError(
            f"Nothing was written, because cvstudy has no record of writing {these}, or someone "
            f"has changed {them} since: {', '.join(others)}. Move or delete {them}, or write "
            "somewhere else."
        )


def is_own(path: Path) -> bool:
    """Say whether this is a file that cvstudy wrote, and that is not known to have changed."""
    if path.is_symlink() or not path.is_file():
        return False
    if checksums := _listed(path):
        data = path.read_bytes()
        return _checksum(data) in checksums or hashlib.sha256(data).hexdigest() in checksums
    return unlisted.looks_own(path)


def _is_taken(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def _holds(path: Path, data: bytes) -> bool:
    is_like = path.is_file() and not path.is_symlink() and path.stat().st_size == len(data)
    return is_like and path.read_bytes() == data


def _checksum(data: bytes) -> str:
    # git may change the line endings of a clone.
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def _listed(path: Path) -> list[str]:
    """Return a file's recorded checksums: one, or two while it is being replaced."""
    ledger, of_figures = (_ledger(path.parent / name) for name in (LEDGER, unlisted.FIGURE_LEDGER))
    return (of_figures | ledger).get(path.name, "").split()


def _ledger(path: Path) -> dict[str, str]:
    return {name: str(checksums) for name, checksums in unlisted.read_json(path).items()}


def _record(checksums: Mapping[Path, list[str]]) -> None:
    by_folder: dict[Path, dict[str, str]] = defaultdict(dict)
    for path, own in checksums.items():
        by_folder[path.parent][path.name] = " ".join(own)
    for folder, changes in by_folder.items():
        ledger = folder / LEDGER
        try:
            # Several scripts may export to one folder at once.
            with SoftFileLock(folder / LOCK, timeout=LOCK_SECONDS):
                entries = {name: own for name, own in (_ledger(ledger) | changes).items() if own}
                _stage(ledger, f"{json.dumps(entries, indent=1, sort_keys=True)}\n".encode())
                _staged(ledger).replace(ledger)
        except Timeout:
            raise InputError(
                f"Another program is writing to {folder}; if none is, delete {folder / LOCK}."
            ) from None


def _staged(path: Path) -> Path:
    return path.with_name(f"{PREFIX}-{_checksum(ascii(path.name).encode())[:16]}.part")


def _stage(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    _staged(path).unlink(missing_ok=True)
    _staged(path).write_bytes(data)


def _keep_copies(paths: list[Path]) -> None:
    """Copy files that are known only by their look, since someone may have edited them."""
    for path in paths:
        data = path.read_bytes()
        copy = path.parent / COPIES / f"{path.stem}-{_checksum(data)[:8]}{path.suffix}"
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(data)
    if paths:
        logging.getLogger("cvstudy").warning(
            "cvstudy cannot tell whether you edited some of the files that it is replacing, so it "
            "kept copies in %s. Delete those if you do not need them.",
            ", ".join(dict.fromkeys(str(path.parent / COPIES) for path in paths)),
        )
