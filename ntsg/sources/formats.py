"""The table of the formats that ntsg reads, and how a file's format is told."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from posixpath import splitext
from typing import NamedTuple

from ntsg.errors import InputError
from ntsg.settings import Reading
from ntsg.sources.decoding import text_beginning
from ntsg.sources.delimited import looks_like_table, read_delimited
from ntsg.sources.excel_parquet import read_excel, read_parquet
from ntsg.sources.json_records import read_json
from ntsg.sources.markup import read_html, read_xml
from ntsg.sources.records import Row
from ntsg.sources.streams import Stream


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    # The reader takes the file, the user's encoding, and the name of the field that holds the
    # text. That name is None for a table of metadata, which has no text.
    read: Callable[[Stream, str, str | None], Iterator[Row]]
    has_records: bool = True  # otherwise the file is one text, with no fields of its own
    spans_lines: bool = False  # whether a line feed in a text is a line break of the file
    is_binary: bool = False


# Plain text is not here, since it goes to the tokenizer as bytes and never becomes records.
FORMATS = {
    "jsonl": Format((".jsonl", ".ndjson", ".jl"), partial(read_json, is_jsonl=True)),
    "json": Format((".json",), partial(read_json, is_jsonl=False)),
    "csv": Format((".csv",), partial(read_delimited, is_tsv=False), spans_lines=True),
    "tsv": Format((".tsv",), partial(read_delimited, is_tsv=True), spans_lines=True),
    "parquet": Format((".parquet",), read_parquet, is_binary=True),
    "excel": Format((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_excel, is_binary=True),
    "html": Format((".html", ".htm", ".xhtml"), read_html, has_records=False),
    "xml": Format((".xml",), read_xml, has_records=False, spans_lines=True),
}
FORMAT_OF_SUFFIX = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_ARCHIVE_OF_SUFFIX = {".zip": "zip", ".tar": "tar", ".tgz": "tar", ".tbz2": "tar", ".txz": "tar"}

# Files with these suffixes are read only if the user names a format.
_UNREAD_SUFFIXES = {
    **dict.fromkeys((".doc", ".docx", ".odt"), "a word processor's document (Word or the like)"),
    **dict.fromkeys((".ppt", ".pptx", ".odp"), "a PowerPoint or other presentation"),
    **dict.fromkeys((".css", ".js", ".svg"), "a web page's style sheet, script or drawing"),
    **dict.fromkeys((".vec", ".bin", ".npz", ".ntsg"), "a file of vectors or other numbers"),
    ".epub": "an EPUB book",
}
# Files with these suffixes are expected not to be text. One that is text is read all the same,
# since `corpus.pt` may as well be Portuguese as PyTorch's.
_BINARY_SUFFIXES = {
    *(".pdf", ".rtf", ".djvu", ".mobi", ".7z", ".rar", ".jar", ".whl", ".iso", ".dmg"),
    *(".png", ".jpg", ".jpeg", ".jp2", ".gif", ".tif", ".tiff", ".bmp", ".webp", ".ico", ".heic"),
    *(".mp3", ".wav", ".flac", ".ogg", ".m4a", ".mp4", ".mov", ".avi", ".mkv", ".webm"),
    *(".ttf", ".otf", ".woff", ".woff2", ".eot", ".exe", ".dll", ".so", ".o", ".pyc", ".class"),
    *(".npy", ".pkl", ".pickle", ".pt", ".h5", ".safetensors", ".model", ".kv", ".arrow"),
    *(".feather", ".db", ".sqlite", ".sqlite3", ".rds", ".rdata", ".sav", ".dta", ".mat"),
}
_UNREAD_SIGNATURES = {
    b"%PDF-": "a PDF file",
    b"{\\rtf": "an RTF file",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    b"SQLite format 3\0": "an SQLite database",
    b"ARROW1\0": "an Arrow (Feather) file",
    b"\x93NUMPY": "a NumPy array",
}
_BEGINNINGS = re.compile(
    r"""\s*+(?: (?P<json> (?:\[\s*+)? \{ \s*+ "[^"\n]*+" \s*+ : )
      | (?P<html> (?:<\?xml[^>]*+>\s*+)? (?i: <!doctype\ html | <html[\s>] ) )
      | (?P<xml> <\?xml\s ) )""",
    re.VERBOSE,
)


class NotTextError(InputError):
    """A file in a format that ntsg does not read."""


def suffix_of(name: str) -> str:
    """A file's suffix in lower case, looking past that of a compression: ".txt" for "a.TXT.gz"."""
    stem, suffix = splitext(name.lower())
    return splitext(stem)[1] if suffix in COMPRESSION_SUFFIXES else suffix


def is_named_as_unreadable(name: str) -> bool:
    """Whether a file's suffix is that of a format which ntsg does not read."""
    return suffix_of(name) in _UNREAD_SUFFIXES or suffix_of(name) in _BINARY_SUFFIXES


def format_of(stream: Stream, name: str, reading: Reading, in_folder: bool) -> str:
    """A key of `FORMATS`, "zip", "tar", "lines" or "text".

    A binary format is told by its signature. Any other is the one that the user named, or else
    that of the suffix, or else the one that the file begins like.
    """
    suffix = suffix_of(name)
    if suffix in _UNREAD_SUFFIXES and not reading.format:
        raise NotTextError(
            f"{stream.label} is {_UNREAD_SUFFIXES[suffix]}, which ntsg does not read"
        )
    if binary_format := _binary_format(stream, suffix):
        return binary_format
    declared = reading.format or FORMAT_OF_SUFFIX.get(suffix)
    if declared in FORMATS and FORMATS[declared].is_binary:
        return declared
    beginning = text_beginning(stream, reading.encoding)
    if beginning is None:
        raise NotTextError(f"{stream.label} is binary, or UTF-16 that needs --encoding")
    if declared:
        return declared
    if found := _BEGINNINGS.match(beginning):
        return str(found.lastgroup)
    is_named_as_text = suffix == ".txt" or (in_folder and bool(suffix))
    if reading.text_field and not is_named_as_text and not in_folder:
        return "csv"
    if looks_like_table(beginning, reading.text_field, needs_text_column=is_named_as_text):
        return "csv"
    return "text" if in_folder and not reading.shards else "lines"


def _binary_format(stream: Stream, suffix: str) -> str | None:
    head = stream.head
    if head[257:262] == b"ustar" and b"\0" in head[:265]:
        return "tar"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    for signature, description in _UNREAD_SIGNATURES.items():
        if head.startswith(signature):
            raise NotTextError(f"{stream.label} is {description}, which ntsg does not read")
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        is_workbook = FORMAT_OF_SUFFIX.get(suffix) == "excel" or b"xl/workbook." in head
        return "excel" if is_workbook else "zip"
    # An archive whose signature is damaged must fail as an archive, and not pass for text.
    return _ARCHIVE_OF_SUFFIX.get(suffix)
