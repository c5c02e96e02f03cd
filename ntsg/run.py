"""What every stage of a training run is handed."""

from __future__ import annotations  # naming np.random in a signature would import it

import zlib
from dataclasses import dataclass, field

import numpy as np

from ntsg.arrays import Offsets
from ntsg.backends import Backend, get_backend
from ntsg.checkpoint import Checkpoints
from ntsg.parallel import available_cores
from ntsg.progress import Progress
from ntsg.settings import Settings


@dataclass
class Run:
    settings: Settings
    threads: int = field(init=False)
    backend: Backend = field(init=False)
    progress: Progress = field(init=False)
    checkpoints: Checkpoints = field(init=False)

    def __post_init__(self) -> None:
        self.threads = self.settings.threads or available_cores()
        self.backend = get_backend(self.settings.backend)
        self.progress = Progress(self.settings.progress)
        self.checkpoints = Checkpoints(self.settings.checkpoint)

    def random(self, purpose: str, *place: int) -> np.random.Generator:
        """A stream that depends only on the seed and on where in the run it is used."""
        return np.random.default_rng(self._entropy(purpose, place))

    def kernel_seed(self, purpose: str, *place: int) -> int:
        return int(self._entropy(purpose, place).generate_state(1, np.uint64)[0])

    def split(
        self, starts: Offsets, task_tokens: float, least: int = 4096
    ) -> list[tuple[int, int]]:
        """Runs of documents with about `task_tokens` each, or fewer if threads would idle."""
        size = max(min(int(task_tokens), int(starts[-1]) // (4 * self.threads)), least)
        cuts = np.unique(np.searchsorted(starts, np.arange(0, starts[-1], size))).tolist()
        ends = [*cuts[1:], len(starts) - 1]
        return [(first, last) for first, last in zip(cuts, ends, strict=True) if first < last]

    def _entropy(self, purpose: str, place: tuple[int, ...]) -> np.random.SeedSequence:
        key = (zlib.crc32(purpose.encode()), *place)
        return np.random.SeedSequence(self.settings.seed, spawn_key=key)
