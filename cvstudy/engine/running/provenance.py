"""What a run notes about itself, so that a later one can tell a change without recomputing it."""

import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import cvstudy
from cvstudy.engine.design import Design
from cvstudy.engine.running.fingerprint import digest, packages_behind
from cvstudy.engine.source import Source
from cvstudy.records.manifest import Row, versions

# The parts of cvstudy on which the records depend.
COMPUTING = (
    *("core", "engine", "fitting", "generators"),
    *("intervals", "learners", "metrics", "schemes"),
)


def provenance(design: Design) -> Row:
    n = min(design.sizes)
    samples = {name: {"n": n, "sums": sample_sums(design, name, n)} for name in design.generators}
    return {"code": code_versions(design), "samples": samples}


def code_versions(design: Design) -> dict[str, str]:
    """Return what `versions` leaves out: the design's other libraries, and an edited checkout."""
    packages = packages_behind([design.learners, design.schemes, design.metrics])
    found = {
        name: getattr(sys.modules.get(name), "__version__", None)
        for name in sorted(packages - {"sklearn", *versions(), *sys.stdlib_module_names})
    }
    stated = {name: version for name, version in found.items() if isinstance(version, str)}
    return stated | {"cvstudy's code": _own_code()}


def sample_sums(design: Design, generator: str, n: int) -> list[float]:
    """Sum up a first sample in numbers that, unlike a digest, survive a machine's rounding."""
    source = Source(generator, design.generators[generator], n, design.settings.seed)
    sample = source.replicate(0).samples
    X = sample.X[0]
    return [*_sums(X.tocsr().data if sparse.issparse(X) else X), *_sums(sample.y)]


def _sums(table: Any) -> list[float]:
    """Weight by position, so that order counts, and keep the signs apart, so that none cancels."""
    numbers = pd.DataFrame(table).select_dtypes("number", exclude=["timedelta", "complex"])
    values = numbers.astype(np.float64).to_numpy().ravel()
    weighted = np.where(np.isfinite(values), values, 0.0) * np.linspace(1, 2, len(values))
    return [float(weighted[weighted > 0].sum()), float(weighted[weighted < 0].sum())]


@cache
def _own_code() -> str:
    root = Path(cvstudy.__file__).parent
    files = [file for package in COMPUTING for file in (root / package).rglob("*.py")]
    return digest(sorted(file.read_text(encoding="utf-8") for file in files))[:12]
