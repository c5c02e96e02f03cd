"""The parameters that SGD trains: their shapes, their first values and their health."""

import numpy as np

from ntsg.arrays import LANES, Floats, aligned_zeros, padded
from ntsg.backends.jobs import Tables, TopicRole
from ntsg.embedding.subwords import bucket_count
from ntsg.embedding.tensor import Tensor
from ntsg.parallel import ordered_map
from ntsg.run import Run
from ntsg.settings import Settings

BLOCK = 1 << 12  # rows initialised at a time
# Under the margin loss, a true triplet must outscore a false one by 1, and scores lie in (0, u).
FIRST_WEIGHT = 4.0
LARGEST_SANE_VALUE = 1e3


def table_shapes(words: int, settings: Settings) -> list[tuple[int, int]]:
    preset, stride, slices = settings.preset, padded(settings.dim), settings.slices or 1
    topics = settings.topics + 1 if settings.topics else 0
    return [
        (words + settings.subwords * bucket_count(words), stride),
        (words, slices * stride * (1 if preset.tied else 2) + LANES * preset.biased),
        (topics, stride),
        (topics if preset.topic_role == TopicRole.JOINT else 0, slices * stride),
        (1, LANES),
    ]


class Parameters:
    def __init__(self, words: int, run: Run) -> None:
        settings = run.settings
        self.dim, self.slices = dim, slices = settings.dim, settings.slices or 1
        self.tables = tables = Tables(*(aligned_zeros(*s) for s in table_shapes(words, settings)))
        self.tensor = Tensor(dim, slices, settings.rank, run.random("tensor"))
        self._topic_step = settings.preset.topic_rate / settings.preset.tensor_rate

        def randomise(begin: int) -> None:
            rows = tables.inputs[begin : begin + BLOCK, :dim]
            rows[:] = (run.random("inputs", begin).random(rows.shape, np.float32) - 0.5) * spread

        spread = np.float32(2 / dim)
        for _ in ordered_map(randomise, range(0, len(tables.inputs), BLOCK), run.threads):
            pass
        tables.topics[:, :dim] = run.random("topics").normal(0, 1 / dim, (len(tables.topics), dim))
        tables.weights[0, :slices] = FIRST_WEIGHT / slices
        if settings.preset.topic_share < 1:  # a window without topics has the first slice alone
            tables.weights[0, 0] = FIRST_WEIGHT
        # The fits as the tensor last gave them. The kernel's changes are measured from here.
        self._fits = np.zeros((slices, dim, len(tables.fits)), np.float32)
        self.settle()

    def arrays(self) -> dict[str, np.ndarray]:
        """All of the state, for a checkpoint to save or to fill."""
        factors = {f"factor_{i}": factor for i, factor in enumerate(self.tensor.factors)}
        return self.tables._asdict() | factors | {"settled_fits": self._fits}

    def settle(self) -> None:
        """Pass what the kernel has done to the fits on to the tensor, and refresh them from it."""
        if not len(self.tables.fits):
            return
        fits, topics = self.fits(), self.tables.topics[:, : self.dim]
        seen = fits.copy()
        self._fits[:] = self.tensor.absorb(seen - self._fits, topics, self._topic_step)
        fits += self._fits - seen  # keeps what other threads have added meanwhile

    def fits(self) -> Floats:
        """A view of M t, as (slices, dim, topics)."""
        rows = self.tables.fits.reshape(len(self.tables.fits), self.slices, padded(self.dim))
        return rows[:, :, : self.dim].transpose(1, 2, 0)


def check_sane(tables: Tables, lr: float) -> None:
    for table in tables:
        if table.size and not max(table.max(), -table.min()) < LARGEST_SANE_VALUE:
            raise ValueError(f"training diverged at lr={lr:g}; try a lower lr, such as {lr / 5:g}")
