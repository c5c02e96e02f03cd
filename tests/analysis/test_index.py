"""An index holds its corpus whole, and stands for it in every query."""

import json
import shutil
from datetime import date
from pathlib import Path
from unittest.mock import patch

import numpy as np
import planted
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interface_helpers import train

import ntsg
from ntsg.analysis.groups import Grouping
from ntsg.analysis.review import review
from ntsg.analysis.selection import group_documents
from ntsg.corpus import Reading, field_columns, index_batches, indexing
from ntsg.errors import BadFileError
from ntsg.io.container import MappedFile
from ntsg.io.marks import marked_kind
from ntsg.report.changes import report_changes
from ntsg.report.passages import survey
from ntsg.sources import Document, read_documents, streams
from ntsg.sources.index_file import read_index_documents, stored_documents
from ntsg.sources.records import Fields

RECORDS = [
    {"text": text, "year": 1950 + number // 300, "email": f"person{number}@example.org"}
    for number, text in enumerate(planted.documents())
]
SENSES = {"bank": {"river": ["river1 river2 bank river3"], "money": ["money1 bank money2 money3"]}}


@pytest.fixture(scope="module")
def index_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("index") / "planted.index"
    ntsg.index(model, iter(RECORDS)).save(path)
    return path


def answers(model, corpus):
    found = ntsg.compare(model, corpus, "year", where={"year": "..1952"}, progress=False)
    return [
        list(ntsg.concordance(model, corpus, "bank", 1, {"year": 1951}, 7, sort="left")),
        survey(model, ["bank", "river1"], corpus, by="year"),
        review(model, SENSES, corpus)[1],
        (found.changes, found.left_out, found.explain("bank")),
    ]


def test_every_query_gives_the_same_from_a_corpus_an_index_and_its_file(model, index_file):
    expected = answers(model, RECORDS)
    assert answers(model, ntsg.index(model, RECORDS)) == expected
    assert answers(model, str(index_file)) == expected == answers(model, [index_file])


def test_a_dict_of_corpora_may_hold_indexes(model, index_file):
    ours, theirs = (
        ntsg.compare(model, {"a": first, "b": RECORDS[:200]}, words=["bank"], progress=False)
        for first in (index_file, RECORDS)
    )
    assert ours.changes == theirs.changes and ours.groups == theirs.groups


PARTS = ["bank", "Bank", "the", "río", "日本", "😀", "\ud800", "\n", " ", " ", ". ", "-" * 300]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=40).map(" ".join)
TOKENS = st.lists(st.sampled_from(["bank", "the", "", "two words", "é\n"]), max_size=20)


@settings(max_examples=60)
@given(st.lists(TEXTS | TOKENS, max_size=6), st.sampled_from([7, 64, 1 << 18]), st.integers(1, 4))
def test_any_texts_come_back_whole_with_their_uses(model, texts, piece_length, batch):
    with patch.multiple(index_batches, PIECE_LENGTH=piece_length, _MAX_PIECES=batch):
        index = ntsg.index(model, texts)
        temporary = ntsg.concordance(model, texts, "bank")
    assert [document.text for document in stored_documents(index.contents)] == texts
    expected = [
        (text[: token.start], token.text, token.sense)
        for text in texts
        for token in model.tag(text)
        if token.text.lower() == "bank"
    ]
    uses = ntsg.concordance(model, index, "bank")
    assert [(use.before.split(), use.word, use.sense) for use in uses.with_context(None)] == [
        ((before if isinstance(before, str) else " ".join(before)).split(), word, sense)
        for before, word, sense in expected
    ]
    assert uses == temporary


LINES = st.lists(st.sampled_from([*PARTS[:6], "\n", "\n", " ", "\u3000", "."]), max_size=60)


@settings(max_examples=60)
@given(LINES.map("".join), st.sampled_from([5, 40, 1 << 19]), st.sampled_from([None, "bank"]))
def test_a_plain_files_bytes_give_the_index_that_its_documents_give(
    model, tmp_path_factory, text, part_size, word
):
    path = tmp_path_factory.getbasetemp() / "lines.txt"
    path.write_bytes(f"the bank\n{text}".encode())
    encoder, only = ntsg.index(model, []).encoder, word and [model.words.index(word)]
    reading = Reading(format="lines")
    with patch.object(streams, "READ_BYTES", part_size):
        ours = indexing.index_of(path, encoder, reading, 1, only)
    documents = read_documents(path, reading, keep_blank=True)
    theirs = indexing.build_index(documents, encoder, 1, only=only)
    for name, array in theirs.contents.arrays.items():
        np.testing.assert_array_equal(ours.contents.arrays[name], array, name)


def test_a_file_gives_back_the_documents_with_their_fields_and_origins(model, tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    (folder / "a.txt").write_text("one\nthe bank\n")
    (folder / "b.jsonl").write_text(
        '{"text": "", "n": [1]}\n{"text": "bank", "é": null}\n', "utf-8"
    )
    ntsg.index(model, folder).save(tmp_path / "index")
    expected = list(read_documents(folder, keep_blank=True))
    assert list(read_index_documents(tmp_path / "index")) == expected and len(expected) == 3
    assert marked_kind(tmp_path / "index") == "index"


def test_values_that_json_lacks_keep_their_labels(model):
    values = [date(1999, 3, 4), np.int64(7), np.float32("nan"), 1990.0]
    records = [{"text": "bank", "value": value} for value in values]
    counts = ntsg.concordance(model, records, "bank").counts("value")
    assert list(counts) == ["7", "1990", "1999-03-04", "(missing)"]


VALUES = [None, "", "a", "1", 1, 1.0, True, "true", 2.5, float("nan"), ["a"], '["a"]', "a" * 300]
NAMES = ["year", "Year ", "file", "place", "other"]
FIELDS = st.dictionaries(st.sampled_from(NAMES), st.sampled_from(VALUES))
KEYS = st.lists(st.sampled_from([*NAMES, "YEAR", "folder"]), min_size=1, max_size=3)


@settings(max_examples=100)
@given(st.lists(st.tuples(FIELDS, st.sampled_from(["a/x", "a/y", "b/x"]))), KEYS, st.booleans())
def test_a_documents_group_is_that_of_its_own_record(model, records, keys, is_cramped):
    records = [*records, (dict.fromkeys(NAMES, "last"), "c/z")]
    documents = [Document("bank", Fields(fields), file, 1) for fields, file in records]
    limits = {"MAX_FIELDS": 2, "UNLIKE_ANY": 4} if is_cramped else {"ABSENT": 0}
    with patch.multiple(field_columns, **limits), patch.object(index_batches, "_MAX_PIECES", 3):
        index = indexing.build_index(documents, ntsg.index(model, []).encoder, 1)
        groups, labels = group_documents(index, keys, np.arange(len(documents)))
    assert [labels[group] for group in groups] == list(map(Grouping(keys, "").label, documents))


def test_records_with_one_value_have_one_to_stand_for_them(model, index_file):
    alike = ntsg.index(model, index_file).alike_records(["year"])
    assert alike.tolist() == [number // 300 * 300 for number in range(len(RECORDS))]


def test_positions_beyond_32_bits_are_stored_in_two_halves(model, tmp_path, monkeypatch):
    expected = ntsg.concordance(model, RECORDS, "bank")
    monkeypatch.setattr(indexing, "MAX_NARROW_TOKENS", 10)
    monkeypatch.setattr(indexing, "_SORTED_AT_ONCE", 1000)
    ntsg.index(model, RECORDS).save(tmp_path / "wide")
    assert MappedFile(tmp_path / "wide").unchecked["word.positions"].shape[1] == 2
    assert ntsg.concordance(model, tmp_path / "wide", "bank") == expected


def test_an_index_serves_only_its_vocabulary_and_reading(model, index_file):
    assert len(ntsg.concordance(model.with_senses(SENSES), index_file, "bank", "river")) > 0
    with pytest.raises(ValueError, match=r"planted\.index was made for .* another vocabulary"):
        ntsg.concordance(train(model="skipgram"), index_file, "bank")
    with pytest.raises(ValueError, match=r"planted\.index was not made with this fields="):
        ntsg.concordance(model, index_file, "bank", reading=Reading(fields="{year}.txt"))
    with pytest.raises(ValueError, match="not made with this shards="):
        ntsg.concordance(model, index_file, "bank", reading=Reading(shards=True))


def with_a_flipped_bit(path, array, byte, copy):
    data = bytearray(Path(path).read_bytes())
    size = int.from_bytes(data[:8], "little")
    begin, end = json.loads(data[8 : 8 + size])[array]["data_offsets"]
    data[8 + size + range(begin, end)[byte]] ^= 1
    copy.write_bytes(data)
    return copy


def test_damage_to_any_array_never_changes_an_answer(model, index_file, tmp_path):
    def ask(path):
        return [list(ntsg.concordance(model, path, w, fields="year")) for w in ("bank", "the")]

    expected, refused = ask(index_file), set()
    for name, array in MappedFile(index_file).unchecked.items():
        if array.size:
            try:
                assert ask(with_a_flipped_bit(index_file, name, 0, tmp_path / name)) == expected
            except BadFileError:
                refused.add(name)
    assert refused >= {"text.utf8", "token.word_ids", "record.json", "document.lines"}


def test_a_query_checks_only_the_blocks_that_it_reads(model, index_file, tmp_path):
    damaged = with_a_flipped_bit(index_file, "text.utf8", -1, tmp_path / "damaged")
    uses = ntsg.concordance(model, damaged, "the")
    assert uses[0] == ntsg.concordance(model, index_file, "the")[0]
    with pytest.raises(BadFileError, match=r"text\.utf8"):
        uses[-1]


def test_an_overwritten_index_gives_no_answer(model, index_file, tmp_path):
    path = Path(shutil.copy(index_file, tmp_path))
    uses = ntsg.concordance(model, path, "bank")
    with path.open("ab") as file:
        file.write(b"more")
    with pytest.raises(OSError, match="overwritten"):
        uses[0]


def test_saving_replaces_only_an_index(model, index_file, tmp_path):
    index, notes = ntsg.index(model, index_file), tmp_path / "notes"
    notes.write_text("mine")
    with pytest.raises(FileExistsError):
        index.save(notes)
    index.save(notes, force=True)
    index.save(notes)
    assert notes.read_bytes() == index_file.read_bytes()


def test_a_comparison_shows_only_the_fields_that_were_named(model, index_file, tmp_path):
    found = ntsg.compare(model, index_file, "year", ["bank"], progress=False)
    report_changes(found, tmp_path / "page.html", csv=tmp_path)
    assert list(found.explain("bank").periods[0].passages[0].fields) == ["year"]
    assert not any("example.org" in path.read_text("utf-8") for path in tmp_path.iterdir())
