"""Looking up words, and following each figure to its uses."""

import csv
import io
import shutil
import sys
from threading import Event
from xml.etree import ElementTree

import pytest
from explore_helpers import MARKUP, SECRET, Reader, number_in
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import ntsg
from ntsg.io.marks import marked_kind_of_head
from ntsg.report.passages import survey


def views(reader):
    place = reader.places("/uses?word=bank&page=999")[-1]
    return [
        *("/", "/word?word=bank&by=party", "/chart?word=bank&by=party", "/label?word=bank"),
        *("/uses?word=bank&page=999&show=party", "/uses.csv?word=bank&show=party", "/changes"),
        f"/document?word=bank&place={place}&show=party",
    ]


def test_completion_gives_the_commonest_words_first(reader):
    words = reader.client.get("/completions?word=Riv").json
    assert len(words) == 10 and all(word.startswith("river") for word in words)
    assert words == sorted(words, key=lambda word: -reader.model.count(word))


def test_a_words_page_agrees_with_its_report(reader):
    (found,) = survey(reader.model, ["bank"], reader.index)
    page = reader.page("/word?word=Bank")
    counts = [sense.occurrences for sense in found.senses]
    assert [number_in(link) for link in page.css("[id^=sense] .counted")] == counts
    shares = [f"{sense.share:.0%}" for sense in found.senses]
    assert [share.text() for share in page.css("[id^=sense] .share")] == shares


@pytest.mark.parametrize("word", ["bank", "of+the"])
@pytest.mark.parametrize("by", ["year", "party"])
def test_every_count_leads_to_that_many_uses(reader, word, by):
    page, chart = (reader.page(f"/{part}?word={word}&by={by}") for part in ("word", "chart"))
    counted = [(link, number_in(link)) for link in page.css(".counted") + chart.css("table a")]
    for link in chart.css("svg a"):
        counted.append((link, int(link.css_first("title").text().split()[-2].replace(",", ""))))
    for part in page.css("[data-load^='/collocates']"):
        collocates = reader.page(part.attributes["data-load"]).css("a")
        assert collocates
        counted += [(link, number_in(link.css_first("small"))) for link in collocates]
    assert chart.css("svg a") and chart.css("table a")
    for address, count in {link.attributes["href"]: count for link, count in counted}.items():
        assert reader.count(address) == count, address


def test_the_concordance_and_its_download_are_the_librarys(reader, tmp_path):
    query = "word=bank&sense=0&field=year&value=1991..1995&sample=70&seed=3&sort=left&show=party"
    where = {"year": "1991..1995"}
    uses = ntsg.concordance(
        reader.model, reader.index, "bank", 0, where, 70, seed=3, sort="left", fields="party"
    )
    places = reader.places(f"/uses?{query}") + reader.places(f"/uses?{query}&page=2")
    assert list(map(int, places)) == uses.places.tolist()
    uses.to_csv(tmp_path / "uses.csv")
    assert reader.client.get(f"/uses.csv?{query}").data == (tmp_path / "uses.csv").read_bytes()


def test_a_use_widens_to_its_document(reader, texts):
    link = reader.page("/uses?word=bank").css_first(".about a").attributes["href"]
    document = reader.page(link).css_first(".document")
    assert document.text().strip() == next(text for text in texts if "bank" in text)
    assert document.css_first("#use").text() == "bank"


def test_corpus_text_stays_text(reader):
    pages = [reader.page(address) for address in views(reader) if ".csv" not in address]
    assert not any(page.css("#injected") or page.css("body script") for page in pages)
    for part in (".chart + details", ".concordance", ".document"):
        assert any(MARKUP in node.text() for page in pages for node in page.css(part))
    table = reader.client.get("/uses.csv?word=bank").data.decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(table)))[-1][0].startswith("'=1+1")
    picture = reader.client.get("/chart.svg?word=bank&by=party").data
    assert marked_kind_of_head(picture) == "picture"
    elements = list(ElementTree.fromstring(picture).iter())
    assert any((element.text or "").startswith("<img") for element in elements)
    assert not any(element.tag.endswith(("img", "script")) for element in elements)


def test_a_field_is_shown_only_once_it_is_picked(reader):
    assert not any(SECRET in reader.client.get(address).text for address in views(reader))
    assert SECRET in reader.client.get("/uses?word=bank&show=patient").text


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("/word?word=bankk", "did you mean 'bank'"),
        ("/word?word=", "type a word"),
        ("/chart?word=bank&by=height", "no record has a value for 'height'"),
        ("/uses?word=bank&sense=9", "has no sense '9'"),
        ("/uses?word=bank&page=x", "whole number"),
        ("/document?word=bank&place=1", "not at that place"),
        ("/label?word=of+the", "no senses"),
        ("/changes?by=year&first=1990&ranking=changes", "both of the groups"),
    ],
)
def test_a_mistake_is_explained(reader, address, cause):
    assert cause in reader.page(address, 400).css_first(".problem").text()


ARGUMENTS = "by sense branch field value collocate side sample seed sort show page place skipped"
VALUES = ["0", "0.1", "year", "year:month", "left", "bank", "..", "-1", "9" * 18, "²", "\0", "?"]


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    path=st.sampled_from(["word", "chart", "collocates", "uses", "document", "label", "accuracy"]),
    word=st.sampled_from(["bank", "river1", "bank bank bank bank", "of the", "?"]),
    query=st.dictionaries(st.sampled_from(ARGUMENTS.split()), st.sampled_from(VALUES), max_size=3),
)
def test_any_address_gives_a_page_or_an_explanation(reader, path, word, query):
    response = reader.client.get(f"/{path}", query_string={"word": word, **query})
    assert response.status_code in (200, 400)


def test_a_comparison_says_that_it_is_working_and_is_then_kept(reader, monkeypatch):
    compare, may_finish, results = ntsg.compare, Event(), []

    def slow_compare(*arguments, **keywords):
        may_finish.wait()
        results.append(compare(*arguments, **keywords))
        return results[-1]

    monkeypatch.setattr(ntsg, "compare", slow_compare)
    address = "/changes?by=year&first=1990..1994&second=1995..&ranking="
    assert not reader.page("/changes?by=year").css("progress")
    assert reader.page(address + "changes").css("progress")
    assert "another comparison" in reader.page("/changes?by=party&ranking=changes").text()
    may_finish.set()
    while reader.page(address + "changes").css("progress"):
        pass
    for ranking in ("changes", "frequency_changes", "names", "name_frequency_changes"):
        links = reader.page(address + ranking).css(".ranking a")
        expected = [f"/word?word={each.word}&by=year" for each in getattr(results[0], ranking)]
        assert [link.attributes["href"] for link in links] == expected[:100]
    assert len(results) == 1 and results[0].changes
    assert [group.label for group in results[0].groups] == ["1990..1994", "1995.."]
    assert reader.page("/changes").css_first("main .large a").attributes["href"].endswith("changes")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows forbids the truncation")
def test_an_index_that_is_overwritten_meanwhile_is_refused(own_model_file, speeches, tmp_path):
    index = shutil.copy(speeches, tmp_path / "own.index")
    reader = Reader(own_model_file, index)
    reader.page("/word?word=bank")
    index.write_bytes(b"something else")
    assert "overwritten" in reader.page("/word?word=bank", 400).text()


def test_a_word_that_the_corpus_lacks_has_pages(own_model_file, model, tmp_path):
    ntsg.index(model, ["music1 music2"]).save(tmp_path / "small.index")
    reader = Reader(own_model_file, tmp_path / "small.index")
    assert reader.count("/uses?word=bank") == 0
    for path in ("", "word", "chart", "chart.svg", "collocates", "label", "accuracy", "uses.csv"):
        assert reader.client.get(f"/{path}?word=bank&by=file").status_code == 200
