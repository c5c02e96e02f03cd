"""Counting every distinct word of a corpus as it is read, before the rare ones are dropped."""

import threading
from itertools import chain
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Ids, Mask, Offsets, offsets_of
from ntsg.backends.interner import Interner, gather, joined
from ntsg.corpus.blocks import TextBlock
from ntsg.corpus.matching import (
    match_compounds,
    match_runs,
    normalized_unless_known,
    spelt_as_known,
    tokens_within,
)
from ntsg.corpus.store import TokenBlock
from ntsg.corpus.vocabulary import Vocabulary
from ntsg.errors import InputError
from ntsg.runtime.ranks import ALONE, Ranks
from ntsg.text import refusals
from ntsg.text.hyphenation import HyphenatedRuns
from ntsg.text.pooling import pooled_counts
from ntsg.text.punctuation import marks_of_tokens
from ntsg.text.spellings import count_words, has_ambiguous_capitals, merge_capitals, merge_variants
from ntsg.text.tokenizer import BYTES_TO_NORMALIZE, Tokenizer

# Unsegmented text is nearly all distinct runs, so it is caught here, before it fills the memory.
_EARLY_CHECK_RUNS = 2_000_000


class CountedWords(NamedTuple):
    words: Interner  # holds every word, and also runs that are no word and have a count of zero
    counts: Offsets  # by word
    word_of: Ids  # by provisional id
    second_word_of: Ids | None  # likewise, for compounds at a line's end; see `hyphenation.py`


class _NormalizedRuns(NamedTuple):
    """The runs that need normalising and that one block was the first to have."""

    runs: Ids
    words: Interner
    word_of_run: Ids  # in that table of words
    is_ambiguous: Mask  # whether the run has several lower cases


class WordCounter:
    """Turns blocks of text into provisional ids, on any number of threads.

    A block is counted in a small table of its own, which stays in the thread's cache. Only its
    distinct keys go through the lock to the shared table.

    Runs of text have provisional ids from 0 up. The items of token lists, which must not be
    normalised, have a table of their own and ids from -1 down. So an array that is indexed by
    provisional id has the runs first, and then those tokens in reverse order.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._runs = Interner()
        self.listed_tokens = Interner()
        self._normalized: list[_NormalizedRuns] = []
        self._lock = threading.Lock()

    @property
    def has_only_token_lists(self) -> bool:
        return len(self._runs) == 0

    def count(self, block: TextBlock) -> TokenBlock:
        """Count a block's tokens, and return them as provisional ids."""
        if isinstance(block, tuple):
            return self._count_text(joined(block))
        return self._count_token_lists(block)

    def finish(self, known: Vocabulary | None = None, ranks: Ranks = ALONE) -> CountedWords:
        """Settle which word each run stands for. Words that are `known` keep their spelling."""
        refusals.check_segmented(self._runs, self._tokenizer)
        hyphenated = HyphenatedRuns.among(self._runs)
        run_counts = self._runs.counts()
        counts = np.concatenate([run_counts, self.listed_tokens.counts()[::-1]])
        # Most runs are their own words, so the other words are added to the same table.
        words = self._runs
        word_of_run = self._words_of_runs(words, run_counts, ranks)
        word_of_token = words.merge(self.listed_tokens)
        word_of = np.concatenate([word_of_run, word_of_token[::-1]])
        if known and self._tokenizer.follows_word_boundaries:
            # The text's words are normalised already, and doing it again would cut up "d'arcy".
            word_of[len(word_of_run) :] = words.add(
                normalized_unless_known(words.keys(word_of_token[::-1]), self._tokenizer, known)
            )
            used, places = np.unique(word_of, return_inverse=True)
            word_of = words.add(spelt_as_known(words.keys(used), self._tokenizer, known))[places]

        # A hyphenated run is a compound if both its halves occur elsewhere, and the whole does not.
        word_of_half = words.add(self._tokenizer.normalize(hyphenated.halves))
        counts_elsewhere = counts.copy()
        counts_elsewhere[hyphenated.runs] = 0
        deciding = np.append(word_of_half, word_of[hyphenated.runs])
        elsewhere = count_words(words, word_of, counts_elsewhere)
        occurs = pooled_counts(words, deciding, elsewhere, ranks) > 0
        halves_occur = occurs[word_of_half].reshape(-1, 2).all(axis=1)
        is_compound = halves_occur & ~occurs[word_of[hyphenated.runs]]
        second_word_of = hyphenated.split_compounds(word_of, word_of_half, is_compound)

        word_counts = count_words(words, word_of, counts)
        if second_word_of is not None:
            has_second = second_word_of >= 0
            word_counts += count_words(words, second_word_of[has_second], counts[has_second])
        return CountedWords(words, word_counts, word_of, second_word_of)

    def match(self, vocabulary: Vocabulary) -> tuple[Ids, Ids | None]:
        """In place of `finish`: each provisional id's word and second word in a vocabulary."""
        refusals.check_segmented(self._runs, self._tokenizer)
        word_of_run, _ = match_runs(self._runs, self._tokenizer, vocabulary)
        if self._tokenizer.searches_within_tokens:
            unknown = np.flatnonzero(word_of_run < 0)
            found = (
                tokens_within(run, self._tokenizer, vocabulary) for run in self._runs.keys(unknown)
            )
            # Of several tokens within a run, take the rarest, which has the highest id.
            word_of_run[unknown] = [max(id_ for id_, _, _ in tokens) for tokens in found]
        listed = self._tokenizer.words(self.listed_tokens.keys(np.arange(len(self.listed_tokens))))
        word_of = np.concatenate([word_of_run, np.array(vocabulary.ids(listed[::-1]), np.int32)])
        hyphenated = HyphenatedRuns.among(self._runs)
        return word_of, match_compounds(hyphenated, word_of, self._tokenizer, vocabulary)

    def _count_text(self, lines: bytes) -> TokenBlock:
        table = Interner()
        ids, marks, starts, _ = self._tokenizer.split(table, lines)
        shared_ids, is_new = self._merge(table, self._runs)
        to_normalize = table.holding(BYTES_TO_NORMALIZE)
        to_normalize = to_normalize[is_new[to_normalize]]
        if runs := table.keys(to_normalize):
            words = Interner()
            word_of_run = words.add(self._tokenizer.normalize(runs))
            is_ambiguous = np.fromiter(map(has_ambiguous_capitals, runs), bool, len(runs))
            self._normalized.append(
                _NormalizedRuns(shared_ids[to_normalize], words, word_of_run, is_ambiguous)
            )
        return gather(shared_ids, ids), marks, starts[1:]

    def _count_token_lists(self, documents: list[list[str]]) -> TokenBlock:
        table = Interner()
        try:
            ids = table.add(list(chain.from_iterable(documents)))
        except TypeError:
            token = next(t for t in chain.from_iterable(documents) if not isinstance(t, str))
            raise InputError(
                f"the token {token!r:.40} is of type {type(token).__name__}; "
                "tokens must be strings, or else all be integers, "
                "and of (text, label) pairs pass the texts alone"
            ) from None
        shared_ids, _ = self._merge(table, self.listed_tokens)
        ends = offsets_of([len(tokens) for tokens in documents])[1:]
        return gather(-1 - shared_ids, ids), marks_of_tokens(table, ids), ends

    def _merge(self, table: Interner, shared: Interner) -> tuple[Ids, Mask]:
        """Add a block's table to a shared one. Returns its keys' ids there, and which are new."""
        refusals.check_word_sizes(table)
        with self._lock:
            runs_before, size_before = len(self._runs), len(shared)
            ids = shared.merge(table)
            refusals.check_distinct_words(len(shared))
            if runs_before < _EARLY_CHECK_RUNS <= len(self._runs):
                refusals.check_segmented(self._runs, self._tokenizer)
        return ids, ids >= size_before

    def _words_of_runs(self, words: Interner, run_counts: Offsets, ranks: Ranks) -> Ids:
        """Each run's word, after normalising and after merging the spellings of one word."""
        word_of_run = np.arange(len(run_counts), dtype=np.int32)
        ambiguous = [np.empty(0, np.int32)]
        for batch in self._normalized:
            word_of_run[batch.runs] = words.merge(batch.words)[batch.word_of_run]
            ambiguous.append(batch.runs[batch.is_ambiguous])
        if not self._tokenizer.follows_word_boundaries:
            return word_of_run
        if self._tokenizer.lowercase:
            merge_capitals(
                words, run_counts, word_of_run, np.concatenate(ambiguous, dtype=np.int64), ranks
            )
        return merge_variants(words, run_counts, word_of_run, ranks)
