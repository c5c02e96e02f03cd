"""The marks by which ntsg knows its own files, which it may replace and never trains on.

A file is ours only if it carries one of these marks, in the very place where ntsg writes it. A file
that merely quotes a mark, or embeds one of our pictures, is the user's. So is every file in a
format that has no room for a mark, such as CSV, .npy and word2vec's.
"""

import re
from codecs import BOM_UTF8
from pathlib import Path

from ntsg.io.container import kind_of

SEARCHED_BYTES = 1 << 17  # a mark is looked for in this many bytes at either end of a file
MAKER = "ntsg"  # pages and pictures give this name in their metadata
DRAFT_HEADING = "# Word senses, drafted by ntsg."
MATRIX_COMMENT = b"A matrix written by ntsg."  # the zip comment of an .npz file

_HTML = (
    rb"\s*+<!doctype html>\s*<html[^>]*>\s*<head>\s*(?:<meta [^>]*>\s*)*?"
    rb'<meta name="generator" content="ntsg">'
)
_DRAFT = rb"(?:%b)?%b" % (BOM_UTF8, re.escape(DRAFT_HEADING).encode())
# The signature, the 25 bytes of the IHDR chunk, and then a text chunk of exactly 13 bytes.
_PNG = rb"(?s)\x89PNG\r\n\x1a\n.{25}\0\0\0\x0dtEXtSoftware\0ntsg"
# Matplotlib's opening, in which the metadata comes first and names the creator.
_SVG = (
    rb"<\?xml[^>]*>\s*<!DOCTYPE svg[^>]*>\s*<svg[^>]*>\s*<metadata>\s*<rdf:RDF[^>]*>\s*<cc:Work>"
    rb"(?:\s*<dc:(?:type|date|format)[^>]*>(?:[^<]*</dc:\w+>)?)*+"
    rb"\s*<dc:creator>\s*<cc:Agent>\s*<dc:title>ntsg</dc:title>"
)
# The last object names the creator, and the trailer says that it describes this whole document.
# The name alone proves nothing, because pdfTeX copies it from each figure into the paper.
_PDF = (
    rb"\n(\d+) 0 obj\s*<<[^<>]*/Creator \(ntsg\)[^<>]*>>\s*endobj\s*xref[\d\sfn]*+"
    rb"trailer\s*<<[^<>]*/Info \1 0 R\s*>>\s*startxref\s*\d+\s*%%EOF\s*\Z"
)
# A zip file ends with the length of its comment, and then the comment.
_NPZ = re.escape(len(MATRIX_COMMENT).to_bytes(2, "little") + MATRIX_COMMENT) + rb"\Z"

_MARKS_AT_START = [("report", _HTML), ("draft", _DRAFT), ("picture", _PNG), ("picture", _SVG)]
_MARKS_AT_END = [("picture", b"%PDF", _PDF), ("matrix", b"PK\3\4", _NPZ)]  # with their signatures


def marked_kind(path: Path, head: bytes | None = None) -> str | None:
    """The kind of output that a file's mark names, such as "model" or "report", or else None.

    `head` is the file's beginning, if that has been read already.
    """
    if head is None:
        head = _read_part(path, from_end=False)
    if head[8:9] == b"{" and (kind := kind_of(path)):  # safetensors' header starts at this byte
        return kind
    for kind, signature, mark in _MARKS_AT_END:
        if head.startswith(signature) and re.search(mark, _read_part(path, from_end=True)):
            return kind
    return marked_kind_of_head(head)


def marked_kind_of_head(head: bytes) -> str | None:
    """The same for a file of which only the beginning can be read, as in an archive."""
    return next((kind for kind, mark in _MARKS_AT_START if re.match(mark, head)), None)


def has_room_for_mark(kind: str, path: Path) -> bool:
    """Whether an output of this kind, written to this path, will carry a mark."""
    if kind == "matrix":
        return path.suffix.lower() == ".npz"
    return kind in ("model", "tagging", "checkpoint", "report", "draft", "picture")


def _read_part(path: Path, from_end: bool) -> bytes:
    if not path.is_file():  # reading from a pipe would take the bytes from its real reader
        return b""
    with path.open("rb") as file:
        if from_end:
            file.seek(max(path.stat().st_size - SEARCHED_BYTES, 0))
        return file.read(SEARCHED_BYTES)
