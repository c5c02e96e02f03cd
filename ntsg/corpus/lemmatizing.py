"""Deciding which lemma each form of a corpus counts under, and which forms the model stores.

A form has one lemma wherever it stands, so a query needs only a table. And a lemma is never a form
of another, so every word of the vocabulary stands for itself.
"""

from collections import Counter
from collections.abc import Container
from dataclasses import replace
from zlib import crc32

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets, blocks
from ntsg.backends.interner import Interner
from ntsg.backends.runs import CASE_WITHIN_SENTENCE
from ntsg.corpus.constants import MIN_SHARE_OF_OWN_FORMS
from ntsg.corpus.counting import CountedWords
from ntsg.corpus.vocabulary import Vocabulary
from ntsg.runtime.ranks import Ranks
from ntsg.text.lemmatizers import Lemmatizer
from ntsg.text.punctuation import code_before
from ntsg.text.spellings import count_words
from ntsg.text.tokenizer import Tokenizer

_TOKENS_AT_ONCE = 1 << 20


def capital_balances(counted: CountedWords, tokens: Ids, marks: Marks, ends: Offsets) -> Offsets:
    """For each word, its uses within a sentence that have a capital, less those that have none.

    `tokens` are provisional ids, and `ends` are where the documents end among them.
    """
    balances = np.zeros(len(counted.words), np.int64)
    for block in blocks(len(tokens), _TOKENS_AT_ONCE):
        cases = CASE_WITHIN_SENTENCE[code_before(marks[block])].astype(np.int64)
        first, last = ends.searchsorted([block.start, block.start + len(cases)])
        cases[ends[first:last] - block.start] = 0  # these tokens begin a document
        if block.start == 0:  # and so does the first of all
            cases[0] = 0
        np.add.at(balances, counted.word_of[tokens[block]], cases)
    return balances


class LemmaChoice:
    """The lemmas of a corpus's forms, which are the same on every rank.

    When training goes on from a model, `tokenizer` has that model's table and `settled` its words,
    and neither changes its meaning.
    """

    def __init__(
        self, lemmatizer: Lemmatizer, tokenizer: Tokenizer, settled: Container[str], ranks: Ranks
    ) -> None:
        self._lemmatizer, self._tokenizer, self._ranks = lemmatizer, tokenizer, ranks
        self._settled = settled
        self._chosen: dict[str, str] = {}
        self._forms_read = Interner()

    def merge_forms(self, counted: CountedWords, balances: Offsets) -> CountedWords:
        """Choose the lemmas, and count each form under its own."""
        self._lemmatizer.finish_reading(self._ranks, bool(self._tokenizer.lemmas))
        words, counts, word_of, second_word_of = counted
        seen = np.flatnonzero(counts)
        forms = words.keys(seen)
        self._forms_read.add(forms)
        self._chosen = _without_chains(self._proposals(forms, counts[seen], balances[seen]))

        lemma_of = np.arange(len(counts), dtype=np.int32)
        lemmas = [self._chosen.get(form) or self._tokenizer.lemma(form) for form in forms]
        lemma_of[seen] = words.add(lemmas)
        if second_word_of is not None:
            second_word_of = np.where(second_word_of < 0, second_word_of, lemma_of[second_word_of])
        counts = count_words(words, lemma_of, counts)
        return CountedWords(words, counts, lemma_of[word_of], second_word_of)

    def tokenizer_for(self, vocabulary: Vocabulary) -> Tokenizer:
        """The word rule, with a table of the forms of the vocabulary's lemmas.

        From a dictionary, it also has the forms that the corpus lacks.
        """
        table = {form: lemma for form, lemma in self._chosen.items() if lemma in vocabulary.index}
        public = self._lemmatizer.public_forms(vocabulary.index, self._tokenizer)
        read_here = [form for form in public if self._forms_read.find(form) >= 0]
        decided = set[str]().union(*self._ranks.gather(read_here), vocabulary.index)
        table |= {f: lemma for f, lemma in public.items() if f not in decided and self._is_new(f)}
        table |= self._tokenizer.lemma_by_form
        return replace(self._tokenizer, lemmas=Tokenizer.table_as_text(table))

    def _is_new(self, form: str) -> bool:
        return form not in self._settled and form not in self._tokenizer.lemma_by_form

    def _proposals(
        self, forms: list[str], counts: Offsets, balances: Offsets
    ) -> dict[str, tuple[str, int]]:
        """The lemma and the count of each new form that is not its own lemma, from all the ranks.

        Each rank looks up the forms that hash to it.
        """
        parcels: list[list[tuple[str, int, int]]] = [[] for _ in range(self._ranks.size)]
        for entry in zip(forms, counts.tolist(), balances.tolist(), strict=True):
            if self._is_new(entry[0]):
                parcels[crc32(entry[0].encode(errors="replace")) % len(parcels)].append(entry)
        total_counts, total_balances = Counter[str](), Counter[str]()
        for parcel in self._ranks.send(parcels):
            for form, count, balance in parcel:
                total_counts[form] += count
                total_balances[form] += balance

        has_capital = {form: balance > 0 for form, balance in total_balances.items()}
        proposed = self._lemmatizer.propose(has_capital, replace(self._tokenizer, lemmas=""))
        lemmas = zip(proposed, map(self._tokenizer.lemma, proposed.values()), strict=True)
        own = {form: (lemma, total_counts[form]) for form, lemma in lemmas if lemma != form}
        return {form: found for part in self._ranks.gather(own) for form, found in part.items()}


def _without_chains(proposals: dict[str, tuple[str, int]]) -> dict[str, str]:
    """Settle each word that is both a form and a lemma, as "found" is of "find" and "founded".

    If its own forms are common beside it, it stays a lemma. Otherwise it joins its lemma, and those
    forms stay as they are: "saw" joins "see", which "saws" must not.
    """
    counts_of_own_forms = Counter[str]()
    for lemma, count in proposals.values():
        counts_of_own_forms[lemma] += count
    joining = {
        form: lemma
        for form, (lemma, count) in proposals.items()
        if counts_of_own_forms[form] < MIN_SHARE_OF_OWN_FORMS * count
    }
    return {form: lemma for form, lemma in joining.items() if lemma not in joining}
