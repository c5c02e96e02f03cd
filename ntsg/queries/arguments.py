"""The arguments of queries and of their batch forms, checked and put in one shape."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any, TypeVar

import numpy as np

from ntsg.errors import InputError
from ntsg.sources.objects import given_text, rows_of
from ntsg.sources.records import is_missing
from ntsg.text import Span, Text

Item = TypeVar("Item")
Query = tuple[Any, Text | None, Span | None]


def several(name: str, values: Iterable[Item]) -> Iterable[Item]:
    values = rows_of(values)
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list or another iterable, not {values!r:.60}")
    return values


def queries(words: Iterable[Any], contexts: Any, spans: Any) -> Iterator[Query]:
    columns = {"words": words, "contexts": contexts, "spans": spans}
    given = {
        name: several(name, column)
        for name, column in columns.items()
        if column is not None or name == "words"
    }
    lengths = {name: len(column) for name, column in given.items() if isinstance(column, Sized)}
    if len(set(lengths.values())) > 1:
        raise InputError(f"the lists must have one length, not {lengths}")
    for row in zip(*given.values(), strict=True):
        named = dict(zip(given, row, strict=True))
        yield query(named["words"], named.get("contexts"), named.get("spans"))


def query(word: Any, context: Any, span: Any) -> Query:
    if not isinstance(context, str | None):
        if isinstance(context, Mapping):  # a frame's row
            context = given_text(context, None)
        context = None if is_missing(context) else context
    return word, context, None if span is None or is_missing(span) else span


def emptied(answers: Any, places: list[int]) -> Any:
    """A batch's answers, with zeros or an empty one in each of these places."""
    for place in places:
        answers[place] = 0 if isinstance(answers, np.ndarray) else answers[place][:0]
    return answers


def query_size(query: Query) -> int:
    return len(query[1]) if isinstance(query[1], Sized) else 0
