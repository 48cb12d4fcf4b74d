"""Refuse a run that is too large, before it starts."""

import shutil
from pathlib import Path

from cvstudy.errors import InputError

# Rows of records and of interval ends together.
MAX_ROWS_IN_MEMORY = 10_000_000
MAX_ROWS_SAVED = 100_000_000
# Even rows that are nearly all alike take this much on disk.
LEAST_ROW_BYTES = 10


def check_rows(rows: int, saved: bool) -> None:
    if rows > MAX_ROWS_SAVED:
        raise InputError(
            f"This study makes {rows:,} rows, and the limit is {MAX_ROWS_SAVED:,}; use fewer "
            "replicates, or split it into several studies."
        )
    if rows > MAX_ROWS_IN_MEMORY and not saved:
        raise InputError(
            f"This study makes {rows:,} rows, and the limit in memory is {MAX_ROWS_IN_MEMORY:,}; "
            "save it with out='a folder', or use fewer replicates."
        )


def check_disk(rows: int, folder: Path) -> None:
    needed, free = rows * LEAST_ROW_BYTES, shutil.disk_usage(folder.parent).free
    if needed > free:
        raise InputError(
            f"This run needs more than {needed / 1e6:,.1f} MB, and {folder} has {free / 1e6:,.1f} "
            "MB free; make room, or choose a folder on another disk."
        )
