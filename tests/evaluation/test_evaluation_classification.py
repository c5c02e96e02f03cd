import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from ntsg.evaluation import evaluate, read_classification

FILES = {
    "news-train/cats/1": "a",
    "news-train/cats/2": "aaaaaaaaaaaaaaaaaaaab",
    "news-train/cats/.hidden": "b",
    "news-train/dogs/1": "b",
    "news-train/dogs/2": "b é",
    "news-test/cats/1": "aa",
    "news-test/cats/2": "b",
    "news-test/dogs/1": "bb",
    "news-test/dogs/2": "bbb",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "news" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "news" / name).write_text(text, encoding="latin-1")
    return tmp_path / "news"


def letter_counts(texts, method):
    rows = np.array([[text.count("a"), text.count("b")] for text in texts], np.float32)
    return {"mean": rows, "blocks": sparse.csr_array(rows)}[method]


def classify(path, **options):
    model = SimpleNamespace(document_vectors=letter_counts)
    return evaluate(model, "classification", path, encoding="latin-1", **options)


@pytest.mark.parametrize("method", ["mean", "blocks"])
def test_one_mistake_in_four(folder, method):
    scores = classify(folder, method=method)
    assert {score.measure: round(score.value, 1) for score in scores} == {
        "accuracy": 75,
        "macro precision": 83.3,
        "macro recall": 75,
        "macro F1": 73.3,
    }


@pytest.mark.parametrize("method", ["mean", "blocks"])
def test_a_text_without_a_vector_is_counted_but_not_covered(folder, method):
    (folder / "news-test/dogs/3").write_text("")
    score = classify(folder, method=method)[0]
    assert (score.coverage, score.items) == (0.8, 5)


def test_an_archive_reads_like_its_folder(folder):
    archive = shutil.make_archive(folder, "gztar", folder)
    packed, plain = (read_classification(path, encoding="latin-1") for path in (archive, folder))
    assert packed.name == plain.name == "news"
    assert packed.train.texts == plain.train.texts == ["a", FILES["news-train/cats/2"], "b", "b é"]
    assert packed.test.labels.tolist() == plain.test.labels.tolist() == [0, 0, 1, 1]


def test_a_truncated_archive_is_refused(folder):
    archive = folder.with_suffix(".tar.gz")
    shutil.make_archive(folder, "gztar", folder)
    archive.write_bytes(archive.read_bytes()[:-100])
    with pytest.raises(OSError, match="cut short"):
        classify(archive)


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("utf-8", "dogs.2:1: the text is not valid utf-8"), ("morse", "unknown encoding")],
)
def test_a_wrong_encoding_is_refused(folder, encoding, message):
    with pytest.raises(ValueError, match=message):
        read_classification(folder, encoding=encoding)


def test_a_missing_half_is_named(folder):
    shutil.rmtree(folder / "news-test")
    with pytest.raises(ValueError, match=r"expected a folder \*test"):
        classify(folder)
