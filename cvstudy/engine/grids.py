"""Generators, learners or schemes by the dozen, under names that remember what was varied."""

import copy
import hashlib
import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from cvstudy.core.describe import describe
from cvstudy.core.limits import MAX_ENTRIES
from cvstudy.engine.fingerprint import fingerprint, spec
from cvstudy.errors import InputError, cause_of, require_choice, require_count
from cvstudy.records.batch import Row
from cvstudy.records.factors import RESERVED, Level

# Random values are cut to this, so that they are the same on every machine and in a saved table.
DIGITS = 6
LONGEST_TEXT = 60

# A value as its column shows it, and the value itself.
_Choice = tuple[Level, Any]


class Name(str):
    """A grid's key. Since it carries the factors, any dict that keeps the key keeps them too.

    `stem` is what the name says besides the factors.
    """

    factors: dict[str, Level]
    stem: str


def grid(
    make: Callable[..., Any], varied: Mapping[str, Iterable[Any]], /, **fixed: Any
) -> dict[str, Any]:
    """Call a class or function with every combination of the varied keywords, and the fixed ones.

    Each varied keyword becomes a column of the results. Its values are a list, or a dict that
    names them.
    """
    _check_keywords(make, varied, fixed)
    choices = {factor: _choices(factor, values) for factor, values in varied.items()}
    _check_size(math.prod(map(len, choices.values())))
    shared = [f"{keyword}={_level(value)}" for keyword, value in fixed.items()]
    entries: dict[str, Any] = {}
    for combination in itertools.product(*choices.values()):
        chosen = dict(zip(choices, combination, strict=True))
        made = _made(make, chosen, fixed)
        label = _label(make, made)
        own = [f"{factor}={_short(level)}" for factor, (level, _) in chosen.items()]
        text = f"{label}({', '.join([*shared, *own])})"
        # Two nameless functions must not take each other's keys when their grids are joined.
        text += "" if label == getattr(make, "__name__", "") else f" {_digest(spec(made))}"
        entries[_name(text, f"{label}({', '.join(shared)})" if shared else label, chosen)] = made
    return entries


def random_grid(
    make: Callable[..., Any], varied: Mapping[str, Any], /, count: int, seed: int = 0, **fixed: Any
) -> dict[str, Any]:
    """Return `count` entries as `grid` does, with each varied keyword drawn independently.

    Its values are a list, a dict that names them, or a distribution from scipy.stats. A larger
    `count` keeps the earlier entries, and a further keyword keeps the others' draws.
    """
    _check_keywords(make, varied, fixed)
    _check_size(require_count("count", count, 1))
    require_count("seed", seed, 0)
    spaces = {k: v if hasattr(v, "rvs") else _choices(k, v, False) for k, v in varied.items()}
    shared = {keyword: _level(value) for keyword, value in fixed.items()}
    streams = {k: np.random.default_rng([seed, int(_digest(k, 8), 16)]) for k in varied}
    entries: dict[str, Any] = {}
    for number in range(1, count + 1):
        chosen = {factor: _drawn(space, streams[factor]) for factor, space in spaces.items()}
        made = _made(make, chosen, fixed)
        levels = {factor: level for factor, (level, _) in chosen.items()}
        label = _label(make, made)
        nameless = "" if label == getattr(make, "__name__", "") else spec(made)
        text = f"{label} #{number} {_digest(describe([seed, levels, shared, nameless]))}"
        entries[_name(text, text, chosen)] = made
    return entries


def factor_rows(parts: Mapping[str, Mapping[str, Any]]) -> list[Row]:
    """Return a `Recording`'s factors, given a study's generators, learners and schemes."""
    rows: list[Row] = [
        {"part": part, "name": str(name), "stem": name.stem, "levels": name.factors}
        for part, named in parts.items()
        for name in named
        if isinstance(name, Name)
    ]
    owners = {"p": "generator"}
    for row in rows:
        for factor in row["levels"]:
            if (owner := owners.setdefault(factor, row["part"])) != row["part"]:
                raise InputError(
                    f"The factor {factor!r} of {row['part']} {row['name']!r} already names a "
                    f"column about the {owner}s; {_renaming(factor)}"
                )
    return rows


def check_feature_count(rows: Iterable[Row], generator: str, p: int) -> None:
    """Refuse a factor `p` that would contradict the column of that name."""
    for row in rows:
        if (row["part"], row["name"]) == ("generator", generator) and row["levels"].get(
            "p", p
        ) != p:
            raise InputError(
                f"Generator {generator!r} has {p} features, and the column 'p' holds that number, "
                f"not {row['levels']['p']!r}; {_renaming('p')}"
            )


def _renaming(factor: str) -> str:
    return (
        "vary it under another name through a function, as in "
        f"grid(lambda my_{factor}: Thing({factor}=my_{factor}), {{'my_{factor}': [...]}})."
    )


def _check_keywords(make: Any, varied: Any, fixed: Mapping[str, Any]) -> None:
    if not callable(make):
        raise InputError(
            f"A grid cannot call {_level(make)}; pass a class or a function, such as Ridge "
            "without brackets."
        )
    if not isinstance(varied, Mapping) or not varied or not all(isinstance(k, str) for k in varied):
        raise InputError(
            f"A grid cannot vary {_level(varied)}; pass a dict of keywords and their values, such "
            "as {'alpha': [0.1, 1, 10]}."
        )
    if (known := _keywords_of(make)) is not None:
        for keyword in (*varied, *fixed):
            require_choice(f"parameter of {getattr(make, '__name__', 'it')}:", keyword, known)
    for factor in varied:
        if factor in fixed:
            raise InputError(f"{factor!r} is both varied and fixed in this grid; give it once.")
        if factor in RESERVED or factor.endswith("_mcse"):
            raise InputError(
                f"The factor {factor!r} is named like a column of the results; {_renaming(factor)}"
            )


def _keywords_of(make: Callable[..., Any]) -> list[str] | None:
    """Return the keywords that it takes, or None if it may take any."""
    try:
        parameters = inspect.signature(make).parameters.values()
    except (TypeError, ValueError):
        return None
    if any(one.kind is one.VAR_KEYWORD for one in parameters):
        return None
    return [one.name for one in parameters]


def _check_size(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise InputError(
            f"This grid has {entries:,} entries, and the limit is {MAX_ENTRIES:,}; vary fewer "
            "values, or draw some of the combinations with random_grid."
        )


def _choices(factor: str, values: Any, distinct: bool = True) -> list[_Choice]:
    if isinstance(values, str | bytes | set | frozenset) or not isinstance(values, Iterable):
        remedy = "use random_grid" if hasattr(values, "rvs") else f"fix it with {factor}=..."
        raise InputError(f"The values of {factor!r} are not a list; give a list, or {remedy}.")
    listed = list(itertools.islice(values, MAX_ENTRIES + 1))
    if not 0 < len(listed) <= MAX_ENTRIES:
        raise InputError(
            f"{factor!r} has {'too many' if listed else 'no'} values; give from one to the limit "
            f"of {MAX_ENTRIES:,}."
        )
    choices = [(_level(one), values[one] if isinstance(values, Mapping) else one) for one in listed]
    seen: dict[str, Any] = {}
    for level, value in choices:
        # Repeating a value makes it likelier in a random grid.
        if (text := _short(level)) in seen and (distinct or _differ(seen[text], value)):
            raise InputError(
                f"Two values of {factor!r} read {text}; give each once, or name them in a dict, as "
                f"in {{{factor!r}: {{'first': ..., 'second': ...}}}}."
            )
        seen[text] = value
    return choices


def _differ(one: Any, other: Any) -> bool:
    return one is not other and (callable(one) or describe(one) != describe(other))


def _drawn(space: Any, rng: np.random.Generator) -> _Choice:
    if isinstance(space, list):
        choice: _Choice = space[rng.integers(len(space))]
        return choice
    value = np.asarray(space.rvs(random_state=rng)).tolist()
    value = float(f"{value:.{DIGITS}g}") if isinstance(value, float) else value
    return _level(value), value


def _made(make: Callable[..., Any], chosen: Mapping[str, _Choice], fixed: Mapping[str, Any]) -> Any:
    # Copied, or a function that sets a parameter on an object would change the earlier entries.
    keywords = {factor: value for factor, (_, value) in chosen.items()} | dict(fixed)
    try:
        return make(
            **{k: copy.deepcopy(v) if hasattr(v, "fit") else v for k, v in keywords.items()}
        )
    except (TypeError, ValueError) as error:
        where = ", ".join(f"{factor}={level}" for factor, (level, _) in chosen.items())
        raise InputError(f"The grid's entry with {where} failed. {cause_of(error)}") from error


def _name(text: str, stem: str, chosen: Mapping[str, _Choice]) -> Name:
    name = Name(text)
    name.stem, name.factors = stem, {factor: level for factor, (level, _) in chosen.items()}
    return name


def _label(make: Callable[..., Any], made: Any) -> str:
    """Return the function's name, or failing that the class of what it made."""
    name = getattr(make, "__name__", "")
    if name.isidentifier():
        return name
    return type(made.steps[-1][1] if hasattr(made, "steps") else made).__name__


def _level(value: Any) -> Level:
    """Return a number, a truth value or text as it is, and anything else as text."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and not math.isnan(value):
        return float(value)
    if isinstance(value, str):
        return str(value) or "''"
    if isinstance(value, np.ndarray) and value.ndim == 1:
        value = value.tolist()
    text = spec(value) if hasattr(value, "get_params") else describe(value)
    # A table, or anything too long to read, is told from others by a digest.
    if len(text) > LONGEST_TEXT or hasattr(value, "shape"):
        return f"{type(value).__name__} {_digest(fingerprint(value)['parameters'])}"
    return text


def _short(level: Level) -> str:
    return str(float(f"{level:.{DIGITS}g}") if isinstance(level, float) else level)


def _digest(text: str, size: int = 3) -> str:
    return hashlib.blake2b(text.encode(), digest_size=size).hexdigest()
