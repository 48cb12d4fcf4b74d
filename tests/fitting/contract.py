"""What every shortcut promises: the answers of scikit-learn's refits, however it is batched.

    check_shortcut(Ridge(), regression("tall"), taken=True)
    check_shortcut(Ridge(), regression("sentinel"))
    check_batching(Ridge(), regression("tall", size=3))

A check costs one refit a split: about 25 a sample for all the `KINDS`, and 9 for `FEW`.
"""

import warnings

import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn import clone

from cvstudy.core.splits import Splits
from cvstudy.fitting.choice import recognise
from cvstudy.fitting.fitter import Fitter
from cvstudy.fitting.linear import linear_form
from cvstudy.fitting.refit import can_supply
from tests.fitting.problems import ODD_ROW


def _without(n, tests):
    return [(np.setdiff1d(np.arange(n), test), test) for test in tests]


def _k_fold(k):
    return lambda n, rng, sample: _without(n, np.array_split(rng.permutation(n), k))


def _bootstrap(n, rng, sample):
    draws = [np.sort(rng.integers(n, size=n)) for _ in range(2)]
    return [(draw, np.setdiff1d(np.arange(n), draw)) for draw in draws]


def _holdout(n, rng, sample):
    """Leave some rows in neither set."""
    order = rng.permutation(n)
    return [(np.sort(order[: 3 * n // 4]), order[-(n // 6) :])]


def _forward(n, rng, sample):
    return [(np.arange(end), np.arange(end + 1, end + 3)) for end in (2 * n // 3, n - 3)]


def _ragged(n, rng, sample):
    """Give samples different numbers of splits, and one split no test rows."""
    untested = (np.arange(2, n), np.arange(0))
    return [untested, *_without(n, [rng.permutation(n)[: 2 + i] for i in range(1 + sample % 3)])]


# Each gives one sample's (train, test) pairs.
KINDS = {
    "2-fold": _k_fold(2),
    "3-fold": _k_fold(3),
    "7-fold": _k_fold(7),
    "single rows": lambda n, rng, sample: _without(n, np.array([[0], [1], [n - 1]])),
    "holdout": _holdout,
    "forward": _forward,
    "bootstrap": _bootstrap,
    "ragged": _ragged,
    "whole": lambda n, rng, sample: [(np.arange(n), np.arange(n))],
}
FEW = ("3-fold", "single rows", "bootstrap", "whole")


def make_splits(kind, n, samples):
    """Split the samples with these numbers. Besides the `KINDS` there is "loo", at n refits."""
    if kind == "loo":
        return Splits.leave_one_out(len(samples), n)
    return Splits.from_pairs(n, [KINDS[kind](n, np.random.default_rng(b), b) for b in samples])


def fitter_for(learner, samples, outputs=None, exact=False):
    """Return a fitter with the learner's shortcut, if it has one, and no spot check to hide it."""
    if outputs is None:
        outputs = ["labels", "scores", "probabilities"] if samples.n_classes else ["labels"]
    outputs = frozenset(output for output in outputs if can_supply(learner, output))
    return Fitter(
        learner, samples, outputs, route=recognise(learner, samples, outputs), exact=exact
    )


def check_shortcut(
    learner, samples, *, kinds=KINDS, taken=False, reference=None, tolerance=1e-8, **options
):
    """Compare held-out predictions, new predictions and coefficients with plain refits.

    `taken` demands that no split was handed back. `reference` is the estimator to refit where
    that is not the learner, such as the same at tol=1e-10; a split that was handed back may then
    equal either. `tolerance` is a share of the response's standard deviation, or of 1 for
    classes. `options` go to `fitter_for`. Returns the share of the splits that were handed back.
    """
    fitter = fitter_for(learner, samples, **options)
    if taken:
        assert fitter.shortcut, fitter.route
    handed_back = total = 0
    for kind in kinds:
        models = fitter.fit(make_splits(kind, samples.n, range(len(samples))))
        for split, found in enumerate(_answers(models)):
            own = learner if reference is None else reference
            fault = _fault(found, _refit(own, models, split), samples, tolerance)
            if fault and reference is not None and split in models.refitted:
                fault = _fault(found, _refit(learner, models, split), samples, tolerance)
            assert not fault, f"{kind}, split {split}: {fault}"
        assert not (taken and models.refitted), f"{kind}: refitted {sorted(models.refitted)}"
        handed_back, total = handed_back + len(models.refitted), total + len(models)
    return handed_back / total


def check_trap(learner, samples, name, beyond, **options):
    """Compare with refits, and count: a trap that is not `beyond` the shortcut must be answered.

    Where one row is odd, the splits without it may be handed back, which is at most half of them.
    """
    handed_back = check_shortcut(learner, samples, **options)
    assert handed_back <= (1 if name in beyond else 0.5 if name in ODD_ROW else 0)


def mostly_answered(*strategies, examples=25):
    """Make a property-based test of a check, whose shortcut must answer most of the fits."""

    def decorate(check):
        def test():
            shares = []

            @settings(max_examples=examples, phases=[Phase.generate])
            @given(st.tuples(*strategies))
            def on_each(arguments):
                shares.append(check(*arguments))

            on_each()
            assert np.mean(shares) < 0.5

        return test

    return decorate


def check_batching(learner, samples, *, kinds=(*KINDS, "loo"), **options):
    """Demand the same bits from each sample alone as from the whole batch."""
    assert len(samples) > 1
    together = fitter_for(learner, samples, **options)
    assert together.shortcut, together.route
    alone = [fitter_for(learner, samples[b : b + 1], **options) for b in range(len(samples))]
    for kind in kinds:
        batched = _answers(together.fit(make_splits(kind, samples.n, range(len(samples)))))
        single = [
            answer
            for b, fitter in enumerate(alone)
            for answer in _answers(fitter.fit(make_splits(kind, samples.n, [b])))
        ]
        for found, expected in zip(batched, single, strict=True):
            for name in expected:
                np.testing.assert_array_equal(found[name], expected[name], f"{kind}: {name}")


def new_points(X):
    """Return points among a sample's rows that are none of them."""
    weights = np.random.default_rng(0).dirichlet(np.full(len(X), 2 / len(X)), size=6)
    return (0.9 * weights @ X + 0.1 * X.mean(axis=0)).astype(np.result_type(X.dtype, np.float32))


def _answers(models):
    """Return, for each split, everything that its model is asked, by name."""
    samples, splits, answers = models.fitter.samples, models.splits, []
    for sample in range(len(samples)):
        at_new = models.predict(sample, new_points(samples.X[sample]))
        for model, split in enumerate(splits.of_sample(sample)):
            span = splits.test.span(split)
            answer = {f"held-out {out}": values[span] for out, values in models.held_out.items()}
            answer |= {f"new {out}": values[model] for out, values in at_new.items()}
            if (form := models.linear) is not None:
                answer |= _in_units(form.coef[split], form.intercept[split], samples.X[sample])
            answers.append(answer)
    return answers


def _refit(estimator, models, split):
    """Return scikit-learn's answers for one split; None if it fails there."""
    samples, splits = models.fitter.samples, models.splits
    sample, train, test = splits.sample[split], splits.train(split), splits.test[split]
    X, outputs = samples.X[sample], models.fitter.outputs
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            fitted = clone(estimator).fit(X[train], samples.targets(sample)[train])
            answer = {
                f"{where} {output}": _predict(fitted, points, output, samples.classes)
                for where, points in (("held-out", X[test]), ("new", new_points(X)))
                for output in outputs
                if len(points)
            }
        except (ValueError, IndexError, np.linalg.LinAlgError):
            return None
    if not all(np.isfinite(values).all() for values in answer.values()):
        return None
    if models.linear is not None:
        answer |= _in_units(*linear_form(fitted, samples.classes, samples.p), X)
    return answer


def _predict(fitted, X, output, classes):
    if output == "labels":
        return fitted.predict(X) if classes is None else np.searchsorted(classes, fitted.predict(X))
    if output == "scores" and hasattr(fitted, "decision_function"):
        scores = fitted.decision_function(X)
        if len(classes) > 2 and len(fitted.classes_) < len(classes):
            raise ValueError("a class has no score")
        return scores
    chances = np.zeros((len(X), len(classes)))
    chances[:, np.searchsorted(classes, fitted.classes_)] = fitted.predict_proba(X)
    return chances[:, 1] if output == "scores" and len(classes) == 2 else chances


def _in_units(coef, intercept, X):
    """Express a linear model in its scores' units, so that one tolerance suits any features."""
    X = X.astype(np.float64)
    return {"coefficients": coef * X.std(axis=0), "mean score": intercept + coef @ X.mean(axis=0)}


def _fault(found, expected, samples, tolerance):
    if expected is None:
        failed = any(np.isnan(values).any() for values in found.values())
        return None if failed else "an answer where a refit fails"
    allowed = tolerance * (1.0 if samples.n_classes else samples.y.std())
    for name, values in expected.items():
        if not np.allclose(found[name], values, rtol=min(tolerance, 1e-8), atol=allowed):
            return f"{name} differ from the refit's by {np.abs(found[name] - values).max():.1e}"
    return None
