"""Excel and Parquet files. Their readers are extras, since few users need them."""

import logging
from collections.abc import Iterator

from ntsg.errors import needing_extra
from ntsg.sources.delimited import HEADER_SEARCH_ROWS, find_header, records_under_header
from ntsg.sources.records import NoFieldError, Row
from ntsg.sources.streams import READ_BYTES, Stream, naming_errors

_ROWS_AT_ONCE = 256


def read_parquet(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Row]:
    with needing_extra("parquet", f"reading {stream.label}"):
        from pyarrow.parquet import ParquetFile

    with stream.seekable_file() as file, naming_errors(stream.label):
        # By default, pyarrow reads all of the file ahead, and each column of a row group whole.
        table = ParquetFile(file, pre_buffer=False, buffer_size=READ_BYTES)
        batches = table.iter_batches(_ROWS_AT_ONCE, use_threads=False)
        rows = (values for batch in batches for values in batch.to_pylist())
        yield from ((values, number) for number, values in enumerate(rows, 1))


def read_excel(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Row]:
    """The rows of every sheet that has the column. With several sheets, `sheet` is a field."""
    with needing_extra("excel", f"reading {stream.label}"):
        from python_calamine import CalamineWorkbook

    with stream.seekable_file() as file, naming_errors(stream.label):
        book = CalamineWorkbook.from_filelike(file)
    lacking: dict[str, NoFieldError] = {}  # by sheet
    is_found = False
    for name in book.sheet_names:
        with naming_errors(stream.label):
            values = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        if not (rows := [list(map(_as_shown, row)) for row in values]):
            continue
        header_row = find_header(rows[:HEADER_SEARCH_ROWS], text_field)
        numbered = (
            (cells, number) for number, cells in enumerate(rows[header_row:], header_row + 1)
        )
        sheet = {"sheet": name} if len(book.sheet_names) > 1 else {}
        try:
            for fields, number in records_under_header(numbered, stream.label, text_field):
                yield sheet | fields, number
            is_found = True
        except NoFieldError as error:
            lacking[name] = error
    if lacking and not is_found:
        raise next(iter(lacking.values()))
    if lacking:
        logging.getLogger("ntsg").warning(
            "passed over the sheets of %s that have no column %r: %s",
            *(stream.label, text_field, ", ".join(map(repr, lacking))),
        )


def _as_shown(cell: object) -> str:
    """Excel stores 1990 as a float, but shows it without a decimal point."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
