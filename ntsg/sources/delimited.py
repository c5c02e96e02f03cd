"""CSV and TSV, and finding the header of any table."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile, zip_longest
from typing import Any

from ntsg.errors import InputError
from ntsg.sources.limits import LONGEST_RECORD
from ntsg.sources.records import TEXT_FIELD, NoFieldError, Row, match_name

Cells = tuple[list[str], int]  # a row, and the line on which it begins

HEADER_SEARCH = 20  # rows; spreadsheets often have a title above the header
_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"
_COLUMN_NAME = r"(?:[^\W\d][\w.:#()-]*+(?: [\w.:#()-]++){,2})?(?<!:)"
_HEADER_LINE = rf'(?:"?{_COLUMN_NAME}"?[{_DELIMITERS}] ?)+"?{_COLUMN_NAME}"?[\r\n]'
_OPEN_CELL = r'"(?:[^"]++|"")*+'
# The last cell may be cut.
_QUOTED_COLUMN = rf'(?:(?:{_OPEN_CELL}"|[^"\r\n]*+)[\r\n]++)*+(?:{_OPEN_CELL}"?|[^"]*+)'


def read_table(
    lines: Iterator[str], written: str, label: str, wanted: str | None, is_tsv: bool
) -> Iterator[Row]:
    """The rows under the header that names `wanted` or, without that, under the first.

    `written` is the beginning of the same text, with its own line ends.
    """
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    head = list(islice(lines, HEADER_SEARCH))
    if not any(line.strip() for line in head):
        return
    tries = {delimiter: [_cells(line, delimiter) for line in head] for delimiter in _DELIMITERS}
    found = {delimiter: find_header(rows, wanted) for delimiter, rows in tries.items()}
    names = {delimiter: tries[delimiter][above] for delimiter, above in found.items()}
    ranks = {
        delimiter: (wanted is None or _names(cells, wanted), len(cells))
        for delimiter, cells in names.items()
    }
    delimiter = max(ranks, key=ranks.__getitem__)
    above, width = found[delimiter], len(names[delimiter])
    lines = chain(head[above:], lines)
    if width == 1 and is_tsv:
        delimiter = "\t"
    if delimiter == "\t" and width == 1 and _is_quoted_column(written):
        rows = _read_quoted(lines, delimiter, label, above)
    elif delimiter == "\t":
        rows = _read_tabbed(lines, width, above)
    else:  # a single column has no delimiter, so commas in it are text, quoted or not
        rows = _read_quoted(lines, delimiter if width > 1 else _NO_DELIMITER, label, above)
    yield from under_header(rows, label, wanted, delimiter)


def find_header(rows: list[list[str]], wanted: str | None) -> int:
    """The place of the first row that names `wanted`, unless that is data under another header."""
    widths = list(map(_width, rows))
    for index, cells in enumerate(rows):
        if wanted is not None and _names(cells, wanted):
            block = takewhile(lambda above: widths[above], range(index - 1, -1, -1))
            rivals = [i for i in block if widths[i] >= widths[index] and _is_header(rows[i])]
            return min(rivals, default=index)
    usual = max(filter(None, widths), key=lambda width: (widths.count(width), width), default=0)
    return next(i for i, width in enumerate(widths) if width >= usual)


def under_header(
    rows: Iterator[Cells], label: str, wanted: str | None, delimiter: str = ","
) -> Iterator[Row]:
    names, number = next(rows)
    header, needed = [name.strip() for name in names], 0
    if wanted is not None:
        if (key := match_name(wanted, header)) is None:
            raise NoFieldError(f"{label}:{number}", wanted, header)
        if header.count(key) > 1:
            raise InputError(f"{label}:{number}: two columns are named {key!r}; rename one")
        needed = header.index(key) + 1
    for cells, number in rows:
        if len(cells) < 2 <= len(header) and not _width(cells):  # a blank line is no record
            continue
        if len(cells) != len(header) and (
            _width(cells) > len(header) or (len(cells) < needed and _width(cells))
        ):
            raise InputError(
                f"{label}:{number}: {len(cells)} cells where the header has {len(header)}; "
                f"put double quotes around text that holds {delimiter!r} or a line break"
            )
        # Spreadsheets may leave out a row's last cells when they are empty.
        yield dict(zip_longest(header, cells[: len(header)], fillvalue="")), number


def looks_tabular(text: str, text_field: str | None, under_any_names: bool) -> bool:
    """Whether the beginning of a text is a header, and rows of its width."""
    if not re.match(_HEADER_LINE, text):
        return False
    for delimiter in _DELIMITERS:
        header, *rows = filter(None, csv.reader(text.splitlines(), delimiter=delimiter))
        whole = rows[:-1] or rows  # the last may be cut
        if len(header) < 2 or not rows:
            continue
        if _names(header, text_field or TEXT_FIELD):
            return len(rows[0]) == len(header) or len(rows) == 1
        if under_any_names and {len(row) for row in whole} == {len(header)}:
            # Neither prose with commas, nor lists of tokens between them.
            return " " not in "".join(header) and any(" " in cell for row in rows for cell in row)
    return False


def _names(cells: list[str], wanted: str) -> bool:
    return match_name(wanted, cells) is not None


def _is_header(cells: list[str]) -> bool:
    if _width(cells) == 1:  # a title has several words
        return re.fullmatch(r"\w+(?:[,;|\t]\w+)*", cells[0]) is not None
    return all(re.fullmatch(_COLUMN_NAME, cell.strip()) for cell in cells)


def _is_quoted_column(written: str) -> bool:
    """Whether a lone column's quotes are a spreadsheet's. That they pair up is not enough, since
    those of speech over several lines do too."""
    if not re.fullmatch(_QUOTED_COLUMN, written):
        return False
    cells = [cell[1:] for cell in re.findall(f'({_OPEN_CELL})"', written)]
    rows_end_in_crlf = written.partition("\n")[0].endswith("\r")
    return written.startswith('"') or any(
        '""' in cell or (rows_end_in_crlf and "\n" in cell.replace("\r\n", "")) for cell in cells
    )


def _width(cells: list[str]) -> int:
    """Up to the last cell that is not blank."""
    return max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)


def _read_quoted(lines: Iterable[str], delimiter: str, label: str, above: int) -> Iterator[Cells]:
    reader, number = _reader(lines, delimiter), above + 1
    try:
        for cells in reader:
            yield cells, number
            number = above + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{label}:{number}: a cell's opening quote is not closed at the cell's end; "
            'quote the whole cell, and write each " within it as ""'
        ) from None


def _read_tabbed(lines: Iterator[str], width: int, above: int) -> Iterator[Cells]:
    """One record a line, whatever quotes it holds, except where only a spreadsheet's quoting
    gives the header's number of cells."""
    ahead: deque[str] = deque()

    def upcoming() -> Iterator[str]:
        yield from tuple(ahead)
        for line in lines:
            ahead.append(line)
            yield line

    number = above + 1
    while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
        cells, length = line.split("\t"), 1
        if any(cell.startswith('"') for cell in cells):
            following = next(filter(None, upcoming()), line)
            stands_alone = len(cells) == width == following.count("\t") + 1
            reader = _reader([line] if stands_alone else chain([line], upcoming()), "\t")
            try:
                quoted = next(reader)
            except csv.Error:
                quoted = None
            if quoted is not None and (len(quoted) == width or len(cells) != width):
                cells, length = quoted, reader.line_num
        yield cells, number
        for _ in range(length - 1):
            ahead.popleft()
        number += length
