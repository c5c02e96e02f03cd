"""Cutting a stream of queries into batches for threads, in bounded memory."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from typing import TypeVar

from ntsg.runtime.threads import available_cores, ordered_map, single_threaded_blas

Item = TypeVar("Item")
Result = TypeVar("Result")

BATCHES_PER_THREAD = 12  # in one round
# A batch ends at MAX_ITEMS queries about words, at MAX_TEXTS texts, or at MAX_CHARACTERS.
MAX_ITEMS, MAX_TEXTS = 256, 1024
MAX_CHARACTERS = 1 << 18


def in_batches(
    work: Callable[[list[Item]], Result],
    items: Iterable[Item],
    size: Callable[[Item], int],
    threads: int | None,
    max_items: int = MAX_ITEMS,
) -> Iterator[Result]:
    """Yield `work(batch)` in order. If there is only one batch, no thread is started."""
    batches = batched(items, size, max_items)
    first = list(islice(batches, 2))
    workers = (threads or available_cores()) if len(first) > 1 else 1
    batches = chain(first, batches)
    # The work is done in rounds, and each round is finished before its results are yielded. So no
    # thread is running, and BLAS is not limited, while the caller's own code runs.
    while this_round := list(islice(batches, 1 if workers == 1 else BATCHES_PER_THREAD * workers)):
        with blas_within(threads if workers == 1 else 1):
            results = list(ordered_map(work, this_round, workers))
        yield from results


def blas_within(threads: int | None) -> AbstractContextManager[None]:
    """Keep BLAS to one core if the user has set a number of threads, which it would exceed."""
    return single_threaded_blas() if threads and threads < (os.cpu_count() or 1) else nullcontext()


def batched(
    items: Iterable[Item], size: Callable[[Item], int], max_items: int
) -> Iterator[list[Item]]:
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item)
        if len(batch) == max_items or total >= MAX_CHARACTERS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
