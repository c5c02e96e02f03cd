"""Cutting a stream of queries into batches for threads, in bounded memory."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np

from ntsg.corpus.given import given_text, rows_of
from ntsg.corpus.records import is_missing
from ntsg.queries.lookup import Span, Text
from ntsg.runtime.threads import available_cores, ordered_map, single_threaded_blas

Item = TypeVar("Item")
Result = TypeVar("Result")
Query = tuple[str, Text | None, Span | None]

ROUND = 12  # batches for each thread
MOST_ITEMS, MOST_TEXTS = 256, 1024
MOST_CHARACTERS = 1 << 18


def in_batches(
    work: Callable[[list[Item]], Result],
    items: Iterable[Item],
    size: Callable[[Item], int],
    threads: int | None,
    most: int = MOST_ITEMS,
) -> Iterator[Result]:
    """Yield `work(batch)` in order. A single batch is done on the spot."""
    batches = batched(items, size, most)
    first = list(islice(batches, 2))
    workers = (threads or available_cores()) if len(first) > 1 else 1
    batches = chain(first, batches)
    # In rounds, so that no thread and no limit is left while a stream's reader has its turn.
    while this_round := list(islice(batches, 1 if workers == 1 else ROUND * workers)):
        with blas_within(threads if workers == 1 else 1):
            results = list(ordered_map(work, this_round, workers))
        yield from results


def blas_within(threads: int | None) -> AbstractContextManager[None]:
    """Keep BLAS to one core if the user has set a number of threads, which it would exceed."""
    return single_threaded_blas() if threads and threads < (os.cpu_count() or 1) else nullcontext()


def several(name: str, values: Iterable[Item]) -> Iterable[Item]:
    values = rows_of(values)
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a list or another iterable, not {values!r:.60}")
    return values


def queries(words: Iterable[str], contexts: Any, spans: Any) -> Iterator[Query]:
    columns = {"words": words, "contexts": contexts, "spans": spans}
    given = {
        name: several(name, column)
        for name, column in columns.items()
        if column is not None or name == "words"
    }
    lengths = {name: len(column) for name, column in given.items() if isinstance(column, Sized)}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the lists must have one length, not {lengths}")
    for row in zip(*given.values(), strict=True):
        named = dict(zip(given, row, strict=True))
        yield query(named["words"], named.get("contexts"), named.get("spans"))


def query(word: str, context: Any, span: Any) -> Query:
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


def batched(items: Iterable[Item], size: Callable[[Item], int], most: int) -> Iterator[list[Item]]:
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item)
        if len(batch) == most or total >= MOST_CHARACTERS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
