"""Texts that come as Python objects: strings, token lists, records, arrays and data frames."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ntsg.corpus.records import NO_FIELDS, Fields, is_missing, split_record, text_column


def checked_text(text: object, place: str = "a text") -> str | list[str]:
    """A string, or a copy of a list of tokens. What tables have for a missing value is blank."""
    found = _as_text(text, place)
    if not isinstance(found, str) and not all(isinstance(token, str) for token in found):
        raise ValueError(f"{place} must be a string or a list of strings, not {text!r:.60}")
    return found


def given_records(
    given: Iterable[object], text_field: str | None
) -> Iterator[tuple[str | list[str], Mapping[str, Any]]]:
    """Each item's text and other fields. Tokens are copied, as a generator may reuse its list."""
    for number, item in enumerate(given, 1):
        if type(item) is str:
            yield item, NO_FIELDS
        elif type(item) is list:
            yield item.copy(), NO_FIELDS
        elif isinstance(item, Mapping):
            yield split_record(dict(item), text_field, f"record {number:,}")
        else:
            yield _as_text(item, f"document {number:,}"), NO_FIELDS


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
            raise ValueError(
                f"the array has {source.shape[1]} columns; select the one that holds the texts"
            )
    return source


def _frame_rows(frame: Any, text_field: str | None) -> Iterable[Any]:
    if len(frame.columns) == 1 and text_field is None:
        return frame.get_column(frame.columns[0]).to_list()
    names = list(map(str, frame.columns))
    text_column(names, text_field, "the frame")
    return (Fields(dict(zip(names, row, strict=True))) for row in frame.iter_rows())


def _as_text(item: object, place: str) -> str | list[Any]:
    if isinstance(item, str):
        return item
    if isinstance(item, Iterable) and not isinstance(item, bytes | bytearray | Mapping):
        return list(item)
    if is_missing(item):
        return ""
    raise ValueError(
        f"{place} is of type {type(item).__name__}; each must be a string or a list of strings"
    )
