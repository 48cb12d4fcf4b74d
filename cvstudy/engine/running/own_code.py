"""Tell the user's own code from that of installed libraries."""

import site
import sys
import sysconfig
from functools import cache
from pathlib import Path

# These count as libraries even when they are run from a checkout.
LIBRARIES = {"builtins", "cvstudy", "joblib", "numba", "numpy", "pandas", "scipy", "sklearn"}


def is_own_module(name: str | None) -> bool:
    """Say whether a module is a script, a notebook, a study file or a neighbour of one."""
    package = (name or "").partition(".")[0]
    if package == "__main__":
        return True
    if not package or package in LIBRARIES:
        return False
    module = sys.modules.get(name or "") or sys.modules.get(package)
    file = getattr(module, "__file__", None)
    if file is None:
        return package not in sys.stdlib_module_names
    return file.endswith(".py") and not _is_installed(file)


@cache
def _is_installed(file: str) -> bool:
    path = Path(file).resolve()
    homes = [sysconfig.get_path("stdlib"), site.getusersitepackages()]
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_packages or any(path.is_relative_to(Path(home).resolve()) for home in homes)
