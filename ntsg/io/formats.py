"""Knowing ntsg's own outputs by what they hold, so as to replace them and never train on them."""

import re
from codecs import BOM_UTF8
from pathlib import Path

from ntsg.io.container import kind_of

HEAD_BYTES = 1 << 17  # holds a row of the longest vectors
MAKER = "ntsg"  # pages and pictures name it in their metadata
DRAFT_HEADING = "# Word senses, drafted by ntsg."

# The header of each CSV file that ntsg writes.
_COUNTED = "word,group,sense,occurrences,share"
TABLES = {
    "senses.csv": "word,sense,occurrences,share,training_share,neighbors,topics,examined,"
    "share_low,share_high,words,rate,rate_low,rate_high",
    "passages.csv": "word,sense,before,form,after,origin,probability",
    "groups.csv": f"{_COUNTED},share_low,share_high,documents,words,rate,rate_low,rate_high",
    "changes.csv": "word,score,low,high,significant,when,where,q,documents,kind",
    "shifts.csv": "word,sense,neighbors,first,first_share,first_low,first_high,"
    "second,second_share,second_low,second_high,verdict",
    "drift.csv": "word,group,drift,low,high",
    "periods.csv": "word,period,occurrences,neighbors,collocates",
    "quotes.csv": "word,period,group,before,form,after,origin,fields",
    "topics.csv": "topic,words,score,low,high,significant,when,where,q,documents",
    "topic-shares.csv": "topic,group,share,low,high",
    "sizes.csv": "group,documents,words",
}
_EARLIER_TABLES = (_COUNTED, "word,sense,occurrences,share,training_share,neighbors,topics")
# An export's list of words looks like any other, and is known by the vectors beside it.
WORD_LISTS = {".vocab.txt": ".npy", ".labels.tsv": ".tsv"}

_NUMBER = rb"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_TAGGED = rb"(?:\S+/(?:\d+|-)/(?:\d+|[-?])|[^\s/]+/(?:\d+|-)/[^\s/]+)"
_HEADERS = "|".join([*TABLES.values(), *_EARLIER_TABLES]).encode()
_BEGINNINGS = {
    "export": rb"\d+ \d+\n\S+(?: %b)+\n" % _NUMBER
    + rb"|(?:(?=[^\n]*\.\d{6})%b(?:\t%b)*\n){2}" % (_NUMBER, _NUMBER),
    "matrix": rb"(?s)\x93NUMPY.{4}\{'descr': '<f4', 'fortran_order': False, 'shape': \(\d+, \d+\)"
    rb"|PK\x03\x04.{26}format\.npy",
    "report": rb'(?s)\s*+<!doctype html>.{,500}(?:"generator" content="ntsg"|<title>Word senses: )',
    "draft": rb"(?:%b)?%b" % (BOM_UTF8, re.escape(DRAFT_HEADING).encode()),
    "table": rb"%b(?:%b)\r\n" % (BOM_UTF8, _HEADERS),
    "picture": rb"(?s)\x89PNG.{,100}Software\0ntsg|<\?xml.{,1500}<dc:title>ntsg<"
    rb"|%PDF.*/Creator \(ntsg\)",
    "tagged text": rb"\s*+(?=(?:%b(?: |\r?\n)){2})(?![^\n]*(?<!\S)\d+/\d+/\d{2,}\s)"
    % _TAGGED
    + rb'|(?:\[\]\s++)*+(?:\{.*"tokens": )?\[\{"text": "[^\n]{,200}?", "start": \d+, "end": \d+, '
    rb'"topic": \w+, "sense"',
}
_BINARY_VECTORS = rb"\d+ (\d{1,4})\n\S+ "


def own_format(path: Path, head: bytes | None = None) -> str | None:
    """Which of ntsg's outputs a file is, if any. `head` is its beginning, if that has been read."""
    if head is None or head.startswith(b"%PDF"):
        if not path.is_file():
            return None
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
            if head.startswith(b"%PDF"):  # its metadata may come last
                file.seek(max(path.stat().st_size - HEAD_BYTES, 0))
                head += file.read()
    if head[8:9] == b"{" and (kind := kind_of(path)):
        return kind
    return format_by_head(head) or ("word list" if _lists_words(path) else None)


def format_by_head(head: bytes) -> str | None:
    for name, beginning in _BEGINNINGS.items():
        if re.match(beginning, head):
            return name
    if found := re.match(_BINARY_VECTORS, head):
        row = head[found.end() :][: 4 * int(found[1]) + 1]
        if len(row) > 4 * int(found[1]) and row.endswith(b"\n") and not row.isascii():
            return "export"
    return None


def _lists_words(path: Path) -> bool:
    """Whether a file has a line for each row of the vectors that it is named after."""
    for suffix, vectors_suffix in WORD_LISTS.items():
        if path.name.endswith(suffix):
            stem = path.name.removesuffix(suffix)
            for vectors in (path.with_name(stem + vectors_suffix), path.with_name(stem or ".x")):
                if own_format(vectors) in ("export", "matrix"):
                    return _rows(vectors) == _rows(path)
    return False


def _rows(path: Path) -> int:
    with path.open("rb") as file:
        if shape := re.match(rb"(?s)\x93NUMPY.*?\((\d+),", file.peek()):
            return int(shape[1])
        return sum(1 for _ in file)
