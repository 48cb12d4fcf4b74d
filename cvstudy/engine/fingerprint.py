"""What can be said of a study's parts without running them.

Their declared parameters must not change. Code and whatever it reads can change in too many ways
to tell from here, so its digest only decides how many saved rows are computed again.
"""

import hashlib
import inspect
import sys
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache, partial
from pathlib import Path, PurePath
from typing import Any

import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

import cvstudy
from cvstudy.core.black_box import is_trusted
from cvstudy.core.describe import describe
from cvstudy.engine.running.own_code import is_own_module
from cvstudy.fitting.shortcut import is_same
from cvstudy.schemes.cross_validation import CrossValidation

# The parts of cvstudy on which the records depend.
COMPUTING = (
    *("core", "engine", "fitting", "generators"),
    *("intervals", "learners", "metrics", "schemes"),
)
# Settings of an estimator that change no number.
HARMLESS = {"memory", "n_jobs", "pre_dispatch", "verbose"}


def has_black_box(*parts: Any) -> bool:
    """Say whether these hold any code from outside the trusted libraries."""
    black_boxes: list[Any] = []
    describe(parts, stand_in=partial(_declared, black_boxes, False))
    return bool(black_boxes)


@cache
def cvstudys_code() -> str:
    """Tell an edited checkout from the release whose version it bears."""
    root = Path(cvstudy.__file__).parent
    files = [file for package in COMPUTING for file in (root / package).rglob("*.py")]
    return _digest("".join(sorted(file.read_text(encoding="utf-8") for file in files)))[:12]


def fingerprint(value: Any) -> dict[str, str]:
    black_boxes: list[Any] = []
    parameters = describe(value, stand_in=partial(_declared, black_boxes, True))
    code = describe(black_boxes, stand_in=partial(_code, {}))
    return {
        "spec": spec(value),
        "parameters": _digest(parameters),
        "code": _digest(code) if black_boxes else "",
    }


def _declared(black_boxes: list[Any], with_data: bool, value: Any) -> Any:
    """Stand for an object by its parameters, and collect the code of others that is met."""
    if isinstance(value, pd.DataFrame | pd.Series | pd.Index):
        hashes = with_data and pd.util.hash_pandas_object(value, False, categorize=False).to_numpy()
        return [list(getattr(value, "columns", ())), hashes]
    if sparse.issparse(value):
        return [value.shape, *sparse.find(value)] if with_data else None
    if isinstance(value, PurePath) or (isinstance(value, str) and Path(value).is_absolute()):
        # A checkout may move.
        return PurePath(value).name
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    name = type(value).__name__
    if not is_trusted(value) or "<locals>" in getattr(value, "__qualname__", ""):
        black_boxes.append(value)
        name = "code"
    if hasattr(value, "get_params") and not isinstance(value, type):
        parameters = {k: v for k, v in value.get_params(False).items() if k not in HARMLESS}
        if isinstance(value, Pipeline):
            # make_pipeline names each step after its class, which may be renamed.
            parameters["steps"] = [step for _, step in value.steps]
        return [name, parameters]
    if name == "code":
        return name
    if is_dataclass(value) and not isinstance(value, type):
        # Defaults are left out, so that a class can gain a field without making saved runs stale.
        held = ((one, getattr(value, one.name)) for one in fields(value))
        return [name, {one.name: v for one, v in held if not is_same(v, one.default)}]
    if type(value).__module__.startswith("sklearn.") and hasattr(value, "__dict__"):
        # A scorer keeps its function and keywords private.
        return [name, vars(value)]
    return value


def _code(seen: dict[int, Any], value: Any) -> Any:
    """Stand for the user's code by its text and the values it names; a library's by its version."""
    if is_trusted(value) and not hasattr(value, "__wrapped__"):
        return value
    if id(value) in seen:
        return "seen"
    seen[id(value)] = value
    value = inspect.unwrap(value) if callable(value) else value
    if not (inspect.isfunction(value) or inspect.isclass(value)):
        return [type(value), dict(getattr(value, "__dict__", {}))]
    if not is_own_module(value.__module__):
        package = sys.modules.get(value.__module__.partition(".")[0])
        return [value.__qualname__, getattr(package, "__version__", None)]
    if inspect.isclass(value):
        members = {k: v for k, v in vars(value).items() if callable(v) or not k.startswith("_")}
        return [value.__bases__, members]
    with suppress(OSError, ValueError):
        used = inspect.getclosurevars(value)
        return [inspect.getsource(value), value.__defaults__, used.nonlocals, used.globals]
    return [value.__code__.co_code, value.__code__.co_consts, value.__code__.co_names]


def _digest(text: str) -> str:
    return hashlib.blake2b(ascii(text).encode(), digest_size=16).hexdigest()


def spec(value: Any) -> str:
    """Return an object's own one-line description, unless that holds a memory address."""
    if isinstance(value, CrossValidation):
        inner = spec(value.cv)
        return inner if type(value) is CrossValidation else f"{type(value).__name__}({inner})"
    text = " ".join(repr(value).split())
    return describe(value) if " at 0x" in text else text
