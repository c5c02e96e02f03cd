"""The same texts, in the formats and packings that people have them in."""

import csv
import gzip
import io
import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from corpus_helpers import read_back, seeded
from hypothesis import given
from hypothesis import strategies as st

from ntsg.settings import Reading
from ntsg.sources import limits, read_documents

TEXTS = ["The café by the river bank opens at ten on weekdays.", "Fish, chips"]
RECORDS = [{"id": str(number), "text": text} for number, text in enumerate(TEXTS)]
JSON_LINES = "\n".join(map(json.dumps, RECORDS))
CSV = f'id,text\n0,{TEXTS[0]}\n1,"{TEXTS[1]}"\n'


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, content in files.items():
        (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else content.encode()
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return Path(next(iter(files)).partition("/")[0])


def read(source, **reading):
    return list(read_documents(source, Reading(**reading), keep_blank=True))


def records(source, **reading):
    return [{**found.fields, "text": found.text} for found in read(source, **reading)]


def texts(source, **reading):
    return [found.text for found in read(source, **reading)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(RECORDS)),
        ("a.json", json.dumps(RECORDS, indent=2).encode("utf-16")),
        ("a.jsonl", "\n".join(json.dumps(record, indent=1) for record in RECORDS)),
        ("a.jl", JSON_LINES + "\n\n"),
        ("a.txt", JSON_LINES),
        ("shard.gz", JSON_LINES),
        ("a.csv", CSV.replace("\n", "\r\r\n")),
        ("a.csv", CSV.replace("\n", "\n\n")),
        ("export", CSV),
        ("a.tab", f"id\ttext\n0\t{TEXTS[0]}\n1\t{TEXTS[1]}\n".encode("utf-16")),
    ],
    ids=lambda value: value[:12],
)
def test_records_under_any_name_and_on_standard_input(name, content, monkeypatch):
    path = write({name: content})
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert records(path) == records("-") == RECORDS


def test_unnamed_records_are_never_prose_unless_the_user_says_so():
    for content in (JSON_LINES, CSV):
        path = write({"data": content.replace("text", "body")})
        with pytest.raises(ValueError, match=r"no field 'text'.*--text-field.*--format lines"):
            read(path)
        assert texts(path, text_field="body") == TEXTS
        assert texts(path, format="lines") == path.read_text("utf-8").splitlines()


@pytest.mark.parametrize("prose", ["Yes, sir\nNo, not yet\n", "milk,eggs\ntea,jam\n", "{sic} a\n"])
def test_prose_is_not_taken_for_records(prose):
    assert texts(write({"data": prose})) == prose.splitlines()


@pytest.mark.parametrize(
    "table", ["id,type,body\n1,note,a\n2,text,the river bank\n", "id;type\na;text\n", "id\ntext\n"]
)
def test_a_row_of_data_never_becomes_the_header(table):
    with pytest.raises(ValueError, match=r"a\.csv:1: no field 'text' \(found: 'id'"):
        read(write({"a.csv": table}))


@pytest.mark.parametrize("row", ["{}", "id\t{}", "{}\tid"])
def test_tsv_has_one_record_a_line(row):
    lines = ['"The bank is open.', "Come in.", 'Sit down."', '"Hello," he said.', '"']
    assert texts(write({"a.tsv": "\n".join(map(row.format, ["text", *lines]))})) == lines


@seeded
@given(st.lists(st.text('ab ,"\n', min_size=1).map(str.lstrip), max_size=4), st.sampled_from(",\t"))
def test_what_a_spreadsheet_writes_comes_back(cells, delimiter):
    for rows in ([["1", cell] for cell in cells], [[cell, "1"] for cell in cells]):
        header = ["id", "text"] if rows and rows[0][0] == "1" else ["text", "id"]
        csv.writer(table := io.StringIO(), delimiter=delimiter).writerows([header, *rows])
        assert texts(write({"a.tsv": table.getvalue()})) == cells


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("last", "style"),
    [
        ("Sit down.", {"lineterminator": "\r\n"}),
        ("Sit down.", {"lineterminator": "\n", "quoting": csv.QUOTE_ALL}),
        ('Say "yes".', {"lineterminator": "\n"}),
    ],
)
def test_a_spreadsheets_lone_column_keeps_its_cells(last, style, encoding):
    cells = ["The bank is open.\n\nCome in.", "Well, then", last]
    csv.writer(table := io.StringIO(), delimiter="\t", **style).writerows(zip(["text", *cells]))
    assert texts(write({"a.tsv": table.getvalue().encode(encoding)})) == cells


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_speech_in_a_lone_column_is_one_cell_only_on_request(end):
    lines = ['"The bank is open.', "Come in.", 'Sit down."']
    path = write({"a.tsv": end.join(["text", *lines, ""]).encode()})
    assert texts(path) == lines
    assert texts(path, format="csv") == ["\n".join(lines)[1:-1]]


def test_a_lone_column_that_stops_quoting_is_refused():
    with pytest.raises(ValueError, match=r"a\.tsv:3: a cell's opening quote"):
        texts(write({"a.tsv": 'text\n"Say ""yes""."\n"Come in.\nSit down.\n'}))


def test_excel_with_a_title_and_other_sheets():
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Notes on the export"])
    sheet = book.create_sheet("posts")
    for row in (["All posts"], [], ["id", "Text"], *enumerate(TEXTS)):
        sheet.append(row)
    book.save("a.xlsx")
    assert records("a.xlsx") == [record | {"sheet": "posts"} for record in RECORDS]
    assert read("a.xlsx")[0].origin == "a.xlsx:4"


def test_parquet_and_its_extra(monkeypatch):
    pytest.importorskip("pyarrow")
    pytest.importorskip("pandas").DataFrame(RECORDS).to_parquet("a.parquet")
    packed = shutil.make_archive("a", "gztar", base_dir="a.parquet")
    assert records("a.parquet") == records(packed) == RECORDS
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ModuleNotFoundError, match=r"ntsg\[parquet\]"):
        read("a.parquet")


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_an_archive_reads_as_its_folder(kind):
    files = {
        "a.txt": "two\nlines",
        "b/c.csv": CSV,
        "d.txt.gz": "x\ny",
        ".git/e": "no",
        "f.o": b"\0",
    }
    folder = write({f"d/{name}": content for name, content in files.items()})
    archive = Path(shutil.make_archive("packed", kind, folder))
    assert read(archive) == read(folder) and len(read(folder)) == 4
    assert texts(archive, include="*.csv") == texts(folder, exclude=["a.*", "*.gz"]) == TEXTS
    archive.write_bytes(archive.read_bytes()[: 1024 if kind == "tar" else -30])
    with pytest.raises(OSError, match=r"packed.*cut short"):
        read(archive)


def test_a_file_that_cannot_be_read_is_named_with_its_format(caplog):
    folder = write({"d/a.rtf": "{\\rtf1 all in ASCII}"})
    with zipfile.ZipFile("b", "w") as document:
        document.writestr("[Content_Types].xml", "<Types/>")
    for source, format in (
        (folder / "a.rtf", "RTF"),
        (folder, "no file to read.*a.rtf"),
        ("b", "office"),
    ):
        with pytest.raises(ValueError, match=format):
            read(source)
    assert texts(write({"d/b.txt": "kept"})) == ["kept"] and "a.rtf" in caplog.text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", "<style>p{}</style><p>caf&eacute;&nbsp;<b>b</b>ank<script>x</script><p>end"),
        (
            "page",
            "<!DOCTYPE html><meta charset=latin1><td>café<br>bank<!--x--><li>end".encode("l1"),
        ),
        ("a.xml", '<?xml version="1.0"?><d n="no"><p>caf&eacute;</p><p><hi>b</hi>ank</p>end</d>'),
    ],
)
def test_markup_gives_its_text(name, content):
    assert read_back(write({name: content})) == [["café", "bank", "end"]]


def test_xml_keeps_its_lines():
    (found,) = read(write({"a.xml": "<d\n>\n<!--\n-->one\ntwo</d>"}))
    assert found.origin_after(found.text[: found.text.index("two")].count("\n")) == "a.xml:5"


@pytest.mark.parametrize("other", ["report.2020.txt", "report.2019.txt.gz", "report.md"])
def test_files_that_begin_alike_are_all_read(other):
    first, second = (" ".join([TEXTS[0]] * 99 + [end]) for end in ("one", "two"))
    assert texts(write({"d/report.2019.txt": first, f"d/{other}": second})) == [first, second]


def test_a_file_that_is_named_twice_is_read_once():
    folder = write({"d/a.txt": TEXTS[0], "d/b.txt": TEXTS[0]})
    assert len(read([folder, folder / "a.txt", folder.absolute()])) == 2


@pytest.mark.parametrize("key", ["FIN_1993.txt", "FIN_1993", "d/x/FIN_1993.txt"])
def test_metadata_is_joined_by_file_name(key):
    table = f"row;speech;speaker\n1;{key};Väyrynen\n"
    folder = write({"d/x/FIN_1993.txt": "a", "d/x/other.txt": "b", "d/metadata.csv": table})
    with pytest.raises(ValueError, match=r"metadata\.csv.*--exclude.*--metadata"):
        read(folder)
    first, other = read(folder, metadata="d/metadata.csv", fields="{dir}/{country}_{year}.txt")
    assert [first.fields[name] for name in ("speaker", "dir", "year")] == ["Väyrynen", "x", "1993"]
    assert not other.fields and first.origin == "x/FIN_1993.txt:1"


def test_metadata_that_fits_no_file_or_fits_in_two_ways_is_an_error():
    folder = write({"d/New_Zealand_1993.txt": "a", "m.csv": "file,x\nother.txt,1"})
    for reading, message in [
        ({"metadata": "m.csv"}, "name of any file"),
        ({"fields": "{a}-{b}.txt"}, "no file's path"),
        ({"fields": "{country}_{year}.txt"}, "two ways"),
        ({"fields": "country"}, "braces"),
    ]:
        with pytest.raises(ValueError, match=message):
            read(folder, **reading)
    (found,) = read(folder, fields="{country}_{year:d}")
    assert found.fields == {"country": "New_Zealand", "year": "1993"}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
@pytest.mark.parametrize("lead", [0, 131_068, 200_000])
def test_a_named_encoding_garbles_no_utf8_file(encoding, lead):
    text = " " * lead + "café"
    folder = write({"d/a.txt": text, "d/b.txt": text.encode(encoding)})
    assert read_back(folder, encoding=encoding) == [["café"]] * 2


@pytest.mark.parametrize(
    ("name", "opening"), [("a.jsonl.gz", '{"text": "'), ("a.json", '["'), ("a.csv", "text\n")]
)
def test_an_endless_record_is_refused_before_its_end(name, opening, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 1 << 20)
    with pytest.raises(ValueError, match=rf"{name} has .* more than 1 MiB"):
        read_back(write({name: (opening + "word " * 400_000).encode() + b"\xff"}))
