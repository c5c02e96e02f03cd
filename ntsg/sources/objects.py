"""Texts that come as Python objects: strings, token lists, records, arrays and data frames."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any

from ntsg.errors import InputError
from ntsg.sources.records import NO_FIELDS, Document, is_missing, split_record, text_column


def checked_text(text: object, place: str = "a text") -> str | list[str]:
    """A string, or a copy of a list of tokens. What tables have for a missing value is blank."""
    found = _as_text(text, place)
    if not isinstance(found, str) and not all(map(isinstance, found, repeat(str))):
        raise InputError(f"{place} must be a string or a list of strings, not {text!r:.60}")
    return found


def given_text(item: object, text_field: str | None) -> str | list[str]:
    """`checked_text`, or a record's."""
    if isinstance(item, str):
        return item
    if isinstance(item, Mapping):
        return split_record(dict(item), text_field, "a record")[0]
    return checked_text(item)


def given_documents(given: Iterable[object], text_field: str | None) -> Iterator[Document]:
    """Token lists are copied, since a generator may reuse its list."""
    for number, item in enumerate(given, 1):
        fields = NO_FIELDS
        if isinstance(item, str):
            text: str | list[str] = item
        elif isinstance(item, list):
            text = list(item)
        elif isinstance(item, Mapping):
            text, fields = split_record(dict(item), text_field, f"record {number:,}")
        else:
            text = _as_text(item, f"document {number:,}")
        yield tuple.__new__(Document, (text, fields, "<documents>", number, False))  # in C


def rows_of(source: Any, text_field: str | None = None) -> Iterable[Any]:
    """A frame's rows as records, the items of a lone column, or else the source as it is."""
    if type(source) in (list, tuple):
        return source
    # Whoever has a frame has imported its library.
    if sys.modules.keys() & {"pandas", "polars", "pyarrow"}:
        import narwhals

        frame = narwhals.from_native(source, pass_through=True, allow_series=True)
        if isinstance(frame, narwhals.LazyFrame):
            frame = frame.collect()
        if isinstance(frame, narwhals.Series):
            return frame.to_list()
        if isinstance(frame, narwhals.DataFrame):
            return _frame_rows(frame, text_field)
    if getattr(source, "ndim", None) == 2:
        if source.shape[1] == 1:
            return source[:, 0]
        if source.dtype == object:
            raise InputError(
                f"the array has {source.shape[1]} columns; select the one that holds the texts"
            )
    return source


def _frame_rows(frame: Any, text_field: str | None) -> Iterable[Any]:
    if len(frame.columns) == 1 and text_field is None:
        return frame.get_column(frame.columns[0]).to_list()
    names = list(map(str, frame.columns))
    text_column(names, text_field, "the frame")
    return (dict(zip(names, row, strict=True)) for row in frame.iter_rows())


def _as_text(item: object, place: str) -> str | list[Any]:
    if isinstance(item, str):
        return item
    if isinstance(item, Iterable) and not isinstance(item, bytes | bytearray | Mapping):
        return list(item)
    if is_missing(item):
        return ""
    raise InputError(
        f"{place} is of type {type(item).__name__}; each must be a string or a list of strings"
    )
