"""Whether a learner takes a shortcut, and which. Studies, drop-ins and the advice all ask here.

The choice rests on the arguments and the data, never on a clock or on what is already loaded: a
shortcut and a refit differ in their last digits, and a repeated call must give the same ones.
"""

from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler

from cvstudy.core.arrays import Output
from cvstudy.core.samples import Samples
from cvstudy.core.splits import Splits
from cvstudy.errors import ExitError, cause_of
from cvstudy.fitting.costs import listings, repays, unlisted
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.miniature import small_learner, small_sample
from cvstudy.fitting.refit import can_supply, candidates_of, steps_of
from cvstudy.fitting.shortcut import (
    STATELESS,
    Problem,
    Route,
    Shortcut,
    Stage,
    unknown_setting,
)
from cvstudy.fitting.shortcuts import VALUES_A_REFIT, Listing

# How far a step's output may be from scikit-learn's, as a share of its column's largest value.
STEP_TOLERANCE = 1e-8
# How the reason begins if a shortcut covers the learner, but does not load or is wrong.
FAILED = "the shortcut failed its check"


def routed(fitter: Fitter, splits: Splits | None = None, also_saved: float = 0) -> Fitter:
    """Return the fitter with a shortcut that has passed a spot check, or with the reason for none.

    If `splits` are all the work, the shortcut must repay its start on them; each saves a refit
    and `also_saved`. The spot check is then made in miniature, so that it costs a small share.
    """
    route: Route = unlisted(fitter.learner)
    for listing in listings(fitter.learner):
        try:
            if not _pays(listing, fitter, splits, also_saved):
                route = "a shortcut would save no time"
            else:
                # A drop-in's own steps must draw from the caller's random state.
                first = replace(fitter, samples=fitter.samples[:1])
                route = _covering(first, listing, by_library=not fitter.exact)
            if not isinstance(route, str):
                checked = fitter if splits is None else _small(fitter)
                route = _disagreement(checked, route, gives_up=splits is not None) or route
                break
        except (MemoryError, ExitError):
            raise
        except Exception as error:
            route = f"{FAILED}: {cause_of(error)}"
    return replace(fitter, route=route)


def recognise(learner: Any, samples: Samples, outputs: frozenset[Output]) -> Route:
    """Return the route that covers these settings and this shape by cvstudy's own code alone."""
    return _covering(Fitter(learner, samples[:1], outputs), None, by_library=False)


def _covering(fitter: Fitter, listing: Listing | None, by_library: bool) -> Route:
    if not (listed := listings(fitter.learner)):
        return unlisted(fitter.learner)
    listing, (*steps, estimator) = listing or listed[-1], steps_of(fitter.learner)
    shortcut: type[Shortcut] = resolve_name(f"cvstudy.fitting.shortcuts.{listing.where}")
    if bad := unknown_setting(estimator, shortcut.settings) or _invalid_setting(fitter.learner):
        return bad
    obstacle: str | None = "the features are not all finite float64 or integer numbers"
    row_wise = steps[:-1] if steps and type(steps[-1]) is StandardScaler else steps
    if fitter.samples.matrix is not None and all(type(step) in STATELESS for step in row_wise):
        problem = Problem.of(fitter.samples, fitter.outputs, exact=fitter.exact).after(steps)
        obstacle = shortcut.obstacle(estimator, problem)
    if obstacle and steps and not listing.single_rows:
        # Imported here, since it brings numba.
        from cvstudy.fitting.shortcuts.steps.staged import staged

        # Behind scikit-learn's own steps, most shortcuts save only the overhead of a fit.
        is_small = fitter.samples.n * fitter.samples.p <= VALUES_A_REFIT
        return staged(fitter, shortcut, by_library and (is_small or listing.gains_alone))
    return obstacle or shortcut


def _pays(listing: Listing, fitter: Fitter, splits: Splits | None, also_saved: float) -> bool:
    if splits is None:
        return not listing.single_rows
    if listing.single_rows and (splits.removed is not splits.test or splits.test.sizes.max() > 1):
        return False
    is_repaid = repays(listing, fitter.learner, fitter.samples.X[0], len(splits), also_saved)
    return bool(is_repaid and splits.removed.sizes.mean() <= listing.largest_fold)


def _small(fitter: Fitter) -> Fitter:
    learner, samples = small_learner(fitter.learner), small_sample(fitter.samples)
    return replace(fitter, learner=learner, samples=samples)


def _disagreement(fitter: Fitter, shortcut: type[Shortcut] | Stage, gives_up: bool) -> str | None:
    """Say how the shortcut differs from refitting on the first sample, if it does.

    With `gives_up`, handing back every trial fit rules it out too: this sample is all the work.
    """
    if isinstance(shortcut, Stage):
        distance, last = shortcut.spot_check(replace(fitter, samples=fitter.samples[:1], n_jobs=1))
        if not distance <= STEP_TOLERANCE:
            return f"{FAILED}: its preprocessing differed from scikit-learn's by {distance:.1e}"
        return _disagreement(last, shortcut.last, gives_up) if last else None
    sample, tolerance = shortcut.spot_check(fitter.learner, fitter.samples[:1])
    output: Output = "labels"
    if sample.n_classes:
        final = steps_of(fitter.learner)[-1]
        kinds = candidates_of(final) if type(final) is GridSearchCV else [final]
        are_given = all(can_supply(kind, "probabilities") for kind in kinds)
        output = "probabilities" if are_given else "scores"
    splits = Splits.for_spot_check(sample.n)
    fast = replace(fitter, samples=sample, outputs=frozenset([output]), route=shortcut, n_jobs=1)
    found = (models := fast.fit(splits)).held_out[output]
    if gives_up and len(models.refitted) == len(splits):
        return "in a trial, the shortcut left every fit to scikit-learn"
    expected = replace(fast, route="").fit(splits).held_out[output]
    if (np.isnan(found) != np.isnan(expected)).any():
        return f"{FAILED}: it and scikit-learn did not fail on the same fits"
    scale = 1.0 if sample.n_classes else float(sample.y.std())
    found, expected = np.nan_to_num(found), np.nan_to_num(expected)
    if np.allclose(found, expected, rtol=1e-8, atol=tolerance * scale):
        return None
    return f"{FAILED}: it differed from a refit by {np.abs(found - expected).max():.1e}"


def _invalid_setting(learner: Any) -> str | None:
    """Nothing else validates a search's candidates, which a refit would score as failures."""
    for step in [learner, *learner.get_params().values()]:
        try:
            # Private, but the only way to have the settings checked without a fit.
            if hasattr(step, "_parameter_constraints") and not isinstance(step, type):
                step._validate_params()
        except (TypeError, ValueError) as error:
            return str(error).rstrip(".")
    return None
