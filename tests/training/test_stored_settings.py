"""What a model keeps of the user's lists, and what training further takes from its constants."""

from dataclasses import replace

import numpy as np
import pytest
from interface_helpers import train

import ntsg
from ntsg.settings.constants import CURRENT

LISTS = {
    "stopwords": ["The", "Zbigniew", "of Kowalska"],
    "phrases": ["river1 river2", "Anna Kowalska", "river1 Zbigniew", "Zbigniew"],
}


def test_only_the_used_entries_of_lists_are_stored(texts, tmp_path):
    quiet = {"threads": 1, "progress": False}
    texts = [*texts, *["river1 river2 bank"] * 9]
    tagging = ntsg.fit_topics(texts, checkpoint=tmp_path / "checkpoint", **LISTS, **quiet)
    tagging.save(tmp_path / "tagging")
    model = train(texts, **LISTS)
    assert model.settings.stopwords == ("The", "of")
    assert model.settings.phrases == ("river1 river2",)
    model.save(tmp_path / "model")
    # The same lists may be given again, although the stored ones are shorter.
    ntsg.train(texts, init=model, epochs=1, **LISTS, **quiet).save(tmp_path / "further")
    ntsg.train(tagging, dim=8, epochs=1, **LISTS, **quiet).save(tmp_path / "from-tagging")
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        content = path.read_bytes().lower()
        assert b"kowalska" not in content and b"zbigniew" not in content, path


@pytest.mark.parametrize(
    ("constant", "is_refitted"),
    [("block_power", False), ("logit_scale", False), ("normal", False), ("bag_falloff", True)],
)
def test_contexts_are_refitted_only_for_a_constant_of_theirs(model, texts, constant, is_refitted):
    older = replace(CURRENT, **{constant: 0.9 * getattr(CURRENT, constant)})
    base = ntsg.Model(replace(model.parts, constants=older))
    further = ntsg.train(texts[:200], init=base, epochs=1, threads=1, progress=False)
    assert np.array_equal(further.parts.space.readout, model.parts.space.readout) != is_refitted
    assert further.parts.constants == CURRENT


def test_subwords_keep_the_constants_that_they_were_hashed_with(texts):
    model = train(texts, model="skipgram", subwords=True)
    base = ntsg.Model(replace(model.parts, constants=replace(CURRENT, longest_ngram=4)))
    further = ntsg.train(texts[:200], init=base, epochs=1, threads=1, progress=False)
    assert np.array_equal(further["riverside"], base["riverside"])


def test_senses_go_on_or_begin_with_init(texts):
    quiet = {"epochs": 1, "threads": 1, "progress": False}
    plain = train(texts, model="skipgram", dim=24)
    assert not ntsg.train(texts, init=plain, **quiet).senses("bank")[0].examined
    begun = ntsg.train(texts, init=plain, senses=True, **quiet)
    assert len(ntsg.train(texts[:99], init=begun, **quiet).senses("bank")) == 2
    with pytest.raises(ValueError, match="fixed senses"):
        ntsg.train(texts, init=begun, senses=False, **quiet)
