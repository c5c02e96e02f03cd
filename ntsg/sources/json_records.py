"""JSON: an object a line, an array, or objects laid out in any way."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from ntsg.errors import InputError
from ntsg.sources.decoding import read_lines
from ntsg.sources.limits import check_record_size
from ntsg.sources.records import Row


def read_json(parts: Iterator[bytes], label: str, text_field: str, is_lines: bool) -> Iterator[Row]:
    """`is_lines` says that the file is named as JSON Lines, whatever it turns out to be."""
    head = next(parts, b"")
    parts = chain([head], parts)
    if re.match(rb"\s*\[\s*\{" if is_lines else rb"\s*\[", head):
        return _read_values(parts, label, text_field, "item")
    if re.match(rb"\s*\{[^\n]*+(?<![}\s])[ \t]*\n|\s*\{\s*\n", head):
        return _read_values(parts, label, text_field, "")
    return _read_json_lines(read_lines(parts, label), label)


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
        except ijson.JSONError as error:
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
