"""A file's format: by the user's word, else by its name, else by how it begins."""

import re
from posixpath import splitext

from ntsg.errors import InputError
from ntsg.settings import Reading
from ntsg.sources.decoding import opening
from ntsg.sources.delimited import looks_tabular
from ntsg.sources.streams import Stream

COMPRESSED = {".gz", ".bz2", ".xz", ".zst"}
SUFFIXES = {
    **dict.fromkeys((".jsonl", ".ndjson", ".jl"), "jsonl"),
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".xml": "xml",
}
_NOT_READ = {
    **dict.fromkeys((".doc", ".docx", ".odt"), "a word processor's document (Word or the like)"),
    **dict.fromkeys((".ppt", ".pptx", ".odp"), "a PowerPoint or other presentation"),
    **dict.fromkeys((".css", ".js", ".svg"), "a web page's style sheet, script or drawing"),
    ".epub": "an EPUB book",
}
_SIGNATURES = {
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
    """In lower case, and not that of a compression."""
    stem, suffix = splitext(name.lower())
    return splitext(stem)[1] if suffix in COMPRESSED else suffix


def format_of(stream: Stream, name: str, reading: Reading, in_folder: bool) -> str:
    """One of the settings' `FORMATS`, "zip", "tar", or "plain" for "lines" or "text"."""
    head, suffix = stream.head, suffix_of(name)
    known = reading.format or SUFFIXES.get(suffix)
    if head[257:262] == b"ustar" and b"\0" in head[:265]:
        return "tar"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    foreign = next((kind for start, kind in _SIGNATURES.items() if head.startswith(start)), None)
    if foreign := foreign or (not reading.format and _NOT_READ.get(suffix)) or None:
        raise NotTextError(f"{stream.label} is {foreign}, which ntsg does not read")
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        is_workbook = SUFFIXES.get(suffix) == "excel" or b"xl/workbook." in head
        return "excel" if is_workbook else "zip"
    if known in ("excel", "parquet"):
        return known
    if (text := opening(stream, reading.encoding)) is None:
        raise NotTextError(f"{stream.label} is binary, or UTF-16 that needs --encoding")
    if known:
        return known
    if begins := _BEGINNINGS.match(text):
        return str(begins.lastgroup)
    says_text = suffix == ".txt" or (in_folder and bool(suffix))
    if reading.text_field and not says_text and not in_folder:
        return "csv"
    return "csv" if looks_tabular(text, reading.text_field, not says_text) else "plain"
