import os

import numpy as np
import pytest

import ntsg
from ntsg.export import FORMATS, export


def model_of(*words):
    return ntsg.train([list(words) * 50], model="skipgram", dim=5, epochs=1, progress=False)


def lines_of(path):
    return path.read_text(encoding="utf-8").splitlines()


@pytest.fixture
def read_word2vec():
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    return lambda path: keyed.load_word2vec_format(path, binary=path.suffix == ".bin")


@pytest.mark.parametrize("name", ["v.vec", "v.bin"])
def test_gensim_gives_the_same_answers(model, tmp_path, read_word2vec, name):
    keyed = read_word2vec(*export(model, tmp_path / name))
    assert keyed.index_to_key == model.words
    np.testing.assert_array_equal(keyed.vectors, model.vectors)
    theirs, ours = dict(keyed.most_similar("bank")), dict(model.most_similar("bank", topn=20))
    assert theirs == pytest.approx({word: ours[word] for word in theirs}, abs=1e-5)


@pytest.mark.parametrize("name", ["v.vec", "v.bin"])
def test_senses(model, tmp_path, read_word2vec, name):
    keyed = read_word2vec(*export(model, tmp_path / name, senses=True))
    expected = {
        f"{word}#{sense}": vector
        for word in model
        for sense, vector in enumerate(model.sense_vectors(word))
    }
    assert keyed.index_to_key == list(expected) and "bank#1" in keyed
    np.testing.assert_allclose(keyed.vectors, list(expected.values()), atol=1e-6)


def test_no_sense_has_the_key_of_a_word(tmp_path, read_word2vec):
    words = ["c", "c#0", "c##0", "c#", "銀行", "%s"]
    keys = read_word2vec(*export(model_of(*words), tmp_path / "v.bin", senses=True)).index_to_key
    assert sorted(keys) == sorted(f"{word}###0" for word in words)


def test_projector_files(model, tmp_path):
    vectors, labels = export(model, tmp_path / "v.tsv")
    np.testing.assert_array_equal(np.loadtxt(vectors, "f4", delimiter="\t"), model.vectors)
    assert labels.name == "v.labels.tsv" and lines_of(labels) == model.words


def test_token_ids_index_the_matrix(model, tmp_path):
    matrix, vocabulary = export(model, tmp_path / "v.npy")
    ids = model.token_ids("The bank")
    assert [lines_of(vocabulary)[row] for row in ids] == ["the", "bank"]
    np.testing.assert_array_equal(np.load(matrix)[ids], model[["the", "bank"]], strict=True)


@pytest.mark.parametrize(
    ("token", "holders"),
    [("New York", {"numpy", "projector"}), ("a\tb", {"numpy"}), ("a\u2028b", set())],
)
def test_a_token_is_kept_or_refused(tmp_path, token, holders):
    model = model_of(token, "x", "y")
    for format in FORMATS.keys() - holders:
        with pytest.raises(ValueError, match="cannot hold") as error:
            export(model, tmp_path / "v", format)
        assert repr(token) in str(error.value) and not list(tmp_path.iterdir())
    for format in holders:
        assert lines_of(export(model, tmp_path / format, format)[1]) == model.words


def test_refusals(model, model_file, tmp_path):
    with pytest.raises(ValueError, match=r"\.vec"):
        export(model, tmp_path / "v.txt")
    with pytest.raises(ValueError, match="projector"):
        export(model, tmp_path / "v.vec", "glove")
    with pytest.raises(FileExistsError, match="holds an ntsg model"):
        export(model, model_file, "binary")


def test_a_full_disk_leaves_the_earlier_files(model, tmp_path, monkeypatch):
    earlier = {file: file.read_bytes() for file in export(model, tmp_path / "v.npy")}

    def fail(descriptor):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="no space"):
        export(model, tmp_path / "v.npy", senses=True, force=True)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == earlier


@pytest.mark.parametrize("name", ["v.vec", "v.bin"])
def test_a_phrase_without_a_space_keeps_its_spelling(tmp_path, name):
    texts = [f"a{n} AT&T b{n} St. Louis" for n in range(30)]
    model = ntsg.train(
        texts, model="skipgram", phrases=["AT&T", "St. Louis"], dim=5, epochs=1, progress=False
    )
    exported = ntsg.load(export(model, tmp_path / name)[0])
    assert sorted(exported.words) == ["at", "at&t", "louis", "st", "st._louis", "t"]
