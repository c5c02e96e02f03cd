"""The marks by which ntsg knows its own files, which it may replace and never trains on.

A file is ours only if it carries one of these marks. What it looks like proves nothing, so files in
formats that have no room for a mark, such as CSV and word2vec's, always count as the user's.
"""

import re
from codecs import BOM_UTF8
from pathlib import Path

from ntsg.io.container import kind_of

HEAD_BYTES = 1 << 17  # of a file, in which its mark is sought
MAKER = "ntsg"  # pages and pictures name it in their metadata
DRAFT_HEADING = "# Word senses, drafted by ntsg."

_MARKS = {
    "report": rb'(?s)\s*+<!doctype html>.{,500}<meta name="generator" content="ntsg"',
    "draft": rb"(?:%b)?%b" % (BOM_UTF8, re.escape(DRAFT_HEADING).encode()),
    "picture": rb"(?s)\x89PNG.{,100}Software\0ntsg|<\?xml.{,1500}<dc:title>ntsg<"
    rb"|%PDF.*/Creator \(ntsg\)",
}


def marked_kind(path: Path, head: bytes | None = None) -> str | None:
    """The kind of output that a file's mark names, such as "model" or "report", or else None.

    `head` is the file's beginning, if that has been read already.
    """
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
    return marked_kind_of_head(head)


def marked_kind_of_head(head: bytes) -> str | None:
    """The same for a file of which only the beginning can be read, as in an archive."""
    return next((kind for kind, mark in _MARKS.items() if re.match(mark, head)), None)
