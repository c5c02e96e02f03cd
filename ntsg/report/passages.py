"""How a corpus uses the senses of some words: counts, shares by group, and passages."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ntsg.analysis.groups import By, Grouping, group_order
from ntsg.analysis.passages import Passage
from ntsg.analysis.shares import Group
from ntsg.analysis.uses import WordUses
from ntsg.corpus.excerpts import knowing
from ntsg.corpus.index import read_archive
from ntsg.errors import InputError
from ntsg.model import Model
from ntsg.queries.arguments import several
from ntsg.queries.lookup import Lookup
from ntsg.queries.senses import Sense
from ntsg.settings import DEFAULT_READING, Reading
from ntsg.sources import read_documents
from ntsg.sources.paths import Source, corpus_name

__all__ = ["Group", "Passage", "SenseSurvey", "WordSurvey", "survey"]


class SenseSurvey(NamedTuple):
    sense: Sense  # as the model has it, with its share of the training corpus
    occurrences: int  # in the surveyed corpus
    share: float  # of the word's occurrences there; 0 if it has none
    passages: list[Passage]  # clearest first


class WordSurvey(NamedTuple):
    word: str  # in the model's form
    occurrences: int
    senses: list[SenseSurvey]  # in the order of `model.senses(word)`
    groups: list[Group]  # those in which the word occurs, sorted; none without `by`
    unmatched: int  # occurrences that are "none of these"
    unmatched_passages: list[Passage]
    whole: Group  # the corpus as one, for its size, the rate and the intervals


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

    `by` is a field of the records, "file" or "folder", followed by ":month", ":year" or
    ":decade" if it holds dates. A list of them crosses their groups.
    `passages` is the most that a sense gets.
    """
    if not isinstance(passages, int) or passages < 0:
        raise InputError(f"passages must be a whole number of at least 0, not {passages!r}")
    words = list(several("words", words))
    lookup = Lookup(model.parts)
    lookup.ids(words)  # an unknown word is refused before any reading
    forms = [lookup.form(word) or word for word in words]
    sought = list(dict.fromkeys(forms))
    encoder = knowing(lookup.encoder, sought)
    ids = np.array(list(map(encoder.vocabulary.table.find, sought)), np.int32)

    grouping = Grouping(by, corpus_name(corpus))
    documents = grouping.checked(read_documents(corpus, reading))
    labelled = ((document, grouping.label(document)) for document in documents)
    with model.parts.unchanged():
        archive = read_archive(labelled, encoder, model.threads, only=ids)
        archive = archive.sorted_as(sorted(archive.labels, key=group_order))
        surveys = {
            word: surveyed(word, WordUses(model, archive, id_), passages)
            for word, id_ in zip(sought, ids.tolist(), strict=True)
        }
    return [surveys[form] for form in forms]


def surveyed(word: str, uses: WordUses, passages: int) -> WordSurvey:
    archive, senses = uses.archive, uses.model.senses(word)
    posteriors = uses.posteriors(archive.groups)
    groups = uses.tally(archive.groups, archive.labels, posteriors)
    (whole,) = uses.tally(0 * archive.groups, [""], posteriors)
    if groups:  # so that the groups' counts add up, however they were rounded
        whole = whole._replace(counts=np.sum([group.counts for group in groups], axis=0).tolist())
    *shown, unmatched = (uses.passages(posteriors, i, passages) for i in range(len(senses) + 1))
    listed = list(map(SenseSurvey, senses, whole.counts, whole.shares, shown))
    groups = [group for group in groups if group.label and group.occurrences]
    return WordSurvey(word, whole.occurrences, listed, groups, whole.unmatched, unmatched, whole)
