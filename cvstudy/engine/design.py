"""A study's parts, crossed into scenarios. Whatever cannot run is refused before any real work."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor

from cvstudy.core import limits
from cvstudy.core.black_box import isolated
from cvstudy.core.samples import Samples
from cvstudy.engine import arguments
from cvstudy.engine.fingerprint import fingerprint, spec
from cvstudy.engine.grids import check_feature_count, factor_rows
from cvstudy.engine.scenario import TRIAL_REPLICATES, Scenario, Settings
from cvstudy.engine.simulate import simulate
from cvstudy.engine.source import Source
from cvstudy.errors import InputError, require_count, require_flag
from cvstudy.fitting.refit import can_supply
from cvstudy.generators.base import BatchGenerator, Generator
from cvstudy.generators.truth import test_points
from cvstudy.metrics import MetricSpec, scorer_for
from cvstudy.records.batch import Row
from cvstudy.records.manifest import Fingerprints
from cvstudy.records.schema import WITHIN_SCENARIO, Cell

_NEEDS = {
    "interval": (
        "An interval from fold scores needs two or more splits. One from each row's loss needs a "
        "metric that is a mean over rows. 'nested' needs plain K-fold with 3 ≤ K ≤ n/2."
    ),
    "test": (
        "The t tests need two or more splits. The 5x2 tests need k_sweep([2], repeats=5). "
        "'mcnemar' needs the error rate or accuracy, and a scheme that tests no row twice."
    ),
}


class Design:
    """All of a `Study` but the running of it."""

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
        intervals: Iterable[Any] | Mapping[str, Any] = (),
        level: float = 0.95,
        tests: Iterable[Any] | Mapping[str, Any] = (),
        alpha: float = 0.05,
    ) -> None:
        self.generators = arguments.generators(generators)
        self.sizes = arguments.sizes(n)
        self.learners = arguments.learners(learners)
        self.schemes = arguments.schemes(schemes)
        self.factors = factor_rows(
            {"generator": generators, "learner": learners, "scheme": schemes}
        )
        self.metrics = arguments.metrics(metrics, self.generators)
        self.replicates = require_count("replicates", replicates, 2, limits.MAX_REPLICATES)
        self.settings = Settings(
            require_count("seed", seed, 0),
            require_count("test_points", test_points, 20, limits.MAX_TEST_POINTS),
            require_flag("fold_truth", fold_truth),
            require_count("partitions", partitions, 1, limits.MAX_PARTITIONS),
            arguments.intervals(intervals),
            arguments.share("level", level, 0.95),
            arguments.tests(tests, self.learners),
        )
        self.alpha = arguments.share("alpha", alpha, 0.05)
        self.scenarios = _scenarios_of(self)

    @property
    def parts(self) -> dict[str, Mapping[Any, Any]]:
        """For each key column, its values in the order that tables list them, and their objects."""
        named = (
            self.generators,
            dict.fromkeys(self.sizes),
            self.learners,
            self.schemes,
            self.metrics,
        )
        methods = self.settings.intervals, self.settings.tests, self.learners
        return dict(zip(Cell._fields, (*named, *methods), strict=True))

    def prepared(self, shortcuts: bool) -> list[Scenario]:
        """Return the scenarios, ready to run. Functions are first tried on one sample."""
        ready: list[Scenario] = []
        served: set[tuple[str, str]] = set()
        for scenario in self.scenarios:
            ready.append(scenario := scenario.prepared(shortcuts, ready))
            rows = [cell._asdict() for cell in scenario.cells]
            if scenario.has_functions:
                rows = simulate(scenario, scenario.span(range(1))).rows()
                ready[-1] = replace(scenario, fits=_counted(scenario, rows))
            served |= {(kind, row[kind]) for row in rows for kind in _NEEDS if kind in row}
        self._require_served(served)
        return ready

    def _require_served(self, served: set[tuple[str, str]]) -> None:
        for kind, needs in _NEEDS.items():
            if idle := [name for name in self.parts[kind] if (kind, name) not in served]:
                raise InputError(
                    f"The {kind} {idle[0]!r} works with no scheme and metric of this study; add "
                    f"ones that suit it, or remove it. {needs}"
                )

    def fingerprints(self) -> Fingerprints:
        unused = {"intervals", "tests"} | (set() if self.settings.intervals else {"level"})
        settings = {k: v for k, v in vars(self.settings).items() if k not in unused}
        return {
            kind: {name: fingerprint(value) for name, value in named.items()}
            for kind, named in (self.parts | {"setting": settings}).items()
            if kind not in ("n", "rival")
        }

    def side_tables(self, prepared: Sequence[Scenario]) -> dict[str, list[Row]]:
        """Return the tables by which a `Recording` can be read without the study's code."""
        traits = ("greater_is_better", "per_row", "bounded", "fold_mean")
        settings = {k: v for k, v in vars(self.settings).items() if not isinstance(v, Mapping)}
        settings |= {"alpha": self.alpha} if self.settings.tests else {}
        return {
            "scenarios": [scenario.row() for scenario in prepared],
            "schemes": [
                {"scheme": name, "family": scheme.family, "spec": spec(scheme)}
                for name, scheme in self.schemes.items()
            ],
            "metrics": [
                {"metric": s.name, "kind": s.kind or "", "ideal": s.ideal}
                | {t: getattr(s, t) for t in traits}
                for s in prepared[0].scorers
            ],
            "settings": [{"seed": self.settings.seed, "replicates": self.replicates} | settings],
            "factors": self.factors,
        }


@isolated(0)
def _scenarios_of(design: Design) -> list[Scenario]:
    """Cross the design's parts and check that each combination makes sense."""
    count = len(design.generators) * len(design.sizes) * len(design.learners)
    if count > limits.MAX_SCENARIOS:
        raise InputError(
            f"The generators, sizes and learners make {count:,} scenarios, and the limit is "
            f"{limits.MAX_SCENARIOS:,}; use fewer, or split the study into several."
        )
    scenarios: list[Scenario] = []
    for name, generator in design.generators.items():
        for n in design.sizes:
            source = Source(name, generator, n, design.settings.seed)
            sample = _first_sample(source)
            check_feature_count(design.factors, name, sample.p)
            _check_test_points(source, design.settings.test_points)
            scorers = tuple(scorer_for(spec, sample, key) for key, spec in design.metrics.items())
            for learner_name, learner in design.learners.items():
                _check_task(learner_name, learner, source)
                schemes = {key: s for key, s in design.schemes.items() if s.applies_to(learner)}
                scenario = Scenario(
                    source, learner_name, learner, schemes, scorers, design.settings
                )
                _check_scenario(scenario, sample)
                if design.settings.tests:
                    earlier = (one for one in scenarios if one.source is source and one.schemes)
                    rivals = tuple(replace(one, rivals=()) for one in earlier)
                    scenario = replace(scenario, rivals=rivals)
                scenarios.append(scenario)
    for name in design.schemes:
        if not any(name in scenario.schemes for scenario in scenarios):
            raise InputError(
                f"Scheme {name!r} applies to none of the learners; add one that it is meant for "
                "(NotNested needs a GridSearchCV or RandomizedSearchCV, and OutOfBag a forest "
                "with bootstrap=True), or remove it."
            )
    return [scenario for scenario in scenarios if scenario.schemes]


def _counted(scenario: Scenario, rows: Sequence[Row]) -> dict[str, int]:
    """Return each scheme's fits as one replicate's rows show them; its metrics share theirs."""
    most: Counter[tuple[Any, ...]] = Counter()
    for row in rows:
        work = tuple(row.get(key) for key in WITHIN_SCENARIO if key != "metric")
        runs = scenario.runs(scenario.schemes[row["scheme"]]) + len(scenario.rivals)
        times = runs if "truth" in row else 1
        most[work] = max(most[work], row["fits"] * times)
    return {name: max(1, sum(v for k, v in most.items() if k[0] == name)) for name in scenario.fits}


def _first_sample(source: Source) -> Samples:
    first = source.replicate(0).samples
    if not _are_equal(first, source.replicate(0).samples):
        raise InputError(
            f"Generator {source.name!r} drew two different samples from the same random stream, "
            "so its results could not be repeated; draw only from the `rng` it is given."
        )
    if first.n_classes == 1:
        raise InputError(
            f"Generator {source.name!r} has one class, and classification needs two or more; "
            "list them all in classes=[...]."
        )
    if first.n_classes > limits.MAX_LABELS:
        raise InputError(
            f"Generator {source.name!r} has {first.n_classes:,} classes, and the limit is "
            f"{limits.MAX_LABELS:,}; merge rare classes, or use task='regression'."
        )
    if not isinstance(source.generator, BatchGenerator) and all(
        _are_equal(first, source.replicate(other).samples) for other in range(1, TRIAL_REPLICATES)
    ):
        raise InputError(
            f"Generator {source.name!r} drew the same sample for each of {TRIAL_REPLICATES} "
            "replicates, so there is no sampling variance to measure; draw from the `rng` it is "
            "given, not from a seed of its own. For a fixed data set, use Table(X, y)."
        )
    return first


def _are_equal(one: Samples, other: Samples) -> bool:
    X, other_X = one.X[0], other.X[0]
    if not np.array_equal(one.y, other.y):
        return False
    if hasattr(X, "nnz"):
        X, other_X = X.tocsr().data, other_X.tocsr().data
    return bool(pd.DataFrame(X).equals(pd.DataFrame(other_X)))


def _check_test_points(source: Source, size: int) -> None:
    """Refuse a user's draw that works at n but not at the size of the truth's test set."""
    if not source.generator.is_black_box:
        return
    try:
        test_points(source.generator, source.replicate(0), 0, size)
    except InputError as error:
        raise InputError(f"Generator {source.name!r}, drawing test points: {error}") from None


def _check_task(name: str, learner: Any, source: Source) -> None:
    if not hasattr(learner, "__sklearn_tags__"):
        return
    task, is_table = source.generator.task, source.generator.is_table
    found, wanted = (
        ("classifier", "regressor") if task == "regression" else ("regressor", "classifier")
    )
    if (is_classifier if task == "regression" else is_regressor)(learner):
        raise InputError(
            f"Learner {name!r} is a {found}, but generator {source.name!r} is for {task}; "
            f"use a {wanted}, or put the two in separate studies."
            + (" To change a table's task, use Table(X, y, task=...)." if is_table else "")
        )


def _check_scenario(scenario: Scenario, sample: Samples) -> None:
    for scorer in scenario.scorers:
        if not can_supply(scenario.learner, scorer.needs):
            raise InputError(
                f"Metric {scorer.name!r} needs {scorer.needs}, which learner "
                f"{scenario.learner_name!r} cannot give; choose another metric, or wrap the "
                "learner in CalibratedClassifierCV."
            )
    for name, scheme in scenario.schemes.items():
        if obstacle := scheme.obstacle(scenario.learner, sample, scenario.scorers):
            raise InputError(f"Scheme {name!r} {obstacle}.")
        for label, interval in scenario.settings.intervals.items():
            if (obstacle := interval.obstacle(scheme, sample)) and interval.applies_to(
                scheme, sample, scenario.scorers
            ):
                raise InputError(f"Interval {label!r} on scheme {name!r} {obstacle}.")
