"""Figures and reports.

Processor time on one core, from tables already computed. A figure is drawn, then saved as PNG, PDF
and CSV. The size is that of every file written.
"""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.linear_model import LinearRegression, Ridge

from cvstudy import Study, k_sweep
from cvstudy.generators import Linear
from cvstudy.report import save_figure
from tests.benchmarks.harness import duration, seconds


@cache
def results_of(scenarios):
    generators = {f"p={p}": Linear(p) for p in range(2, 2 + scenarios // 4)}
    learners = {"least squares": LinearRegression(), "ridge": Ridge(10)}
    study = Study(generators, learners, k_sweep([2, 3, 5, 10, "loo"]), [50, 100], replicates=500)
    results = study.run(n_jobs=1, progress=False)
    dict(results.tables)
    return results


JOBS = {
    "tradeoff": lambda results, folder: save_figure(results.plot.tradeoff(), folder, "figure"),
    "forest": lambda results, folder: save_figure(results.plot.variance_ratios(), folder, "figure"),
    "report": lambda results, folder: results.report(folder),
}


def rows(wanted):
    for scenarios in (4, 40):
        for job, write in JOBS.items():
            if wanted(name := f"{job}, {scenarios} scenarios"):
                with TemporaryDirectory() as folder:
                    taken = seconds(write, results_of(scenarios), folder)
                    size = sum(path.stat().st_size for path in Path(folder).rglob("*.*"))
                yield {"job": name, "time": duration(taken), "size": f"{size / 1000:,.0f} kB"}
