"""How a corpus uses the senses of some words: counts, shares by group, and passages."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ntsg.analysis.clearest import Passage, Shortlist
from ntsg.analysis.groups import By, Grouping, group_order, keys_of
from ntsg.corpus import Document, Reading, read_documents
from ntsg.corpus.reading import DEFAULT_READING
from ntsg.corpus.sources import Source, corpus_name
from ntsg.model import Model
from ntsg.queries.batches import several
from ntsg.queries.excerpts import Excerpt, find_excerpts
from ntsg.queries.lookup import Lookup
from ntsg.queries.senses import Sense
from ntsg.senses.inventory import with_none

__all__ = ["Group", "Passage", "SenseSurvey", "WordSurvey", "survey"]

_EXCERPTS_AT_ONCE = 4096


class SenseSurvey(NamedTuple):
    sense: Sense  # as the model has it, with its share of the training corpus
    occurrences: int  # in the surveyed corpus, each under its likeliest sense
    share: float  # of the word's occurrences there; 0 if it has none
    passages: list[Passage]  # clearest first


class Group(NamedTuple):
    label: str
    counts: list[int]  # one for each sense
    unmatched: int = 0  # occurrences that are "none of these"

    @property
    def occurrences(self) -> int:
        return sum(self.counts) + self.unmatched

    @property
    def unmatched_share(self) -> float:
        return self.unmatched / max(self.occurrences, 1)

    @property
    def shares(self) -> list[float]:
        return [count / max(self.occurrences, 1) for count in self.counts]


class WordSurvey(NamedTuple):
    word: str  # in the model's form
    occurrences: int
    senses: list[SenseSurvey]  # in the order of `model.senses(word)`
    groups: list[Group]  # those in which the word occurs, sorted; none without `by`
    unmatched: int  # occurrences that are "none of these"
    unmatched_passages: list[Passage]


def survey(
    model: Model,
    words: Iterable[str],
    corpus: Source,
    *,
    reading: Reading = DEFAULT_READING,
    by: By = None,
    passages: int = 3,
) -> list[WordSurvey]:
    """Read a corpus once, and give a survey for each of the words, in their order.

    `by` is a field of the records, "file" or "folder", followed by ":year" or ":decade" if it
    holds dates. A list of them crosses their groups. `passages` is the most that a sense gets.
    """
    if not isinstance(passages, int) or passages < 0:
        raise ValueError(f"passages must be a whole number of at least 0, not {passages!r}")
    words = list(several("words", words))
    lookup = Lookup(model.parts)
    lookup.ids(words)  # an unknown word is refused before any reading
    forms = [lookup.form(word) or word for word in words]
    sought = list(dict.fromkeys(forms))
    tallies = [_Tally(word, model.senses(word), passages) for word in sought]

    documents: Iterable[Document] = read_documents(corpus, reading)
    grouping = Grouping(by, corpus_name(corpus)) if keys_of(by) else None
    if grouping:
        documents = grouping.checked(documents)
    excerpts = find_excerpts(documents, sought, lookup.encoder, model.threads)
    for excerpt, sense, probability in _with_senses(model, sought, excerpts):
        tallies[excerpt.word].add(excerpt, sense, probability, grouping)

    surveys = {tally.word: tally.finished(model) for tally in tallies}
    return [surveys[form] for form in forms]


def _with_senses(
    model: Model, words: list[str], excerpts: Iterator[Excerpt]
) -> Iterator[tuple[Excerpt, int, float]]:
    while batch := list(islice(excerpts, _EXCERPTS_AT_ONCE)):
        rows = model.disambiguate_batch(
            [words[e.word] for e in batch], [e.context for e in batch], [e.span for e in batch]
        )
        for excerpt, row in zip(batch, rows, strict=True):
            row = with_none(row)
            yield excerpt, int(row.argmax()), float(row.max())


class _Tally:
    def __init__(self, word: str, senses: list[Sense], passages: int) -> None:
        self.word, self._senses = word, senses
        self._counts = [0] * (len(senses) + 1)  # the last is "none of these", here and below
        self._groups: dict[str, list[int]] = defaultdict(lambda: [0] * len(self._counts))
        self._shortlists = [Shortlist(passages) for _ in self._counts]

    def add(
        self, excerpt: Excerpt, sense: int, probability: float, grouping: Grouping | None
    ) -> None:
        self._counts[sense] += 1
        self._shortlists[sense].offer(excerpt, probability)
        if grouping:
            self._groups[grouping.label(excerpt.document)][sense] += 1

    def finished(self, model: Model) -> WordSurvey:
        whole = _group("", self._counts)
        *passages, unmatched = (
            s.clearest(model, self.word, i) for i, s in enumerate(self._shortlists)
        )
        senses = list(map(SenseSurvey, self._senses, whole.counts, whole.shares, passages))
        groups = [_group(key, self._groups[key]) for key in sorted(self._groups, key=group_order)]
        return WordSurvey(self.word, whole.occurrences, senses, groups, whole.unmatched, unmatched)


def _group(label: str, counts: list[int]) -> Group:
    return Group(label, counts[:-1], counts[-1])
