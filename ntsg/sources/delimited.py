"""CSV and TSV, and finding the header of any table."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile, zip_longest
from typing import Any

from ntsg.errors import InputError
from ntsg.sources.decoding import read_lines, read_utf8, text_beginning
from ntsg.sources.limits import MAX_RECORD_BYTES
from ntsg.sources.records import TEXT_FIELD, NoFieldError, Row, match_name
from ntsg.sources.streams import HEAD_BYTES, Stream

NumberedCells = tuple[list[str], int]  # a row, and the line on which it begins

HEADER_SEARCH_ROWS = 20  # spreadsheets often have a title above the header
_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"
# Up to three words, of which the first begins with a letter and the last ends in no colon.
_COLUMN_NAME = r"(?:[^\W\d][\w.:#()-]*+(?: [\w.:#()-]++){,2})?(?<!:)"
_HEADER_LINE = rf'(?:"?{_COLUMN_NAME}"?[{_DELIMITERS}] ?)+"?{_COLUMN_NAME}"?[\r\n]'
_OPEN_CELL = r'"(?:[^"]++|"")*+'
# A single column in which every quote belongs to a quoted cell. The last cell may be cut short.
_QUOTED_COLUMN = rf'(?:(?:{_OPEN_CELL}"|[^"\r\n]*+)[\r\n]++)*+(?:{_OPEN_CELL}"?|[^"]*+)'


def read_delimited(
    stream: Stream, encoding: str, text_field: str | None, is_tsv: bool
) -> Iterator[Row]:
    """The records under the header that names `text_field` or, without that, under the first."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    label = stream.label
    lines = read_lines(read_utf8(stream, encoding), label)
    head = list(islice(lines, HEADER_SEARCH_ROWS))
    if not any(map(str.strip, head)):
        if any(map(str.strip, lines)):
            raise InputError(
                f"{label} has no header in its first {HEADER_SEARCH_ROWS} lines, which are blank; "
                "remove them"
            )
        return
    delimiter, header_row, width = _find_delimiter(head, text_field)
    lines = chain(head[header_row:], lines)
    if width == 1 and is_tsv:
        delimiter = "\t"
    if delimiter != "\t":
        # A single column has no delimiter, so commas in it are text, whether quoted or not.
        rows = _read_quoted(lines, delimiter if width > 1 else _NO_DELIMITER, label, header_row)
    elif width == 1 and _is_quoted_column(text_beginning(stream, encoding, HEAD_BYTES) or ""):
        rows = _read_quoted(lines, delimiter, label, header_row)
    else:
        rows = _read_tabbed(lines, width, header_row)
    yield from records_under_header(rows, label, text_field, delimiter)


def _find_delimiter(lines: list[str], text_field: str | None) -> tuple[str, int, int]:
    """The delimiter, the header's place among the lines, and the header's number of cells.

    The best delimiter gives a header that names the text's column, and then the most columns.
    """
    candidates = []
    for delimiter in _DELIMITERS:
        rows = [_cells(line, delimiter) for line in lines]
        header_row = find_header(rows, text_field)
        header = rows[header_row]
        merit = (text_field is None or _has_name(header, text_field), len(header))
        candidates.append((merit, (delimiter, header_row, len(header))))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def find_header(rows: list[list[str]], text_field: str | None) -> int:
    """The place of the header among a table's first rows, which may begin with a title."""
    widths = list(map(_filled_width, rows))
    for index, cells in enumerate(rows):
        if text_field is not None and _has_name(cells, text_field):
            # A cell of data may hold the word "text" too. Then the real header is above it, with
            # no blank row between them.
            above = takewhile(lambda row: widths[row] > 0, reversed(range(index)))
            headers = [i for i in above if widths[i] >= widths[index] and _is_header(rows[i])]
            return min(headers, default=index)
    # Otherwise it is the first row that is as wide as most are.
    usual = max(filter(None, widths), key=lambda width: (widths.count(width), width), default=0)
    return next(index for index, width in enumerate(widths) if width >= usual)


def records_under_header(
    rows: Iterator[NumberedCells], label: str, text_field: str | None, delimiter: str = ","
) -> Iterator[Row]:
    """Each row after the first as a record, whose fields the first row names."""
    names, number = next(rows)
    header = [name.strip() for name in names]
    needed = 0  # cells, up to the one that holds the text
    if text_field is not None:
        if (key := match_name(text_field, header)) is None:
            raise NoFieldError(f"{label}:{number}", text_field, header)
        if header.count(key) > 1:
            raise InputError(f"{label}:{number}: two columns are named {key!r}; rename one")
        needed = header.index(key) + 1
    for cells, number in rows:
        if len(header) > 1 and len(cells) <= 1 and not _filled_width(cells):  # a blank line
            continue
        if len(cells) != len(header) and (
            _filled_width(cells) > len(header) or (len(cells) < needed and _filled_width(cells))
        ):
            raise InputError(
                f"{label}:{number}: {len(cells)} cells where the header has {len(header)}; "
                f"put double quotes around text that holds {delimiter!r} or a line break"
            )
        # Spreadsheets may leave out a row's last cells when they are empty.
        yield dict(zip_longest(header, cells[: len(header)], fillvalue="")), number


def looks_like_table(text: str, text_field: str | None, needs_text_column: bool) -> bool:
    """Whether the beginning of a text is a header, and rows of its width."""
    if not re.match(_HEADER_LINE, text):
        return False
    for delimiter in _DELIMITERS:
        header, *rows = filter(None, csv.reader(text.splitlines(), delimiter=delimiter))
        whole = rows[:-1] or rows  # the last may be cut
        if len(header) < 2 or not rows:
            continue
        if _has_name(header, text_field or TEXT_FIELD):
            return len(rows[0]) == len(header) or len(rows) == 1
        if not needs_text_column and {len(row) for row in whole} == {len(header)}:
            # Neither prose with commas, nor lists of tokens between them.
            return " " not in "".join(header) and any(" " in cell for row in rows for cell in row)
    return False


def _has_name(cells: list[str], text_field: str) -> bool:
    return match_name(text_field, cells) is not None


def _is_header(cells: list[str]) -> bool:
    if _filled_width(cells) == 1:  # a title has several words
        return re.fullmatch(r"\w+(?:[,;|\t]\w+)*", cells[0]) is not None
    return all(re.fullmatch(_COLUMN_NAME, cell.strip()) for cell in cells)


def _is_quoted_column(raw_beginning: str) -> bool:
    """Whether a lone column's quotes are a spreadsheet's. That they pair up is not enough, since
    those of speech over several lines do too."""
    if not re.fullmatch(_QUOTED_COLUMN, raw_beginning):
        return False
    cells = [cell[1:] for cell in re.findall(f'({_OPEN_CELL})"', raw_beginning)]
    rows_end_in_crlf = raw_beginning.partition("\n")[0].endswith("\r")
    return raw_beginning.startswith('"') or any(
        '""' in cell or (rows_end_in_crlf and "\n" in cell.replace("\r\n", "")) for cell in cells
    )


def _filled_width(cells: list[str]) -> int:
    """Up to the last cell that is not blank."""
    return max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)


def _read_quoted(
    lines: Iterable[str], delimiter: str, label: str, header_row: int
) -> Iterator[NumberedCells]:
    reader, number = _reader(lines, delimiter), header_row + 1
    try:
        for cells in reader:
            yield cells, number
            number = header_row + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{label}:{number}: a cell's opening quote is not closed at the cell's end; "
            'quote the whole cell, and write each " within it as ""'
        ) from None


def _read_tabbed(lines: Iterator[str], width: int, header_row: int) -> Iterator[NumberedCells]:
    """One record a line, whatever quotes it holds, except where only a spreadsheet's quoting
    gives the header's number of cells."""
    ahead: deque[str] = deque()  # lines that were looked at, but not yet used

    def upcoming() -> Iterator[str]:
        yield from tuple(ahead)
        for line in lines:
            ahead.append(line)
            yield line

    number = header_row + 1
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
