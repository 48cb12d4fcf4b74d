"""Consecutive replicates of one generator at one size."""

from dataclasses import dataclass, replace

from cvstudy.core.samples import Samples
from cvstudy.core.streams import Stream


@dataclass(frozen=True, eq=False)
class Block:
    """Samples, their replicate numbers, and the stream from which all else about them is drawn."""

    samples: Samples
    replicates: range
    stream: Stream

    def __len__(self) -> int:
        return len(self.replicates)

    def __getitem__(self, part: slice) -> "Block":
        return Block(self.samples[part], self.replicates[part], self.stream)

    def redrawn(self, *labels: str | int) -> "Block":
        """Return the same samples, to be split independently of this block's splits."""
        return replace(self, stream=self.stream.child(*labels))
