import json
import subprocess
import sys
from collections import Counter

import planted
import pytest

import ntsg
from ntsg.analysis import constants
from ntsg.corpus import index_batches
from ntsg.report.passages import survey


def about(theme, first=0):
    words = planted.theme_words(theme)[first : first + 12]
    return " ".join([*words[:6], "bank", *words[6:]])


def write_records(path, records):
    path.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    return path


def totals(found):
    return [(group.label, group.occurrences) for group in found.groups]


def test_counts_agree_with_tagging(model, texts):
    tokens = [token for tagged in model.tag_batch(texts) for token in tagged]
    expected = Counter(token.sense for token in tokens if token.text == "bank")
    (found,) = survey(model, ["bank"], texts)
    assert found.occurrences == model.count("bank")
    assert {use.sense.id: use.occurrences for use in found.senses} == expected
    assert sum(use.share for use in found.senses) == pytest.approx(1)


def test_passages_show_their_sense_and_come_from_where_they_say(model, texts, corpus_file):
    (found,) = survey(model, ["bank"], corpus_file, passages=4)
    for use in found.senses:
        assert len({passage.origin for passage in use.passages}) == 4
        for passage in use.passages:
            text = texts[int(passage.origin.rpartition(":")[2]) - 1]
            assert passage.word == "bank" and passage.text.strip("… ") in text
            assert model.disambiguate("bank", text).argmax() == use.sense.id


def test_words_keep_their_order_and_passages_their_spelling(model):
    text = "money1\n “BANK”, money2 embankment"
    first, absent, again = survey(model, ["Bank", "river1", "bank"], [text])
    assert first == again and first.word == "bank"
    (passage,) = (passage for use in first.senses for passage in use.passages)
    assert passage[:3] == ("money1 “", "BANK", "”, money2 embankment")
    assert absent.occurrences == 0 and absent.senses[0].passages == []


def test_near_copies_are_shown_once(model):
    copies = [about("money").replace("bank", f"bank money{20 + i}") for i in range(10)]
    (found,) = survey(model, ["bank"], [*copies, about("money", 25)])
    assert found.occurrences == 11
    assert sum(len(use.passages) for use in found.senses) == 2


def test_one_long_document_does_not_crowd_out_the_others(model, texts, monkeypatch):
    monkeypatch.setattr(constants, "MAX_COMPARED_USES", 12)
    corpus = [about("money"), " ".join(texts[1::4]), about("money", 20)]
    (found,) = survey(model, ["bank"], corpus)
    use = max(found.senses, key=lambda use: use.occurrences)
    assert len({passage.origin for passage in use.passages}) == 3


@pytest.mark.parametrize("shape", [str, str.split])
def test_cutting_a_long_document_changes_nothing(model, texts, monkeypatch, shape):
    corpus = [shape(" ".join(texts[:200]))]
    whole = survey(model, ["bank", "the"], corpus)
    monkeypatch.setattr(index_batches, "PIECE_LENGTH", 997)
    cut = survey(model, ["bank", "the"], corpus)
    assert [found.occurrences for found in cut] == [found.occurrences for found in whole]
    assert cut[0].senses == whole[0].senses


def test_token_lists_and_strings_give_the_same(model, texts):
    mixed = (text.split() if number % 3 else text for number, text in enumerate(texts[:80]))
    assert survey(model, ["bank"], mixed) == survey(model, ["bank"], texts[:80])


def test_shares_move_by_decade_and_lacking_dates_are_counted_apart(model, tmp_path):
    dated = [("1999-01-02", "money"), (1921, "river"), ("3/4/1929", "river"), ("3/4/21", "river")]
    records = [{"text": about(theme), "Date": date} for date, theme in [*dated, (None, "money")]]
    path = write_records(tmp_path / "news.jsonl", [{"text": about("money")}, *records])
    (found,) = survey(model, ["bank"], path, by="date:decade")
    assert totals(found) == [("1920s", 2), ("1990s", 1), ("(missing)", 2), ("(unclear date)", 1)]
    assert found.groups[0].shares[model.disambiguate("bank", about("river")).argmax()] == 1
    assert found.groups[1].shares[model.disambiguate("bank", about("money")).argmax()] == 1


def test_values_sort_by_their_numbers(model, tmp_path):
    path = tmp_path / "pages.csv"
    path.write_text("dc:page,text\n10,bank\n,bank\n9,bank bank\n0,bank\n")
    (found,) = survey(model, ["bank"], path, by="dc:page")
    assert totals(found) == [("0", 1), ("9", 2), ("10", 1), ("(missing)", 1)]


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("folder", [("post", 1), ("times", 2)]),
        ("file", [("post/1921.txt", 1), ("times/1921.txt", 1), ("times/1950.txt", 1)]),
        ("file:year", [("1921", 2), ("1950", 1)]),
    ],
)
def test_a_folder_is_grouped_by_the_paths_within_it(model, tmp_path, by, expected):
    root = tmp_path / "scans-2024"
    for name in ("post/1921.txt", "times/1921.txt", "times/1950.txt"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(about("money"))
    assert totals(survey(model, ["bank"], root, by=by)[0]) == expected


@pytest.mark.parametrize(
    ("by", "message"), [("year", "'year'.*'date', 'paper'"), ("date:year", "'3/4/21'.*four-digit")]
)
def test_a_grouping_that_fits_no_record_is_an_error(model, tmp_path, by, message):
    records = [{"text": "bank", "date": "3/4/21"}, {"text": "bank", "paper": "Post"}]
    with pytest.raises(ValueError, match=message):
        survey(model, ["bank"], write_records(tmp_path / "news.jsonl", records), by=by)


def test_an_unknown_word_is_refused_before_reading(model, tmp_path):
    with pytest.raises(KeyError, match="bank"):
        survey(model, ["bankk"], tmp_path / "absent.txt")


def test_surveys_and_commands_load_no_plotting_library():
    code = (
        "import sys, ntsg.report.passages, ntsg.cli.pictures;"
        "assert not {'matplotlib', 'sklearn', 'jinja2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_two_keys_cross_their_groups_in_a_frame_too(model):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": ["bank"] * 3, "paper": ["a", "a", None], "year": [1, 2, 1]})
    (found,) = survey(model, ["bank"], frame, by=["paper", "year"])
    assert totals(found) == [("a / 1", 1), ("a / 2", 1), ("(missing) / 1", 1)]


@pytest.mark.parametrize("piece", [2200, 1 << 18])
def test_a_passage_is_cited_by_its_own_line(model, tmp_path, monkeypatch, piece):
    monkeypatch.setattr(index_batches, "PIECE_LENGTH", piece)
    (tmp_path / "a.txt").write_text(("the " * 20 + "\n") * 129 + about("money"))
    (found,) = survey(model, ["bank"], tmp_path)
    (passage,) = (passage for use in found.senses for passage in use.passages)
    assert passage.origin == "a.txt:130"


def test_given_tokens_are_found_in_raw_text():
    tokens = [["america", "Apple", "apple"]] * 5
    model = ntsg.train(tokens, model="skipgram", dim=4, progress=False)
    found = survey(model, ["america", "apple"], ["“America's Apple,” (AMERICA) and an apple."])
    assert [word.occurrences for word in found] == [2, 1]
