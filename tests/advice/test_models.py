import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

import cvstudy
from cvstudy.advice.models import MODELS, named_model
from cvstudy.advice.reading import Dataset


def dataset(task, gaps=True, n=120):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(20, 80, n) * 1.0, "dose": rng.normal(size=n)})
    y = X.dose + X.age / 30 + rng.normal(size=n) / 2
    X["site"] = rng.choice(["A", "B", "C", None], n)
    X.loc[gaps & (rng.random(n) < 0.15), "age"] = np.nan
    y = y if task == "regression" else (y > y.median()).map({True: "high", False: "low"})
    return Dataset(X, y.rename("y"), None, None, [])


def advice_for(model, data, **options):
    chosen = named_model(model, None, data)
    return cvstudy.advise(chosen.estimator, chosen.X, chosen.y, **options)


@pytest.mark.parametrize("gaps", [False, True], ids=["text", "text and gaps"])
@pytest.mark.parametrize(
    ("task", "model"), [(task, one) for task in MODELS for one in MODELS[task]]
)
def test_every_named_model_takes_a_shortcut(task, model, gaps):
    advice = advice_for(model, dataset(task, gaps))
    assert advice.task == task
    assert advice.refits < advice.fits / 20


def score(model, data):
    chosen = named_model(model, None, data)
    return cross_val_score(chosen.estimator, chosen.X.numbers, chosen.y).mean()


def test_a_tree_can_tell_a_missing_number_from_the_median():
    X = pd.DataFrame({"x": [np.nan, 1.0, 2.0, 2.0, 3.0] * 10})
    y = X.x.isna().map({True: "missing", False: "known"}).rename("y")
    assert score("tree", Dataset(X, y, None, None, [])) == 1


def test_an_svm_fits_a_target_in_any_unit():
    data = dataset("regression")
    in_thousandths = Dataset(data.X, 1000 * data.y, None, None, [])
    assert score("svm", in_thousandths) == pytest.approx(score("svm", data), abs=1e-3)
    assert score("svm", data) > 0.5


def test_an_svm_ranks_but_gives_no_probabilities():
    assert advice_for("svm", dataset("classification"), metric="auc").estimate > 0.8
    with pytest.raises(cvstudy.InputError, match="'brier' needs probabilities"):
        advice_for("svm", dataset("classification"), metric="brier")
