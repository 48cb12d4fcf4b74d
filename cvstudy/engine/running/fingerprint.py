"""Digests of what each name in a design means: the same in every process and checkout.

A library's code is known by its name, and the user's own by its instructions and all that they
refer to. Comments, docstrings, line numbers and the folders of paths play no part.
"""

import dis
import hashlib
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cached_property
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_random_state

from cvstudy.engine.design import Design
from cvstudy.engine.running.own_code import is_own_module, module_at_hand
from cvstudy.engine.side_tables import scheme_spec, spec
from cvstudy.records.manifest import Fingerprints

PICKLE_PROTOCOL = 4
# SciPy's distributions refer to it even when they are always given another.
GLOBAL_RANDOM_STATE = check_random_state(None)


def fingerprints(design: Design) -> Fingerprints:
    settings = dict(vars(design.settings))
    intervals = {interval.name: interval for interval in settings.pop("intervals")}
    if not intervals:
        del settings["level"]
    kinds: dict[str, Mapping[str, Any]] = {
        "generator": design.generators,
        "learner": design.learners,
        "scheme": design.schemes,
        "metric": design.metrics,
        "interval": intervals,
        "setting": settings,
    }
    return {
        kind: {
            name: {
                "spec": (scheme_spec if kind == "scheme" else spec)(value),
                "digest": digest(value),
            }
            for name, value in named.items()
        }
        for kind, named in kinds.items()
    }


def digest(value: Any) -> str:
    return _Walk().text(value)


def packages_behind(value: Any) -> set[str]:
    """Return the top-level packages of the libraries that a value refers to."""
    walk = _Walk()
    walk.text(value)
    modules = [
        met.__name__ if isinstance(met, ModuleType) else met.__module__
        for met in walk.met()
        if isinstance(met, ModuleType | FunctionType | type)
    ]
    return {name.partition(".")[0] for name in modules if name and not is_own_module(name)}


class _Walk:
    def __init__(self) -> None:
        # By id, with the value itself so that the id is not used again.
        self._seen: dict[int, tuple[Any, str]] = {}

    def met(self) -> list[Any]:
        return [value for value, _ in self._seen.values()]

    def text(self, value: Any) -> str:
        if isinstance(value, np.generic):
            return repr(value.tolist())
        if isinstance(value, PurePath) or (isinstance(value, str) and _is_full_path(value)):
            return f"path {PurePath(value).name!r}"
        if value is None or type(value) in (bool, int, float, complex, str, range):
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "cycle"
            hashed = hashlib.blake2b(digest_size=16)
            for piece in self._pieces(value):
                is_raw = isinstance(piece, bytes | memoryview)
                hashed.update(piece if is_raw else f"{self.text(piece)},".encode())
            self._seen[id(value)] = value, hashed.hexdigest()
        return self._seen[id(value)][1]

    def _pieces(self, value: Any) -> list[Any]:
        if value is GLOBAL_RANDOM_STATE:
            return ["global random state"]
        if isinstance(value, bytes):
            return [value]
        if type(value) in (list, tuple):
            return ["sequence", *value]
        if isinstance(value, set | frozenset):
            return ["set", *sorted(map(digest, value))]
        if isinstance(value, dict):
            return ["dict", *sorted(value.items(), key=lambda item: digest(item[0]))]
        return _data_pieces(value) or _code_pieces(value) or _object_pieces(value)


def _is_full_path(text: str) -> bool:
    return len(text) > 1 and ("/" in text or "\\" in text) and PurePath(text).is_absolute()


def _data_pieces(value: Any) -> list[Any] | None:
    if isinstance(value, np.ndarray):
        if value.dtype.names:
            return [(name, value[name]) for name in value.dtype.names]
        if value.dtype.kind in "OT":
            return [value.shape, _object_bytes(value.ravel().tolist())]
        content = np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
        return [value.dtype.str, value.shape, content]
    if isinstance(value, pd.DataFrame):
        return [(str(name), column) for name, column in value.items()]
    if isinstance(value, pd.Series | pd.Index):
        is_categorical = isinstance(value.dtype, pd.CategoricalDtype)
        return [value.to_numpy(), value.dtype.categories if is_categorical else None]
    if sparse.issparse(value):
        entries = value.tocsr().sorted_indices()
        return [entries.shape, entries.indptr, entries.indices, entries.data]
    return None


def _object_bytes(items: list[Any]) -> Any:
    is_plain = set(map(type, items)) <= {str, int, float, bool, type(None)}
    return ascii(items).encode() if is_plain else items


def _code_pieces(value: Any) -> list[Any] | None:
    if isinstance(value, ModuleType):
        return ["module", value.__name__]
    if isinstance(value, CodeType):
        steps = [(one.opname, one.argval) for one in dis.get_instructions(value)]
        return [value.co_varnames, *(step for step in steps if step[0] != "NOP")]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, cached_property):
        return [value.func]
    if isinstance(value, type):
        return _class_pieces(value)
    if isinstance(value, FunctionType):
        return _function_pieces(value)
    # Decorators that are objects: caches, numba's dispatchers, static and class methods.
    if isinstance(wrapped := getattr(value, "__wrapped__", None), FunctionType):
        return [wrapped]
    return None


def _class_pieces(kind: type) -> list[Any]:
    if not is_own_module(kind.__module__):
        return _library_name(kind)
    members = {name: member for name, member in vars(kind).items() if _defines(name, member)}
    return [kind.__bases__, members]


def _defines(name: str, member: Any) -> bool:
    """Say whether a class's member is part of its definition, and not Python's bookkeeping."""
    if isinstance(member, FunctionType | property):
        return not name.startswith("__annotate")
    return not (name.startswith(("__", "_abc_")) or inspect.isdatadescriptor(member))


def _function_pieces(function: FunctionType) -> list[Any]:
    steps = list(_instructions(function.__code__))
    # A variable that the function itself assigns is its working state, not its definition.
    state = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    closure = {name: _content(cell) for name, cell in cells if name not in state}
    if not is_own_module(function.__globals__.get("__name__", "__main__")):
        if is_own_module(function.__module__):
            return ["a library's wrapper around the user's function", closure]
        is_made = "<locals>" in function.__qualname__
        return [*_library_name(function), closure if is_made else None]
    loaded = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    used = {
        name: function.__globals__[name]
        for name in loaded - state
        if name in function.__globals__ and not name.startswith("__")
    }
    imported = [module_at_hand(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
    names = {step.argval for step in steps if step.opcode in dis.hasname}
    members = _module_members([*used.values(), *closure.values(), *imported], names)
    defaults = (function.__defaults__, function.__kwdefaults__)
    return [function.__code__, defaults, closure, used, members]


def _module_members(values: list[Any], names: set[str]) -> dict[tuple[str, str], Any]:
    """Return the members with these names of the user's modules, as in `helpers.noise`."""
    members: dict[tuple[str, str], Any] = {}
    while values:
        module = values.pop()
        if isinstance(module, ModuleType) and is_own_module(module.__name__):
            for name in names & vars(module).keys():
                if not name.startswith("__") and (module.__name__, name) not in members:
                    members[module.__name__, name] = vars(module)[name]
                    values.append(vars(module)[name])
    return members


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _content(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _library_name(value: Any) -> list[Any]:
    return [(value.__module__ or "").partition(".")[0], value.__qualname__]


def _object_pieces(value: Any) -> list[Any]:
    kind = type(value)
    if is_dataclass(value) and not is_own_module(kind.__module__):
        return [kind, {one.name: getattr(value, one.name, None) for one in fields(value)}]
    try:
        reduced = value.__reduce_ex__(PICKLE_PROTOCOL)
    except Exception:
        # An open file or a lock, say: only the recomputed replicate can speak for it.
        return [kind]
    if isinstance(reduced, str):
        return [kind, reduced]
    _, arguments, state, items, entries = (*reduced, None, None, None)[:5]
    if isinstance(state, dict):
        state = {name: part for name, part in state.items() if not _is_incidental(kind, name)}
        state = state or None
    return [kind, arguments, state, list(items or ()), list(entries or ())]


def _is_incidental(kind: type, name: Any) -> bool:
    is_cache = isinstance(name, str) and isinstance(getattr(kind, name, None), cached_property)
    return is_cache or name == "_sklearn_version"
