"""Imports go one way, in no circle, and the heavy libraries load only when they are needed."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

import cvstudy

PACKAGE = Path(cvstudy.__file__).parent
# A package may import those before it.
LAYERS = [
    *("errors", "core", "metrics", "fitting", "learners", "generators", "schemes", "intervals"),
    *("records", "engine", "analysis", "report", "results", "study", "cross_val", "advice", "cli"),
]
READ_ONLY_RECORDS = {"analysis", "report"}
SIMULATING = {"fitting", "generators", "schemes", "intervals", "engine", "sklearn"}
# These only give users names, or show them how to use those.
FOR_USERS = {"cvstudy", "cvstudy.__main__", "cvstudy.analysis.tables", "cvstudy.cli.starter"}
FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def statements(node, for_types):
    if isinstance(node, ast.If) and "TYPE_CHECKING" in ast.unparse(node.test) and not for_types:
        children = node.orelse
    else:
        children = ast.iter_child_nodes(node)
    for child in children:
        yield child
        yield from statements(child, for_types)


def homes(module, name):
    """Return the modules that `from module import name` runs."""
    if f"{module}.{name}" in FILES:
        return {f"{module}.{name}"}
    if module in FILES and FILES[module].name == "__init__.py":
        # A package may load a name's module on first use.
        home = getattr(getattr(import_module(module), name), "__module__", None)
        return {module, home} & set(FILES)
    return {module}


def imports(source, package, for_types=True):
    """Return the modules that some code imports, at any depth."""
    found = set()
    for node in statements(ast.parse(source), for_types):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            found = found.union(*(homes(module, alias.name) for alias in node.names))
    return found


def graph(for_types):
    def of(module, path):
        package = module if path.name == "__init__.py" else module.rpartition(".")[0]
        return imports(path.read_text(encoding="utf-8"), package, for_types) - {module}

    return {module: of(module, path) for module, path in FILES.items()}


def layer_pairs():
    """Return the layer of each file with each layer or outside library that it imports."""
    return {
        tuple(name.removeprefix("cvstudy.").split(".")[0] for name in (module, other))
        for module, others in graph(for_types=True).items()
        for other in others
        if module not in FOR_USERS
    }


@pytest.mark.parametrize(
    ("source", "seen"),
    [
        ("from cvstudy import results", {"cvstudy.results"}),
        ("from cvstudy import Study", {"cvstudy", "cvstudy.study"}),
        ("def f():\n    from ..results import load", {"cvstudy.results"}),
        ("if TYPE_CHECKING:\n    import cvstudy.study", set()),
    ],
)
def test_every_form_of_import_is_seen(source, seen):
    assert imports(source, "cvstudy.core", for_types=False) == seen


def test_imports_go_one_way():
    pairs = {pair for pair in layer_pairs() if pair[1] in LAYERS}
    assert {(a, b) for a, b in pairs if LAYERS.index(b) > LAYERS.index(a)} == set()


def test_no_modules_import_each_other_in_a_circle():
    try:
        TopologicalSorter(graph(for_types=False)).prepare()
    except CycleError as circle:
        pytest.fail(" imports ".join(reversed(circle.args[1])))


def test_only_the_report_draws_and_nothing_after_the_records_fits():
    pairs = layer_pairs()
    assert {layer for layer, name in pairs if name == "matplotlib"} == {"report"}
    assert {(a, b) for a, b in pairs if a in READ_ONLY_RECORDS and b in SIMULATING} == set()


@pytest.mark.parametrize(
    ("code", "unloaded"),
    [
        ("import cvstudy.cli", {"numpy", "pandas", "sklearn"}),
        ("from cvstudy import Results, to_csv, to_latex", {"matplotlib", "markdown_it", "sklearn"}),
        ("from cvstudy.analysis.tables import Tables", {"matplotlib", "markdown_it", "sklearn"}),
    ],
)
def test_no_heavy_library_loads_before_it_is_needed(code, unloaded):
    check = f"import sys; {code}; assert not {unloaded} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
