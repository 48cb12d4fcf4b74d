"""Two workers against one.

Wall-clock time of a whole study once the workers have started; it needs two idle cores.
"""

import time

from tests.benchmarks.harness import duration
from tests.benchmarks.shortcuts import case

# Enough for about four seconds on one worker.
REPLICATES = {"ridge": 32_768, "tree (refit)": 16}
TARGET = 1.7


def wall_seconds(one, replicates, n_jobs):
    start = time.perf_counter()
    one.run(replicates, n_jobs)
    return time.perf_counter() - start


def rows(wanted):
    for name, replicates in REPLICATES.items():
        if wanted(name):
            study = case(name, 100, 10)
            study.run(replicates // 2, n_jobs=2)
            one, two = (wall_seconds(study, replicates, n_jobs) for n_jobs in (1, 2))
            yield {
                "learner": name,
                "one worker": duration(one),
                "two workers": duration(two),
                "speed-up": f"{one / two:.2f}×",
                "target": f"{TARGET}×" + (" (missed)" if one / two < TARGET else ""),
            }
