"""Time a whole study and the loop that it replaces, in processor seconds on one core."""

import os
import platform
import subprocess
import sys
import time
import warnings
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import cross_val_score

from cvstudy import Study, k_sweep
from cvstudy.fitting.costs import listings
from cvstudy.fitting.refit import uses_groups
from cvstudy.schemes.cross_validation import as_scheme

KS = (2, 5, 10, 20, 50, "loo")
# A study is grown until it takes this long, so that starting it counts for little.
STUDY_SECONDS = 1.2
# A scheme whose loop would take longer is timed on evenly spaced folds, and scaled to all.
LOOP_SECONDS = 0.25


@dataclass(frozen=True)
class Case:
    """One scenario, with the sweep over K unless other schemes are given."""

    learner: Any
    generator: Any
    n: int
    schemes: dict = field(default_factory=lambda: k_sweep(KS))
    # Scales how long each side is timed for.
    effort: float = 1.0
    settings: dict = field(default_factory=dict)

    def study(self, replicates):
        generators, learners = {"data": self.generator}, {"learner": self.learner}
        settings = self.settings | {"replicates": replicates}
        return Study(generators, learners, self.schemes, self.n, **settings)

    def run(self, replicates, n_jobs=1):
        return self.study(replicates).run(n_jobs=n_jobs, progress=False).records

    def sample(self):
        return self.study(2).sample("data", self.n, 0)

    def study_seconds(self):
        """Return the time a replicate: drawing, splitting, fitting, truth and records."""
        replicates, enough = 2, self.effort * STUDY_SECONDS
        taken = seconds(self.run, replicates)
        # The first run may have compiled, so it counts only for a slow, refitted learner.
        has_shortcut = bool(listings(self.learner))
        if taken < enough or has_shortcut:
            taken = seconds(self.run, replicates)
        if has_shortcut:
            # That run was nearly all start-up, such as the spot check's refits.
            enough = np.clip(12 * taken, enough, 3 * enough)
        while taken < enough:
            replicates = int(replicates * min(16, 1.4 * enough / taken)) + 1
            taken = seconds(self.run, replicates)
        return taken / replicates

    def loop_seconds(self):
        """Return the time that `cross_val_score` takes over one sample's schemes."""
        sample = self.sample()
        with warnings.catch_warnings(action="ignore"):
            # A first call pays for imports, which must not be scaled up with the folds.
            cross_val_score(sample.learner("learner"), sample.X, sample.y, cv=2)
            return sum(self._scheme_seconds(sample, name) for name in self.schemes)

    def _scheme_seconds(self, sample, name):
        learner, pairs = sample.learner("learner"), sample.splits(name)
        scoring = "neg_mean_squared_error" if self.generator.task == "regression" else "accuracy"

        def loop(cv):
            groups = sample.groups if uses_groups(cv) else None
            cross_val_score(learner, sample.X, sample.y, groups=groups, cv=cv, scoring=scoring)

        one = seconds(loop, pairs[:1])
        count = int(self.effort * LOOP_SECONDS / one)
        if count < 2 and one > LOOP_SECONDS / 2:
            return one * len(pairs)
        count = max(count, 2)
        if count >= len(pairs):
            return seconds(loop, getattr(as_scheme(self.schemes[name]), "cv", pairs))
        chosen = np.linspace(0, len(pairs) - 1, count).astype(int)
        return seconds(loop, [pairs[i] for i in chosen]) * len(pairs) / count


def against_loop(case, target=None):
    return speed_up("loop", case.loop_seconds(), case.study_seconds(), target)


def speed_up(rival, theirs, ours, target=None):
    """Return the cells that compare two timings, with the target and any miss."""
    ratio = theirs / ours
    cells = {rival: duration(theirs), "study": duration(ours), "speed-up": f"{figure(ratio)}×"}
    if target is not None:
        cells["target"] = f"{target:,}×" + (" (missed)" if ratio < target else "")
    return cells


def seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def in_fresh_process(function, *arguments, **environment):
    """Return the number that a module-level function gives in a new interpreter."""
    name = function.__name__
    code = f"from {function.__module__} import {name}; print({name}(*{arguments!r}))"
    root = Path(__file__).parents[2]
    output = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | environment, cwd=root, encoding="utf-8"
    )
    return float(output.splitlines()[-1])


def figure(value):
    return f"{float(f'{value:.3g}'):,g}"


def duration(time_taken):
    return f"{figure(time_taken)} s" if time_taken >= 1 else f"{figure(1000 * time_taken)} ms"


def print_section(docstring, rows):
    heading, _, notes = docstring.strip().partition("\n")
    for number, row in enumerate(rows):
        if number == 0:
            print(f"\n## {heading.rstrip('.')}\n{notes}\n")
            print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
        print("|", " | ".join(map(str, row.values())), "|", flush=True)


def hardware():
    info = Path("/proc/cpuinfo")
    lines = info.read_text(encoding="utf-8").splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn"))
    return (
        f"{names[0] if names else platform.processor()}, {os.cpu_count()} cores, "
        f"{platform.system()}; Python {platform.python_version()}, {packages}."
    )
