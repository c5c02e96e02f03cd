"""Building a corpus in one pass over a source.

The tokens are written to disk with provisional ids while the words are counted. Then the vocabulary
is chosen, and the stored ids are replaced by the vocabulary's.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets
from ntsg.backends.interner import Interner, gather, without_unknown
from ntsg.corpus.blocks import read_blocks
from ntsg.corpus.counting import WordCounter
from ntsg.corpus.id_counting import IdCounter
from ntsg.corpus.lemmatizing import LemmaChoice, capital_balances
from ntsg.corpus.scratch import ScratchFile
from ntsg.corpus.store import Corpus, TokenBlock
from ntsg.corpus.vocabulary import Vocabulary
from ntsg.errors import InputError
from ntsg.runtime.ranks import ALONE, Ranks
from ntsg.runtime.threads import piped_map
from ntsg.settings import DEFAULT_READING, Reading
from ntsg.sources.id_sequences import read_id_blocks
from ntsg.sources.paths import Source
from ntsg.text.hyphenation import insert_second_words
from ntsg.text.lemmatizers import Lemmatizer
from ntsg.text.refusals import check_token_lists
from ntsg.text.spellings import count_words
from ntsg.text.tokenizer import DEFAULT_TOKENIZER, Tokenizer

RELABELLED_AT_ONCE = 1 << 19  # tokens
# One thread reads for all the others, and one writes. More than this would only hold more blocks.
_USEFUL_THREADS = 16


def read_corpus(
    source: Source,
    tokenizer: Tokenizer = DEFAULT_TOKENIZER,
    reading: Reading = DEFAULT_READING,
    *,
    min_count: int = 5,
    threads: int = 1,
    vocabulary: Vocabulary | None = None,
    known: Vocabulary | None = None,
    keeps_rule: bool = False,
    lemmatizer: Lemmatizer | None = None,
    ranks: Ranks = ALONE,
    advance: Callable[[int], object] = lambda tokens: None,
) -> Corpus:
    """Read a source once. `advance` is called with the number of tokens in each block.

    Words rarer than `min_count` are dropped, unless they are `known`. Given a `vocabulary`, those
    that it lacks are. Each of the `ranks` gets its share, and the whole vocabulary.

    `keeps_rule` says that `tokenizer` and `known` are a model's, whose words keep their meaning.
    With a `lemmatizer`, forms count under their lemmas, and the corpus's tokenizer has the table.
    """
    threads = min(threads, _USEFUL_THREADS)
    counter = WordCounter(replace(tokenizer, lemmas="") if lemmatizer else tokenizer)
    blocks = read_blocks(source, tokenizer, reading, ranks, lemmatizer)
    with _stored(counter.count, blocks, threads, ranks, advance) as (tokens, marks, ends):
        check_token_lists(counter.listed_tokens, ends.length)
        if not keeps_rule and all(ranks.gather(counter.has_only_token_lists)):
            tokenizer = replace(tokenizer, lowercase=False, tokenized=True)

        if vocabulary is None:
            counted = counter.finish(known, ranks)
            if lemmatizer:
                settled = known.index if known and keeps_rule else ()
                lemmas = LemmaChoice(lemmatizer, tokenizer, settled, ranks)
                balances = capital_balances(counted, tokens.mapped(), marks.mapped(), ends.mapped())
                counted = lemmas.merge_forms(counted, balances)
            words, counts, word_of, second_words = counted
            vocabulary, id_of_word = _vocabulary_of_all_ranks(
                words, counts, min_count, known, ranks
            )
            if lemmatizer:
                tokenizer = lemmas.tokenizer_for(vocabulary)
            labels = id_of_word[word_of]
            if second_words is not None:
                second_words = np.where(second_words < 0, second_words, id_of_word[second_words])
        else:
            labels, second_words = counter.match(vocabulary)
            if labels.max() < 0 and second_words is None:
                raise InputError(
                    f"none of the {tokens.length:,} tokens of the other text, such as topic_corpus="
                    " (--topic-corpus), is in the vocabulary; give text in the same language"
                )
        ids, kept_marks, starts = _relabel(
            tokens, marks, ends.mapped(), labels, second_words, threads
        )
        _check_every_rank_has_text(len(ids), ranks)
        return Corpus(vocabulary, tokenizer, ids, kept_marks, starts)


def read_id_corpus(
    source: Source,
    reading: Reading = DEFAULT_READING,
    *,
    min_count: int = 1,
    threads: int = 1,
    vocabulary: Vocabulary | None = None,
    known: Vocabulary | None = None,
    ranks: Ranks = ALONE,
    advance: Callable[[int], object] = lambda tokens: None,
) -> Corpus:
    """`read_corpus` for integer ids. The vocabulary spells them in decimal."""
    counter, blocks = IdCounter(), read_id_blocks(source, reading, ranks)
    with _stored(counter.count, blocks, 1, ranks, advance) as (tokens, marks, ends):
        words, counts = counter.finish()
        if vocabulary is None:
            vocabulary, labels = _vocabulary_of_all_ranks(words, counts, min_count, known, ranks)
        else:
            labels = np.array(vocabulary.ids(words.keys(np.arange(len(words)))), np.int32)
            if labels.max() < 0:
                raise InputError("none of the ids of topic_corpus= is in the vocabulary")
        ids, kept_marks, starts = _relabel(tokens, marks, ends.mapped(), labels, None, threads)
        _check_every_rank_has_text(len(ids), ranks)
        return Corpus(
            vocabulary, Tokenizer(lowercase=False, tokenized=True), ids, kept_marks, starts
        )


@contextmanager
def _stored(
    count: Callable[[Any], TokenBlock],
    blocks: Iterable[Any],
    threads: int,
    ranks: Ranks,
    advance: Callable[[int], object],
) -> Iterator[tuple[ScratchFile, ScratchFile, ScratchFile]]:
    """Files with the blocks' provisional ids, their marks, and where the documents end."""
    with (
        ScratchFile(np.int32) as tokens,
        ScratchFile(np.uint8) as marks,
        ScratchFile(np.int64) as ends,
    ):

        def store(block: TokenBlock) -> int:
            ids, block_marks, block_ends = block
            ends.append(tokens.length + block_ends)
            tokens.append(ids)
            marks.append(block_marks)
            return len(ids)

        for size in piped_map(count, store, blocks, threads):
            advance(size)
        _check_every_rank_has_text(tokens.length, ranks)
        if tokens.length == 0:
            raise InputError(
                "the corpus has no words (0 tokens); "
                "check that it is text, and that an iterator was not already used up"
            )
        yield tokens, marks, ends


def _check_every_rank_has_text(tokens: int, ranks: Ranks) -> None:
    lengths = ranks.gather(tokens)
    if any(lengths) and not all(lengths):
        raise InputError(f"the corpus has too few documents for {ranks.size} ranks; use fewer")


def _vocabulary_of_all_ranks(
    words: Interner, counts: Offsets, min_count: int, known: Vocabulary | None, ranks: Ranks
) -> tuple[Vocabulary, Ids]:
    """The vocabulary of all the ranks' text, and the id in it of each of this rank's words."""
    if ranks.size == 1:
        return _choose_vocabulary(words, counts, min_count, known)
    # Each rank adds up the words that hash to it, so that no rank has to hold all the rare words.
    seen = np.flatnonzero(counts)
    owners = _hashes(Vocabulary.from_words(words.keys(seen), counts[seen]).spellings) % ranks.size

    def packed(table: Interner, ids: Offsets, totals: Offsets) -> Vocabulary:
        """Words to send. `replace` drops the cached list of strings, which is slow to pickle."""
        return replace(Vocabulary.from_words(table.keys(ids), totals[ids]))

    def frequent(parcels: list[Vocabulary]) -> Vocabulary:
        table, sums = _summed_counts(parcels)
        return packed(table, _words_to_keep(table, sums, min_count, known), sums)

    parcels = [packed(words, seen[owners == rank], counts) for rank in range(ranks.size)]
    table, sums = _summed_counts(ranks.combine(parcels, frequent))
    vocabulary, id_in_table = _choose_vocabulary(table, sums, min_count, known)
    return vocabulary, np.append(id_in_table, np.int32(-1))[words.look_up(table, b"")[0]]


def _hashes(spellings: np.ndarray) -> np.ndarray:
    """A number for each of the words that are spelt end to end, the same in every process."""
    ends = np.flatnonzero(spellings == spellings[-1:])  # every word ends with the same byte
    scrambled = np.arange(256, dtype=np.uint32) ** 3 % 65521
    return np.diff(scrambled[spellings].cumsum(dtype=np.int64)[ends], prepend=0)


def _summed_counts(parcels: list[Vocabulary]) -> tuple[Interner, Offsets]:
    table = Interner()
    ids = np.concatenate([table.add(parcel.words) for parcel in parcels])
    return table, count_words(table, ids, np.concatenate([parcel.counts for parcel in parcels]))


def _words_to_keep(
    words: Interner, counts: Offsets, min_count: int, known: Vocabulary | None
) -> Offsets:
    is_kept = counts >= max(min_count, 1)
    if known:
        rare = np.flatnonzero((counts > 0) & ~is_kept)
        is_kept[rare] = np.array(known.ids(words.keys(rare))) >= 0
    return np.flatnonzero(is_kept)


def _choose_vocabulary(
    words: Interner, counts: Offsets, min_count: int, known: Vocabulary | None
) -> tuple[Vocabulary, Ids]:
    """The vocabulary, and each word's id in it or -1."""
    kept = _words_to_keep(words, counts, min_count, known)
    if len(kept) == 0:
        raise InputError(
            f"no word occurs {min_count:,} times: the corpus has {counts.sum():,} tokens of "
            f"{np.count_nonzero(counts):,} words, and the highest count is "
            f"{counts.max(initial=0):,}; lower min_count= (--min-count), or add text"
        )
    labels = np.full(len(counts), -1, np.int32)
    vocabulary, labels[kept] = Vocabulary.of_keys(words, kept, counts[kept])
    return vocabulary, labels


def _relabel(
    tokens: ScratchFile,
    marks: ScratchFile,
    ends: Offsets,
    labels: Ids,
    second_words: Ids | None,
    threads: int,
) -> tuple[Ids, Marks, Offsets]:
    """Replace ids by their labels, and drop those labelled -1 and the documents left empty.

    `second_words` has the second word of each compound, which is inserted after its first.
    Returns the tokens, their marks and the documents' starts.
    """
    provisional, all_marks = tokens.mapped(), marks.mapped()

    def relabel_range(begin: int) -> TokenBlock:
        span = slice(begin, begin + RELABELLED_AT_ONCE)
        ids, own_marks = gather(labels, provisional[span]), all_marks[span]
        first, last = np.searchsorted(ends, [begin, begin + len(ids)], side="right")
        range_ends = ends[first:last] - begin
        if second_words is not None:
            own_second_words = gather(second_words, provisional[span])
            ids, own_marks, range_ends = insert_second_words(
                ids, own_marks, range_ends, own_second_words
            )
        return without_unknown(ids, own_marks, range_ends)

    with ExitStack() as stack:
        starts = stack.enter_context(ScratchFile(np.int64))
        if second_words is None:  # in place, since no range grows past where it was read from
            tokens.rewind()
            marks.rewind()
        else:
            tokens, marks = (stack.enter_context(ScratchFile(t)) for t in (np.int32, np.uint8))
        starts.append(np.zeros(1, np.int64))
        last_end = 0

        def store(block: TokenBlock) -> None:
            nonlocal last_end
            ids, range_marks, range_ends = block
            range_ends += tokens.length
            starts.append(range_ends[np.diff(range_ends, prepend=last_end) > 0])
            last_end = range_ends.max(initial=last_end)
            tokens.append(ids)
            marks.append(range_marks)

        ranges = range(0, len(provisional), RELABELLED_AT_ONCE)
        deque(piped_map(relabel_range, store, ranges, threads), maxlen=0)
        return tokens.mapped(), marks.mapped(), starts.mapped()
