"""Long runs of the ridge sweep, and two workers against one.

Wall-clock times, which need idle cores; imports, compilation and starting the workers are left
out. The driver's peak memory is that of a new process, measured before any record is read back.
The environment variable LONG_RUN sets the largest number of replicates, by default a million.
"""

import os
import resource
import sys
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.linear_model import Ridge
from sklearn.tree import ExtraTreeRegressor

from cvstudy import k_sweep
from cvstudy.generators import Linear
from tests.benchmarks.harness import Case, duration, figure, in_fresh_process

LONG = int(os.environ.get("LONG_RUN", "1000000"))
TENTH = LONG // 10
RIDGE = Case(Ridge(), Linear(p=10), 100)
TREE = Case(ExtraTreeRegressor(), Linear(p=10), 100, k_sweep([2, 5, 10]))


def wall_seconds(case, replicates, n_jobs, out=None):
    start = time.perf_counter()
    case.study(replicates).run(n_jobs, out, progress=False)
    return time.perf_counter() - start


def saved_seconds(case, replicates, n_jobs):
    wall_seconds(case, 50, n_jobs)
    with TemporaryDirectory() as out:
        return wall_seconds(case, replicates, n_jobs, out)


def peak_megabytes(replicates, out):
    saved_seconds(RIDGE, 50, 2)
    Path(out, "seconds").write_text(str(wall_seconds(RIDGE, replicates, 2, Path(out, "run"))))
    # On Linux, ru_maxrss would include the peak of the process that started this one.
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


@cache
def long_run():
    with TemporaryDirectory() as out:
        memory = in_fresh_process(peak_megabytes, LONG, out)
        seconds = float(Path(out, "seconds").read_text())
        wall_seconds(RIDGE, 50, 1)
        again = wall_seconds(RIDGE, LONG, 2, Path(out, "run"))
        size = sum(path.stat().st_size for path in Path(out).rglob("*.parquet")) / 1e6
    return {"memory": memory, "seconds": seconds, "again": again, "size": size}


def memory():
    run = long_run()
    found = f"{figure(run['memory'])} MB, saving {figure(run['size'])} MB"
    return found, "under 1,000 MB", run["memory"] < 1000


def growth():
    long, short = long_run()["seconds"], saved_seconds(RIDGE, TENTH, 2)
    found = f"{figure(long / short)}× ({duration(long)} and {duration(short)})"
    return found, "about 10×", long / short < 12


def again():
    return duration(long_run()["again"]), "seconds", long_run()["again"] < 10


def saving():
    saved, unsaved = saved_seconds(RIDGE, TENTH, 1), wall_seconds(RIDGE, TENTH, 1)
    found = f"{saved / unsaved - 1:+.0%} ({duration(saved)} and {duration(unsaved)})"
    return found, "under +20%", saved < 1.2 * unsaved


def two_workers(case, replicates):
    one, two = (saved_seconds(case, replicates, n_jobs) for n_jobs in (1, 2))
    return f"{figure(one / two)}× ({duration(one)} and {duration(two)})", "1.7×", one > 1.7 * two


def rows(wanted):
    ridges, trees = 2 * TENTH, max(2, LONG // 500)
    measures = {
        f"driver's memory, {LONG:,} replicates": memory,
        f"time, {LONG:,} against {TENTH:,} replicates": growth,
        f"running the finished {LONG:,} again": again,
        f"saving against keeping in memory, {TENTH:,} replicates": saving,
        f"two workers, ridge, {ridges:,} replicates": lambda: two_workers(RIDGE, ridges),
        f"two workers, refitted trees, {trees:,} replicates": lambda: two_workers(TREE, trees),
    }
    for name, measure in measures.items():
        if wanted(name):
            found, target, is_met = measure()
            yield {"case": name, "found": found, "target": target + ("" if is_met else " (missed)")}
