"""Giving every rank the whole text, where that takes fewer bytes than sending the senses' contexts.

A token takes about 4 bytes and a context about 170, and one token in four is examined in a corpus
of 65 million. So a few ranks on a middling corpus do better to share the text itself. It travels
while the vectors are trained.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets, Tags, offsets_of
from ntsg.corpus import Corpus
from ntsg.corpus.sampling import CommonCorpus
from ntsg.corpus.scratch import ScratchFile
from ntsg.runtime.ranks import Ranks
from ntsg.senses.uses import wanted_uses
from ntsg.settings import Resolved

BYTES_PER_TOKEN = 4.1
BYTES_PER_USE = 140  # less than a context takes, since some of the uses that are drawn are dropped
PARTS = 48  # of the text; one goes with each of SGD's exchanges until all are sent
LONGEST_DOCUMENT = 1 << 22  # tokens; a longer one is cut, so that no part is much larger
RARE = 2**16 - 1  # stands for a word whose id does not fit in two bytes

TaggedText = tuple[Corpus, Tags | None]


class _Part(NamedTuple):
    """Some whole documents."""

    short_ids: np.ndarray
    rare_ids: Ids
    marks: Marks
    tags: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, tags: Tags | None, starts: Offsets) -> Self:
        span = slice(starts[0], starts[-1])
        ids, own_tags = corpus.tokens[span], np.empty(0, np.uint16) if tags is None else tags[span]
        return cls(
            np.minimum(ids, RARE).astype(np.uint16),
            ids[ids >= RARE],
            corpus.marks[span],
            own_tags.astype(np.min_scalar_type(own_tags.max(initial=0))),
            np.diff(starts).astype(np.int32),
        )

    def ids(self) -> Ids:
        ids = self.short_ids.astype(np.int32)
        ids[self.short_ids == RARE] = self.rare_ids
        return ids


def is_text_cheaper(counts: Offsets, settings: Resolved, ranks: int) -> bool:
    """A rank must send its text to every other, but each context to only one."""
    if ranks == 1 or not settings.senses:
        return False
    return bool(BYTES_PER_TOKEN * counts.sum() * ranks < BYTES_PER_USE * wanted_uses(counts).sum())


def begin_sharing(
    corpus: Corpus, tags: Tags | None, settings: Resolved, ranks: Ranks
) -> Callable[[], TaggedText]:
    """Call the result for the text to find senses in: all the ranks', or else the one given."""
    if not is_text_cheaper(corpus.vocabulary.free_counts, settings, ranks.size):
        return lambda: (corpus, tags)
    shared: list[TaggedText] = []

    def steps() -> Iterator[None]:
        starts, lengths = corpus.segments(LONGEST_DOCUMENT), []
        bounds = starts.searchsorted(np.linspace(0, starts[-1], PARTS + 1))
        with ExitStack() as stack:
            files = [stack.enter_context(ScratchFile(dtype)) for dtype in ("i4", "u1", "u2")]
            for first, last in pairwise(bounds):
                for part in ranks.gather(_Part.of(corpus, tags, starts[first : last + 1])):
                    columns: list[np.ndarray] = [part.ids(), part.marks, part.tags]
                    for file, column in zip(files, columns, strict=True):
                        file.append(column)
                    lengths.append(part.lengths)
                yield
            all_ids, all_marks, all_tags = (file.mapped() for file in files)
        text = all_ids, all_marks, offsets_of(np.concatenate(lengths))
        whole = CommonCorpus(corpus.vocabulary, corpus.tokenizer, *text)
        shared.append((whole, None if tags is None else all_tags))

    finish = ranks.take_along(steps())

    def wait() -> TaggedText:
        finish()
        return shared[0]

    return wait
