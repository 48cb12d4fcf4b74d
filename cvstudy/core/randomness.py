"""Make everything repeatable: streams keyed by identity, and seeds for nested estimators."""

import copy
import hashlib
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.core.black_box import is_trusted

# Odd and large, so the seeds within one learner differ from those of its neighbours.
SEED_STEP = 0x9E3779B1
# LightGBM, XGBoost and CatBoost start threads by these, whatever limit the process has.
THREAD_SETTINGS = ("n_jobs", "nthread", "nthreads", "num_thread", "num_threads", "thread_count")


@dataclass(frozen=True)
class Stream:
    """A named source of randomness. Streams with different keys are independent."""

    key: tuple[str | int, ...]

    def child(self, *labels: str | int) -> "Stream":
        return Stream((*self.key, *labels))

    def rng(self) -> np.random.Generator:
        return np.random.Generator(self._bits())

    def uniforms(self, replicates: range, count: int) -> FloatArray:
        """Return `count` uniform numbers a replicate: the same, however replicates are batched."""
        bits = self._bits()
        bits.advance(replicates.start * count)
        return np.random.Generator(bits).random((len(replicates), count))

    def seeds(self, replicates: range) -> IntArray:
        """Return one scikit-learn `random_state` a replicate."""
        return as_seeds(self.uniforms(replicates, 1))

    def _bits(self) -> np.random.PCG64DXSM:
        digest = hashlib.blake2b(ascii(self.key).encode(), digest_size=16).digest()
        return np.random.PCG64DXSM(int.from_bytes(digest))


def seed_beside(rng: np.random.Generator) -> int:
    """Return a seed that goes with this generator, without drawing from it."""
    return int(rng.bit_generator.state["state"]["state"] % 2**32)


def as_seeds(uniforms: FloatArray) -> IntArray:
    return (uniforms[:, 0] * 2**31).astype(np.int64)


def seeded(value: Any, seed: int) -> Any:
    """Return a copy of an estimator or splitter in which no `random_state` is left at None."""
    return _fill(value, ((seed + step * SEED_STEP) % 2**32 for step in count()))


def _fill(value: Any, seeds: Iterator[int]) -> Any:
    if value is None or isinstance(value, str | int | float | type):
        return value
    if type(value) in (list, tuple):
        return type(value)(_fill(item, seeds) for item in value)
    if type(value) is dict:
        return {key: _fill(item, seeds) for key, item in value.items()}
    if inspect.isfunction(value) or isinstance(value, partial):
        parameter = inspect.signature(value).parameters.get("random_state")
        unseeded = parameter is not None and parameter.default is None
        return partial(value, random_state=next(seeds)) if unseeded else value
    is_splitter = hasattr(value, "split")
    if not (is_splitter or hasattr(value, "get_params")) or not hasattr(value, "__dict__"):
        return value
    filled = copy.copy(value)
    parts = vars(filled)
    parts.update({name: _fill(part, seeds) for name, part in parts.items()})
    never_shuffles = is_splitter and parts.get("shuffle") is False
    if parts.get("random_state", 0) is None and not never_shuffles:
        parts["random_state"] = next(seeds)
    # scikit-learn's own n_jobs goes through joblib, which a run makes sequential.
    if hasattr(filled, "set_params") and not _is_fitted_by_sklearn(filled):
        filled.set_params(**{name: 1 for name in THREAD_SETTINGS if name in filled.get_params()})
    return filled


def _is_fitted_by_sklearn(estimator: Any) -> bool:
    return is_trusted(getattr(type(estimator), "fit", estimator))
