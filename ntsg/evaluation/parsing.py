"""Reading the sets' files, with errors that name the file and the line."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from ntsg.errors import InputError
from ntsg.io.replacement import PathLike

Row = TypeVar("Row")


def _read_text(path: PathLike) -> str:
    try:
        return Path(path).read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: not text in the encoding {error.encoding}"
        ) from None


def numbered_lines(path: PathLike) -> list[tuple[int, str]]:
    """The lines that are not blank, each with its number."""
    lines = enumerate(_read_text(path).split("\n"), start=1)
    not_blank = [(number, line.removesuffix("\r")) for number, line in lines if line.strip()]
    if not not_blank:
        raise InputError(f"{path}: the file is empty")
    return not_blank


@contextmanager
def errors_at(path: PathLike, line: int) -> Iterator[None]:
    """Add the file and the line to the message of an `InputError` raised within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {line}: {error}") from None


def parse_lines(path: PathLike, parse: Callable[[str], Row]) -> list[Row]:
    rows = []
    for number, line in numbered_lines(path):
        with errors_at(path, number):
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


def whole_number(field: str) -> int:
    try:
        return int(field)
    except ValueError:
        raise InputError(f"expected a whole number, found {field!r:.60}") from None


def rating(field: str) -> float:
    if not is_number(field):
        raise InputError(f"expected a rating, found {field!r}")
    return float(field)
