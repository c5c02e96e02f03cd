"""gensim's corpora as batches of token ids. A token may be any hashable object."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np
from gensim import utils
from gensim.models.word2vec import LineSentence

from ntsg.arrays import Ids, Offsets, ragged_indices
from ntsg.backends.interner import Interner, gather, valid_size
from ntsg.backends.runs import CODE_POINTS, Kind

BATCH_TOKENS = 1 << 20
BATCH_BYTES = 1 << 24
MAX_KEPT_TOKENS = 1 << 27  # a longer corpus is read again in each epoch, to bound the memory
LAST_WHITE_SPACE = 0x3000  # the highest code point at which `str.split` splits


class Batch(NamedTuple):
    """Some sentences. Each batch numbers its own words, so reading needs no growing table."""

    words: Sequence[Hashable]  # in order of first appearance
    tokens: Ids  # indices into `words`
    starts: Offsets  # where each sentence begins, and then where the last one ends
    has_strings: bool = False  # whether its last sentence is a plain string, and not its words

    def encoded(self, key_to_index: Mapping[Hashable, int]) -> "EncodedBatch":
        indices = np.fromiter(map(key_to_index.get, self.words, repeat(-1)), np.int32)
        tokens = gather(indices, self.tokens)
        unknown = tokens < 0
        starts = self.starts - np.searchsorted(np.flatnonzero(unknown), self.starts)
        return EncodedBatch(tokens[~unknown], starts, len(self.tokens))


class EncodedBatch(NamedTuple):
    """A batch in a model's own indices, without the words that the model lacks."""

    tokens: Ids
    starts: Offsets
    raw_words: int  # the tokens that it had with those words


class Corpus:
    """The sentences of one call of the constructor, of `build_vocab` or of `train`.

    If `keep` is set and the sentences are sure to be the same on every pass, they are read once.
    Any other iterable is read each time, because it may shuffle or draw its sentences afresh.
    """

    def __init__(self, sentences: Iterable[Any], keep: bool) -> None:
        self.sentences = sentences
        self._keeps = keep and (_is_whole_file(sentences) or is_in_memory(sentences))
        self._kept: list[Batch | EncodedBatch] | None = None

    def batches(self) -> Iterator[Batch]:
        kept: list[Batch | EncodedBatch] = []
        tokens = 0
        read = _file_batches if _is_whole_file(self.sentences) else _iterable_batches
        for batch in read(self.sentences):
            tokens += len(batch.tokens)
            self._keeps &= tokens <= MAX_KEPT_TOKENS
            kept = [*kept, batch] if self._keeps else []
            yield batch
        self._kept = kept if self._keeps else None

    def encoded(self, key_to_index: Mapping[Hashable, int]) -> Iterator[EncodedBatch]:
        """The vocabulary must be the same on every call."""
        if self._kept is None:
            yield from (batch.encoded(key_to_index) for batch in self.batches())
            return
        for place, batch in enumerate(self._kept):
            if isinstance(batch, Batch):
                batch = self._kept[place] = batch.encoded(key_to_index)
            yield batch


def is_in_memory(sentences: Any) -> bool:
    """A subclass does not count, since it may iterate in its own way."""
    return type(sentences) in (list, tuple, np.ndarray)


def _is_whole_file(sentences: Any) -> bool:
    return (
        type(sentences) is LineSentence
        and isinstance(sentences.source, str | os.PathLike)
        and sentences.limit is None
    )


def _iterable_batches(sentences: Iterable[Iterable[Hashable]]) -> Iterator[Batch]:
    remaining = iter(sentences)
    while True:
        numbers: dict[Hashable, int] = defaultdict(count().__next__)
        tokens: list[int] = []
        starts = [0]
        for sentence in remaining:
            tokens += map(numbers.__getitem__, sentence)
            starts.append(len(tokens))
            if len(tokens) + len(starts) >= BATCH_TOKENS:
                break
        if len(starts) == 1:
            return
        ids = np.fromiter(tokens, np.int32, len(tokens))
        yield Batch(list(numbers), ids, np.array(starts, np.int64), isinstance(sentence, str))


def _file_batches(lines: LineSentence) -> Iterator[Batch]:
    """The sentences that `lines` would give, without making a string for each token."""
    with utils.open(lines.source, "rb") as file:
        while text := file.read(BATCH_BYTES) + file.readline():
            if valid_size(text) < len(text):
                text.decode()  # raises the error that gensim raises
            table = Interner()
            tokens, _, line_starts, _ = table.split(text, _character_classes(), False)
            # An empty line is no sentence, and a long one is cut into several.
            lengths = np.diff(line_starts, append=len(tokens))
            line, part = ragged_indices(-(-lengths // lines.max_sentence_length))
            starts = np.append(line_starts[line] + part * lines.max_sentence_length, len(tokens))
            yield Batch(table.keys(np.arange(len(table))), tokens.copy(), starts)


@cache
def _character_classes() -> bytes:
    """For the interner: white space separates tokens, and nothing is punctuation."""
    kinds = "".join(
        Kind.BLANK if chr(point).isspace() else Kind.LETTER for point in range(LAST_WHITE_SPACE + 1)
    )
    return kinds.ljust(CODE_POINTS, Kind.LETTER).encode() + bytes(CODE_POINTS)
