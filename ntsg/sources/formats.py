"""The table of the formats that ntsg reads, and how a file's format is told."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from posixpath import splitext
from typing import Any, NamedTuple

from ntsg.errors import InputError
from ntsg.settings import Reading
from ntsg.sources import folia, gutenberg, html_pages, ocr, tei, wikipedia
from ntsg.sources.conllu import read_conllu
from ntsg.sources.decoding import text_beginning
from ntsg.sources.delimited import looks_like_table, read_delimited
from ntsg.sources.excel_parquet import read_excel, read_parquet
from ntsg.sources.json_records import read_json
from ntsg.sources.mail import read_eml, read_mbox
from ntsg.sources.pdf import read_pdf
from ntsg.sources.streams import HEAD_BYTES, Stream
from ntsg.sources.subtitles import read_subtitles
from ntsg.sources.vertical import read_vertical
from ntsg.sources.web_archives import read_warc
from ntsg.sources.word_documents import read_docx
from ntsg.sources.xml_elements import root_name
from ntsg.sources.xml_records import read_xml, read_xml_text


class Format(NamedTuple):
    # The reader takes the file, the user's encoding, and the name of the field that holds the
    # text. A table's reader gives each `Row`, and takes None for a table of metadata, which has no
    # text. Any other reader gives each `Document`, and takes None if the user named no field.
    read: Callable[[Stream, str, str | None], Iterator[Any]]
    suffixes: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()  # the root elements by which XML declares that it has this format
    is_table: bool = False
    spans_lines: bool = False  # whether a line feed in a table's text is a line break of the file
    is_binary: bool = False


_table = partial(Format, is_table=True)

# Plain text is not here, since it goes to the tokenizer as bytes and never becomes records.
FORMATS = {
    "jsonl": _table(partial(read_json, is_jsonl=True), (".jsonl", ".ndjson", ".jl")),
    "json": _table(partial(read_json, is_jsonl=False), (".json",)),
    "csv": _table(partial(read_delimited, is_tsv=False), (".csv",), spans_lines=True),
    "tsv": _table(partial(read_delimited, is_tsv=True), (".tsv", ".tab"), spans_lines=True),
    "parquet": _table(read_parquet, (".parquet",), is_binary=True),
    "excel": _table(read_excel, (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), is_binary=True),
    "html": Format(html_pages.read_html, (".html", ".htm", ".xhtml"), html_pages.ROOTS),
    "xml": Format(read_xml, (".xml",)),
    "xml-text": Format(read_xml_text),
    "tei": Format(tei.read_tei, (".tei",), tei.ROOTS),
    "alto": Format(ocr.read_alto, (".alto",), ocr.ALTO_ROOTS),
    "page": Format(ocr.read_page, (), ocr.PAGE_ROOTS),
    "folia": Format(folia.read_folia, (".folia",), folia.ROOTS),
    "mediawiki": Format(wikipedia.read_mediawiki, (), wikipedia.ROOTS),
    "wikiextractor": Format(wikipedia.read_wikiextractor),
    "gutenberg": Format(gutenberg.read_gutenberg),
    "conllu": Format(read_conllu, (".conllu", ".conllup", ".conll", ".conllx", ".cupt")),
    "vertical": Format(read_vertical, (".vrt", ".vert", ".vertical", ".wpl")),
    "subtitles": Format(read_subtitles, (".srt", ".vtt", ".ass", ".ssa")),
    "warc": Format(read_warc, (".warc", ".wet"), is_binary=True),
    "mbox": Format(read_mbox, (".mbox", ".mbx")),
    "eml": Format(read_eml, (".eml",)),
    "docx": Format(read_docx, (".docx", ".docm"), is_binary=True),
    "pdf": Format(read_pdf, (".pdf",), is_binary=True),
}
_FORMAT_OF_ROOT = {root: name for name, format in FORMATS.items() for root in format.roots}
FORMAT_OF_SUFFIX = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_ARCHIVE_OF_SUFFIX = {".zip": "zip", ".tar": "tar", ".tgz": "tar", ".tbz2": "tar", ".txz": "tar"}

# Files with these suffixes are read only if the user names a format.
_UNREAD_SUFFIXES = {
    **dict.fromkeys((".doc", ".odt"), "a word processor's document other than .docx"),
    **dict.fromkeys((".ppt", ".pptx", ".odp"), "a PowerPoint or other presentation"),
    **dict.fromkeys((".css", ".js", ".svg"), "a web page's style sheet, script or drawing"),
    **dict.fromkeys((".vec", ".bin", ".npz", ".ntsg"), "a file of vectors or other numbers"),
    ".epub": "an EPUB book",
}
# Files with these suffixes are expected not to be text. One that is text is read all the same,
# since `corpus.pt` may as well be Portuguese as PyTorch's.
_BINARY_SUFFIXES = {
    *(".rtf", ".djvu", ".mobi", ".7z", ".rar", ".jar", ".whl", ".iso", ".dmg"),
    *(".png", ".jpg", ".jpeg", ".jp2", ".gif", ".tif", ".tiff", ".bmp", ".webp", ".ico", ".heic"),
    *(".mp3", ".wav", ".flac", ".ogg", ".m4a", ".mp4", ".mov", ".avi", ".mkv", ".webm"),
    *(".ttf", ".otf", ".woff", ".woff2", ".eot", ".exe", ".dll", ".so", ".o", ".pyc", ".class"),
    *(".npy", ".pkl", ".pickle", ".pt", ".h5", ".safetensors", ".model", ".kv", ".arrow"),
    *(".feather", ".db", ".sqlite", ".sqlite3", ".rds", ".rdata", ".sav", ".dta", ".mat"),
}
_UNREAD_SIGNATURES = {
    b"{\\rtf": "an RTF file",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    b"SQLite format 3\0": "an SQLite database",
    b"ARROW1\0": "an Arrow (Feather) file",
    b"\x93NUMPY": "a NumPy array",
}
_TAG_LINE = r"[ \t]*+<[^\n]*>[ \t]*+\n\s*+"
# Two formats look like XML but are not, since they have no single root. In a vertical file, the
# tags are followed by a token with its columns, or by a sentence with a token on each line.
_TAGGED_LINES = re.compile(
    rf"""\s*+(?: (?P<vertical> <!--\ \#vrt\  | (?:{_TAG_LINE})++ [^\s<]++ (?:\t[^\t\n<]++)++ \n
                             | (?:{_TAG_LINE})+? <s(?:\ [^\n]*)?>\n (?:[^\s<]++\n){{2}} )
           | (?P<wikiextractor> <doc\ id="[^\n]*\ title="[^\n]*>\ *+\n (?!\s*+<(?!/doc>)) ) )""",
    re.VERBOSE,
)
# The openings by which files declare their format. No prose begins with any of them.
_OPENINGS = re.compile(
    r"""\s*+(?: (?P<json> (?:\[\s*+)? \{ \s*+ "[^"\n]*+" \s*+ : )
      | (?P<html> (?:<\?xml[^>]*+>\s*+)? (?i: <!doctype\ html | <html[\s>] ) )
      | (?P<xml> <\?xml\s )
      | (?P<warc> WARC/[01]\.\d++\nWARC- )
      | (?P<subtitles> WEBVTT\b [^\n]*+ \n (?:.*+\n){,20}? [\d:.]++\ -->\  )
      | (?P<mbox> From\ [^\n]+\ \d\d:\d\d:\d\d\ [^\n]*\d{4}\ *+\n [\w-]++:\  )
      | (?P<conllu> \#\ (?:newdoc|sent_id|global\.columns)\b ) )""",
    re.VERBOSE,
)
# An office document is a zip archive that begins with one of these. An archive that merely stores
# such a document begins with the document's own name.
_OFFICE_PART = re.compile(rb"\[Content_Types\]\.xml|_rels/|docProps/|xl/|word/")
_FIRST_MEMBER_NAME_AT = 30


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
    that of the suffix, or else the one that the file declares. What declares none is plain text.
    """
    suffix = suffix_of(name)
    if suffix in _UNREAD_SUFFIXES and not reading.format:
        raise NotTextError(
            f"{stream.label} is {_UNREAD_SUFFIXES[suffix]}, which ntsg does not read"
        )
    if binary_format := _binary_format(stream, suffix):
        return binary_format
    named = reading.format or FORMAT_OF_SUFFIX.get(suffix)
    if named in FORMATS and FORMATS[named].is_binary:
        return named
    if stream.head.startswith(b"%PDF-"):
        raise NotTextError(f"{stream.label} is a PDF file, which needs the suffix or --format pdf")
    if (beginning := text_beginning(stream, reading.encoding)) is None:
        raise NotTextError(f"{stream.label} is binary, or UTF-16 that needs --encoding")
    if named and named != "xml":
        return named
    beginning = beginning.replace("\r\n", "\n").replace("\r", "\n")
    if beginning.lstrip().startswith("<") and (found := _markup_format(stream, beginning, reading)):
        return found
    if named:
        return named
    if opening := _OPENINGS.match(beginning):
        return str(opening.lastgroup)
    if gutenberg.is_book(stream, reading.encoding):
        return "gutenberg"
    if _is_table(beginning, suffix, reading.text_field, in_folder):
        return "csv"
    return "text" if in_folder and not reading.shards else "lines"


def _markup_format(stream: Stream, beginning: str, reading: Reading) -> str | None:
    root = root_name(text_beginning(stream, reading.encoding, HEAD_BYTES) or "")
    if root in _FORMAT_OF_ROOT:
        return _FORMAT_OF_ROOT[root]
    tagged = None if reading.format else _TAGGED_LINES.match(beginning)
    return tagged.lastgroup if tagged else None


def _is_table(beginning: str, suffix: str, text_field: str | None, in_folder: bool) -> bool:
    """A table has no signature, so one is looked for only if the user named a column, or if the
    file has no suffix, like standard input."""
    if text_field and suffix != ".txt" and not in_folder:
        return True
    may_be_table = not suffix or text_field is not None
    return may_be_table and looks_like_table(beginning, text_field, needs_text_column=bool(suffix))


def _binary_format(stream: Stream, suffix: str) -> str | None:
    head, by_suffix = stream.head, FORMAT_OF_SUFFIX.get(suffix)
    if head[257:262] == b"ustar" and b"\0" in head[:265]:
        return "tar"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    for signature, description in _UNREAD_SIGNATURES.items():
        if head.startswith(signature):
            raise NotTextError(f"{stream.label} is {description}, which ntsg does not read")
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        if by_suffix in ("excel", "docx"):
            return by_suffix
        if _OFFICE_PART.match(head, _FIRST_MEMBER_NAME_AT):
            for part, format in ((b"word/document", "docx"), (b"xl/workbook.", "excel")):
                if part in head:
                    return format
        return "zip"
    # An archive whose signature is damaged must fail as an archive, and not pass for text.
    return _ARCHIVE_OF_SUFFIX.get(suffix)
