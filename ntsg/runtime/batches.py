"""Cutting a stream of queries into batches for threads, in bounded memory."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from typing import TypeVar

from ntsg.runtime.threads import available_cores, ordered_map, single_threaded_blas

Item = TypeVar("Item")
Result = TypeVar("Result")

ROUND = 12  # batches for each thread
MAX_ITEMS, MAX_TEXTS = 256, 1024
MAX_CHARACTERS = 1 << 18


def in_batches(
    work: Callable[[list[Item]], Result],
    items: Iterable[Item],
    size: Callable[[Item], int],
    threads: int | None,
    most: int = MAX_ITEMS,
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


def batched(items: Iterable[Item], size: Callable[[Item], int], most: int) -> Iterator[list[Item]]:
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item)
        if len(batch) == most or total >= MAX_CHARACTERS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
