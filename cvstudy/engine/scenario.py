"""One generator, size and learner, ready to run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from cvstudy.core.black_box import attempt
from cvstudy.core.randomness import seeded
from cvstudy.core.samples import Block, Samples, take_rows
from cvstudy.engine.fingerprint import has_black_box, spec
from cvstudy.engine.source import Source
from cvstudy.errors import InputError, cause_of
from cvstudy.fitting.choice import routed
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.shortcut import Route
from cvstudy.generators.truth import exact_risk
from cvstudy.intervals import Interval
from cvstudy.metrics import Scorer
from cvstudy.records.batch import Row, Span
from cvstudy.records.schema import SCENARIO, Cell, ScenarioKey
from cvstudy.schemes.base import Scheme, Trial
from cvstudy.schemes.function import Method

# A learner that fails, or a generator that repeats itself, is refused after this many in a row.
TRIAL_REPLICATES = 50
TRIAL_ROWS = 100


@dataclass(frozen=True)
class Settings:
    """The choices that every scenario shares."""

    seed: int
    test_points: int
    fold_truth: bool
    partitions: int
    intervals: Mapping[str, Interval]
    level: float
    tests: Mapping[str, Method]


@dataclass(frozen=True, eq=False)
class Scenario:
    source: Source
    learner_name: str
    learner: Any
    schemes: Mapping[str, Scheme]
    scorers: tuple[Scorer, ...]
    settings: Settings
    # The learners listed before this one, if the study has tests. It fits them again for those.
    rivals: tuple["Scenario", ...] = ()
    # `prepared` fills in the rest. `fits` is what each scheme costs a replicate, with intervals.
    shortcuts: bool = False
    route: Route = "shortcuts are turned off"
    cells: tuple[Cell, ...] = ()
    fits: Mapping[str, int] = field(default_factory=dict)

    @property
    def key(self) -> ScenarioKey:
        return self.source.name, self.source.n, self.learner_name

    @property
    def keys(self) -> Row:
        return dict(zip(SCENARIO, self.key, strict=True))

    @property
    def label(self) -> str:
        return f"learner {self.learner_name!r} on {self.source.name!r} at n={self.source.n}"

    @property
    def path(self) -> str:
        return "refit" if isinstance(self.route, str) else "shortcut"

    @property
    def reason(self) -> str:
        """The shortcut's name, or why there is none."""
        return self.route if isinstance(self.route, str) else self.route.name

    @cached_property
    def has_black_box(self) -> bool:
        """Whether any of its code comes from outside the trusted libraries."""
        parts = (
            self.source.generator,
            [one.learner for one in (self, *self.rivals)],
            self.schemes,
            self.settings,
        )
        return not all(scorer.kind for scorer in self.scorers) or has_black_box(*parts)

    @property
    def has_functions(self) -> bool:
        """Whether some of its work, and what can be done at all, shows only by trying it."""
        methods = *self.schemes.values(), *self.settings.intervals.values()
        return bool(self.rivals) or any(hasattr(one, "method") for one in methods)

    def prepared(self, shortcuts: bool, done: Sequence["Scenario"] = ()) -> "Scenario":
        """Make sure that the learner fits at all, choose its path, and count its work."""
        ready = {one.key: replace(one, rivals=()) for one in done if self.rivals}
        rivals = tuple(ready.get(one.key) or one.prepared(shortcuts) for one in self.rivals)
        first = self.source.replicate(0)
        self._check_learner_fits(first)
        cells, fits = [], {}
        for name, scheme in self.schemes.items():
            intervals = self.intervals(scheme, first.samples)
            fits[name] = scheme.count_fits(first.samples) * self.runs(scheme)
            fits[name] += sum(intervals.values())
            others = [one.learner_name for one in rivals if name in one.schemes]
            fits[name] += scheme.count_fits(first.samples) * len(others)
            kinds = [("", "", ""), *((interval, "", "") for interval in intervals)]
            kinds += [("", test, rival) for rival in others for test in self.settings.tests]
            metrics = [scorer.name for scorer in self.scorers if scheme.takes_metric(scorer)]
            cells += [Cell._make((*self.key, name, one, *k)) for k in kinds for one in metrics]
        route = routed(self.trial(first).fitter).route if shortcuts else Scenario.route
        return replace(
            self, shortcuts=shortcuts, route=route, cells=tuple(cells), fits=fits, rivals=rivals
        )

    def runs(self, scheme: Scheme) -> int:
        """Return how often a scheme is run on each sample."""
        return self.settings.partitions if scheme.is_random else 1

    def span(self, replicates: range) -> Span:
        return Span(self.cells, replicates, self.shortcuts)

    def count_fits(self, span: Span) -> int:
        """Return the fits of a span, with the one to each whole sample."""
        schemes = {cell.scheme for cell in span.cells}
        return len(span.replicates) * (1 + sum(self.fits[name] for name in schemes))

    def trial(self, block: Block) -> Trial:
        seeds = learner_seeds(block, self.learner_name)
        fitter = Fitter(
            self.learner,
            block.samples,
            frozenset(scorer.needs for scorer in self.scorers),
            seeds,
            lambda sample: seeded(self.learner, seeds[sample]),
            self.route,
            least_share=self._least_share if self.settings.fold_truth else 1.0,
        )
        return Trial(block, fitter, self.scorers, self.shortcuts)

    @cached_property
    def _least_share(self) -> float:
        """The smallest share of the rows on which a K-fold scheme trains."""
        n = self.source.n
        ks = (scheme.k(n) for scheme in self.schemes.values() if scheme.gives_folds)
        return min((1 - math.ceil(n / k) / n for k in ks if k), default=1.0)

    def intervals(self, scheme: Scheme, sample: Samples) -> dict[str, int]:
        """Return a scheme's intervals and their further fits."""
        own = {
            k: v
            for k, v in self.settings.intervals.items()
            if v.applies_to(scheme, sample, self.scorers)
        }
        return {name: interval.count_fits(scheme, sample) for name, interval in own.items()}

    def row(self) -> Row:
        """Return its row of a `Recording`'s scenarios."""
        generator, block = self.source.generator, self.source.replicate(0)
        full = self.trial(block).fitter.full
        methods = {
            scorer.name: generator.truth_method(
                exact_risk(generator, full, block.samples, scorer) is not None,
                self.settings.test_points,
            )
            for scorer in self.scorers
        }
        if len(set(methods.values())) == 1:
            truth_method = next(iter(methods.values()))
        else:
            truth_method = "; ".join(f"{name}: {method}" for name, method in methods.items())
        return self.keys | {
            "task": generator.task,
            "p": block.samples.p,
            "iid": generator.iid,
            "finite_population": generator.finite_population,
            "generator_spec": spec(generator),
            "learner_spec": spec(self.learner),
            "path": self.path,
            "reason": self.reason,
            "truth_method": truth_method,
            "population_rows": generator.population_rows,
        }

    def _check_learner_fits(self, first: Block) -> None:
        errors = []
        for replicate in range(TRIAL_REPLICATES):
            fitter = self.trial(self.source.replicate(replicate) if replicate else first).fitter
            errors.append(attempt(partial(_fit_and_predict, fitter), fitter.seed_for(0)).error)
            if errors[-1] is None:
                return
        assert errors[0] is not None
        raise InputError(
            f"The {self.label} failed on each of its first {TRIAL_REPLICATES} samples; fix the "
            f"learner or change the scenario. The first error was {cause_of(errors[0])}"
        ) from errors[0]


def learner_seeds(block: Block, learner_name: str) -> list[int]:
    seeds: list[int] = block.stream.child("learner", learner_name).seeds(block.replicates).tolist()
    return seeds


def _fit_and_predict(fitter: Fitter) -> None:
    refit, rows = fitter.refit(0), np.arange(fitter.samples.n)
    refit.predict(refit.fit(rows), take_rows(fitter.samples.X[0], rows[:TRIAL_ROWS]))
