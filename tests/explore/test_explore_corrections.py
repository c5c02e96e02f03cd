"""Corrections reach the draft as they are made, and lose nothing that the user has."""

import os
from codecs import BOM_UTF8

import pytest
from explore_helpers import Reader, number_in

import ntsg
from ntsg.cli.app import run
from ntsg.cli.sample import wikipedia_articles
from ntsg.errors import InputError
from ntsg.explore.draft_file import DraftFile


def counts(reader, word="bank"):
    articles = reader.page(f"/word?word={word}").css("article")
    return {a.css_first("h3").text(): number_in(a.css_first(".counted")) for a in articles}


def offered(reader, address):
    return reader.page(address).css_first("[name=place]").attributes["value"]


def test_naming_merging_and_dropping_show_at_once_and_can_be_undone(reader):
    states = [(counts(reader), None)]
    reader.change("rename", "sense 0", name="money")
    states.append((counts(reader), reader.draft.read_bytes()))
    assert list(states[1][0])[:2] == ["money", "sense 1"]

    reader.change("drop", "sense 1")
    assert counts(reader)["None of these"] > 0.8 * states[0][0]["sense 1"]
    reader.post("/undo")
    reader.change("merge", "sense 1", into="money")
    assert reader.senses() == {"money": {"from": [0, 1]}}
    assert counts(reader)["money"] > 0.95 * sum(states[0][0].values())
    assert "at least one sense" in reader.change("drop", "money", 400).text

    for shown, content in reversed(states):
        reader.post("/undo")
        assert counts(reader) == shown
        assert (reader.draft.read_bytes() if reader.draft.exists() else None) == content
    reader.post("/undo", 400)


def test_a_use_has_only_its_latest_label(reader):
    place = reader.places()[3]
    reader.post("/label", word="bank", place=place, name="blood")
    (example,) = reader.senses()["blood"]["examples"]
    assert "[[bank]]" in example
    reader.post("/label", word="bank", place=place, sense="sense 1")
    assert reader.senses() == {
        "sense 0": {"from": [0]},
        "sense 1": {"from": [1], "examples": [example]},
    }
    labels = [label.text() for label in reader.page("/uses?word=bank").css(".concordance .sense")]
    assert [(i, label) for i, label in enumerate(labels) if "✓" in label] == [(3, "✓ sense 1")]


@pytest.mark.parametrize("pick", ["", "random"])
def test_a_use_is_offered_until_it_is_labelled_or_skipped(reader, pick):
    address, seen = f"/label?word=bank&pick={pick}", set()
    for _ in range(4):
        place = offered(reader, address)
        assert place not in seen and place != offered(reader, address + "&skipped=1")
        seen.add(place)
        reader.post("/label", word="bank", place=place, sense="sense 0", pick=pick)


def test_only_random_checks_give_an_accuracy(reader):
    uses = ntsg.concordance(reader.model, reader.index, "bank")
    senses = {str(p): use.sense for p, use in zip(uses.places, uses, strict=True)}
    for pick, labels in [("", 2), ("random", 20)]:
        assert "20 more random uses" in reader.page("/accuracy?word=bank").text()
        for _ in range(labels):
            place = offered(reader, f"/label?word=bank&pick={pick}")
            reader.post(
                "/label", word="bank", place=place, sense=f"sense {senses[place]}", pick=pick
            )
    assert sum(len(sense.get("checked", [])) for sense in reader.senses().values()) == 20
    assert "20 of your 20" in reader.page("/accuracy?word=bank").text()


def test_the_next_start_resumes_and_the_button_writes_what_define_does(reader, speeches, tmp_path):
    original = reader.model_file.read_bytes()
    reader.change("rename", "sense 1", name="river side")
    reader.post("/label", word="bank", place=reader.places()[0], sense="sense 0")
    later = Reader(reader.model_file, speeches)
    assert counts(later) == counts(reader)

    (taken := tmp_path / "m.corrected-1.ntsg").write_bytes(original)
    assert "m.corrected-2.ntsg" in later.post("/model", 200).text
    arguments = [reader.model_file, reader.draft, "--corpus", speeches, "-o", tmp_path / "d.ntsg"]
    assert run(["define", *map(str, arguments)]) == 0
    written, defined = (ntsg.load(tmp_path / name) for name in ("m.corrected-2.ntsg", "d.ntsg"))
    assert written.senses("bank") == defined.senses("bank")
    assert (
        ntsg.concordance(written, speeches, "bank").counts()[""][:2]
        == [*counts(later).values()][:2]
    )
    assert reader.model_file.read_bytes() == taken.read_bytes() == original


def test_a_draft_from_the_command_line_is_carried_on(reader, speeches):
    arguments = [reader.model_file, "bank", "--corpus", speeches, "--draft", reader.draft]
    assert run(["senses", *map(str, arguments)]) == 0
    before, (first, second) = reader.draft.read_text(encoding="utf-8"), reader.senses()
    reader.post("/label", word="bank", place=reader.places()[0], sense=first)
    assert list(counts(reader))[:2] == [first, second]
    assert set(before.split("\n")) < set(reader.draft.read_text(encoding="utf-8").split("\n"))


def test_an_outside_edit_is_shown_kept_and_never_undone(reader):
    reader.change("rename", "sense 0", name="money")
    text = reader.draft.read_text(encoding="utf-8").replace('"sense 1"', "river") + "# Ask Ann\n"
    reader.draft.write_bytes(saved := BOM_UTF8 + text.replace("\n", "\r\n").encode())
    assert list(counts(reader))[:2] == ["money", "river"]
    assert "edited elsewhere" in reader.post("/undo", 400).text
    assert "load the page again" in reader.change("drop", "sense 1", 400).text
    reader.change("rename", "money", name="cash")
    assert reader.draft.read_bytes() == saved.replace(b"bank.money", b"bank.cash")


def test_an_outside_edit_during_a_change_wins(reader):
    reader.change("rename", "sense 0", name="money")
    theirs = reader.draft.read_bytes() + b"# theirs\n"
    with pytest.raises(InputError, match="saved elsewhere"):
        DraftFile(reader.draft).change(
            "ours", lambda text: text + "# ours\n", lambda _: reader.draft.write_bytes(theirs)
        )
    assert reader.draft.read_bytes() == theirs


@pytest.mark.parametrize("name", ["", "1st", "sense 1", "two\nlines", "x" * 200])
def test_a_refused_change_leaves_the_draft_as_it_was(reader, name):
    reader.change("rename", "sense 0", name="money")
    before = reader.draft.read_bytes()
    reader.change("rename", "money", 400, name=name)
    reader.post("/label", 400, word="bank", place=reader.places()[0], name=name)
    assert reader.draft.read_bytes() == before


def test_a_failed_write_leaves_the_draft_whole(reader, monkeypatch):
    def fail(descriptor):
        raise OSError("the disk has gone")

    reader.change("rename", "sense 0", name="money")
    before = reader.draft.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    assert "the disk has gone" in reader.change("drop", "money", 400).text
    assert reader.draft.read_bytes() == before


def test_a_broken_draft_is_explained_and_left_alone(reader):
    reader.change("rename", "sense 0", name="money")
    reader.draft.write_bytes(broken := reader.draft.read_bytes() + b"examples = [oops\n")
    assert "m.senses.toml:" in reader.page("/word?word=bank", 400).text()
    reader.change("drop", "money", 400)
    assert reader.draft.read_bytes() == broken


def test_a_file_that_is_not_ours_is_never_replaced(reader, speeches, capsys):
    reader.draft.write_text("[my.notes]\n")
    assert "not a draft" in reader.change("drop", "sense 0", 400).text
    assert run(["explore", str(reader.model_file), str(speeches), "--no-browser"]) == 1
    assert "--draft" in capsys.readouterr().err
    assert reader.draft.read_text() == "[my.notes]\n"


def test_a_branch_leads_to_its_uses_and_can_be_split_off(tmp_path):
    articles = list(wikipedia_articles())[:25]
    model = ntsg.train(articles, dim=32, topics=8, epochs=2, threads=1, progress=False)
    model = model.with_senses(granularity="coarse")
    word = next(word for word in model.words[50:] if model.senses(word, 0)[0].subsenses)
    model.save(tmp_path / "m.ntsg")
    ntsg.index(model, articles).save(tmp_path / "m.index")
    reader = Reader(tmp_path / "m.ntsg", tmp_path / "m.index")
    address, branches = f"/uses?word={word}&branch=0.1", model.senses(word)[0].subsenses
    assert reader.page(f"/word?word={word}").css(f"a[href='{address}']")
    expected = len(ntsg.concordance(model, articles, word, "0.1"))
    assert reader.count(address) == expected > 0

    reader.change("move", "0.1", word=word)
    assert reader.senses(word)["sense 0.1"] == {"from": ["0.1"]}
    assert reader.senses(word)["sense 0"]["from"] == [b.label for b in branches if b.id != 1]
    assert counts(reader, word)["sense 0.1"] > 0 and reader.count(address) == expected
    reader.change("move", "0.1", word=word, into="sense 0")
    assert "sense 0.1" not in reader.senses(word)
