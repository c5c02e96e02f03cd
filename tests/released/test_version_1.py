"""Files that commit 897a96d wrote open, whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from answers import MODELS, SETTINGS, answers, documents

import ntsg

FILES = Path(__file__).parent / "v1"
EXPECTED = json.loads((FILES / "answers.json").read_text())


def leaves(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_keeps_its_answers(name, saved_again, tmp_path):
    model = ntsg.load(FILES / f"{name}.model")
    if saved_again:
        model.save(tmp_path / "model")
        model = ntsg.load(tmp_path / "model")
    (exact, senses), (old_exact, old_senses) = answers(model), EXPECTED[name]
    assert list(leaves(exact)) == pytest.approx(list(leaves(old_exact)), abs=1e-5)
    assert np.mean(np.array(senses) == old_senses) >= 0.9


@pytest.mark.parametrize("granularity", ["coarse", "fine"])
def test_a_model_without_trees_does_not_pretend_to_another_cut(granularity):
    with pytest.raises(ValueError, match=f"no {granularity} cut; train it again"):
        ntsg.load(FILES / "default.model").with_senses(granularity=granularity)


def test_a_tagging_keeps_its_text_and_trains(tmp_path):
    ntsg.Tagging.load(FILES / "corpus.tagging").save(tmp_path / "again")
    tagging = ntsg.Tagging.load(tmp_path / "again")
    kept = [tagging.vocabulary.words[word] for word in tagging.corpus.tokens]
    written = " ".join(documents(40, seed=0)).replace(".", "").split()
    assert kept == [word for word in written if written.count(word) >= 5]
    model = ntsg.train(FILES / "corpus.tagging", **SETTINGS)
    assert model.settings.topics == 4 and "bank" in model


def test_a_checkpoint_is_refused_by_name_and_left_whole(tmp_path):
    folder = shutil.copytree(FILES / "checkpoint", tmp_path / "checkpoint")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(ValueError, match=r"topics\.checkpoint is a checkpoint of ntsg 0\.1\.0"):
        ntsg.train(documents(40, seed=0), topics=4, checkpoint=folder, **SETTINGS)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_damage_is_noticed(tmp_path):
    content = bytearray((FILES / "default.model").read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(ValueError, match="checksum"):
        ntsg.load(tmp_path / "model")
