"""No file, and no part of one, is dropped or misjoined without a word."""

import bz2
import gzip
import io
import json
import lzma
import random
import shutil
import tarfile
import unicodedata
from pathlib import Path

import pytest
from thread_ranks import on_ranks

from ntsg.errors import InputError
from ntsg.io.marks import DRAFT_HEADING
from ntsg.settings import Reading
from ntsg.sources import read_documents
from ntsg.sources.documents import read_contents
from ntsg.sources.files import PlainText

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


@pytest.fixture
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def folder_of(files):
    for name, content in files.items():
        (path := Path("d", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path("d")


def packed(folder, kind):
    return Path(shutil.make_archive("packed", kind, folder)) if kind else folder


def read(source, **reading):
    return list(read_documents(source, Reading(**reading)))


@pytest.mark.parametrize("text", ["A/55/L.2 A/55/PV.8", "1999 12\nChapter 1", "2 1\na 1\nb 2"])
def test_a_text_that_resembles_an_output_is_read(text, caplog):
    assert [found.text for found in read(folder_of({"a.txt": text}))] == [text]
    assert not caplog.messages


@pytest.mark.parametrize("kind", [None, "zip", "gztar"])
def test_one_message_counts_the_files_that_were_passed_over(kind, caplog):
    files = {f"{number}.png": b"\x89PNG\0" for number in range(30)}
    files |= {"a.txt": "kept", "b.pt": "mantido", ".c": "x", "old.txt": "x", "s": DRAFT_HEADING}
    found = read(packed(folder_of(files), kind), exclude="old*")
    assert [document.text for document in found] == ["kept", "mantido"]
    (message,) = caplog.messages
    for part in ("33 files", "30 with a suffix", "0.png", "1 written by", "1 left out", "1 hidden"):
        assert part in message
    assert message.count(".png") == 2


def test_a_reader_that_stops_early_still_reports(caplog):
    documents = read_documents(folder_of({".a": "x", "b.txt": "one", "c.txt": "two"}))
    next(documents)
    documents.close()
    assert "1 hidden" in caplog.text


@pytest.mark.parametrize("name", ["b.txt", "b", "b.1990", "b.csv"])
@pytest.mark.parametrize("content", ["text".encode("utf-16-le"), b"%PDF-1.4", bytes(99)])
def test_content_alone_never_passes_a_file_over(name, content):
    folder = folder_of({"a.txt": "kept", name: content})
    with pytest.raises(InputError, match=rf"{name} is .*--exclude"):
        read(folder)
    assert len(read(folder, exclude=name)) == 1


def test_a_text_file_is_a_table_only_if_the_user_says_so(caplog):
    folder = folder_of({"a.txt": "id,text\n1,one\n"})
    assert [found.text for found in read(folder)] == ["id,text\n1,one\n"]
    assert "1 beginning like a table" in caplog.text and "--format csv" in caplog.text
    assert [found.text for found in read(folder, text_field="text")] == ["one"]
    assert "1 as csv" in caplog.text


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_tar_that_lost_any_header_or_its_end_is_an_error(compress):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for number in range(4):
            member = tarfile.TarInfo(f"{number}.txt")
            member.size = 4
            archive.addfile(member, io.BytesIO(b"word"))
    whole = buffer.getvalue()
    damaged = [whole[:end] for end in range(0, 4097, 128)]
    for at in range(0, 4096, 1024):
        damaged += [whole[:at] + junk + whole[at + len(junk) :] for junk in (b"#", bytes(512))]
    for data in damaged:
        Path("a.tar").write_bytes(compress(data))
        with pytest.raises(OSError, match=r"a\.tar"):
            read("a.tar")
    Path("a.tar").write_bytes(compress(whole))
    assert len(read("a.tar")) == 4


@pytest.mark.parametrize("kind", [None, "zip", "gztar", "stdin"])
def test_metadata_is_joined_on_the_column_that_names_most_files(kind, caplog, monkeypatch):
    source = packed(
        folder_of({f"{n}.txt": "word" for n in (1, 2, 3)}), kind and kind.replace("stdin", "tar")
    )
    if kind == "stdin":
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(source.read_bytes())))
        source = "-"
    Path("m.csv").write_text(",speech,speaker\n0,1,Ann\n1,2,Bo\n2,3,Cy\n")
    speakers = [found.fields["speaker"] for found in read(source, metadata="m.csv")]
    assert speakers == ["Ann", "Bo", "Cy"]
    assert "column 'speech', which names 3 of the 3 files" in caplog.text


@pytest.mark.parametrize("kind", [None, "gztar"])
def test_ranks_agree_on_the_key_and_count_each_file_once(kind, caplog):
    files = {f"{number}.txt": "word" for number in range(1, 41)}
    source = packed(folder_of(files | {".a": "x", "b.png": b"\x89PNG"}), kind)
    Path("m.csv").write_text(",speech\n" + "".join(f"{n},{n + 1}\n" for n in range(40)))

    def joined(ranks):
        contents = read_contents(source, Reading(metadata="m.csv"), ranks)
        return [(c.file.name, c.fields["speech"]) for c in contents if isinstance(c, PlainText)]

    first, second = on_ranks(2, joined)
    assert first and second
    assert sorted(first + second) == sorted((name, name.removesuffix(".txt")) for name in files)
    assert len(caplog.messages) == 2 and "passed over 2 files" in caplog.text


def test_tied_columns_are_refused_unless_they_agree():
    folder = folder_of({"1.txt": "one", "2.txt": "two"})
    Path("m.csv").write_text("id,rank\n1,2\n2,1\n")
    with pytest.raises(InputError, match="'id' and 'rank'"):
        read(folder, metadata="m.csv")
    Path("m.csv").write_text("id,file\n1,1.txt\n2,2.txt\n")
    assert [found.fields["id"] for found in read(folder, metadata="m.csv")] == ["1", "2"]


@pytest.mark.parametrize(("on_disk", "in_table"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_name_matches_however_its_accents_are_stored(on_disk, in_table):
    folder = folder_of({unicodedata.normalize(on_disk, "José.txt"): "word"})
    Path("m.csv").write_text(unicodedata.normalize(in_table, "file,year\nJosé,1990\n"), "utf-8")
    assert read(folder, metadata="m.csv")[0].fields["year"] == "1990"


def sample(name):
    records = [{"id": number, "text": f'café "{number}"\nbank'} for number in range(3)]
    table = b'Title\nid,text\n1,"a ""b""\nc"\n2,d\n'
    if name in ("a.xlsx", "a.parquet"):
        pytest.importorskip("python_calamine" if name == "a.xlsx" else "pyarrow")
        pytest.importorskip("openpyxl")
        frame = pytest.importorskip("pandas").DataFrame(records)
        (frame.to_excel if name == "a.xlsx" else frame.to_parquet)(name)
        return Path(name).read_bytes()
    if name in ("a.zip", "a.tar"):
        return packed(folder_of({"a.txt": "one", "b.csv": table}), name[2:]).read_bytes()[:5120]
    return {
        "a.json": json.dumps(records, indent=1).encode(),
        "a.jsonl": "\n".join(map(json.dumps, records)).encode(),
        "a.csv": table,
        "a.tsv": table.replace(b",", b"\t"),
        "a": table[6:].decode().encode("utf-16"),
        "a.html": b"<meta charset=latin1><p>caf\xe9 &amp; <b>bank</b>",
        "a.xml": b'<?xml version="1.0" encoding="utf-8"?><d><p>caf&eacute;</p></d>',
        "a.csv.gz": gzip.compress(table, mtime=0),
        "a.csv.bz2": bz2.compress(table),
        "a.csv.xz": lzma.compress(table),
    }[name]


@pytest.mark.parametrize(
    "name",
    [
        *("a.json", "a.jsonl", "a.csv", "a.tsv", "a", "a.html", "a.xml", "a.xlsx", "a.parquet"),
        *("a.zip", "a.tar", "a.csv.gz", "a.csv.bz2", "a.csv.xz"),
    ],
)
def test_a_damaged_file_is_read_or_is_named_in_one_of_our_errors(name):
    whole, chance, messages = sample(name), random.Random(0), []
    for _ in range(60):
        at = chance.randrange(len(whole))
        junk = chance.choice([chance.randbytes(1), b'"', b"\0", b"\n", b"\r", b"\\ud800", b""])
        rest = chance.choice([whole[at + len(junk) :], whole[at + 1 :], whole[at:], b""])
        Path(name).write_bytes(whole[:at] + junk + rest)
        try:
            read(name)
        except (InputError, OSError) as error:
            messages.append(str(error))
    assert [message for message in messages if name not in message or "\n" in message] == []


@pytest.mark.parametrize("codec", ["base64", "hex", "rot13", "idna", "undefined", "nonsense"])
def test_a_declared_encoding_that_is_none_is_ignored(codec):
    assert read(folder_of({"a.html": f"<meta charset={codec}>café"}))[0].text == "café"


@pytest.mark.parametrize("name", ["b.csv", "b.tsv"])
def test_a_table_below_many_blank_lines_is_not_taken_for_an_empty_one(name):
    assert len(read(folder_of({"a.txt": "kept", name: "\n" * 25}))) == 1
    with pytest.raises(InputError, match=f"{name} has no header in its first 20 lines"):
        read(folder_of({name: "\n" * 25 + "text\nthe river bank\n"}))
