"""Tables and JSON on standard output, and notes on standard error. Users' text stays text."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

# Control characters, the separators of lines, and the marks that reorder what follows them.
_UNSAFE = [*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {point: ascii(chr(point))[1:-1] for point in _UNSAFE}


def printable(text: str) -> str:
    """The text, with the characters that a terminal would act on escaped as in Python."""
    return text if text.isprintable() else text.translate(_ESCAPES)


def print_line(text: str = "") -> None:
    print(printable(text))


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, default=str))  # in ASCII, which is safe for any terminal


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str) -> None:
    """Print each row unwrapped, so that grep finds it whole. `align` has < or > for each column."""
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for cell, side, width in zip(line, align, widths, strict=True):
            padding = " " * (width - _width(cell))
            cells.append(cell + padding if side == "<" else padding + cell)
        print("  ".join(cells).rstrip())


def _width(text: str) -> int:
    """In a terminal, where a Chinese character takes two columns."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
