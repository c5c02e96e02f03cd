"""JSON Lines, CSV and TSV: a text and other fields in each record."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np

_DELIMITERS = ",\t;|"
_HEADER_SEARCH = 20  # lines; spreadsheets often have a title above the header
_LONGEST_CELL = 1 << 28  # characters; bounds the memory that an unclosed quote can take


class Fields(Mapping[str, Any]):
    """A record's values, found by name whatever its case and the spaces around it."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values

    def __getitem__(self, name: str) -> Any:
        return self._values[_match(name, self._values) or name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)


NO_FIELDS = Fields({})  # of a text that is no record


def is_missing(value: object) -> bool:
    """Whether a value is None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def text_column(names: list[str], text_field: str | None, place: str) -> str:
    key = _match(text_field or "text", names)
    if key is None:
        raise _no_field(place, text_field or "text", names)
    return key


def split_record(
    values: dict[str, Any], text_field: str | None, place: str
) -> tuple[str | list[str], Fields]:
    key = text_column(list(values), text_field, place)
    text = values.pop(key)
    return "" if is_missing(text) else text, Fields(values)


Record = tuple[str | list[str], Fields, int]  # the text, the other fields, the line


def read_json_lines(lines: Iterable[str], name: str, text_field: str) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        line = line.lstrip("\ufeff")  # files joined end to end keep their BOMs
        if not line or line.isspace():
            yield "", Fields({}), number
            continue
        try:
            values = json.loads(line, strict=False)
        except (ValueError, RecursionError) as error:
            raise ValueError(
                f"{name}:{number}: not valid JSON ({getattr(error, 'msg', error)}); "
                "each line must be one whole object"
            ) from None
        if not isinstance(values, dict):
            raise ValueError(f"{name}:{number}: not a JSON object; each line must be one")
        key = _match(text_field, values)
        if key is None:
            raise _no_field(f"{name}:{number}", text_field, values)
        text = values.pop(key)
        is_tokens = isinstance(text, list) and all(isinstance(token, str) for token in text)
        if not (text is None or isinstance(text, str) or is_tokens):
            raise ValueError(
                f"{name}:{number}: {key!r} is neither a string nor a list of strings; "
                "mend the record, or choose another field with text_field= (--text-field)"
            )
        yield "" if text is None else text, Fields(values), number


def read_table(lines: Iterator[str], name: str, text_field: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    head = list(islice(lines, _HEADER_SEARCH))
    if not any(line.strip() for line in head):
        return
    above, delimiter = _find_header(head, name, text_field)
    rows = _read_rows(chain(head[above:], lines), delimiter, name, above)
    header = [cell.strip() for cell in next(rows)[0]]
    key = _match(text_field, header) or text_field
    if header.count(key) > 1:
        raise ValueError(f"{name}:{above + 1}: two columns are named {key!r}; rename one")
    column = header.index(key)

    for cells, number in rows:
        if any(map(str.strip, cells[len(header) :])) or (
            len(cells) <= column and any(map(str.strip, cells))
        ):
            raise ValueError(
                f"{name}:{number}: {len(cells)} cells where the header has {len(header)}; "
                f"put double quotes around text that holds {delimiter!r} or a line break"
            )
        # Spreadsheets may leave out a row's last cells when they are empty.
        values = dict(zip_longest(header, cells[: len(header)], fillvalue=""))
        yield values.pop(key), Fields(values), number


def _find_header(lines: list[str], name: str, text_field: str) -> tuple[int, str]:
    """The first line that names the text column, and the delimiter under which it does."""
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            cells = _cells(line, delimiter)
            if _match(text_field, cells) is not None:
                # A single column has no delimiter, so commas in it are text, quoted or not.
                return index, delimiter if len(cells) > 1 else "\x1f"
    first = next(line for line in lines if line.strip())
    names = max((_cells(first, delimiter) for delimiter in _DELIMITERS), key=len)
    raise _no_field(f"{name}:{lines.index(first) + 1}", text_field, names)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _read_rows(
    lines: Iterable[str], delimiter: str, name: str, above: int
) -> Iterator[tuple[list[str], int]]:
    """Each row, with the line on which it begins."""
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = above + 1
    try:
        for cells in reader:
            yield cells, number
            number = above + reader.line_num + 1
    except csv.Error:
        raise ValueError(
            f"{name}:{number}: a cell's opening quote is not closed at the cell's end; "
            'quote the whole cell, and write each " within it as ""'
        ) from None


def _match(wanted: str, names: Mapping[str, Any] | list[str]) -> str | None:
    if wanted in names:
        return wanted
    wanted = wanted.strip().casefold()
    return next((name for name in names if name.strip().casefold() == wanted), None)


def _no_field(place: str, text_field: str, names: Iterable[str]) -> ValueError:
    found = ", ".join(repr(name[:30]) for name in islice(names, 12)) or "none"
    return ValueError(
        f"{place}: no field {text_field!r} (found: {found}); "
        "name the one that holds the text with text_field= (--text-field)"
    )
