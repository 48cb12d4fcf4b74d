"""The tables that describe a design, so that its records can be read without its code."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cvstudy.core.describe import describe
from cvstudy.engine.design import Design
from cvstudy.engine.scenario import Scenario
from cvstudy.generators.table import Table
from cvstudy.generators.truth import exact_risk
from cvstudy.schemes.cross_validation import CrossValidation


def side_tables(design: Design, scenarios: Sequence[Scenario]) -> dict[str, pd.DataFrame]:
    """Return the `scenarios`, `schemes`, `metrics` and `settings` of a `Recording`."""
    settings = design.settings
    traits = ("greater_is_better", "per_row", "bounded", "fold_mean")
    rows: dict[str, list[dict[str, Any]]] = {
        "scenarios": [_scenario_row(scenario) for scenario in scenarios],
        "schemes": [
            {"scheme": name, "family": scheme.family, "spec": scheme_spec(scheme)}
            for name, scheme in design.schemes.items()
        ],
        "metrics": [
            {"metric": s.name, "kind": s.kind or ""} | {t: getattr(s, t) for t in traits}
            for s in scenarios[0].scorers
        ],
        "settings": [
            {"seed": settings.seed, "replicates": design.replicates}
            | {
                n: getattr(settings, n)
                for n in ("test_points", "fold_truth", "partitions", "level")
            }
        ],
    }
    return {name: pd.DataFrame(table) for name, table in rows.items()}


def _scenario_row(scenario: Scenario) -> dict[str, Any]:
    generator, block = scenario.source.generator, scenario.source.replicate(0)
    full = scenario.trial(block).fitter.full
    methods = {
        scorer.name: generator.truth_method(
            exact_risk(generator, full, block.samples, scorer) is not None,
            scenario.settings.test_points,
        )
        for scorer in scenario.scorers
    }
    if len(set(methods.values())) == 1:
        truth_method = next(iter(methods.values()))
    else:
        truth_method = "; ".join(f"{name}: {method}" for name, method in methods.items())
    return scenario.keys | {
        "task": generator.task,
        "p": block.samples.p,
        "iid": generator.iid,
        "finite_population": generator.finite_population,
        "generator_spec": spec(generator),
        "learner_spec": spec(scenario.learner),
        "path": scenario.path,
        "reason": scenario.reason,
        "truth_method": truth_method,
        "population_rows": generator.rows if isinstance(generator, Table) else 0,
    }


def scheme_spec(scheme: Any) -> str:
    if not isinstance(scheme, CrossValidation):
        return spec(scheme)
    inner = spec(scheme.cv)
    return inner if type(scheme) is CrossValidation else f"{type(scheme).__name__}({inner})"


def spec(value: Any) -> str:
    """Return an object's own one-line description, unless that holds a memory address."""
    text = " ".join(repr(value).split())
    return describe(value) if " at 0x" in text else text
