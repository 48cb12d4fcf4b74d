"""Compilation and memory.

Each figure comes from a new process. Compiling is what a learner's first study takes with an empty
cache, beyond the same study run again; it is paid once for each installation. Memory is the peak of
a process that runs 256 replicates at n=100, p=10 and 4 at n=1000, p=50, as a worker does.
"""

import re
import tempfile
from pathlib import Path

from tests.benchmarks.harness import duration, in_fresh_process, seconds
from tests.benchmarks.shortcuts import LEARNERS, case

# Linux only. The peak that `resource` reports would include the parent process's.
STATUS = Path("/proc/self/status")


def compile_seconds(name):
    run = case(name, 100, 10).run
    return seconds(run, 2) - seconds(run, 2)


def peak_megabytes(name):
    case(name, 100, 10).run(256)
    case(name, 1000, 50).run(4)
    return int(re.search(r"VmHWM:\s+(\d+)", STATUS.read_text(encoding="utf-8"))[1]) * 1024 / 1e6


def rows(wanted):
    for name in LEARNERS:
        if wanted(name) and "refit" not in name:
            with tempfile.TemporaryDirectory() as cache:
                compiling = in_fresh_process(compile_seconds, name, NUMBA_CACHE_DIR=cache)
            row = {"learner": name, "compiling (limit 15 s)": duration(compiling)}
            if STATUS.exists():
                row["memory (limit 1,000 MB)"] = f"{in_fresh_process(peak_megabytes, name):.0f} MB"
            yield row
