"""Senses that a user defines."""

import pickle
from pathlib import Path

import planted
import pytest
from definition_helpers import use
from interface_helpers import ask_everything, assert_finite, train
from numpy.testing import assert_allclose

import ntsg
from ntsg.analysis.review import review
from ntsg.export import export
from ntsg.report.page import report
from ntsg.report.passages import survey


def names_in(model, themes):
    return [model.tag(use(theme, seed=99))[6].name for theme in themes]


BANK = {"bank": {"river side": [use("river")], "lender": [use("money")]}}


@pytest.fixture(scope="module")
def defined(model):
    return model.with_senses(BANK)


def test_one_example_defines_a_sense_and_the_old_model_is_unchanged(model, defined):
    assert names_in(defined, planted.THEMES) == ["river side", "lender", None, None]
    senses = defined.senses("bank")
    assert [{planted.theme_of(w) for w in s.neighbors} for s in senses] == [{"river"}, {"money"}]
    assert [sense.share for sense in senses] == pytest.approx([0.3, 0.7], abs=0.1)
    assert [sense.name for sense in model.senses("bank")] == [None, None]
    assert defined.senses("river1") == model.senses("river1")


def test_definitions_survive_a_file_a_pickle_a_cut_and_other_definitions(defined, tmp_path):
    defined.save(tmp_path / "model")
    loaded, text = ntsg.load(tmp_path / "model"), use("river", 5)
    more = loaded.with_senses({"the": {"article": [0]}}, granularity="coarse")
    for other in (loaded, pickle.loads(pickle.dumps(defined)), more):
        assert [sense.name for sense in other.senses("bank")] == list(BANK["bank"])
        assert_allclose(other.disambiguate("bank", text), defined.disambiguate("bank", text))
    assert text[:20].encode() not in (tmp_path / "model").read_bytes()


@pytest.mark.parametrize("kind", ["ntsg", "skipgram", "released"])
def test_a_meaning_that_training_lacked_can_be_defined(kind, model, texts):
    if kind == "released":
        model = ntsg.load(Path(__file__).parents[1] / "released/v1/default.model")
    elif kind == "skipgram":
        model = train(texts, model=kind)
    senses = {theme: [use(theme, seed) for seed in range(2)] for theme in ("music", "money")}
    mine = model.with_senses({"bank": senses})
    assert names_in(mine, senses) == list(senses)
    assert {planted.theme_of(word) for word in mine.senses("bank", 3)[0].neighbors} == {"music"}
    assert_finite(ask_everything(mine, "bank", use("music")))


def test_every_form_of_an_example_is_the_same_example(model):
    text, start = use("river"), use("river").index("bank")
    forms = [
        [text.split()],
        text,
        [text.replace("bank", "Banks")],
        [(text.split(), (6, 7))],
        [(text.replace("bank", "xyzzy"), (start, start + 5))],
    ]
    expected = model.with_senses({"bank": {"a": [text]}}).disambiguate("bank", use("river", 1))
    for examples in forms:
        mine = model.with_senses({"Bank": {"a": examples}})
        assert_allclose(mine.disambiguate("bank", use("river", 1)), expected)


def test_found_senses_are_renamed_merged_dropped_and_joined_by_cues(model):
    money, river = model.senses("bank")
    text = f"{use('river')} money1 money2 money3 money4 money5"
    renamed = model.with_senses({"bank": {"b": [river], "a": [0]}})
    assert_allclose(renamed.disambiguate("bank", text), model.disambiguate("bank", text)[::-1])
    assert [s[1:] for s in renamed.senses("bank")] == [river[1:], money[1:]]
    merged = model.with_senses({"bank": {"both": [money, river]}})
    assert names_in(merged, ["river", "money"]) == ["both", "both"]
    mixed = renamed.with_senses(
        {"bank": {"kept": [renamed.senses("bank")[1]], "band": ["music1 music2"]}}
    )
    assert names_in(mixed, ["money", "music", "river"]) == ["kept", "band", None]


def test_adding_a_sense_leaves_the_shares_of_those_that_are_kept(model):
    mine = model.with_senses(
        {"bank": {"a": [0], "b": [1], "c": [(use("music").split(), (6, 7))] * 2}}
    )
    shares = [sense.share for sense in model.senses("bank")]
    assert [sense.share for sense in mine.senses("bank")] == pytest.approx([*shares, 0], abs=0.01)


def test_a_dropped_sense_can_be_restored_but_none_kept_twice(model):
    first = model.with_senses({"bank": {"money": [0]}})
    (money,) = first.senses("bank")
    restored = first.with_senses({"bank": {"money": [money], "river": [1]}})
    assert names_in(restored, ["money", "river"]) == ["money", "river"]
    with pytest.raises(ValueError, match="kept already"):
        first.with_senses({"bank": {"money": [money], "again": [0]}})
    with pytest.raises(ValueError, match="another word, model or granularity"):
        model.with_senses({"bank": {"x": model.senses("river1")}})


def test_senses_defined_on_a_released_model_get_their_own_neighbors():
    model = ntsg.load(Path(__file__).parents[1] / "released/v1/default.model")
    senses = model.with_senses(BANK).senses("bank", 5)
    assert [{planted.theme_of(w) for w in s.neighbors} for s in senses] == [{"river"}, {"money"}]


def test_names_fall_on_their_own_tokens_in_a_batch(model):
    texts = ["", use("money"), "the", f"{use('river')} {use('river', 1)}", ""]
    tagged = model.with_senses(BANK).tag_batch(texts)
    named = [[(token.text, token.name) for token in tokens if token.name] for tokens in tagged]
    assert named == [[], [("bank", "lender")], [], [("bank", "river side")] * 2, []]


def test_an_example_corrects_a_kept_sense_and_takes_nothing_else(model):
    mine = model.with_senses({"bank": {"money": [0, use("sport")], "river": [1]}})
    assert mine.tag(use("sport"))[6].name == "money"
    assert names_in(mine, ["river", "money"]) == ["river", "money"]


def test_a_corpus_gives_the_shares_and_a_review_finds_the_missing_sense(model):
    counts = {"river": 240, "money": 60, "music": 100}
    corpus = [use(theme, seed) for theme, count in counts.items() for seed in range(count)]
    senses = {"bank": {"river": [use("river", s) for s in range(3)], "money": [use("money")]}}
    mine, (found,) = review(model, senses, iter(corpus))
    assert [sense.share for sense in mine.senses("bank")] == pytest.approx([0.6, 0.15], abs=0.02)
    assert mine.senses("bank") == model.with_senses(senses, corpus).senses("bank")
    assert found.accuracy == {} and len(found.doubtful) == 5
    (candidate,) = found.candidates
    assert candidate.share == pytest.approx(0.25, abs=0.02)
    assert set(map(planted.theme_of, candidate.neighbors)) == {"music"}


def test_names_and_none_of_these_reach_surveys_reports_and_exports(defined, tmp_path):
    corpus = [{"text": use(theme), "theme": theme} for theme in ("river", "money", "music")]
    (found,) = survey(defined, ["bank"], corpus, by="theme")
    assert (found.occurrences, found.unmatched, len(found.unmatched_passages)) == (3, 1, 1)
    assert {group.label: group.unmatched_share for group in found.groups} == {
        "river": 0,
        "money": 0,
        "music": 1,
    }
    report(defined, ["bank"], tmp_path / "page.html", corpus=corpus, by="theme", csv=tmp_path)
    for file in ("page.html", "senses.csv", "passages.csv", "groups.csv"):
        text = (tmp_path / file).read_text("utf-8")
        assert "river side" in text and "none of these" in text
    export(defined, tmp_path / "senses.vec", senses=True)
    assert "\nbank#river_side " in (tmp_path / "senses.vec").read_text()


@pytest.mark.parametrize(
    ("senses", "named"),
    [
        (["bank"], "must be a dict"),
        ({"bank": ["river1 bank"]}, "by name"),
        ({"bank": {}}, "by name"),
        ({"bank": {"a": []}}, "an example"),
        ({"bank": {"a": ["xyzzy bank"]}}, "no informative word"),
        ({"bank": {"a": [("bank", (0, 9))]}}, "span"),
        ({"bank": {"a": [7]}}, "the last is 1"),
        ({"bank": {"a": [0], "b": [0]}}, "kept already"),
        ({"bank": {"1": [0]}}, "begins with a letter"),
        ({"bank": {"a\x1b": [0]}}, "one line"),
        ({"bank": {"a b": [0], "a_b": [1]}}, "would not tell"),
        ({"bank": {"a": [0]}, "Bank": {"a": [0]}}, "again"),
    ],
)
def test_a_mistake_is_named(model, senses, named):
    with pytest.raises(ValueError, match=named):
        model.with_senses(senses)
