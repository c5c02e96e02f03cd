"""JSON: an object a line, an array, or objects laid out in any way."""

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
        return _read_values(parts, stream.label, text_field or TEXT_FIELD, prefix="item")
    if _MULTILINE_OBJECT.match(head):
        return _read_values(parts, stream.label, text_field or TEXT_FIELD, prefix="")
    return _read_json_lines(read_lines(parts, stream.label), stream.label)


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


def _read_values(parts: Iterable[bytes], label: str, text_field: str, prefix: str) -> Iterator[Row]:
    """The values at ijson's `prefix`, by number. One that is no object is taken as a text."""
    import ijson

    found: list[Any] = ijson.sendable_list()
    parser = ijson.items_coro(found, prefix, use_float=True, multiple_values=True)
    number, waiting = 0, bytearray()
    unfinished = 0  # bytes sent since the last value
    for part in chain(parts, [None]):
        waiting += part or b""
        check_record_size(unfinished + len(waiting), label)
        # The parser starts an unfinished string over with each part, so parts grow with it.
        if part and len(waiting) < unfinished:
            continue
        try:
            if waiting:
                parser.send(bytes(waiting))
            if part is None:
                parser.close()
        except (ijson.JSONError, UnicodeDecodeError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"{label}: not valid JSON in record {number + len(found) + 1:,} ({cause}); mend it"
            ) from None
        unfinished = 0 if found else unfinished + len(waiting)
        for value in found:
            number += 1
            yield value if isinstance(value, dict) else {text_field: value}, number
        found.clear()
        waiting.clear()
