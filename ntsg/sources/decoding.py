"""From bytes in any encoding to UTF-8 with line feeds."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ntsg.backends.interner import count_lines, valid_size
from ntsg.errors import InputError
from ntsg.sources.limits import check_record_size
from ntsg.sources.streams import Stream

_SNIFFED_BYTES = 8192
_CONTROL = re.compile("[\0-\x08\x0e-\x1a]")
_MAX_CONTROL_SHARE = 0.04  # of the characters of a text; random bytes have twice as many
# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Names of encodings that browsers know and Python does not.
_WEB_NAMES = {"x-sjis": "cp932", "windows-31j": "cp932", "x-gbk": "gbk", "x-euc-jp": "euc_jp"}
_WEB_NAMES |= {"windows-874": "cp874", "windows-949": "cp949", "iso-8859-8-i": "iso8859-8"}
# Files that declare one of these are often in its superset, so that is how browsers read them.
_SUPERSETS = {
    **dict.fromkeys(("ascii", "iso8859-1"), "cp1252"),
    **dict.fromkeys(("gb2312", "gbk"), "gb18030"),
    **dict.fromkeys(("tis-620", "iso8859-11"), "cp874"),
    **{"shift_jis": "cp932", "euc_kr": "cp949", "big5": "cp950", "iso8859-9": "cp1254"},
}


def named_codec(name: str | None) -> str | None:
    """Python's codec for the encoding that a file declares; None if there is no such encoding."""
    try:
        codec = codecs.lookup(_WEB_NAMES.get((name or "").lower(), name or "")).name
        b"\xff".decode(codec, "replace")  # fails for codecs such as base64, which give no text
    except (LookupError, ValueError):
        return None
    return _SUPERSETS.get(codec, codec)


def decode_leniently(data: bytes, codec: str | None, encoding: str) -> str:
    """A web page or a mail, as a browser reads it: a byte that does not fit becomes U+FFFD.

    `codec` is the one that was declared for it, and `encoding` is the user's.
    """
    data, codec = _encoding_of(data, codec or ("cp1252" if encoding == "utf-8" else encoding))
    return data.decode(codec if data.isascii() or not _is_utf8(data, True) else "utf-8", "replace")


def text_beginning(stream: Stream, encoding: str, size: int = _SNIFFED_BYTES) -> str | None:
    """The beginning of a text, good enough to tell its format by; None for binary data."""
    head, encoding = _encoding_of(stream.head[:size], encoding)
    text = head.decode(encoding, "replace")
    # A stray NUL is no proof, but binary data has other control characters too.
    is_binary = "\0" in text and len(_CONTROL.findall(text)) > _MAX_CONTROL_SHARE * len(text)
    return None if is_binary else text


def read_utf8(stream: Stream, encoding: str) -> Iterator[bytes]:
    """A file's text in parts, which may end anywhere. `encoding` is for what is not UTF-8."""
    parts = stream.parts()
    head, encoding = _encoding_of(next(parts, b""), encoding)
    decoder = codecs.getincrementaldecoder(encoding)()
    # ASCII reads the same either way, so the first other byte decides whether a file is in UTF-8
    # or in the named encoding.
    is_settled = encoding.startswith("utf")
    line = 1
    returns = b""  # carriage returns that are held back until the next part
    for raw in chain([head], parts, [None]):
        if not is_settled and raw and not raw.isascii():
            is_settled = True
            following = stream.peek(3)  # to finish a character that is cut
            if _is_utf8(raw + following, final=not following):
                encoding, decoder = "utf-8", codecs.getincrementaldecoder("utf-8")()
        data, valid = raw or b"", 0
        if encoding == "utf-8":  # only a cut or wrong character is left for the decoder
            data = decoder.getstate()[0] + data
            valid = valid_size(data)
            decoder.reset()
        try:
            text = decoder.decode(data[valid:], final=raw is None)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start].decode(encoding, "replace").encode()
                line += with_line_feeds(returns + data[:valid] + before).count(b"\n")
            raise InputError(
                f"{stream.label}:{line}: the text is not valid {encoding}; name its encoding "
                "with encoding= (--encoding), for example cp1252 or latin-1"
            ) from error
        as_utf8 = (raw or b"") if encoding == "utf-8" else text.encode("utf-8", "replace")
        part = returns + as_utf8
        # A line feed may yet follow the last two carriage returns.
        held = 0 if raw is None else part.endswith(b"\r") + part.endswith(b"\r\r")
        part, returns = with_line_feeds(part[: len(part) - held]), b"\r" * held
        if part:
            line += count_lines(part)
            yield part


def read_lines(parts: Iterable[bytes], label: str) -> Iterator[str]:
    """The lines of UTF-8, without their ends."""
    unfinished = bytearray()
    for part in parts:
        finished, line_feed, rest = part.rpartition(b"\n")
        if line_feed:
            unfinished += finished
            yield from unfinished.decode().split("\n")
            unfinished.clear()
        unfinished += rest
        check_record_size(len(unfinished), label)
    if unfinished:
        yield unfinished.decode()


def read_whole(parts: Iterable[bytes], label: str) -> str:
    whole = bytearray()
    for part in parts:
        whole += part
        check_record_size(len(whole), label)
    return whole.decode()


def _encoding_of(head: bytes, named: str) -> tuple[bytes, str]:
    """The head without its byte-order mark, and the encoding to begin with."""
    if bom := next(filter(head.startswith, _BOMS), None):
        return head.removeprefix(bom), _BOMS[bom]
    named = codecs.lookup(named).name
    is_wide = named.startswith(("utf-16", "utf-32"))
    if is_wide and b"\0" not in head and _is_utf8(head, final=False):
        return head, "utf-8"
    return head, named


def _is_utf8(part: bytes, final: bool) -> bool:
    try:
        codecs.utf_8_decode(part, "strict", final)
    except UnicodeDecodeError:
        return False
    return True


def with_line_feeds(part: bytes) -> bytes:
    if b"\r" not in part:
        return part
    # Python's csv module writes the first of these on Windows, unless it is told not to.
    return part.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
