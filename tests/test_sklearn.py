import pickle

import numpy as np
import planted
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC

import ntsg
from ntsg.backends import available_backends
from ntsg.errors import InputError
from ntsg.sklearn import DocumentVectorizer

QUICK = {"dim": 8, "topics": 4, "epochs": 2, "threads": 1}


def test_fit_trains_with_the_settings_and_reads_a_generator_once(texts, capsys):
    texts = texts[:200]
    vectorizer = DocumentVectorizer(**QUICK, settings={"negative": 2})
    rows = vectorizer.fit_transform(iter(texts))
    assert capsys.readouterr() == ("", "")
    expected = ntsg.train(texts, **QUICK, negative=2).document_vectors(texts)
    np.testing.assert_array_equal(rows, expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(vectorizer)).transform(texts), rows)


def test_a_ready_model_or_its_path(model, model_file):
    texts = ["river1 bank", "", ["money1"]]
    for pretrained in (model, model_file, str(model_file)):
        vectorizer = clone(DocumentVectorizer(pretrained))
        assert vectorizer.pretrained is pretrained
        with pytest.raises(NotFittedError):
            vectorizer.transform(texts)
        np.testing.assert_array_equal(
            vectorizer.fit_transform(texts), model.document_vectors(texts)
        )


@pytest.mark.parametrize("backend", available_backends())
def test_a_ready_model_keeps_its_back_end(model_file, backend):
    pretrained = ntsg.load(model_file, backend=backend)
    assert DocumentVectorizer(pretrained).fit([]).model_.backend.name == pretrained.backend.name


def test_grid_search_in_worker_processes(texts):
    pipeline = Pipeline([("text", DocumentVectorizer(**QUICK)), ("svm", LinearSVC())])
    grid = {"text__dim": [6, 12], "text__topics": [5], "text__method": ["mean", "blocks"]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise")
    search.fit(texts[:600], planted.THEMES * 150)
    assert search.cv_results_["mean_test_score"].min() > 0.8
    settings = search.best_estimator_["text"].model_.settings
    assert (settings.dim, settings.topics) == (search.best_params_["text__dim"], 5)


@pytest.mark.parametrize(
    ("model", "method", "last"),
    [("ntsg", "mean", "topic7"), ("skipgram", "mean", "word7"), ("ntsg", "blocks", "block4_7")],
)
def test_feature_names(texts, model, method, last):
    settings = QUICK | {"topics": 4 if model == "ntsg" else None}
    vectorizer = DocumentVectorizer(model=model, method=method, **settings)
    width = vectorizer.fit_transform(texts[:50]).shape[1]
    names = vectorizer.get_feature_names_out()
    assert len(names) == len(set(names)) == width and names[-1] == last


@pytest.mark.parametrize("column", ["text", ["text"]])
def test_pandas_columns(model, column):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": ["bank", None, "river1"], "n": [1, 2, 3]}, index=[7, 5, 3])
    columns = make_column_transformer((DocumentVectorizer(model), column))
    out = columns.set_output(transform="pandas").fit_transform(frame)
    np.testing.assert_array_equal(out, model.document_vectors(["bank", "", "river1"]))
    assert list(out.index) == [7, 5, 3] and out.columns[0] == "documentvectorizer__word0"


def test_mistakes(model, texts):
    for vectorizer, X, cause in [
        (DocumentVectorizer(), "one text", "in a list"),
        (DocumentVectorizer(), np.array([["a", "b"]]), "2 columns"),
        (DocumentVectorizer(method="sum"), texts, "'mean' or 'blocks'"),
        (DocumentVectorizer(dim=8, settings={"dim": 9}), texts, "twice"),
        (DocumentVectorizer(model, dim=8), texts, "no use for dim"),
    ]:
        with pytest.raises(ValueError, match=cause):
            vectorizer.fit(X)


def test_pandas_output_keeps_the_index_through_a_clone(model):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": ["bank", "money1", "river1"]}, index=[7, 5, 3])
    vectorizer = DocumentVectorizer(model, settings={"threads": 1}).set_output(transform="pandas")
    cloned = clone(vectorizer)
    assert cloned.settings == vectorizer.settings and cloned.settings is not vectorizer.settings
    for X in (frame, frame["text"]):
        assert list(cloned.fit_transform(X).index) == list(cloned.transform(X).index) == [7, 5, 3]


@pytest.mark.parametrize(
    "parameters",
    [{"settings": "dim=4"}, {"settings": {1: 2}}, {"pretrained": 3}, {"dim": "4"}, {"method": []}],
)
def test_a_bad_parameter_is_an_input_error(parameters):
    with pytest.raises(InputError):
        DocumentVectorizer(**parameters).fit(["the river bank"])
