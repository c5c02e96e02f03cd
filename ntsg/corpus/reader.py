"""One pass over a source, to a vocabulary and a store of token ids."""

from collections.abc import Callable

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets
from ntsg.backends.interner import Interner
from ntsg.corpus.blocks import read_blocks
from ntsg.corpus.lexicon import Lexicon
from ntsg.corpus.reading import DEFAULT_READING, Reading
from ntsg.corpus.scratch import ScratchFile
from ntsg.corpus.sources import Source
from ntsg.corpus.store import Corpus
from ntsg.corpus.tokenizer import DEFAULT_TOKENIZER, Tokenizer
from ntsg.corpus.vocabulary import Vocabulary
from ntsg.runtime.threads import ordered_map

RELABELLED_AT_ONCE = 1 << 18  # tokens
# One thread reads and writes for all the others. More than this would only hold more blocks.
_USEFUL_THREADS = 16


def read_corpus(
    source: Source,
    tokenizer: Tokenizer = DEFAULT_TOKENIZER,
    reading: Reading = DEFAULT_READING,
    *,
    min_count: int = 5,
    threads: int = 1,
    vocabulary: Vocabulary | None = None,
    advance: Callable[[int], object] = lambda tokens: None,
) -> Corpus:
    """Read a source once. `advance` hears of each further number of tokens read.

    Words rarer than `min_count` are dropped or, given a `vocabulary`, those that it lacks.
    """
    threads = min(threads, _USEFUL_THREADS)
    blocks = read_blocks(source, tokenizer, reading)
    lexicon = Lexicon(tokenizer)
    with (
        ScratchFile(np.int32) as tokens,
        ScratchFile(np.uint8) as marks,
        ScratchFile(np.int64) as ends,
    ):
        for ids, block_marks, block_ends in ordered_map(lexicon.count, blocks, threads):
            ends.append(tokens.length + block_ends)
            tokens.append(ids)
            marks.append(block_marks)
            advance(len(ids))
        if tokens.length == 0:
            raise ValueError(
                "the corpus has no words (0 tokens); "
                "check that it is text, and that an iterator was not already used up"
            )
        if lexicon.only_given_tokens:
            tokenizer = Tokenizer(lowercase=False, tokenized=True)

        words, counts, word_of = lexicon.finish()
        if vocabulary is None:
            vocabulary, labels = _choose_vocabulary(words, counts, min_count)
        else:
            labels = _label_with(vocabulary, words, counts)
        starts = _relabel(tokens, marks, ends.mapped(), labels[word_of], threads)
        return Corpus(vocabulary, tokenizer, tokens.mapped(), marks.mapped(), starts)


def _choose_vocabulary(words: Interner, counts: Offsets, min_count: int) -> tuple[Vocabulary, Ids]:
    """The vocabulary, and each word's id in it or -1."""
    kept = np.flatnonzero(counts >= max(min_count, 1))
    if len(kept) == 0:
        raise ValueError(
            f"no word occurs {min_count:,} times: the corpus has {counts.sum():,} tokens of "
            f"{np.count_nonzero(counts):,} words, and the highest count is {counts.max():,}; "
            "lower min_count= (--min-count), or add text"
        )
    labels = np.full(len(counts), -1, np.int32)
    vocabulary, labels[kept] = Vocabulary.by_frequency(words.keys(kept), counts[kept])
    return vocabulary, labels


def _label_with(vocabulary: Vocabulary, words: Interner, counts: Offsets) -> Ids:
    """Each word's id in a given vocabulary, or -1."""
    places = words.add(vocabulary.words)
    labels = np.full(len(words), -1, np.int32)
    labels[places] = np.arange(len(places))
    if not counts[places[places < len(counts)]].any():
        raise ValueError(
            f"none of the {counts.sum():,} tokens of topic_corpus= (--topic-corpus) is in the "
            "vocabulary; give text in the corpus's language, tokenised the same way"
        )
    return labels


def _relabel(
    tokens: ScratchFile, marks: ScratchFile, ends: Offsets, labels: Ids, threads: int
) -> Offsets:
    """Replace ids by their labels, drop those labelled -1, and return the documents' starts.

    This happens in place: a range is written only after it was read, and never further on.
    """
    provisional, all_marks = tokens.mapped(), marks.mapped()

    def relabel_range(begin: int) -> tuple[Ids, Marks, Offsets]:
        ids = labels.take(provisional[begin : begin + RELABELLED_AT_ONCE])
        first, last = np.searchsorted(ends, [begin, begin + len(ids)], side="right")
        range_ends = ends[first:last] - begin
        kept = ids >= 0
        range_ends -= np.searchsorted(np.flatnonzero(~kept), range_ends)
        return ids[kept], all_marks[begin : begin + len(ids)][kept], range_ends

    tokens.rewind()
    marks.rewind()
    ranges = range(0, len(provisional), RELABELLED_AT_ONCE)
    with ScratchFile(np.int64) as starts:
        starts.append(np.zeros(1, np.int64))
        latest = 0
        for ids, range_marks, range_ends in ordered_map(relabel_range, ranges, threads):
            range_ends += tokens.length
            starts.append(range_ends[np.diff(range_ends, prepend=latest) > 0])  # none is empty
            latest = range_ends.max(initial=latest)
            tokens.append(ids)
            marks.append(range_marks)
        return starts.mapped()
