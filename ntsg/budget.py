"""The memory and disk that a run will need, and a refusal if the machine lacks them."""

import errno
import mmap
import os
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ntsg.arrays import padded
from ntsg.corpus import Corpus
from ntsg.embedding import cooccurrence, ppmi
from ntsg.embedding.parameters import table_shapes
from ntsg.embedding.sampling import keep_probabilities
from ntsg.run import Run
from ntsg.settings import Settings

# Bytes.
FLOAT, TAG = 4, 2
A_WORD = 900  # its spelling, sampling tables and side vectors
A_THREAD = 40e6  # a task's temporary arrays
A_THREADS_ADDRESSES = 110e6  # its stack, its heap and BLAS's buffer, which are mostly untouched

CGROUPS = Path("/sys/fs/cgroup")


class Estimate(NamedTuple):
    """Bytes beyond what the corpus already takes."""

    memory: dict[str, float]  # by the setting that it grows with
    scratch: float
    checkpoints: float


def check_budget(corpus: Corpus, topic_corpus: Corpus | None, run: Run) -> None:
    """Show the estimate, and refuse a run that cannot fit."""
    need = estimate(corpus, topic_corpus, run.settings, run.threads)
    mapped, resident = _in_use()
    memory = sum(need.memory.values())
    run.progress.say(
        f"needs about {_size(resident + memory)} of memory "
        f"and {_size(need.scratch + need.checkpoints)} more of disk"
    )
    addresses = mapped + memory + need.scratch + run.threads * A_THREADS_ADDRESSES
    limits = [(resident + memory, *limit) for limit in memory_limits()]
    for wanted, allowed, holder in [*limits, (addresses, _address_limit(), "ulimit -v allows")]:
        if wanted > allowed:
            setting = max(need.memory, key=need.memory.__getitem__)
            raise ValueError(
                f"training {len(corpus.vocabulary):,} words needs about {_size(wanted)} of memory, "
                f"but {holder} {_size(allowed)}; lower {setting}, or raise min_count"
            )
    _check_disk(need, run.checkpoints.folder)


def estimate(
    corpus: Corpus, topic_corpus: Corpus | None, settings: Settings, threads: int
) -> Estimate:
    words, topics = len(corpus.vocabulary), settings.topics or 0
    vectors, word_topic = FLOAT * words * padded(settings.dim), FLOAT * words * padded(topics)
    tags = TAG * sum(len(text.tokens) for text in (corpus, topic_corpus) if text and topics)
    if settings.preset.trained:
        tables = [FLOAT * rows * width for rows, width in table_shapes(words, settings)]
        side = settings.dim if settings.rank == 0 else 2 * (settings.rank or 0)
        tensor = FLOAT * (settings.slices or 0) * settings.dim * side
        state, scratch = sum(tables) + tensor, float(tags)
        ngrams, per_topic = tables[0] - vectors, tables[2] + tables[3]
        # Vectors are finished while the parameters still live, and tasks copy the topics' rows.
        embedding = state + 2 * vectors + ngrams + 2 * tensor + (4 + 2 * threads) * per_topic
    else:
        counts = corpus.vocabulary.counts
        kept = counts * keep_probabilities(counts, settings.sample or 0)
        state, scratch = 0, _counts_on_disk(kept, len(corpus.starts), settings.window)
        sorting = 16 * min(kept.sum(), cooccurrence.PLACES_A_PASS)
        embedding = max(sorting, 2 * FLOAT * words * ppmi.basis_width(settings.dim) + vectors)
    memory = {
        "dim": embedding + A_WORD * words,
        # Counts and probabilities coexist as LDA ends, before the embedding needs its share.
        "topics": word_topic + max(word_topic - embedding, 0),
        "threads": A_THREAD * threads,
    }
    # A checkpoint stays until the next one is whole.
    checkpoints = 0 if settings.checkpoint is None else tags + state + max(tags, state)
    return Estimate(memory, scratch, checkpoints)


def memory_limits() -> list[tuple[float, str]]:
    """Each bound on this process's memory that the system tells of, and whose it is."""
    limits: list[tuple[float, str]] = []
    with suppress(AttributeError, ValueError):
        limits.append((os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE, "this machine has"))
    groups = {Path()}
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[-1].lstrip("/"))
            groups |= {group, *group.parents}
    for group in groups:
        for file in (group / "memory.max", "memory" / group / "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):  # no such version of cgroups, or no limit
                limits.append((int((CGROUPS / file).read_text()), "its container allows"))
    return sorted(limits)


def _counts_on_disk(kept: np.ndarray, documents: int, window: int) -> float:
    # Contexts repeat, and some have no positive PMI, which leaves about half.
    cells = np.minimum(2 * window * kept, min(len(kept), ppmi.MOST_CONTEXTS)).sum() / 2
    return float(4 * (kept.sum() + window * documents) + 8 * cells)


def _check_disk(need: Estimate, checkpoints: Path | None) -> None:
    places = [(Path(tempfile.gettempdir()), need.scratch, "set TMPDIR to")]
    if checkpoints is not None:
        saved = sum(file.stat().st_size for file in checkpoints.glob("*.checkpoint"))
        places.append((checkpoints, max(need.checkpoints - saved, 0), "put checkpoint in"))
    wanted: Counter[int] = Counter()  # by device, which the two may share
    for folder, size, cure in places:
        device, free = folder.stat().st_dev, shutil.disk_usage(folder).free
        wanted[device] += int(size)
        if wanted[device] > free:
            raise OSError(
                errno.ENOSPC,
                f"training needs about {_size(wanted[device])} on the disk of {folder}, which has "
                f"{_size(free)} free; free some, or {cure} a folder on a larger disk",
            )


def _in_use() -> tuple[int, int]:
    """This process's addresses, and its memory that no file backs; zeros where unknown."""
    with suppress(OSError):
        mapped, resident, shared = map(int, Path("/proc/self/statm").read_text().split()[:3])
        return mapped * mmap.PAGESIZE, (resident - shared) * mmap.PAGESIZE
    return 0, 0


def _address_limit() -> float:
    if sys.platform == "linux":  # the others have no such limit, or do not enforce it
        import resource

        if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            return limit
    return float("inf")


def _size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
