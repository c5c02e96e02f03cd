"""From a file, in any compression and encoding, to UTF-8 with line feeds."""

import codecs
import logging
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

import numpy as np

from ntsg.corpus.sources import STDIN

READ_BYTES = 1 << 17  # small, so that decoding stays within the cache
_SNIFFED_BYTES = 8192
# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}

logger = logging.getLogger("ntsg")


def name_of(path: Path) -> str:
    return "<stdin>" if path == STDIN else str(path)


def read_utf8(path: Path, encoding: str) -> Iterator[bytes]:
    """A file's text in parts, which may end anywhere. A binary file gives none."""
    parts = _read_bytes(path)
    head = next(parts, b"")
    encoding = codecs.lookup(encoding).name
    if bom := next(filter(head.startswith, _BOMS), None):
        head, encoding = head.removeprefix(bom), _BOMS[bom]
    elif b"\0" in head[:_SNIFFED_BYTES] and not encoding.startswith(("utf-16", "utf-32")):
        logger.warning("skipped %s: it is binary, or UTF-16 that needs --encoding", name_of(path))
        return

    decoder = codecs.getincrementaldecoder(encoding)()
    line, after_return = 1, False
    for raw in chain([head], parts, [None]):
        try:
            text = decoder.decode(raw or b"", final=raw is None)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start].decode(encoding, "replace").encode()
                line += _with_line_feeds(before, after_return).count(b"\n")
            raise ValueError(
                f"{name_of(path)}:{line}: the text is not valid {encoding}; name its encoding "
                "with encoding= (--encoding), for example cp1252 or latin-1"
            ) from error
        if part := raw if encoding == "utf-8" else text.encode("utf-8", "surrogatepass"):
            part, after_return = _with_line_feeds(part, after_return), part.endswith(b"\r")
            line += int(np.count_nonzero(np.frombuffer(part, np.uint8) == ord("\n")))
            yield part


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """A file's lines, without their ends."""
    unfinished: list[bytes] = []
    for part in read_utf8(path, encoding):
        finished, line_feed, rest = part.rpartition(b"\n")
        if line_feed:
            yield from b"".join([*unfinished, finished]).decode().split("\n")
            unfinished.clear()
        unfinished.append(rest)
    if last := b"".join(unfinished):
        yield last.decode()


def _with_line_feeds(part: bytes, after_return: bool) -> bytes:
    if after_return:
        part = part.removeprefix(b"\n")
    return part.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in part else part


def _read_bytes(path: Path) -> Iterator[bytes]:
    """Decompressed parts. The first is long enough to tell text from binary data."""
    from xopen import xopen

    try:
        opened = nullcontext(sys.stdin.buffer) if path == STDIN else xopen(path, "rb", threads=0)
        with opened as stream:
            part = stream.read(_SNIFFED_BYTES)
            while part:
                yield part
                part = stream.read(READ_BYTES)
    except Exception as error:  # each decompressor has its own classes, with no common base
        raise OSError(
            f"cannot read {name_of(path)}: {error}; if it is damaged or cut short, copy it again"
        ) from error
