"""The arguments of queries and of their batch forms, checked and put in one shape."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import zip_longest
from typing import Any, TypeVar

import numpy as np

from ntsg.errors import InputError
from ntsg.sources.objects import given_text, rows_of
from ntsg.sources.records import is_missing
from ntsg.text import Span, Text

Item = TypeVar("Item")
Context = Text | Sequence[int]
Contexts = Iterable[Context | None] | None
Spans = Iterable[Span | None] | None
Query = tuple[Any, Text | None, Span | None]  # a word, its context and its span

_ENDED = object()


def is_whole_number(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def checked_topn(topn: int) -> int:
    if not is_whole_number(topn) or topn < 0:
        raise InputError(f"topn must be a whole number of at least 0, not {topn!r}")
    return int(topn)  # since an unsigned integer of NumPy's could not be negated


def word_in_context(given: tuple) -> tuple[Any, Any, Any]:
    """A word, its context and its span, of which the last may have been left out."""
    if not isinstance(given, tuple | list) or len(given) not in (2, 3):
        raise InputError(f"give (word, context) or (word, context, span), not {given!r:.60}")
    return given[0], given[1], given[2] if len(given) == 3 else None


def several(name: str, values: Iterable[Item]) -> Iterable[Item]:
    """The items of the argument called `name`. A string is refused, not taken for its letters."""
    values = rows_of(values)
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list or another iterable, not {values!r:.60}")
    return values


def queries(words: Iterable[Any], contexts: Any, spans: Any) -> Iterator[Query]:
    """The rows of these columns. `contexts` and `spans` may be None."""
    columns = {"words": words, "contexts": contexts, "spans": spans}
    given = {
        name: several(name, column)
        for name, column in columns.items()
        if column is not None or name == "words"
    }
    lengths = {name: len(column) for name, column in given.items() if isinstance(column, Sized)}
    if len(set(lengths.values())) > 1:
        raise InputError(f"the lists must have one length, not {lengths}")
    for row in zip_longest(*given.values(), fillvalue=_ENDED):
        named = dict(zip(given, row, strict=True))
        for name, value in named.items():
            if value is _ENDED:
                raise InputError(f"the lists must have one length, but {name} ended first")
        yield query(named["words"], named.get("contexts"), named.get("spans"))


def query(word: Any, context: Any, span: Any) -> Query:
    """With None for a missing context or span, such as the NaN in a data frame."""
    if not isinstance(context, str | None):
        if isinstance(context, Mapping):  # a frame's row
            context = given_text(context, None)
        context = None if is_missing(context) else context
    return word, context, None if span is None or is_missing(span) else span


def emptied(answers: Any, places: list[int]) -> Any:
    """A batch's answers, with zeros or an empty answer in each of these places."""
    for place in places:
        answers[place] = 0 if isinstance(answers, np.ndarray) else answers[place][:0]
    return answers


def query_size(query: Query) -> int:
    return len(query[1]) if isinstance(query[1], Sized) else 0
