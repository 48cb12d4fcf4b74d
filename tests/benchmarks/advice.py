"""`cvstudy advise`, from the file to the page.

Processor time on one core, after compilation and imports, for a CSV file with 17 numeric and 3
categorical features. A run that is not complete was cut short by its budget of 120 s.
"""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from cvstudy.advice.command import advise_command
from cvstudy.advice.models import MODELS
from tests.benchmarks.harness import duration, seconds

SIZES = (1000, 10_000)


def save_table(path, n, task):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n, 17)).round(4)).add_prefix("x")
    response = table.sum(axis=1) / 4 + rng.normal(size=n)
    for name, levels in {"sex": "FM", "site": "ABCD", "grade": "PQRSTU"}.items():
        table[name] = rng.choice(list(levels), n)
    table["y"] = response if task == "regression" else np.where(response > 0, "yes", "no")
    table.to_csv(path, index=False)


def timed(model, task, n):
    with TemporaryDirectory() as folder:
        data, page, printed = Path(folder, "data.csv"), Path(folder, "page.html"), io.StringIO()
        save_table(data, n, task)
        with redirect_stdout(printed), redirect_stderr(io.StringIO()):
            taken = seconds(lambda: advise_command(data, "y", model, out=page, as_json=True))
    return taken, json.loads(printed.getvalue())


def rows(wanted):
    for task, models in MODELS.items():
        for model in models:
            sizes = [n for n in SIZES if wanted(f"{model}, {task}, {n:,} rows")]
            if sizes:
                timed(model, task, 300)
            for n in sizes:
                taken, advice = timed(model, task, n)
                yield {
                    "case": f"{model}, {task}, {n:,} rows",
                    "time": duration(taken),
                    **{key: advice[key] for key in ("fits", "refits", "complete", "recommended")},
                }
