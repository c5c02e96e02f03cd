"""Every distinct word of a corpus while it is being read, before the rare ones are dropped."""

import threading
from itertools import chain
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Ids, Marks, Mask, Offsets, offsets_of
from ntsg.backends.interner import Interner, gather
from ntsg.corpus.blocks import Block
from ntsg.corpus.matching import as_known, match_compounds, match_runs, tokens_within
from ntsg.corpus.vocabulary import Vocabulary
from ntsg.errors import InputError
from ntsg.text import limits
from ntsg.text.hyphenation import Broken
from ntsg.text.spellings import hides_letters, join_capitals, join_variants, totals
from ntsg.text.tokenizer import IRREGULAR, Tokenizer

# Unsegmented text is nearly all distinct runs, so it is caught here, before it fills the memory.
_EARLY_CHECK = 2_000_000  # distinct runs


class Respelt(NamedTuple):
    """The irregular runs that a block was the first to have, and their words."""

    runs: Ids
    forms: Interner
    places: Ids  # of each run's word among those
    hiding: Mask  # whether it has several lower cases


class Lexicon:
    """Turns blocks into provisional ids, on any number of threads.

    A block is counted in a small table of its own, which stays in the thread's cache. Only its
    distinct keys go through the lock to the shared table. Runs of text have ids from 0 up. Given
    tokens, which must escape normalising, have ids from -1 down.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._runs, self.given = Interner(), Interner()
        self._respelt: list[Respelt] = []
        self._lock = threading.Lock()

    @property
    def only_given_tokens(self) -> bool:
        return len(self._runs) == 0

    def count(self, block: Block) -> tuple[Ids, Marks, Offsets]:
        """A block's provisional ids, their marks, and how many precede each end of a document."""
        table = Interner()
        if isinstance(block, tuple):
            ids, marks, starts, _ = self._tokenizer.split(table, b"".join(block))
            shared_ids, are_new = self._merge(table, self._runs)
            irregular = table.holding(IRREGULAR)
            irregular = irregular[are_new[irregular]]
            self._respell(table.keys(irregular), shared_ids[irregular])
            return gather(shared_ids, ids), marks, starts[1:]
        try:
            ids = table.add(list(chain.from_iterable(block)))
        except TypeError:
            token = next(t for t in chain.from_iterable(block) if not isinstance(t, str))
            raise InputError(
                f"the token {token!r:.40} is of type {type(token).__name__}; "
                "tokens must be strings, and of (text, label) pairs pass the texts alone"
            ) from None
        ends = offsets_of([len(tokens) for tokens in block])[1:]
        return gather(~self._merge(table, self.given)[0], ids), np.zeros(len(ids), np.uint8), ends

    def finish(self, known: Vocabulary | None = None) -> tuple[Interner, Offsets, Ids, Ids | None]:
        """A table that holds every word, the words' counts, each provisional id's word, and its
        second word or -1 if any has one. Words that are `known` keep their spelling there."""
        self._check_segmented()
        words, tokenizer = self._runs, self._tokenizer
        broken = Broken.among(words)
        counts = np.concatenate([words.counts(), self.given.counts()[::-1]])
        run_words = np.arange(len(words), dtype=np.int32)
        doubtful = [np.empty(0, np.int32)]
        for runs, forms, at, hiding in self._respelt:
            run_words[runs] = words.merge(forms)[at]
            doubtful.append(runs[hiding])
        if tokenizer.segments:
            run_counts = counts[: len(run_words)]
            if tokenizer.lowercase:
                join_capitals(
                    words, run_counts, run_words, np.concatenate(doubtful, dtype=np.int64)
                )
            run_words = join_variants(words, run_counts, run_words)
        word_of = np.concatenate([run_words, words.merge(self.given)[::-1]])
        if known and tokenizer.segments:
            used, places = np.unique(word_of, return_inverse=True)
            word_of = words.add(as_known(words.keys(used), tokenizer, known))[places]

        halves = words.add(tokenizer.normalize(broken.halves))
        unbroken = counts.copy()
        unbroken[broken.runs] = 0
        occurs = totals(words, word_of, unbroken) > 0
        are_compounds = ~occurs[word_of[broken.runs]] & occurs[halves].reshape(-1, 2).all(axis=1)
        seconds = broken.divide(word_of, halves, are_compounds)
        word_counts = totals(words, word_of, counts)
        if seconds is not None:
            word_counts += totals(words, seconds[seconds >= 0], counts[seconds >= 0])
        return words, word_counts, word_of, seconds

    def labels_in(self, vocabulary: Vocabulary) -> tuple[Ids, Ids | None]:
        """In place of `finish`: each provisional id's word and second word in a vocabulary."""
        self._check_segmented()
        labels, _ = match_runs(self._runs, self._tokenizer, vocabulary)
        if self._tokenizer.takes_raw_text:
            unknown = np.flatnonzero(labels < 0)
            found = (tokens_within(run, vocabulary) for run in self._runs.keys(unknown))
            labels[unknown] = [max(within)[0] for within in found]  # the rarest, of several
        given = vocabulary.ids(self.given.keys(np.arange(len(self.given))))
        labels = np.concatenate([labels, np.array(given[::-1], np.int32)])
        broken = Broken.among(self._runs)
        return labels, match_compounds(broken, labels, self._tokenizer, vocabulary)

    def _merge(self, table: Interner, shared: Interner) -> tuple[Ids, Mask]:
        """The keys' ids in the shared table, and which of them it lacked."""
        limits.check_word_sizes(table)
        with self._lock:
            before, known = len(self._runs), len(shared)
            ids = shared.merge(table)
            limits.check_distinct_words(len(shared))
            if before < _EARLY_CHECK <= len(self._runs):
                self._check_segmented()
        return ids, ids >= known

    def _respell(self, runs: list[str], ids: Ids) -> None:
        if runs:
            forms, hiding = Interner(), np.fromiter(map(hides_letters, runs), bool, len(runs))
            places = forms.add(self._tokenizer.normalize(runs))
            self._respelt.append(Respelt(ids, forms, places, hiding))

    def _check_segmented(self) -> None:
        if not self._tokenizer.tokenized:
            limits.check_segmented(self._runs)
