"""The files that earlier releases wrote open, whole. answers.py made them."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from answers import SETTINGS, answers, answers_in_context, documents

import ntsg

HERE = Path(__file__).parent
RELEASES = {"v1": "0.1.0", "v2": "0.2.0"}
EXPECTED = {
    (version, name): found
    for version in RELEASES
    for name, found in json.loads((HERE / version / "answers.json").read_text()).items()
}
MIN_SAME_TAGS = {"v1": 0.97, "v2": 1}  # as docs/files.md promises

each_version = pytest.mark.parametrize("version", RELEASES)


def leaves(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def assert_same_answers(model, version, name):
    old_exact, old_tags, *old_in_context = EXPECTED[version, name]
    exact, tags = answers(model)
    found = [exact, answers_in_context(model)] if old_in_context else [exact]
    expected = list(leaves([old_exact, *old_in_context]))
    assert list(leaves(found)) == pytest.approx(expected, abs=1e-5)
    assert np.mean(np.array(tags) == old_tags) >= MIN_SAME_TAGS[version]


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize(("version", "name"), EXPECTED)
def test_a_model_keeps_its_answers(version, name, saved_again, tmp_path):
    model = ntsg.load(HERE / version / f"{name}.model", verify=True)
    if saved_again:
        model.save(tmp_path / "model")
        model = ntsg.load(tmp_path / "model")
    assert_same_answers(model, version, name)


def test_a_pickled_model_keeps_its_answers():
    assert_same_answers(pickle.loads((HERE / "v2/defined.pickle").read_bytes()), "v2", "defined")


@pytest.mark.parametrize("granularity", ["coarse", "fine"])
@pytest.mark.parametrize("name", ["v1/default.model", "v2/upgraded.model"])
def test_a_model_without_trees_does_not_pretend_to_another_cut(name, granularity):
    with pytest.raises(ValueError, match=f"no {granularity} cut; train it again"):
        ntsg.load(HERE / name).with_senses(granularity=granularity)


@each_version
def test_a_tagging_keeps_its_text_and_trains(version, tmp_path):
    ntsg.Tagging.load(HERE / version / "corpus.tagging").save(tmp_path / "again")
    tagging = ntsg.Tagging.load(tmp_path / "again")
    kept = [tagging.vocabulary.words[word] for word in tagging.corpus.tokens]
    written = " ".join(documents(40, seed=0)).replace(".", "").split()
    assert kept == [word for word in written if written.count(word) >= 5]
    model = ntsg.train(HERE / version / "corpus.tagging", **SETTINGS)
    assert model.settings.topics == 4 and "bank" in model


@each_version
def test_a_checkpoint_is_refused_by_name_and_left_whole(version, tmp_path):
    folder = shutil.copytree(HERE / version / "checkpoint", tmp_path / "checkpoint")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    refusal = rf"topics\.checkpoint is a checkpoint of ntsg {RELEASES[version]}"
    with pytest.raises(ValueError, match=refusal):
        ntsg.train(documents(40, seed=0), topics=4, checkpoint=folder, **SETTINGS)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@each_version
def test_damage_is_noticed(version, tmp_path):
    content = bytearray((HERE / version / "default.model").read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(ValueError, match="checksum"):
        ntsg.load(tmp_path / "model", verify=True)
