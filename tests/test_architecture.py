"""Imports go one way, and the command line starts without the heavy libraries."""

import ast
import subprocess
import sys
from pathlib import Path

import cvstudy

PACKAGE = Path(cvstudy.__file__).parent
# A package may import those before it.
LAYERS = [
    *("errors", "core", "metrics", "fitting", "learners", "generators", "schemes", "intervals"),
    *("records", "engine", "analysis", "report", "results", "study", "cross_val", "advice", "cli"),
]
READ_ONLY_RECORDS = {"analysis", "report"}
SIMULATING = {"fitting", "generators", "schemes", "intervals", "engine", "sklearn"}


def imports():
    """Yield the layer of each file, and each layer or outside library that it imports."""
    for path in PACKAGE.rglob("*.py"):
        layer = Path(path.relative_to(PACKAGE).parts[0]).stem
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module] if isinstance(node, ast.ImportFrom) else []
            for name in names:
                if not layer.startswith("__") and "starter" not in path.name:
                    yield layer, name.removeprefix("cvstudy.").split(".")[0]


def test_imports_go_one_way():
    pairs = {pair for pair in imports() if pair[1] in LAYERS}
    assert {(a, b) for a, b in pairs if LAYERS.index(b) > LAYERS.index(a)} == set()


def test_only_the_report_draws_and_nothing_after_the_records_fits():
    pairs = set(imports())
    assert {layer for layer, name in pairs if name == "matplotlib"} == {"report"}
    assert {(a, b) for a, b in pairs if a in READ_ONLY_RECORDS and b in SIMULATING} == set()


def test_the_command_line_loads_no_heavy_library():
    check = "import sys, cvstudy.cli; assert not {'numpy', 'pandas', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
