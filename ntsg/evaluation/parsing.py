"""Reading the sets' files, with errors that name the file and the line."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TypeVar

from ntsg.errors import InputError

Location = str | PathLike[str]
Row = TypeVar("Row")


def decode(content: bytes, name: Location) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: not text in the encoding {error.encoding}"
        ) from None


def numbered_lines(path: Location) -> list[tuple[int, str]]:
    """The lines that are not blank, each with its number."""
    lines = enumerate(decode(Path(path).read_bytes(), path).split("\n"), start=1)
    filled = [(number, line.removesuffix("\r")) for number, line in lines if line.strip()]
    if not filled:
        raise InputError(f"{path}: the file is empty")
    return filled


@contextmanager
def blame(path: Location, line: int) -> Iterator[None]:
    """Add the place to a `ValueError` raised within."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path}, line {line}: {error}") from None


def parse_lines(path: Location, parse: Callable[[str], Row]) -> list[Row]:
    rows = []
    for number, line in numbered_lines(path):
        with blame(path, number):
            rows.append(parse(line))
    return rows


def tab_fields(line: str, count: int) -> list[str]:
    """The first `count` fields of a line."""
    fields = line.split("\t")
    if len(fields) < count:
        raise InputError(f"expected {count} tab-separated fields, found {len(fields)}")
    return fields[:count]


def is_number(field: str) -> bool:
    try:
        return math.isfinite(float(field))
    except ValueError:
        return False


def rating(field: str) -> float:
    if not is_number(field):
        raise InputError(f"expected a rating, found {field!r}")
    return float(field)
