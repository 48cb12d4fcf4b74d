"""One replicate laid open, so that any row can be redone with scikit-learn alone."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from sklearn import clone

from cvstudy.core.limits import LAST_REPLICATE
from cvstudy.core.randomness import seeded
from cvstudy.core.samples import Points
from cvstudy.core.splits import IndexPair
from cvstudy.engine.design import Design
from cvstudy.engine.scenario import learner_seeds
from cvstudy.engine.source import Source
from cvstudy.errors import InputError, require_choice, require_count
from cvstudy.generators.truth import test_points
from cvstudy.schemes.cross_validation import as_scheme


class Replicate:
    """A drawn sample (`X`, `y`, `groups`) with its splits, seeded learners and test points."""

    def __init__(self, design: Design, generator: str, n: int, replicate: int) -> None:
        require_choice("generator", generator, design.generators)
        require_choice("sample size", n, design.sizes)
        self._design, self._generator = design, design.generators[generator]
        source = Source(str(generator), self._generator, int(n), design.settings.seed)
        self._block = source.replicate(require_count("replicate", replicate, 0, LAST_REPLICATE))
        samples = self._block.samples.copied()
        self.X, self.y, self.groups = samples.X[0], samples.targets(0), samples.groups_of(0)

    def splits(self, scheme: Any) -> list[IndexPair]:
        """Return the (train, test) indices of a scheme, given by name; they can go to `cv=`."""
        if isinstance(scheme, str):
            require_choice("scheme", scheme, self._design.schemes)
            scheme = self._design.schemes[scheme]
        splits = as_scheme(scheme).splits(self._block)
        if splits.failures:
            raise InputError(f"This replicate could not be split: {splits.failures[0]}")
        return list(splits.pairs(0))

    def learner(self, name: str) -> Any:
        """Return an unfitted copy of a learner, seeded as it was for this replicate."""
        seed = self.seed(name)
        return clone(seeded(self._design.learners[name], seed))

    def seed(self, learner: str) -> int:
        """Return what `np.random.seed` was given before each of a learner's fits."""
        require_choice("learner", learner, self._design.learners)
        return learner_seeds(self._block, str(learner))[0]

    @cached_property
    def test(self) -> Points:
        """The points from which this replicate's truth comes, wherever it is not exact."""
        points = test_points(self._generator, self._block, 0, self._design.settings.test_points)
        classes = self._block.samples.classes
        return points if classes is None else replace(points, y=classes[points.y])
