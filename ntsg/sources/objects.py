"""Texts that come as Python objects: strings, token lists, records, arrays and data frames."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from itertools import chain, islice, repeat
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
    """Like `checked_text`, but a record is accepted too, and gives its text."""
    if isinstance(item, str):
        return item
    if isinstance(item, Mapping):
        return split_record(dict(item), text_field, "a record")[0]
    return checked_text(item)


def given_documents(given: Iterable[object], text_field: str | None) -> Iterator[Document]:
    """Each item as a document. Token lists are copied, since a generator may reuse its list."""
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
        # This is `Document(...)` without its constructor in Python, which is slower.
        yield tuple.__new__(Document, (text, fields, "<documents>", number, False, None))


def is_frame(value: object) -> bool:
    """Whether a value is a table with named columns, whose iterator would not give its rows."""
    return hasattr(type(value), "columns")


def rows_of(source: Any, text_field: str | None = None) -> Iterable[Any]:
    """The rows of a frame, or of an iterable of frames. Any other source's items stay as they are.

    A row is a record, or the cell itself if there is only one column.
    """
    if type(source) in (list, tuple) and not (source and is_frame(source[0])):
        return source
    # Whoever has a frame has imported its library.
    has_frames = bool(sys.modules.keys() & {"pandas", "polars", "pyarrow"})
    if has_frames and (rows := _native_rows(source, text_field)) is not None:
        return rows
    if getattr(source, "ndim", None) == 2:
        if source.shape[1] == 1:
            return source[:, 0]
        if source.dtype == object:
            raise InputError(
                f"the array has {source.shape[1]} columns; select the one that holds the texts"
            )
    if not has_frames or not _may_hold_frames(source):
        return source
    rest = iter(source)
    first = list(islice(rest, 1))
    if first and is_frame(first[0]):
        return _rows_of_frames(chain(first, rest), text_field)
    # These can be iterated again. Any other iterable may have lost its first item for good.
    return source if isinstance(source, Sequence | Set | ValuesView) else chain(first, rest)


def _may_hold_frames(source: object) -> bool:
    if is_frame(source) or hasattr(source, "ndim"):
        return False
    return isinstance(source, Iterable) and not isinstance(source, Mapping | os.PathLike)


def _rows_of_frames(frames: Iterable[Any], text_field: str | None) -> Iterator[Any]:
    for frame in frames:
        if (rows := _native_rows(frame, text_field)) is None:
            raise InputError(
                f"expected a pandas, polars or Arrow frame, but got a {type(frame).__name__}; "
                "pass only frames, or only texts"
            )
        yield from rows


def _native_rows(source: Any, text_field: str | None) -> Iterable[Any] | None:
    """The rows of one frame, batch or column of pandas, polars or Arrow; None for anything else."""
    import narwhals

    if (pyarrow := sys.modules.get("pyarrow")) and isinstance(source, pyarrow.RecordBatch):
        source = pyarrow.Table.from_batches([source])
    try:
        frame = narwhals.from_native(source, pass_through=True, allow_series=True)
    except narwhals.exceptions.DuplicateError:
        raise InputError("two of the frame's columns have the same name; rename one") from None
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, narwhals.Series):
        return frame.to_list()
    if isinstance(frame, narwhals.DataFrame):
        return _frame_rows(frame, text_field)
    return None


def _frame_rows(frame: Any, text_field: str | None) -> Iterable[Any]:
    if len(frame.columns) == 1 and text_field is None:
        return frame.get_column(frame.columns[0]).to_list()
    names = list(map(str, frame.columns))
    text_column(names, text_field, "the frame")
    return (dict(zip(names, row, strict=True)) for row in frame.iter_rows())


def _as_text(item: object, place: str) -> str | list[Any]:
    if isinstance(item, str):
        return item
    cannot_be_tokens = is_frame(item) or isinstance(item, bytes | bytearray | Mapping)
    if isinstance(item, Iterable) and not cannot_be_tokens:
        return list(item)
    if is_missing(item):
        return ""
    raise InputError(
        f"{place} is of type {type(item).__name__}; each must be a string or a list of strings"
    )
