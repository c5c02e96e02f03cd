"""Whether SGD trains floats or 16-bit fixed-point numbers, and arithmetic that takes either.

Fixed point is faster once the tables no longer fit the CPU's caches; csrc/fixed_rows.h explains it.
But every step leaves a little rounding noise, and no entry can pass 8. So it is used only where
neither has any measured effect. docs/model.md has the measurements.
"""

import re

import numpy as np

from ntsg.arrays import CACHE_LINE, Floats, padded
from ntsg.backends import Backend
from ntsg.backends.jobs import FIXED_ONE, MAX_SLICES, Parameters
from ntsg.corpus import Vocabulary
from ntsg.embedding.constants import FIXED_MIN_DIM, FIXED_MIN_ENTRIES, FIXED_MIN_RATE
from ntsg.io.checkpoints import copy_saved
from ntsg.settings import Resolved

LARGEST = np.iinfo(np.int16).max
WORDS_EXAMINED = 1000


def entry_type(vocabulary: Vocabulary, settings: Resolved, backend: Backend) -> np.dtype:
    is_faster = backend.has_fixed_point and len(vocabulary) * settings.dim >= FIXED_MIN_ENTRIES
    # Entries grow past 8 in short vectors, and in those that are trained only through their means.
    # The vectors of an earlier model may be there already.
    has_means = settings.preset.cbow or settings.subwords
    stays_in_range = settings.dim >= FIXED_MIN_DIM and not has_means and settings.init is None
    hides_noise = settings.lr >= FIXED_MIN_RATE and _is_language(vocabulary)
    return np.dtype(np.int16 if is_faster and stays_in_range and hides_noise else np.float32)


def _is_language(vocabulary: Vocabulary) -> bool:
    """Language fills all of a vector's dimensions, but graphs and baskets often fill only a few.
    The loss does not notice noise in the others, so it would build up there and blur the cosines.

    Their ids, even if they come as text, nearly always have a digit or an underscore.
    """
    commonest = vocabulary.words[:WORDS_EXAMINED]
    return sum(bool(re.search(r"[\d_]", word)) for word in commonest) < len(commonest) / 2


def values_of(entries: Parameters) -> Floats:
    """The numbers that the entries stand for. Floats are not copied."""
    if entries.dtype != np.int16:
        return np.asarray(entries)
    return np.multiply(entries, np.float32(1 / FIXED_ONE), dtype=np.float32)


def add_values(
    table: Parameters, change: np.ndarray, random: "np.random.Generator | None" = None
) -> None:
    """Add in place. In fixed point the sum saturates, and is rounded to the nearest or, given a
    generator, stochastically, so that small changes are right on average."""
    if table.dtype != np.int16:
        table += change
        return
    total = np.multiply(change, FIXED_ONE, dtype=np.float32)
    total += 0.5 if random is None else random.random(total.shape, np.float32)
    np.floor(total, out=total)
    total += table
    table[...] = total.clip(-LARGEST, LARGEST, out=total)


def convert_saved(table: Parameters, saved: Parameters, dim: int) -> None:
    """Fill a table from a checkpoint, which another backend may have made in the other type.

    A row is some vectors and then any biases, each padded to whole cache lines of its type.
    """
    types = {table.dtype.name, saved.dtype.name}
    if types != {"int16", "float32"} or saved.shape[:-1] != table.shape[:-1]:
        return copy_saved(table, saved)
    stride, saved_stride = (padded(dim, CACHE_LINE // each.itemsize) for each in (table, saved))
    table[...] = 0
    for part, first in enumerate(range(0, table.shape[1], stride)):
        width = dim if first + stride <= table.shape[1] else MAX_SLICES
        values = values_of(saved[:, part * saved_stride :][:, :width])
        add_values(table[:, first : first + width], values)
