import codecs
import io
import os
from pathlib import Path

import pytest
from corpus_helpers import read_back
from xopen import xopen

from ntsg.settings import Reading
from ntsg.sources import list_files, read_documents, streams

TEXT = "The café\nopens at ten\n"
WORDS = [["the", "café"], ["opens", "at", "ten"]]


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    with xopen(path, "wb", threads=0) as file:
        file.write(data if isinstance(data, bytes) else data.encode())
    return path


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-32"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "\n\n \n"),
        TEXT.replace("\n", "\n\ufeff"),
        TEXT.replace(" ", "\x0c"),
        TEXT.rstrip(),
        TEXT + " " * 20 + "\0",
    ],
)
def test_the_same_text_saved_otherwise(tmp_path, data):
    path = write(tmp_path / "a.txt", data)
    assert read_back(path) == read_back(str(path)) == WORDS
    assert read_back(document.text for document in read_documents(path)) == WORDS


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252", "utf-16-le"])
def test_a_named_encoding(tmp_path, encoding):
    assert read_back(write(tmp_path / "a", TEXT.encode(encoding)), encoding=encoding) == WORDS


def test_a_bom_outranks_the_named_encoding(tmp_path):
    assert read_back(write(tmp_path / "a", TEXT.encode("utf-8-sig")), encoding="latin-1") == WORDS


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("last", [b"caf\xe9 au lait", b"caf\xc3"])
def test_a_wrong_encoding_is_named_by_file_and_line(tmp_path, monkeypatch, line_end, last):
    monkeypatch.setattr(streams, "READ_BYTES", 1001)
    path = write(tmp_path / "a.txt", (b"fine" + line_end) * 5000 + last)
    with pytest.raises(ValueError, match=r"a\.txt:5001: .*--encoding"):
        read_back(path)


@pytest.mark.parametrize("name", ["latin-99", "base64"])
def test_an_unknown_encoding(name):
    with pytest.raises(ValueError, match="unknown encoding"):
        Reading(encoding=name)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_compressed_files(tmp_path, suffix):
    path = write(tmp_path / f"a.txt.{suffix}", TEXT)
    assert read_back(path) == read_back(tmp_path, shards=True) == WORDS
    assert read_back(tmp_path) == [WORDS[0] + WORDS[1]]
    path.write_bytes(path.read_bytes() * 2)
    assert read_back(path) == WORDS * 2
    path.write_bytes(path.read_bytes()[:-6])
    with pytest.raises(OSError, match=rf"a\.txt\.{suffix}.*cut short"):
        read_back(path)


def test_a_folder(tmp_path, caplog):
    files = {"b.txt": "two\nlines", "a/z": "one", "c.png": b"\x89PNG\0", "d.csv": "text\nx\ny"}
    for name, data in {**files, ".hidden": "no", ".git/config": "no", "e": ""}.items():
        write(tmp_path / name, data)
    assert read_back(tmp_path) == [["one"], ["two", "lines"], ["x"], ["y"]]
    assert "c.png" in caplog.text
    assert read_back(tmp_path, shards=True) == [["one"], ["two"], ["lines"], ["x"], ["y"]]
    assert list_files(tmp_path) == [tmp_path, *sorted(tmp_path / name for name in [*files, "e"])]
    documents = read_documents(tmp_path, keep_blank=True)
    assert [document.text for document in documents] == ["one", "two\nlines", "x", "y", ""]


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
def test_links_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path / "elsewhere/a.txt", "word")
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "corpus/loop").symlink_to(tmp_path / "corpus")
    assert read_back(tmp_path / "corpus") == [["word"]]


def test_paths_in_a_list_or_a_generator(tmp_path):
    first, second = write(tmp_path / "a", "one"), write(tmp_path / "b", "two")
    assert read_back([second, first]) == [["two"], ["one"]]
    assert read_back(tmp_path.glob("a")) == [["one"]]


def test_a_missing_file_is_found_before_any_is_read(tmp_path):
    paths = [write(tmp_path / "a.txt", b"\xff"), tmp_path / "missing.txt"]
    for read in (list_files, read_back, read_documents):
        with pytest.raises(FileNotFoundError, match=r"missing\.txt"):
            read(paths)


def test_file_names_as_strings_are_refused(tmp_path):
    for names in ([str(write(tmp_path / "my notes", TEXT))], ["a.txt", "b.txt.gz"]):
        with pytest.raises(ValueError, match="pass Paths"):
            read_back(names)


@pytest.mark.parametrize("text", ["", "some text " * 1000, "a\0b"], ids=["empty", "long", "nul"])
def test_text_in_place_of_a_path(text):
    with pytest.raises(FileNotFoundError, match="list of documents"):
        read_back(text)


def test_listing_files_leaves_an_iterator_unread():
    documents = iter(["one", "two"])
    assert list_files(documents) == list_files(["one"]) == list_files("-") == []
    assert list(documents) == ["one", "two"]


@pytest.mark.parametrize("source", ["-", [Path("-")]])
def test_standard_input(monkeypatch, source):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert read_back(source) == WORDS


def test_blank_lines_can_keep_their_place(tmp_path):
    path = write(tmp_path / "a.txt", "one\n\n \nfour\n")
    assert [document.origin for document in read_documents(path)] == [
        f"{path.name}:1",
        f"{path.name}:4",
    ]
    texts = [document.text for document in read_documents(path, keep_blank=True)]
    assert texts == ["one", "", " ", "four"]
