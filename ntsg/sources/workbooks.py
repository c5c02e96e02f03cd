"""Excel and Parquet files. Their readers are extras, since few users need them."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from ntsg.sources.delimited import HEADER_SEARCH, find_header, under_header
from ntsg.sources.records import NoFieldError, Row
from ntsg.sources.streams import Stream, blaming

_ROWS_AT_ONCE = 256


def read_parquet(stream: Stream) -> Iterator[Row]:
    parquet = _extra("pyarrow.parquet", "parquet", stream)
    with stream.rewound() as file, blaming(stream.label):
        batches = parquet.ParquetFile(file).iter_batches(_ROWS_AT_ONCE, use_threads=False)
        rows = (values for batch in batches for values in batch.to_pylist())
        yield from ((values, number) for number, values in enumerate(rows, 1))


def read_excel(stream: Stream, wanted: str | None) -> Iterator[Row]:
    """The rows of every sheet that has the column. With several sheets, `sheet` is a field."""
    calamine = _extra("python_calamine", "excel", stream)
    with stream.rewound() as file, blaming(stream.label):
        book = calamine.CalamineWorkbook.from_filelike(file)
    lacking, is_found = None, False
    for name in book.sheet_names:
        with blaming(stream.label):
            values = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        if not (rows := [list(map(_as_shown, row)) for row in values]):
            continue
        above = find_header(rows[:HEADER_SEARCH], wanted)
        numbered = ((cells, number) for number, cells in enumerate(rows[above:], above + 1))
        sheet = {"sheet": name} if len(book.sheet_names) > 1 else {}
        try:
            for fields, number in under_header(numbered, stream.label, wanted):
                yield sheet | fields, number
            is_found = True
        except NoFieldError as error:
            lacking = lacking or error
    if lacking and not is_found:
        raise lacking


def _as_shown(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _extra(module: str, extra: str, stream: Stream) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise ModuleNotFoundError(
            f"reading {stream.label} needs the `{extra}` extra: pip install 'ntsg[{extra}]'"
        ) from None
