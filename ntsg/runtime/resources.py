"""What every stage of training runs on: threads, ranks, kernels, random streams and so on."""

from __future__ import annotations  # naming np.random in a signature would import it

import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from ntsg.arrays import Offsets, group_bounds
from ntsg.backends import Backend, get_backend
from ntsg.io.checkpoints import Checkpoints
from ntsg.runtime.mpi import get_ranks
from ntsg.runtime.progress import Progress
from ntsg.runtime.ranks import ALONE, Ranks
from ntsg.runtime.threads import Result, Task, ordered_map, single_threaded_blas
from ntsg.settings import Settings

MIN_TASKS_PER_THREAD = 4  # so that a thread that finishes early finds more work


@dataclass(frozen=True)
class Runtime:
    threads: int
    seed: int
    backend: Backend
    progress: Progress
    checkpoints: Checkpoints
    ranks: Ranks = ALONE

    @classmethod
    def of(cls, settings: Settings) -> Runtime:
        ranks, folder = get_ranks(settings.mpi), settings.checkpoint
        if folder is not None and ranks.rank:
            folder = Path(folder, f"rank-{ranks.rank}")
        return cls(
            ranks.threads(settings.threads),
            settings.seed,
            get_backend(settings.backend),
            Progress(settings.progress and ranks.rank == 0),
            Checkpoints(folder),
            ranks,
        )

    @contextmanager
    def running(self) -> Iterator[None]:
        """Lock the checkpoint folder, and stop BLAS from competing with the job's own threads."""
        with self.ranks.together(), self.checkpoints.locked(), single_threaded_blas():
            yield

    def alone(self) -> Runtime:
        """For work that involves no other rank, and that draws the same numbers on each."""
        return replace(self, ranks=ALONE)

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        return ordered_map(work, tasks, self.threads)

    def each(self, work: Callable[[Task], object], tasks: Iterable[Task]) -> None:
        """Like `map`, for work that is done for its effects."""
        deque(self.map(work, tasks), maxlen=0)

    def combine(self, parts: list[Task], function: Callable[[list[Task]], Result]) -> list[Result]:
        """For each of the parts, `function` of every rank's. The ranks take the parts in turn."""
        count = self.ranks.size
        by_owner = self.ranks.combine(
            [parts[rank::count] for rank in range(count)],
            lambda received: list(self.map(function, map(list, zip(*received, strict=True)))),
        )
        return [by_owner[part % count][part // count] for part in range(len(parts))]

    def split(
        self, starts: Offsets, tokens: float, min_tokens: int = 4096
    ) -> list[tuple[int, int]]:
        """Ranges of documents with about `tokens` each, or fewer if threads would idle."""
        even_share = int(starts[-1]) // (MIN_TASKS_PER_THREAD * self.threads)
        size = max(min(int(tokens), even_share), min_tokens)
        return list(pairwise(group_bounds(starts, size)))

    def random(self, purpose: str, *place: int) -> np.random.Generator:
        """A stream that depends only on the seed and on where in the job it is used."""
        return np.random.default_rng(self._entropy(purpose, place))

    def kernel_seed(self, purpose: str, *place: int) -> int:
        """A seed for a kernel. It depends on the same things as `random`, and on the rank."""
        rank = self.ranks.rank
        return int(self._entropy(purpose, place).generate_state(rank + 1, np.uint64)[rank])

    def _entropy(self, purpose: str, place: tuple[int, ...]) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(zlib.crc32(purpose.encode()), *place))
