"""Every use of a word: its senses, uses within phrases, filters, order, tables and collocates."""

import csv
import math
import pickle
from collections import Counter

import numpy as np
import planted
import pytest
from hypothesis import given
from hypothesis import strategies as st
from interface_helpers import train

import ntsg
from ntsg.report.passages import survey

RECORDS = [
    {"text": text, "date": f"{1950 + number // 60}-01-02", "email": "someone@example.org"}
    for number, text in enumerate(planted.documents())
]
PHRASES = ["river1 bank", "bank bank", "money1 bank money2", "money1 bank"]


@pytest.fixture(scope="module")
def index(model):
    return ntsg.index(model, RECORDS)


@pytest.fixture(scope="module")
def phrased(texts):
    return train([*texts, *PHRASES * 10], phrases=PHRASES)


@pytest.mark.parametrize("word", ["bank", "the", "river1"])
def test_the_senses_are_those_of_tag(model, texts, index, word):
    expected = [
        (f"<documents>:{line}", token.sense)
        for line, tokens in enumerate(model.tag_batch(texts), 1)
        for token in tokens
        if token.text == word
    ]
    assert [(use.origin, use.sense) for use in ntsg.concordance(model, index, word)] == expected


def test_a_use_has_its_text_probability_and_name(model):
    text = "River1 river2,\n the “Bank” river3."
    mine = model.with_senses({"bank": {"money": [0], "shore": [1]}})
    (use,) = ntsg.concordance(mine, [text], "BANK", sense="shore")
    assert use[:4] == ("River1 river2,\n the “", "Bank", "” river3.", 1) and use.name == "shore"
    assert use.probability == pytest.approx(mine.disambiguate("bank", text)[1])
    assert pickle.loads(pickle.dumps(use)).name == "shore"
    assert ntsg.concordance(mine, [text], "bank", context=1)[0][:3] == (
        "the “",
        "Bank",
        "” river3.",
    )


def test_every_way_of_counting_agrees(model, index):
    (found,) = survey(model, ["bank"], index, by="date:decade", passages=4)
    uses = ntsg.concordance(model, index, "bank")
    assert uses.counts("date:decade") == {g.label: [*g.counts, g.unmatched] for g in found.groups}
    for sense in found.senses:
        own = ntsg.concordance(model, index, "bank", sense.sense)
        assert len(own) == sense.occurrences and own.collocates() == sense.collocates
        assert [use.origin for use in own.sample(4)] == [p.origin for p in sense.random_passages]
        for group in found.groups:
            assert len(own.where({"date:decade": group.label})) == group.counts[sense.sense.id]
    assert len(uses.with_sense("none of these")) == found.unmatched


@given(st.slices(30))
def test_it_slices_like_a_list(model, index, part):
    uses = ntsg.concordance(model, index, "bank")[:30]
    assert uses[part] == list(uses)[part] and uses[-1] == list(uses)[-1]
    with pytest.raises(IndexError):
        uses[30]


def test_a_sample_is_seeded_nested_and_fair(model, index):
    uses = ntsg.concordance(model, index, "bank")[:20]
    assert uses.sample(5) == uses.sample(5) != uses.sample(5, seed=1)
    assert set(uses.sample(5).places) < set(uses.sample(9).places) and uses.sample(99) == uses
    drawn = Counter(place for seed in range(1000) for place in uses.sample(5, seed).places)
    assert len(drawn) == 20 and 200 < min(drawn.values()) <= max(drawn.values()) < 300


def test_uses_sort_outward_from_the_word_or_by_a_field(model):
    texts = ["a zebra bank ox b", "b Yak, bank Ox a", "a yak bank ant"]
    records = [
        {"text": text, "page": page} for text, page in zip(texts, [10, 9, None], strict=True)
    ]
    for sort, lines in [("left", "321"), ("right", "321"), ("page", "213")]:
        uses = ntsg.concordance(model, records, "bank", sort=sort)
        assert "".join(use.origin[-1] for use in uses) == lines


WORDS = st.lists(
    st.sampled_from(["bank", "river1", "money1", "money2", "the", "bank,"]), max_size=9
)


@given(st.lists(WORDS.map(" ".join), max_size=4))
def test_uses_within_phrases_belong_to_the_word(phrased, texts):
    for asked in ["bank", "money1 bank", "bank money2", "the money1 bank"]:
        uses = ntsg.concordance(phrased, texts, asked, context=None)
        starts = [
            start for text in texts for start in range(len(text)) if text.startswith(asked, start)
        ]
        found = [len(use.before) for use in uses]
        assert {use.word for use in uses} <= {asked}
        # A phrase of the model is found where `tag` joins it, and an overlapping one may win.
        assert found == starts if asked not in phrased else Counter(found) <= Counter(starts)


SPELLINGS = st.sampled_from(["bank", "Bank,", "money1", "River1", "unheard", "Éclair", "the\n"])


@given(st.lists(st.lists(SPELLINGS, max_size=6).map(" ".join), max_size=5))
def test_sorting_goes_by_the_words_as_they_are_spelt(phrased, texts):
    uses = ntsg.concordance(phrased, texts, "bank")

    def words(text):
        return text.replace(",", " ").casefold().split()

    assert uses.sorted("left") == sorted(uses, key=lambda use: words(use.before)[::-1])
    assert uses.sorted("right") == sorted(uses, key=lambda use: words(use.after))


def test_a_use_within_a_phrase_is_judged_as_the_word_itself(phrased):
    texts = ["river2 (river1 bank) river3", "money3. money1 bank money2, the", "a bank of river5"]
    uses = ntsg.concordance(phrased, texts, "bank")
    assert [use.phrase for use in uses] == ["river1 bank", "money1 bank money2", None]
    for use, text in zip(uses, texts, strict=True):
        probabilities = phrased.disambiguate("bank", text)
        assert use.probability == pytest.approx(max(*probabilities, 1 - sum(probabilities)), 1e-5)
    (found,) = survey(phrased, ["bank"], texts)
    assert (found.occurrences, found.whole.in_phrases, uses.in_phrases) == (3, 2, 2)
    (nested,) = ntsg.concordance(phrased, texts, "money1 bank")
    assert (nested.word, nested.phrase) == ("money1 bank", "money1 bank money2")
    groups = {
        name: [f"{name * 2} {texts[0]}" + " of" * (n + 6 * (name == "b")) for n in range(6)]
        for name in "ab"
    }
    compared = ntsg.compare(phrased, groups, words=["bank"], progress=False)
    assert [side.in_phrases for side in compared.explain("bank").sides] == [6, 6]


def test_a_word_that_only_subwords_know_is_found():
    model, texts = train(model="skipgram", subwords=True), ["the Banker and bankers", "a banker"]
    uses = ntsg.concordance(model, texts, "banker")
    assert [(use.word, use.sense) for use in uses] == [("Banker", None), ("banker", None)]
    assert survey(model, ["banker"], ntsg.index(model, texts))[0].occurrences == 2


def test_tables_have_only_the_fields_that_were_named(model, index, tmp_path):
    pandas = pytest.importorskip("pandas")
    uses = ntsg.concordance(model, index, "bank", where={"date:year": "1951..1952"})
    assert list(uses[0].fields) == ["date"] and uses[0].fields["email"] == "someone@example.org"
    assert list(pandas.DataFrame(uses).columns) == list(uses[0]._fields)
    assert set(uses.to_frame()["date:year"]) == {"1951", "1952"}
    uses.to_csv(tmp_path / "uses.csv")
    shown = [pandas.DataFrame(uses).to_csv(), (tmp_path / "uses.csv").read_text("utf-8")]
    assert not any("example.org" in text for text in [*shown, repr(list(uses))])
    assert set(uses.with_fields("email").to_frame()["email"]) == {"someone@example.org"}


def test_a_csv_file_holds_no_formula_and_replaces_nothing(model, tmp_path):
    uses = ntsg.concordance(model, [{"text": "=SUM(1) bank", "=a": "+1"}], "bank", fields="=a")
    uses.to_csv(tmp_path / "uses.csv")
    with (tmp_path / "uses.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["before"], row["'=a"]) == ("'=SUM(1) ", "'+1")
    with pytest.raises(FileExistsError):
        uses.to_csv(tmp_path / "uses.csv")


def test_collocates_have_their_log_dice_and_stop_at_a_sentences_end(model):
    texts = ["river1 bank the money1"] * 3 + ["music1. Bank. Sport1"] * 3 + ["money1 the"] * 9
    left, right = ntsg.concordance(model, [*texts, "river2 bank " * 3], "bank").collocates()
    assert left == [("river1", 3, pytest.approx(14 + math.log2(6 / (9 + 3))), "river1 bank")]
    assert {(c.phrase, c.count) for c in right} == {("bank the", 3), ("bank the money1", 3)}
    assert np.allclose([c.log_dice for c in right], 14 + math.log2(6 / (9 + 12)))


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"sense": 5}, "no sense '5'; it has 0, 1, 'none of these'"),
        ({"sense": -1}, "no sense"),
        ({"sample": -1}, "sample must be"),
        ({"sample": 2.5}, "sample must be"),
        ({"where": "date"}, "where must be a dict"),
        ({"where": {"year": 1950}}, "no record has a value for 'year'"),
        ({"sort": "lfet"}, "no record has a value for 'lfet'"),
        ({"fields": ["author"]}, "no record has a value for 'author'"),
        ({"word": "bankk"}, "did you mean 'bank'"),
        ({"word": "the bankk"}, "did you mean 'bank'"),
        ({"word": "the bank", "sense": 0}, "no senses of 'the bank'"),
    ],
)
def test_a_mistake_is_named(model, index, asked, cause):
    with pytest.raises((ValueError, KeyError), match=cause):
        ntsg.concordance(model, index, **{"word": "bank"} | asked)
