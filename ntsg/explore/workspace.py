"""What the pages share: the model, the index, the draft, and the cached results."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from heapq import nlargest
from pathlib import Path

import numpy as np
from flask import current_app

from ntsg.analysis.concordance import Concordance, concordance
from ntsg.analysis.dates import period_of
from ntsg.analysis.selection import Selection
from ntsg.corpus.index import Index
from ntsg.definitions.constants import MAX_FITTED_USES
from ntsg.errors import InputError
from ntsg.explore.choices import Choice
from ntsg.explore.comparisons import Comparisons
from ntsg.explore.corrections import Corrections
from ntsg.explore.draft_file import DraftFile
from ntsg.explore.words import Word
from ntsg.lazy import cached_property
from ntsg.model import Model

_RECORDS_SEARCHED = 200  # for the names of fields
_MAX_FIELDS, _COMPLETIONS, _SUGGESTIONS = 100, 10, 18
_CACHED = 8  # results of each kind
_FUNCTION_WORDS, _COMMON_WORDS = 100, 2000  # the ranks between which words are suggested


class Workspace:
    def __init__(self, model: Model, model_path: Path, index: Index, draft: DraftFile) -> None:
        self.model_path, self.index = model_path, index
        self.corrections = Corrections(model, model_path, index, draft)
        self.comparisons = Comparisons(model, index)
        self.model = model  # as it was loaded, without the corrections
        self.selection = lru_cache(_CACHED)(lambda by: Selection.of(index, by or None))
        self._concordance = lru_cache(_CACHED)(lambda model, word: concordance(model, index, word))
        self._word = lru_cache(_CACHED)(
            lambda *key: Word(self._concordance(*key), self.selection(""))
        )
        self._chosen = lru_cache(_CACHED)(self._choose)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Raise if the model or the index is overwritten, before the block or during it."""
        with self.model.parts.unchanged(), self.index.unchanged():
            yield

    def uses_of(self, word: str, choice: Choice | None = None) -> Concordance:
        """The uses of a word or phrase, with its senses as they are after the corrections."""
        key = self._key(word)
        return self._concordance(*key) if choice is None else self._chosen(*key, choice)

    def word(self, word: str) -> Word:
        return self._word(*self._key(word))

    def sampled_word(self, word: str) -> Word:
        """The word in a sample of its uses, which is fast enough to redo after every label."""
        return Word(self.uses_of(word).sample(MAX_FITTED_USES), self.selection(""))

    def _choose(self, model: Model, word: str, choice: Choice) -> Concordance:
        uncorrected = self.corrections.uncorrected(self.corrections.file.read())
        return choice.of(self._concordance(model, word), uncorrected)

    def _key(self, word: str) -> tuple[Model, str]:
        """The key of a cached result. Each correction of the word gives another model."""
        if not word:
            raise InputError("type a word or a phrase to look up")
        return self.corrections.model_for(word), word

    def completions(self, typed: str) -> list[str]:
        """The corpus's commonest words and phrases that begin with this text."""
        words, counts = self.model.parts.vocabulary.words, self.index.counts
        beginnings = typed, typed.lower()
        found = (id_ for id_, word in enumerate(words) if word.startswith(beginnings))
        return [words[i] for i in nlargest(_COMPLETIONS, found, counts.__getitem__) if counts[i]]

    @cached_property
    def suggestions(self) -> list[str]:
        """Words to begin with: those common ones that have the most senses."""
        parts, counts = self.model.parts, self.index.counts
        common = np.argsort(-counts, kind="stable")[_FUNCTION_WORDS:_COMMON_WORDS]
        senses = parts.inventory.sense_counts[common] * (counts[common] > 0)
        ranked = common[np.argsort(-senses, kind="stable")[: np.count_nonzero(senses > 1)]]
        words = [parts.vocabulary.words[word] for word in ranked]
        return sorted([word for word in words if not word.isdigit()][:_SUGGESTIONS])

    @cached_property
    def fields(self) -> list[str]:
        """What documents can be grouped by, as records from all over the corpus show it."""
        record_ids = self.index.record_ids
        numbers = np.unique(record_ids[:: len(record_ids) // _RECORDS_SEARCHED + 1])
        keys: dict[str, None] = {}
        for record in self.index.records(numbers):
            for name, value in record.fields.items():
                keys |= dict.fromkeys([name, *_periods_of(name, str(value)[:40])])
        return list(dict.fromkeys([*list(keys)[:_MAX_FIELDS], "folder", "file"]))


def _periods_of(name: str, value: str) -> list[str]:
    """Keys such as "date:decade", for the periods that are longer than this value."""
    periods = ("decade", "year", "month")
    return [f"{name}:{each}" for each in periods if period_of(value, each) not in (None, value)]


def current() -> Workspace:
    """The workspace of the request that is being answered."""
    return current_app.extensions["workspace"]
