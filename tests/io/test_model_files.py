import gc
import json
import os
import pickle
import shutil
import sys
from contextlib import suppress
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interface_helpers import SHORT, arrays, ask_everything, assert_same_parameters, train
from safetensors.numpy import load_file, save_file

import ntsg
from ntsg.backends import mapping
from ntsg.errors import BadFileError
from ntsg.export import export
from ntsg.io import open_files, stored
from ntsg.io.replacement import check_writable, replacing
from ntsg.io.schema import MODEL, TAGGING
from ntsg.settings import Constants

TEXT = "river1 the bank xyzzy money2"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")
ODD_VALUES = st.sampled_from(
    [None, True, -1, 0, 1, 7, 2**31, 2**64, 0.5, 1e400, "", "U8", "I32", "cbow", [], [0, 0], {}]
)


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


def split(content):
    """A file's header, with ntsg's entry decoded, and its data."""
    end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:end])
    header["__metadata__"] = json.loads(header["__metadata__"]["ntsg"])
    return header, content[end:]


def joined(header, data):
    entry = {"__metadata__": {"ntsg": json.dumps(header.get("__metadata__"))}}
    text = json.dumps(header | entry).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text + data


def slots(node):
    """Every (container, key) in nested JSON."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


def written(folder, content):
    with replacing(folder / "model") as partial:  # an earlier example may still be mapped
        partial.write_bytes(content)
    return folder / "model"


def refuses_or_answers_as(model, path):
    with suppress(BadFileError):
        assert ask_everything(ntsg.load(path), "bank", TEXT) == ask_everything(model, "bank", TEXT)


@settings(max_examples=40)
@given(st.data())
def test_a_truncated_file_is_refused(model_file, damaged, data):
    content = model_file.read_bytes()
    path = written(damaged, content[: data.draw(st.integers(0, len(content) - 1))])
    with pytest.raises(BadFileError, match=r"cut short|not an ntsg file"):
        ntsg.load(path)


@settings(max_examples=100)
@given(st.data())
def test_flipped_bits_reach_no_answer_and_no_copy(model, model_file, damaged, data):
    header, body = split(model_file.read_bytes())
    spans = [place["data_offsets"] for place in header.values() if all(place.get("shape", [0]))]
    begin, end = data.draw(st.sampled_from(spans))
    body = bytearray(body)
    body[data.draw(st.integers(begin, end - 1))] ^= data.draw(st.integers(1, 255))
    path = written(damaged, joined(header, body))
    refuses_or_answers_as(model, path)
    with pytest.raises(ValueError, match="checksum"):
        ntsg.load(path, verify=True)
    for copy in (pickle.dumps, lambda model: model.save(damaged / "copy")):
        with pytest.raises(ValueError, match="checksum"):
            copy(ntsg.load(path))
    assert not (damaged / "copy").exists()


@settings(max_examples=200)
@given(st.data())
def test_an_edited_header_changes_no_answer(model, model_file, damaged, data):
    header, body = split(model_file.read_bytes())
    places = list(slots(header))
    node, key = places[data.draw(st.integers(0, len(places) - 1))]
    node[key] = data.draw(ODD_VALUES)
    if data.draw(st.booleans()):
        del node[key]
    refuses_or_answers_as(model, written(damaged, joined(header, body)))


def test_a_malformed_description_with_a_right_checksum_is_refused(model_file, tmp_path):
    good = stored.read(model_file, MODEL)
    description = json.loads(json.dumps(good.description))
    arrays = {name: np.array(array) for name, array in good.arrays.items()}

    def loads():
        stored.write(tmp_path / "model", MODEL, description, arrays, force=True)
        with suppress(BadFileError):
            return ntsg.load(tmp_path / "model")

    for node, key in list(slots(description)):
        value = node.pop(key)
        assert not loads() or node is not description
        for node[key] in ("odd", [[]], {}, {"odd": 1}):
            loads()
        node[key] = value
    for name in list(arrays):
        array = arrays.pop(name)
        assert not loads()
        arrays[name] = array
    assert loads()


@pytest.mark.parametrize("error", [AttributeError, KeyError, TypeError, ValueError])
def test_a_bug_in_loading_is_not_taken_for_damage(model_file, monkeypatch, error):
    def bug(*arguments, **keywords):
        raise error("planted")

    monkeypatch.setattr(stored.Stored, "part", bug)
    with pytest.raises(error, match="planted") as raised:
        ntsg.load(model_file)
    assert raised.type is error and raised.traceback[-1].name == "bug"


def test_foreign_and_newer_files_are_named(model_file, tmp_path):
    header, body = split(model_file.read_bytes())
    header["__metadata__"]["version"] += 1
    with pytest.raises(ValueError, match="newer version"):
        ntsg.load(written(tmp_path, joined(header, body)))
    with pytest.raises(ValueError, match="not an ntsg file"):
        ntsg.load(written(tmp_path, pickle.dumps({"words": ["bank"]})))
    save_file({"weights": np.zeros(3)}, tmp_path / "other")
    with pytest.raises(ValueError, match="not an ntsg file"):
        ntsg.load(tmp_path / "other")
    with pytest.raises(FileNotFoundError):
        ntsg.load(tmp_path / "missing")


@pytest.mark.parametrize(
    "change",
    [
        lambda arrays: arrays.pop("text.topic_ids"),
        lambda arrays: arrays.update({"text.topic_ids": arrays["text.topic_ids"][1:]}),
        lambda arrays: arrays.update({"text.topic_ids": arrays["text.topic_ids"] + 1}),
        lambda arrays: arrays.update({"text.word_ids": arrays["text.word_ids"] - 1}),
        lambda arrays: arrays.update(
            {"text.document_offsets": arrays["text.document_offsets"][:0]}
        ),
    ],
)
def test_a_malformed_tagging_is_refused(change, tmp_path):
    tagging = ntsg.fit_topics(SHORT, lda_iterations=1, stopwords=["the"], progress=False)
    tagging.save(tmp_path / "good")
    good = stored.read(tmp_path / "good", TAGGING)
    change(good.arrays)
    stored.write(tmp_path / "bad", TAGGING, good.description, good.arrays)
    with pytest.raises(BadFileError, match="bad is damaged"):
        train(tmp_path / "bad")


def test_the_safetensors_library_reads_a_model(model, model_file):
    theirs = load_file(model_file)
    assert theirs.keys() == arrays(model).keys()
    assert all(np.array_equal(theirs[name], array) for name, array in arrays(model).items())


def test_a_pickle_outlives_the_file(model, tmp_path):
    model.save(tmp_path / "model")
    pickled = pickle.dumps(ntsg.load(tmp_path / "model"))
    (tmp_path / "model").unlink()
    assert ask_everything(pickle.loads(pickled), "bank", TEXT) == ask_everything(
        model, "bank", TEXT
    )


def test_saving_over_a_loaded_model_keeps_it_working_and_leaves_nothing_behind(model, tmp_path):
    path, other = tmp_path / "модель.ntsg", train()
    model.save(path)
    loaded = ntsg.load(path)
    loaded.save(path)
    other.save(path)
    assert_same_parameters(loaded, model)
    assert_same_parameters(ntsg.load(path), other)
    del loaded
    gc.collect()
    assert list(tmp_path.iterdir()) == [path]


@posix_only
def test_saving_keeps_links_and_modes(model, tmp_path):
    path, link, other = tmp_path / "model", tmp_path / "link", train()
    model.save(path)
    path.chmod(0o640)
    link.symlink_to(path)
    other.save(link)
    assert_same_parameters(ntsg.load(path), other)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(tmp_path)) == ["link", "model"]  # noqa: PTH208


def test_saving_refuses_what_is_not_a_model(model, tmp_path):
    (tmp_path / "corpus.txt").write_text("my only copy")
    for name, message in [
        ("corpus.txt", "not an ntsg model"),
        ("", "folder"),
        ("a/b", "cannot write"),
    ]:
        with pytest.raises(OSError, match=message):
            model.save(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my only copy"]


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_nan_is_never_saved(value, tmp_path):
    model = train()
    model.parts.words.steps[3] = value
    with pytest.raises(ValueError, match="diverged"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


@posix_only
def test_a_full_disk_leaves_the_earlier_model_whole(model, tmp_path):
    import resource

    path, other = tmp_path / "model", train()
    model.save(path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(OSError, match="cannot write"):
            other.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_same_parameters(ntsg.load(path, verify=True), model)
    assert list(tmp_path.iterdir()) == [path]


def test_a_save_in_progress_is_not_taken_for_an_abandoned_one(tmp_path):
    with replacing(tmp_path / "file") as partial:
        partial.write_text("whole")
        check_writable(tmp_path / "file")
    assert (tmp_path / "file").read_text() == "whole"


def test_damaged_vectors_are_not_exported(model_file, tmp_path):
    header, body = split(model_file.read_bytes())
    begin = header["word.high_bytes"]["data_offsets"][0]
    model = ntsg.load(
        written(tmp_path, joined(header, body[:begin] + bytes(32) + body[begin + 32 :]))
    )
    assert model.count("bank")  # which needs no vectors, and so has not read them
    with pytest.raises(ValueError, match=r"checksum of 'word\.high_bytes'"):
        export(model, tmp_path / "words.vec")
    assert not (tmp_path / "words.vec").exists()


@posix_only
@pytest.mark.skipif(mapping.Guard is None, reason="without the C, the old answers stay")
@pytest.mark.parametrize("dim", [8, 16, 64])
def test_a_file_overwritten_in_place_gives_no_more_answers(dim, tmp_path):
    path, other = tmp_path / "model", tmp_path / "other"
    train().save(path)
    train(dim=dim, seed=1).save(other)
    model, times = ntsg.load(path), path.stat()
    stream, vectors = model.tag_batch([TEXT] * 2000), model.vectors
    before = vectors.copy()
    shutil.copyfile(other, path)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    for query in (
        lambda: model["bank"],
        lambda: model.most_similar("bank", TEXT),
        lambda: list(stream),
        lambda: model.save(tmp_path / "copy"),
        lambda: pickle.dumps(model),
        lambda: export(model, tmp_path / "senses.vec", senses=True),
    ):
        with pytest.raises(OSError, match="overwritten"):
            query()
    assert np.array_equal(vectors, before)


def test_a_model_that_cannot_take_its_name_is_kept_beside_it(model, tmp_path, monkeypatch):
    path = tmp_path / "model.ntsg"
    train().save(path)
    if sys.platform != "win32":  # where an ordinary reader is enough to forbid it
        monkeypatch.setattr(open_files, "replace", Mock(side_effect=PermissionError(13, "Denied")))
    with path.open("rb"), pytest.raises(PermissionError, match="safe in") as refusal:
        model.save(path)
    (kept,) = set(tmp_path.iterdir()) - {path}
    assert kept.name in str(refusal.value)
    assert_same_parameters(ntsg.load(kept), model)


def test_a_file_answers_by_its_own_constants(model, tmp_path):
    odd = replace(model.parts, constants=Constants(block_power=0.1))
    ntsg.Model(odd).save(tmp_path / "model")
    ours, theirs, usual = (
        each.document_vectors([TEXT], "blocks").toarray()
        for each in (ntsg.Model(odd), ntsg.load(tmp_path / "model"), model)
    )
    assert np.array_equal(ours, theirs) and not np.allclose(ours, usual)
