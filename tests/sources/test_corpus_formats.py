"""The formats in which corpora are exchanged: each gives its body, its fields and its origins."""

import bz2
import gzip
import io
import json
import random
import subprocess
import sys
from pathlib import Path

import format_samples as samples
import pytest
from corpus_helpers import read_back, seeded
from format_samples import SAMPLES
from hypothesis import given
from hypothesis import strategies as st

import ntsg
from ntsg.errors import InputError, MissingExtraError
from ntsg.settings import Reading, reading
from ntsg.sources import limits, list_files, read_documents, streams
from ntsg.sources.formats import FORMATS
from ntsg.sources.wikitext import ProseExtractor

EXTRA_OF_FORMAT = {"pdf": "pypdfium2", "warc": "warcio"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def sample(name):
    format, content, _ = SAMPLES[name]
    if format in EXTRA_OF_FORMAT:
        pytest.importorskip(EXTRA_OF_FORMAT[format])
    return write(name, content)


def read(source, **options):
    return list(read_documents(source, Reading(**options)))


def words(source, **options):
    return [" ".join(document) for document in read_back(source, **options)]


def fields(source, **options):
    return [dict(document.fields) for document in read(source, **options)]


def origin_of(document, word):
    return document.origin_after(document.text[: document.text.index(word)].count("\n"))


def test_the_setting_offers_every_format_of_the_table():
    assert ("lines", "text", *FORMATS) == reading.FORMATS


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_gives_its_body_however_it_is_packed(name, monkeypatch):
    format, _, expected = SAMPLES[name]
    content = sample(name).read_bytes()
    assert words(Path(name)) == expected
    assert words(write(f"{name}.bz2", bz2.compress(content))) == expected
    assert words(write(f"folder/{name}", content).parent) == expected
    assert words(write("a.zip", samples.zipped({name: content}))) == expected
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert words("-", format=format) == expected


@pytest.mark.parametrize("name", [name for name in SAMPLES if isinstance(SAMPLES[name][1], str)])
def test_line_ends_marks_and_the_size_of_reads_change_nothing(name, monkeypatch):
    expected = read(sample(name))
    assert read(write(name, "\ufeff" + SAMPLES[name][1].replace("\n", "\r\n"))) == expected
    assert read(write(name, SAMPLES[name][1].replace("\n", "\r"))) == expected
    monkeypatch.setattr(streams, "HEAD_BYTES", 400)
    monkeypatch.setattr(streams, "READ_BYTES", 7)
    assert read(sample(name)) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tei.xml", {"title": "On Rivers", "author": "Ann Lee", "date": "1651"}),
        ("alto.xml", {"image": "p1.tif"}),
        ("folia.xml", {"id": "d1", "title": "On Rivers"}),
        ("dewiki.xml-p10p30302", {"title": "River", "id": "1"}),
        ("wiki_00", {"id": "1", "url": "https://a.example/?curid=1", "title": 'The "Big" R&D'}),
        ("book.txt", {"title": "On Rivers", "author": "Ann Lee"}),
        ("a.conllu", {"id": "d1", "genre": "news"}),
        ("a.vert", {"name": "c", "id": "d1", "url": "https://a.example", "title": "R & D"}),
        ("a.warc", {"url": "http://a.example/", "date": "2020-01-04T10:00:00Z", "title": "T"}),
        (
            "a.mbox",
            {
                "subject": "On rivers",
                "from": "José <j@a.example>",
                "date": "1999-01-04T10:00:00+00:00",
            },
        ),
    ],
)
def test_fields(name, expected):
    assert fields(sample(name))[0] == expected


def test_the_users_fields_overrule_a_headers():
    (found,) = fields(write("1700.xml", samples.TEI), fields="{date}.xml")
    assert (found["date"], found["title"]) == ("1700", "On Rivers")


@pytest.mark.parametrize(
    "name", ["tei.xml", "folia.xml", "records.xml", "wiki_00", "book.txt", "a.srt", "a.ass"]
)
def test_a_word_cites_its_own_line(name):
    document = read(sample(name))[-1]
    lines = SAMPLES[name][1].split("\n")
    line = next(number for number, text in enumerate(lines, 1) if "café" in text)
    assert origin_of(document, "café") == f"{name}:{line}"


@seeded
@given(st.lists(st.sampled_from(["\n", " ", "<note>x\ny</note>", "<lb\n/>", "<!--\n-->", None])))
def test_every_word_of_tei_is_on_its_line(pieces):
    body = "".join(piece or f" w{number}w " for number, piece in enumerate([*pieces, None]))
    (document,) = read(write("a.xml", source := f"\n<TEI>\n<text>{body}</text></TEI>"))
    for word in document.text.split():
        line = source[: source.index(word)].count("\n") + 1
        assert origin_of(document, word) == f"a.xml:{line}"


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_named(name):
    whole, chance, messages = sample(name).read_bytes(), random.Random(0), []
    for _ in range(60):
        at = chance.randrange(len(whole))
        junk = chance.choice([chance.randbytes(1), b'"', b"\0", b"\n", b"\t", b"<", b"-", b""])
        write(name, whole[:at] + junk + chance.choice([whole[at + 1 :], whole[at + 30 :], b""]))
        try:
            read(name)
        except (InputError, OSError) as error:
            messages.append(str(error))
    assert [message for message in messages if name not in message or "\n" in message] == []


@pytest.mark.parametrize("name", ["dewiki.xml-p10p30302", "wiki_00", "a.warc.wet", "a.docx"])
def test_a_file_that_is_cut_short_is_an_error(name):
    with pytest.raises((InputError, OSError), match=name):
        read(write(name, sample(name).read_bytes()[:-9]))


def test_spaces_at_the_ends_of_lines_change_no_words():
    for name in ("wiki_00", "book.txt", "a.srt", "a.vert"):
        assert words(write(name, SAMPLES[name][1].replace("\n", " \n"))) == SAMPLES[name][2]
    assert words(write("a.eml", samples.EML.replace("able\n", "able \n"))) == ["the café opens"]


def test_a_web_archive_whose_lengths_are_wrong_is_an_error():
    with pytest.raises(OSError, match="record 2 is longer"):
        read(write("a.wet", sample("a.warc.wet").read_bytes().replace(b"rise", b"rise again")))


@pytest.mark.parametrize(
    "prose",
    [
        "From here on 12:30:00 was lunch in 1999\nand so on",
        "<doc> is a tag\nin XML",
        "WEBVTT is a format\nfor subtitles",
        "It says *** START OF THE PROJECT GUTENBERG EBOOK\nat the top",
        "Text, context\nand so, on",
    ],
)
def test_plain_text_stays_plain(prose):
    assert [found.text for found in read(write("a.txt", prose))] == prose.split("\n")


@pytest.mark.parametrize("name", ["a.txt", "a.xml", "a"])
@pytest.mark.parametrize("known", ["tei.xml", "wiki_00", "a.vert"])
def test_a_root_element_declares_the_format(name, known):
    assert words(write(name, SAMPLES[known][1])) == SAMPLES[known][2]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<l>one</l><l>two</l><p>three<lb/>four</p>", "one two three four"),
        (
            "<w>Rivers</w><w>rise</w><pc>.</pc><w join='right'>do</w> <w>n't</w>",
            "rivers rise don't",
        ),
        (
            "<app><rdg>lake</rdg><lem>river</lem></app> <app><rdg>a</rdg><rdg>b</rdg></app>",
            "river a",
        ),
        ("<choice><abbr>Dr</abbr><expan>Doctor</expan></choice> <sic>teh</sic>", "doctor teh"),
        ("<sic corr='the'>teh</sic> caf&eacute; &own;", "the café river"),
        (
            "<seg>B</seg>oat en<g ref='char:EOLhyphen'/>ter govern-<lb/>ment",
            "boat enter government",
        ),
        ("r<subst> <del>o</del> <add>i</add> </subst>se <gap><desc>torn</desc></gap>", "rise"),
        ("<name>Rome</name>'s walls<ref>1</ref>", "rome walls 1"),
    ],
)
def test_the_reading_text_of_tei(body, expected):
    doctype = '<!DOCTYPE TEI.2 SYSTEM "tei2.dtd" [<!ENTITY own "river">]>'
    assert words(write("a.xml", f"{doctype}<TEI.2><text>{body}</text></TEI.2>")) == [expected]


def test_a_tei_corpus_has_a_document_for_each_text(caplog):
    header = "<teiHeader><titleStmt><title>{}</title></titleStmt></teiHeader>"
    texts = "".join(f"<TEI>{header.format(name)}<text>{name}</text></TEI>" for name in "ab")
    corpus = f'<teiCorpus>{header.format("all")}{texts}<xi:include href="c.xml"/></teiCorpus>'
    found = read(write("a.xml", corpus))
    assert [(text.text, text.fields["title"]) for text in found] == [("a", "a"), ("b", "b")]
    assert "'c.xml'" in caplog.text


def test_xml_records_take_the_fields_around_them():
    assert fields(sample("records.xml"), text_field="text") == [
        {"source": "hansard", "id": "1", "year": "1990"},
        {"source": "hansard", "id": "3", "year": "1992"},
    ]
    rows = '<posts><row Id="1" Body="&lt;p&gt;Rivers&lt;/p&gt;"/><row Id="2"/></posts>'
    (found,) = read(write("a.xml", rows), text_field="body")
    assert (found.text, found.fields) == ("Rivers", {"Id": "1"})


@pytest.mark.parametrize(
    "layout",
    [
        "<r><n>{0}</n><text>{0}</text></r>",
        "<r><text>{0}</text><n>{0}</n></r>",
        '<text n="{0}">{0}</text>',
        "<n>{0}</n><text>{0}</text>",
        "<text>{0}</text><n>{0}</n>",
    ],
)
@pytest.mark.parametrize("count", [1, 3, 2500])
def test_each_xml_record_keeps_its_own_fields(layout, count):
    found = read(write("a.xml", f"<d>{''.join(map(layout.format, range(count)))}</d>"))
    assert [(r.text, r.fields["n"]) for r in found] == [(str(n), str(n)) for n in range(count)]


@pytest.mark.parametrize(
    "content",
    [
        "<d><r><year>1990</year><body>Rivers</body></r></d>",
        '<d><row body="Rivers"/></d>',
        "<d><body><p>Rivers</p></body><figure><text>label</text></figure></d>",
    ],
)
def test_unknown_xml_is_refused_until_the_user_says_what_to_read(content):
    with pytest.raises(InputError, match=r"a\.xml is XML with the root <d>.*--text-field"):
        read(write("a.xml", content))
    assert words(Path("a.xml"), text_field="body") == ["rivers"]
    with pytest.raises(InputError, match="no element or attribute is named 'txet'"):
        read("a.xml", text_field="txet")
    with pytest.raises(InputError, match="root element <d>"):
        read("a.xml", format="alto")


def test_all_the_text_of_unknown_xml_on_request():
    assert words(write("a.xml", "<d><a1>1990</a1><b1>rise</b1></d>"), format="xml-text") == [
        "1990 rise"
    ]


@pytest.mark.parametrize("root", ["TEI", "d"])
def test_xml_opens_no_other_file_and_refuses_bombs(root, caplog):
    def with_doctype(doctype, body):
        return write("a.xml", f"<!DOCTYPE {root} {doctype}><{root}><text>{body}</text></{root}>")

    other = write("other.txt", "secret").absolute().as_uri()
    with pytest.raises(InputError, match="never opens"):
        read(with_doctype(f'[<!ENTITY e SYSTEM "{other}">]', "&e;"))
    dtd = write("other.dtd", '<!ENTITY e "secret">').absolute().as_uri()
    for doctype in (f'SYSTEM "{dtd}"', f'[<!ENTITY % p SYSTEM "{dtd}"> %p;]'):
        assert words(with_doctype(doctype, "river &e;")) == ["river"] and "&e;" in caplog.text
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(InputError, match="amplification"):
        read(with_doctype(f'[<!ENTITY e0 "{"word " * 20}">{entities}]', "&e9;"))
    deep = limits.MAX_XML_DEPTH - 2
    assert words(with_doctype("", "<hi>" * deep + "river" + "</hi>" * deep)) == ["river"]
    with pytest.raises(InputError, match="nested more than"):
        read(with_doctype("", "<hi>" * (deep + 1)))


def test_a_file_of_many_documents_may_exceed_the_limit_of_one(monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 1 << 20)
    text = "word " * 2000
    pages = samples.wiki_page("A", 0, text) * 200 + samples.wiki_page("B", 0, *[text] * 200)
    assert len(read(write("a.xml", f"<mediawiki>{pages}</mediawiki>"))) == 201
    with pytest.raises(InputError, match="more than 1 MiB"):
        read(write("a.xml", f"<TEI><text>{text * 200}</text></TEI>"))


@pytest.mark.parametrize("empty", ['<script src="a.js"/>', "<title/>", "<style />", "<textarea/>"])
def test_an_empty_element_of_xhtml_hides_nothing(empty):
    page = f"<html><head>{empty}</head><body><p>Rivers <![CDATA[rise]]></p></body></html>"
    assert words(write("a.xhtml", page)) == words(write("a.xml", page)) == ["rivers rise"]


@pytest.mark.parametrize(
    ("declared", "real", "text"),
    [
        ("us-ascii", "cp1252", "café’"),
        ("us-ascii", "utf-8", "café’"),
        ("gb2312", "gbk", "朱镕基"),
        ("Shift_JIS", "cp932", "①髙橋"),
        ("x-sjis", "cp932", "川"),
        ("euc-kr", "cp949", "똠방"),
        ("utf-16", "utf-8", "café"),
        ("iso-8859-1", "utf-16", "café"),
    ],
)
def test_html_is_decoded_as_a_browser_does(declared, real, text):
    meta = f'<meta http-equiv="Content-Type" content="text/html; charset={declared}">'
    assert read(write("a.html", f"{meta}<p>{text}".encode(real)))[0].text == text


@pytest.mark.parametrize("tag", ["<div>", "<b>", "<font size=1>", "<table><td>", "<ul><li>"])
def test_html_with_many_unclosed_tags(tag):
    assert read(write("a.html", f"{tag}word " * 50_000))[0].text.split() == ["word"] * 50_000


@pytest.mark.parametrize(
    ("wikitext", "prose"),
    [
        ("a {{unclosed b {{c}} d", "a unclosed b d"),
        ("{{table start}}\n|-\n| cell\n|}\nafter", "after"),
        (
            "[[:Category:Rivers|rivers]] [[wikt:sea|seas]] [[Star Trek: Voyager]]",
            "rivers seas Star Trek: Voyager",
        ),
        ("if a < b and c > d <span class='x'>then</span>", "if a < b and c > d then"),
        ("[[Файл:Река.jpg|мини|подпись]]река __БЕЗ_ОГЛАВЛЕНИЯ__", "река"),
        ("== A ==\n=== B ===\ntext <gallery>\nFile:a.jpg|b\n</gallery>", "A B text"),
    ],
)
def test_wikitext(wikitext, prose):
    assert ProseExtractor().prose(wikitext).split() == prose.split()


def test_wikiextractors_json_and_other_json_without_a_suffix():
    (found,) = read(write("AA/wiki_00", '{"id": "1", "title": "River", "text": "rise"}').parent)
    assert (found.text, found.fields["title"]) == ("rise", "River")


@pytest.mark.parametrize(
    ("header", "footer"),
    [
        ("", "\n*** END OF THE PROJECT GUTENBERG EBOOK 12 ***"),
        ("***START OF THIS PROJECT GUTENBERG EBOOK A LONG\nTITLE***", ""),
        ("terms\n*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*", ""),
        ("*END THE SMALL PRINT!*END*", "\nEnd of Project Gutenberg's Rivers, by Ann Lee"),
    ],
)
def test_the_styles_of_gutenbergs_markers(header, footer):
    header = header or "*** START OF THE PROJECT GUTENBERG EBOOK 12 ***"
    assert words(write("a.txt", f"{header}\n\nRivers\nrise{footer}\n")) == ["rivers rise"]


def test_no_text_beside_a_gutenberg_book_is_lost():
    assert words(write("a.txt", samples.GUTENBERG * 3)) == SAMPLES["book.txt"][2] * 3
    with pytest.raises(InputError, match="outside the markers"):
        read(write("a.txt", samples.GUTENBERG + "another text\n" * 9000))
    latin = "Character set encoding: ISO-8859-1\n" + samples.GUTENBERG
    assert words(write("a.txt", latin.encode("latin-1"))) == SAMPLES["book.txt"][2]


def test_annotated_formats_give_a_lemma_for_each_token():
    assert read(sample("a.conllu"))[0].lemmas == ["río", "del", "mar", ".", "subir"]
    assert read(sample("a.vert"))[0].lemmas == ["river", "rise", ".", "again"]


@pytest.mark.parametrize(
    ("content", "lemmas"),
    [
        ("Rivers\triver\tNNS\nrose\trise\tVBD", ["river", "rise"]),
        ("Rivers\trivers\tNNS\triver-n\nrose\trose\tVBD\trise-v", ["river", "rise"]),
        ("<!-- #vrt positional-attributes: n word lemma -->\n1\tRivers\ta\n2\trose\tb", ["a", "b"]),
        ("Rivers\tNNS\nrose\tVBD", None),
        ("Rivers\nrose", None),
    ],
)
def test_the_columns_of_a_vertical_file(content, lemmas):
    (found,) = read(write("a.vrt", f'<text year="1990">\n<s>\n{content}\n</s>\n</text>'))
    assert (found.text, found.lemmas, found.fields) == (
        "Rivers rose",
        lemmas,
        {"year": "1990"},
    )


def test_without_documents_each_sentence_is_one():
    assert words(write("a.vrt", "<s>\na\nb\n</s>\n<s>\nc\n</s>\nd\n\ne")) == ["a b", "c", "d", "e"]
    found = read(write("a.conllu", "# sent_id = 1\n1\ta\n2\tb\n\n# sent_id = 2\n1\tc\n"))
    assert [(s.fields["sent_id"], s.origin) for s in found] == [
        ("1", "a.conllu:2"),
        ("2", "a.conllu:6"),
    ]
    with pytest.raises(InputError, match=r"a\.conll:1: .*--format vertical"):
        read(write("a.conll", "Rivers\tNNS\tO\n"))


def test_a_pdf_cites_pages_and_a_scan_is_never_read_as_empty(caplog):
    assert origin_of(read(sample("a.pdf"))[0], "café") == "a.pdf:3"
    with pytest.raises(InputError, match=r"scan\.pdf has no text layer"):
        read(write("d/scan.pdf", samples.pdf([])))
    assert len(read(write("d/a.txt", "kept").parent)) == 1 and "scan.pdf" in caplog.text


@pytest.mark.parametrize(
    ("name", "module"), [("a.pdf", "pypdfium2"), ("a.warc", "warcio.archiveiterator")]
)
def test_a_missing_extra_is_named(name, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match=rf"ntsg\[{name[2:]}\]"):
        read(write(name, SAMPLES[name][1]))


def test_reading_plain_text_imports_no_formats_library():
    program = "import sys, ntsg.sources as s; list(s.read_documents('a.txt')); print(*sys.modules)"
    write("a.txt", "word")
    root = f"import sys; sys.path.insert(0, {str(Path(ntsg.__file__).parents[1])!r}); "
    imported = subprocess.check_output([sys.executable, "-c", root + program], text=True).split()
    assert not {"pypdfium2", "warcio", "selectolax", "pyarrow", "python_calamine"} & {*imported}


def test_a_partitioned_data_set():
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = arrow.table({"text": ["a", "b"], "year": [1990, 1991], "land": ["Côte d/I", None]})
    parquet.write_to_dataset(table, "d", partition_cols=["year", "land"])
    for name in ("_metadata", "_common_metadata"):
        parquet.write_metadata(table.schema, f"d/{name}")
    assert fields("d") == [{"year": "1990", "land": "Côte d/I"}, {"year": "1991", "land": None}]


@seeded
@given(
    st.lists(st.tuples(st.text(), st.floats() | st.integers(-(2**80), 2**80) | st.none())),
    st.sampled_from([None, 1]),
    st.integers(1, 9),
)
def test_a_json_array_is_read_as_json_lines_are(rows, indent, size):
    records = [{"text": f"a{text}", "id": value} for text, value in rows]
    expected = read(write("a.jsonl", "\n".join(map(json.dumps, records))))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "HEAD_BYTES", 8)
        patch.setattr(streams, "READ_BYTES", size)
        found = read(write("a.json", json.dumps(records, indent=indent)))
    assert repr([record[:2] for record in found]) == repr([record[:2] for record in expected])


@pytest.mark.parametrize("broken", ['["a" "b"]', '["a",]', '["a"', '["a", {"text": "b}]'])
def test_a_broken_json_array_names_the_record(broken):
    with pytest.raises(InputError, match="not valid JSON in record 2"):
        read(write("a.json", broken))


def test_a_zip_that_stores_office_files_or_unflagged_utf8_names(monkeypatch):
    workbook = samples.zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""})
    archive = samples.zipped({"a.xlsx": workbook, "b.docx": samples.DOCX, "CXXte.txt": "word"})
    archive = archive.replace(b"CXXte", "Côte".encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(archive)))
    for source in (write("a.zip", archive), "-"):
        found = read(source, exclude="*.xlsx", fields="{land}.txt")
        assert [dict(document.fields) for document in found] == [{"land": "Côte"}, {}]


def test_an_index_is_read_when_it_is_named_and_not_when_it_is_found(caplog):
    lines = [f"river {number % 7} rises by the bank" for number in range(60)]
    corpus = write("d/a.txt.gz", gzip.compress("\n".join(lines).encode()))
    model = ntsg.train(corpus, model="skipgram", dim=4, min_count=1, progress=False)
    ntsg.index(model, corpus).save(index := Path("d/a.index"))
    assert read(index) == read(corpus) and words(index) == lines
    assert list_files([index, corpus]) == [index, corpus]
    assert list_files("d") == [Path("d"), corpus]
    assert len(read("d")) == 1 and "a.index is an ntsg index" in caplog.text
