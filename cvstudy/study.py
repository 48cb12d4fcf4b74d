"""A study: generators × sizes × learners × schemes × metrics."""

from collections.abc import Iterable, Mapping
from typing import Any

from cvstudy.engine import arguments
from cvstudy.engine.design import Design, Settings
from cvstudy.engine.prepare import scenarios_of
from cvstudy.engine.replicate import Replicate
from cvstudy.engine.run import run
from cvstudy.errors import require_count
from cvstudy.generators import Generator
from cvstudy.intervals import Interval
from cvstudy.metrics import MetricSpec
from cvstudy.results import Results


class Study:
    """Every scheme and learner is run on the same `replicates` samples of each generator and size.

    `metrics` defaults to "mse" or "error". `test_points` is the size of a truth that must be
    sampled. `fold_truth` also records the fold models' true error, `partitions` the spread over
    that many draws of the splits, and `intervals` the named confidence intervals at `level`.
    """

    def __init__(
        self,
        generators: Mapping[str, Generator],
        learners: Mapping[str, Any],
        schemes: Mapping[str, Any],
        n: int | Iterable[int],
        metrics: MetricSpec | Iterable[MetricSpec] | Mapping[str, MetricSpec] | None = None,
        replicates: int = 1000,
        seed: int = 0,
        *,
        test_points: int = 2000,
        fold_truth: bool = False,
        partitions: int = 1,
        intervals: Iterable[str | Interval] = (),
        level: float = 0.95,
    ) -> None:
        named_generators = arguments.generators(generators)
        self.design = Design(
            named_generators,
            arguments.sizes(n),
            arguments.learners(learners),
            arguments.schemes(schemes),
            arguments.metrics(metrics, named_generators),
            require_count("replicates", replicates, 2),
            Settings(
                require_count("seed", seed, 0),
                require_count("test_points", test_points, 20),
                bool(fold_truth),
                require_count("partitions", partitions, 1),
                arguments.intervals(intervals),
                arguments.level(level),
            ),
        )
        self._scenarios = scenarios_of(self.design)

    def run(self, n_jobs: int = -1, shortcuts: bool = True, progress: bool = True) -> Results:
        return Results(run(self.design, n_jobs, shortcuts))

    def sample(self, generator: str, n: int, replicate: int) -> Replicate:
        """Return one replicate's data, splits and seeded learners."""
        return Replicate(self.design, generator, n, replicate)
