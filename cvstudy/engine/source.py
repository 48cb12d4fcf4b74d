"""Where one generator's samples of one size come from."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from cvstudy.core.arrays import FloatArray
from cvstudy.core.black_box import isolated
from cvstudy.core.randomness import Stream, seed_beside
from cvstudy.core.samples import Block, Samples, take_rows
from cvstudy.errors import InputError
from cvstudy.generators.base import BatchGenerator, Generator
from cvstudy.generators.collect import collect, require_same_columns, require_sample_fits

T = TypeVar("T")

# A block holds about this many feature values, which keeps it in the processor's cache.
BLOCK_VALUES = 2**18
LARGEST_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Source:
    """A replicate's sample depends on the seed, the generator's name, n and its number alone."""

    name: str
    generator: Generator
    n: int
    seed: int

    @property
    def stream(self) -> Stream:
        return Stream((self.seed, self.name, self.n))

    @cached_property
    def block_size(self) -> int:
        """A power of two, fixed by the generator and n."""
        p = self._no_rows.shape[1]
        return min(LARGEST_BLOCK, 2 ** int(np.log2(max(1, BLOCK_VALUES // (self.n * p)))))

    def blocks(self, replicates: range) -> Iterator[Block]:
        """Yield these replicates, a block or part of one at a time."""
        size = self.block_size
        for number in range(replicates.start // size, -(-replicates.stop // size)):
            whole = range(number * size, (number + 1) * size)
            wanted = range(max(whole.start, replicates.start), min(whole.stop, replicates.stop))
            if isinstance(self.generator, BatchGenerator):
                samples = self._draw(partial(self.generator.draw_batch, size), "block", number)
                samples = samples[wanted.start - whole.start : wanted.stop - whole.start]
            else:
                samples = self._one_by_one(wanted)
            if self.generator.is_black_box:
                with self._named():
                    require_same_columns(self._no_rows, samples.X[0])
            yield Block(samples, wanted, self.stream)

    def block_around(self, replicate: int) -> range:
        """Return the replicates that are drawn in one go with this one."""
        size = self.block_size if isinstance(self.generator, BatchGenerator) else 1
        return range(replicate - replicate % size, replicate - replicate % size + size)

    def replicate(self, number: int) -> Block:
        return next(self.blocks(range(number, number + 1)))

    @cached_property
    def _no_rows(self) -> Any:
        """The columns of the first sample, which every other must have too."""
        self.generator.check_size(self.n)
        with self._named():
            require_sample_fits(self.generator, self.n)
        return take_rows(self._one_by_one(range(1)).X[0], np.arange(0))

    def _one_by_one(self, replicates: range) -> Samples:
        draws = (self._draw(self.generator.draw, "sample", one) for one in replicates)
        with self._named():
            return collect(self.generator, draws, self.n)

    def _draw(self, draw: Callable[[int, np.random.Generator], T], *labels: str | int) -> T:
        rng = self.stream.child(*labels).rng()
        with isolated(seed_beside(rng)) if self.generator.is_black_box else nullcontext():
            return draw(self.n, rng)

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"Generator {self.name!r}: {error}") from error.__cause__


def checksums(samples: Samples) -> FloatArray:
    """Sum up each sample in a number that, unlike a digest, survives another machine's rounding."""
    found = np.empty(len(samples))
    for at in range(len(samples)):
        parts = [samples.X[at], samples.targets(at), samples.groups_of(at)]
        columns = [one for part in parts if part is not None for one in _as_numbers(part)]
        found[at] = np.dot(_weights(len(columns)), [_checksum(one) for one in columns])
    return found


def _as_numbers(table: Any) -> list[FloatArray]:
    if sparse.issparse(table):
        return [np.asarray(one, np.float64)[:, None] for one in sparse.find(table)]
    if isinstance(table, np.ndarray) and table.dtype.kind in "fiub":
        return [np.asarray(table, np.float64).reshape(len(table), -1)]
    frame = pd.DataFrame(table)
    is_number = np.array([dtype.kind in "fiub" for dtype in frame.dtypes])
    numbers = frame.loc[:, is_number].to_numpy(np.float64, na_value=np.nan)
    others = frame.loc[:, ~is_number].astype(str)
    hashes = [] if is_number.all() else pd.util.hash_pandas_object(others, index=False)
    return [numbers, np.asarray(hashes, np.float64)[:, None]]


def _checksum(table: FloatArray) -> float:
    """Weight by position, so that order counts, and in each column's own units, so that all do."""
    is_finite = np.isfinite(table)
    table = np.where(is_finite, table, 0.0)
    sizes = np.abs(table).sum(axis=0)
    sizes[sizes == 0] = 1
    by_column = _weights(len(table)) @ (table / sizes + ~is_finite) + np.log(sizes)
    return float(by_column @ _weights(len(sizes)))


def _weights(count: int) -> FloatArray:
    return np.asarray(1 + np.sqrt(np.arange(2, count + 2) * np.pi) % 1)
