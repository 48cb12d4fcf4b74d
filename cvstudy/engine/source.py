"""Where one generator's samples of one size come from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cvstudy.core.block import Block
from cvstudy.core.streams import Stream
from cvstudy.errors import InputError
from cvstudy.generators.base import BatchGenerator, Generator
from cvstudy.generators.collect import collect

# A block holds about this many feature values, which keeps it in the processor's cache.
BLOCK_VALUES = 2**18
LARGEST_BLOCK = 256
MAX_SAMPLE_VALUES = 50_000_000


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
        self.generator.check_size(self.n)
        p = getattr(self.generator, "p", None)
        p = p if isinstance(p, int) else 1
        if self.n * p > MAX_SAMPLE_VALUES:
            raise InputError(
                f"Generator {self.name!r} at n={self.n:,} holds {self.n * p:,} values a sample, "
                f"and the limit is {MAX_SAMPLE_VALUES:,}; use fewer rows or features."
            )
        p = self._one_by_one(range(1)).samples.p
        return min(LARGEST_BLOCK, 2 ** int(np.log2(max(1, BLOCK_VALUES // (self.n * p)))))

    def blocks(self, replicates: range) -> Iterator[Block]:
        """Yield these replicates, a block or part of one at a time."""
        size = self.block_size
        for number in range(replicates.start // size, -(-replicates.stop // size)):
            whole = range(number * size, (number + 1) * size)
            wanted = range(max(whole.start, replicates.start), min(whole.stop, replicates.stop))
            if isinstance(self.generator, BatchGenerator):
                rng = self.stream.child("block", number).rng()
                block = Block(self.generator.draw_batch(size, self.n, rng), whole, self.stream)
                yield block[wanted.start - whole.start : wanted.stop - whole.start]
            else:
                yield self._one_by_one(wanted)

    def replicate(self, number: int) -> Block:
        return next(self.blocks(range(number, number + 1)))

    def _one_by_one(self, replicates: range) -> Block:
        streams = [self.stream.child("sample", replicate) for replicate in replicates]
        draws = [self.generator.draw(self.n, stream.rng()) for stream in streams]
        try:
            return Block(collect(self.generator, draws, self.n), replicates, self.stream)
        except InputError as error:
            raise InputError(f"Generator {self.name!r}: {error}") from None
