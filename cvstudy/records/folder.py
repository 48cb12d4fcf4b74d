"""The folder that a run is saved in: whose it is, who may write to it, and how."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from cvstudy.errors import InputError, SaveError
from cvstudy.records import outputs

RECORDS_FOLDER, TABLE_INDEX = "records", Path("tables", "index.json")
# Readers of a Parquet folder pass over names that begin with "_" or ".".
MANIFEST, LOCK, UNFINISHED, OLD, DAMAGED = "_manifest.json", ".lock", ".writing", "_old", "_damaged"
SUBFOLDERS = {"records": "", "intervals": "_intervals", "tests": "_tests"}
STUDY_PREFIX = "study="
PART = re.compile(r"part-\d+-[0-9a-f]{8}\.parquet")
LITTER = {".DS_Store", ".gitignore", ".gitkeep", ".ipynb_checkpoints", "Thumbs.db", "desktop.ini"}


def records_folder(out: str | os.PathLike[str]) -> Path:
    """Return where the records of `out` go, refusing a folder that is not cvstudy's."""
    if not isinstance(out, str | os.PathLike) or out == "":
        raise InputError(f"out={out!r} is not a folder; give a path, such as 'results/ridge'.")
    folder = Path(out).expanduser().absolute()
    records = folder / RECORDS_FOLDER
    for path in (records, *records.parents):
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file, so results cannot go in it; choose a new folder.")
    if not (records / MANIFEST).exists() and (others := _other_files(folder)):
        shown = ", ".join(others[:3]) + (", ..." if len(others) > 3 else "")
        raise InputError(
            f"{folder} holds files that cvstudy did not write ({shown}), and they are never "
            "overwritten; choose a new or empty folder."
        )
    return records


@contextmanager
def locked(records: Path) -> Iterator[None]:
    """Hold the folder for one run. The system releases the lock however the process ends."""
    lock = FileLock(records / LOCK, timeout=0)
    with _saving(records):
        records.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another run is writing to {records.parent}; wait for it to end, or choose "
                "another folder."
            ) from None
    try:
        yield
    finally:
        lock.release()


def write_atomically(path: Path, data: bytes) -> None:
    """Write the whole file or none of it. Only the holder of the lock may call this."""
    unfinished = path.with_name(UNFINISHED)
    with _saving(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with unfinished.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)


def holds_rows(records: Path) -> bool:
    return any(_is_data(path.name) for path in records.glob("*"))


def set_aside(records: Path) -> Path | None:
    """Move what is saved to a new folder that `cvstudy.load` opens, and return that folder."""
    manifest = records / MANIFEST
    aside = None
    with _saving(records):
        if holds_rows(records):
            aside = next(path for i in count(1) if not (path := records / OLD / str(i)).exists())
            (aside / RECORDS_FOLDER).mkdir(parents=True)
            # Both folders keep a manifest until the last part has moved, in case of a crash.
            if manifest.exists():
                write_atomically(aside / RECORDS_FOLDER / MANIFEST, manifest.read_bytes())
            for path in list(records.iterdir()):
                if _is_data(path.name):
                    path.rename(aside / RECORDS_FOLDER / path.name)
        manifest.unlink(missing_ok=True)
    return aside


def quarantine(records: Path, part: Path) -> None:
    """Move a damaged part to where readers of the folder do not meet it."""
    with _saving(records):
        (records / DAMAGED).mkdir(exist_ok=True)
        part.replace(records / DAMAGED / f"{part.name}.damaged")


@contextmanager
def _saving(folder: Path) -> Iterator[None]:
    try:
        yield
    except SaveError:
        raise
    except OSError as error:
        raise SaveError(
            f"Could not write to {folder}: {error.strerror or error}. What was saved is intact; "
            "make room or allow writing there, and run again to go on from it."
        ) from error


def _is_data(name: str) -> bool:
    return (
        bool(PART.fullmatch(name)) or name in SUBFOLDERS.values() or name.startswith(STUDY_PREFIX)
    )


def _other_files(folder: Path) -> list[str]:
    """Return what is not cvstudy's. A folder with saved tables may also hold the user's files."""

    def names(path: Path) -> set[str]:
        children = {child.name for child in path.iterdir()} if path.exists() else set()
        return {name for name in children - LITTER if not name.startswith(outputs.PREFIX)}

    beside = set() if outputs.is_own(folder / TABLE_INDEX) else names(folder) - {RECORDS_FOLDER}
    saved = names(folder / RECORDS_FOLDER) - {LOCK, UNFINISHED, OLD, DAMAGED}
    inner = {f"{RECORDS_FOLDER}/{name}" for name in saved if not _is_data(name)}
    return sorted({name for name in beside if not outputs.is_own(folder / name)} | inner)
