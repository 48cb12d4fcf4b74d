"""Compare a shortcut with real refits before relying on it."""

from dataclasses import replace

import numpy as np

from cvstudy.core.arrays import Output
from cvstudy.core.splits import RowSets, Splits
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.recognise import Recipe, recognise
from cvstudy.fitting.refit import can_supply

# Some refits predict slowly, and more rows would show nothing more.
LARGEST_FOLD = 1000


def checked_recipe(fitter: Fitter) -> Recipe | str:
    """Return the learner's recipe if it has one that passes, or else why it must be refitted."""
    recipe = recognise(fitter.learner, fitter.samples[:1], fitter.outputs)
    if isinstance(recipe, str):
        return recipe
    return disagreement(replace(fitter, recipe=recipe)) or recipe


def disagreement(fitter: Fitter) -> str | None:
    """Say how the shortcut differs from refitting on the first sample, if it does."""
    assert fitter.recipe is not None
    sample = fitter.samples[:1]
    output: Output = "labels"
    if sample.n_classes:
        output = "probabilities" if can_supply(fitter.learner, "probabilities") else "scores"
    # One row and every third row: small and large folds take different routes.
    tests = RowSets.of([np.array([0]), np.arange(1, sample.n, 3)[:LARGEST_FOLD]])
    splits = Splits.holding_out(sample.n, tests, per_sample=2)
    fast = replace(fitter, samples=sample, outputs=frozenset([output]))
    found = fast.fit(splits).held_out[output]
    expected = replace(fast, recipe=None).fit(splits).held_out[output]
    if (np.isnan(found) != np.isnan(expected)).any():
        return "the shortcut answered where a refit fails"
    scale = 1.0 if sample.n_classes else float(sample.y.std())
    found, expected = np.nan_to_num(found), np.nan_to_num(expected)
    if np.allclose(found, expected, rtol=1e-8, atol=fitter.recipe.shortcut.tolerance * scale):
        return None
    return f"the shortcut was {np.abs(found - expected).max():.1e} from a refit in its spot check"
