"""Python files that define `study`: writing a first one, and loading any."""

import sys
from collections.abc import Mapping
from importlib import invalidate_caches, resources
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from cvstudy.engine.running.own_code import is_own_module
from cvstudy.errors import ExitError, InputError

if TYPE_CHECKING:
    from cvstudy.study import Study

_numbers = count(1)


def write_starter(path: Path) -> None:
    if path.suffix != ".py":
        raise InputError(f"{path} is not the name of a Python file; use one such as my_study.py.")
    starter = resources.files("cvstudy.cli").joinpath("starter.py").read_bytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(starter)
    except FileExistsError:
        raise InputError(f"{path} exists, and is never overwritten; choose a new name.") from None


def load_study(path: Path, replicates: int | None = None) -> "Study | dict[str, Study]":
    """Run a study file and return its `study`, with another number of replicates if given."""
    if not path.is_file() and Path(f"{path}.py").is_file():
        raise InputError(f"There is no file {path}; give its whole name, {path}.py.")
    if not path.is_file():
        raise InputError(f"There is no file {path}; write one with `cvstudy new my_study.py`.")
    if path.suffix != ".py":
        raise InputError(f"{path} is not a Python file; a study file's name ends in .py.")
    from cvstudy.study import Study, named_studies

    def resized(study: Study) -> Study:
        return study if replicates is None else study.with_replicates(replicates)

    defined = vars(_execute(path.resolve()))
    found = defined.get("study")
    if isinstance(found, Study):
        return resized(found)
    if isinstance(found, Mapping):
        return {name: resized(study) for name, study in named_studies(found).items()}
    has = f"its `study` is a {type(found).__name__}" if "study" in defined else "it has no `study`"
    raise InputError(
        f"{path} is not a study file, since {has}; set `study` to a cvstudy.Study, or to a dict "
        "of them by name."
    )


def _execute(path: Path) -> ModuleType:
    # The module has a name of its own, so that a file called select.py replaces no library, and
    # is in sys.modules, where dataclasses look for it.
    module = ModuleType(f"_study_file_{next(_numbers)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    folder = str(path.parent)
    _forget_namesakes(path.parent)
    invalidate_caches()
    sys.path.insert(0, folder)
    sys.path.extend({str(Path.cwd())} - {*sys.path[1:], folder})
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except SystemExit as error:
        raise ExitError(
            f"{path} called exit({error.code!r}) while it was being read, so no study was run; "
            'put that call under `if __name__ == "__main__":`.'
        ) from None
    finally:
        # From here on the neighbours can still be imported, but hide no library.
        sys.path.remove(folder)
        sys.path.extend({folder} - set(sys.path))
    return module


def _forget_namesakes(folder: Path) -> None:
    """Drop an earlier study file's neighbours that would be taken for this folder's."""
    here = {path.stem for path in folder.iterdir() if path.suffix == ".py" or path.is_dir()}
    for name in [name for name in sys.modules if name.partition(".")[0] in here]:
        file = getattr(sys.modules[name], "__file__", None)
        if file and name != "__main__" and is_own_module(name):
            package = name.partition(".")[0]
            found = Path(file).resolve()
            if found != folder / f"{package}.py" and not found.is_relative_to(folder / package):
                del sys.modules[name]
