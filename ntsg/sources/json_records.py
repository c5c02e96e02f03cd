"""JSON: an object a line, an array, or objects that each span several lines."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from ntsg.errors import InputError
from ntsg.sources.decoding import read_lines, read_utf8
from ntsg.sources.limits import check_record_size
from ntsg.sources.records import TEXT_FIELD, Row
from ntsg.sources.streams import Stream

_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_ARRAY = re.compile(rb"\s*\[")
_ARRAY_OF_OBJECTS = re.compile(rb"\s*\[\s*\{")
# An object whose first line does not end with its closing brace.
_MULTILINE_OBJECT = re.compile(rb"\s*\{[^\n]*+(?<![}\s])[ \t]*\n|\s*\{\s*\n")


def read_json(
    stream: Stream, encoding: str, text_field: str | None, is_jsonl: bool
) -> Iterator[Row]:
    """`is_jsonl` says that the file is named as JSON Lines, whatever it turns out to be."""
    parts = read_utf8(stream, encoding)
    head = next(parts, b"")
    parts = chain([head], parts)
    if (_ARRAY_OF_OBJECTS if is_jsonl else _ARRAY).match(head):
        return _read_values(parts, stream.label, text_field or TEXT_FIELD, in_array=True)
    if _MULTILINE_OBJECT.match(head):
        return _read_values(parts, stream.label, text_field or TEXT_FIELD, in_array=False)
    return _read_json_lines(read_lines(parts, stream.label), stream.label)


def is_json_lines(head: bytes) -> bool:
    """Whether a file that is named as JSON Lines really has an object on each line."""
    head = head.removeprefix(codecs.BOM_UTF8)
    return not _ARRAY_OF_OBJECTS.match(head) and not _MULTILINE_OBJECT.match(
        head.replace(b"\r", b"")
    )


def _read_json_lines(lines: Iterable[str], label: str) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        line = line.lstrip("\ufeff")  # files joined end to end keep their BOMs
        if not line or line.isspace():
            continue
        try:
            values = json.loads(line, strict=False)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{label}:{number}: not valid JSON ({getattr(error, 'msg', error)}); "
                "each line must be one whole object"
            ) from None
        if not isinstance(values, dict):
            raise InputError(f"{label}:{number}: not a JSON object; each line must be one")
        yield values, number


def _read_values(
    parts: Iterable[bytes], label: str, text_field: str, in_array: bool
) -> Iterator[Row]:
    """The items of an array, or else values that follow one another, by number.

    A value that is no object is taken as a text.
    """
    source, number = _JsonSource(parts, label), 0
    try:
        for value in source.array_items() if in_array else source.values():
            number += 1
            yield value if isinstance(value, dict) else {text_field: value}, number
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise InputError(
            f"{label}: not valid JSON in record {number + 1:,} ({cause}); mend it"
        ) from None


class _JsonSource:
    """Decodes one value at a time with Python's own decoder, so all is read as in JSON Lines."""

    def __init__(self, parts: Iterable[bytes], label: str) -> None:
        self._parts, self._label = codecs.iterdecode(parts, "utf-8"), label
        self._text, self._place = "", 0
        self._decode = json.JSONDecoder(strict=False).raw_decode

    def values(self) -> Iterator[Any]:
        while self._next_character():
            yield self._value()

    def array_items(self) -> Iterator[Any]:
        while self._next_character():  # files that were joined end to end hold several arrays
            self._skip("[")
            is_first = True
            while self._next_character() != "]":
                if not is_first:
                    self._skip(",")
                yield self._value()
                is_first = False
            self._skip("]")

    def _skip(self, expected: str) -> None:
        if self._next_character() != expected:
            raise ValueError(f"Expecting {expected!r}")
        self._place += 1

    def _next_character(self) -> str:
        """The next one that is not white space, or nothing at the file's end."""
        while not (found := _NOT_SPACE.search(self._text, self._place)):
            self._place = len(self._text)
            if not self._read_more():
                return ""
        self._place = found.start()
        return found[0]

    def _value(self) -> Any:
        self._next_character()
        while True:
            try:
                value, end = self._decode(self._text, self._place)
            except json.JSONDecodeError as error:
                is_cut = self._is_near_end(error.pos) or error.msg.startswith("Unterminated")
                if not (is_cut and self._read_more()):
                    raise
            else:
                if not (self._is_near_end(end) and self._read_more()):  # a number may go on
                    self._place = end
                    return value

    def _is_near_end(self, place: int) -> bool:
        return place >= len(self._text) - len("-Infinity")

    def _read_more(self) -> bool:
        """Double what is held, since the decoder starts an unfinished value over each time."""
        pieces = [self._text[self._place :]]
        size = len(pieces[0])
        for part in self._parts:
            pieces.append(part)
            check_record_size(size := size + len(part), self._label)
            if size >= 2 * len(pieces[0]):
                break
        if len(pieces) > 1:
            self._text, self._place = "".join(pieces), 0
        return len(pieces) > 1
