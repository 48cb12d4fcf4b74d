"""Random streams keyed by identity, so that no draw depends on what else a study holds."""

import hashlib
from dataclasses import dataclass

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray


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
