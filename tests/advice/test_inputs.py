import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import cvstudy
from tests.advice.test_adviser import assert_code_gives_the_same_splits

RNG = np.random.default_rng(0)
Y = np.arange(20) % 2
X = RNG.normal(size=(20, 3)) + Y[:, None]
WORDS = [[f"w{at}" for at in RNG.integers(0, 9, RNG.integers(6, 9)) + 2 * one] for one in Y]
TEXTS = [" ".join(words) for words in WORDS]
READER = make_pipeline(CountVectorizer(), MultinomialNB())
NEIGHBOURS = KNeighborsClassifier(3, metric="precomputed")
FORMS = {
    "kernel": (SVC(kernel="precomputed"), X @ X.T),
    "distances": (NEIGHBOURS, pairwise_distances(X)),
    "sparse distances": (NEIGHBOURS, kneighbors_graph(X, 19, mode="distance", include_self=True)),
    "texts": (READER, TEXTS),
    "texts in a series": (READER, pd.Series(TEXTS, index=np.arange(20)[::-1])),
    "words": (make_pipeline(CountVectorizer(analyzer=list), MultinomialNB()), WORDS),
    "records": (
        make_pipeline(DictVectorizer(sparse=False), SVC()),
        [{"a": a, "b": b} for a, b, _ in X],
    ),
    "unsorted sparse": (MultinomialNB(), sparse.csr_array(abs(X))[:, [2, 0, 1]]),
}


@pytest.mark.parametrize(("model", "given"), FORMS.values(), ids=FORMS)
def test_each_form_scores_as_in_scikit_learn_and_is_left_alone(model, given):
    def state():
        return pickle.dumps((given, Y, np.random.get_state()))  # noqa: NPY002

    before = state()
    advice = cvstudy.advise(model, given, Y, metric="auc")
    assert state() == before
    scores = cross_val_score(model, given, Y, cv=advice.recommended, scoring="roc_auc")
    assert advice.estimate == pytest.approx(scores.mean())
    assert advice.cautions == []


@pytest.mark.parametrize("form", ["kernel", "texts"])
def test_copies_are_found_in_them(form):
    model, rows = FORMS[form][0], np.append(np.arange(20), np.arange(14))
    given = X[rows] @ X[rows].T if form == "kernel" else [TEXTS[at] for at in rows]
    advice = cvstudy.advise(model, given, Y[rows])
    assert advice.copies == 14
    assert_code_gives_the_same_splits(advice, given, Y[rows])


def test_a_kernel_must_be_square():
    with pytest.raises(cvstudy.InputError, match=r"\(20, 20\) matrix"):
        cvstudy.advise(KernelRidge(kernel="precomputed"), X, X[:, 0])


def test_features_and_the_positive_class_are_named_everywhere(tmp_path):
    table = pd.DataFrame(X, columns=["height", "<mass>", "age"])
    advice = cvstudy.advise(SVC(), table, np.where(np.arange(20) < 8, "ill", "well"))
    page = advice.report(tmp_path / "page.html").read_text("utf-8")
    assert "Features used: height, <mass>, age." in str(advice)
    assert "Features used: height, &lt;mass&gt;, age." in page
    assert "The positive class is" in page
    assert "rows like those seen" in page
    assert advice.to_dict()["features"] == list(table)
