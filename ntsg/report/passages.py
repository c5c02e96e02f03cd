"""How a corpus uses the senses of some words: counts, shares by group, collocates and passages."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ntsg.analysis.arguments import whole_number
from ntsg.analysis.collocates import Collocates, find_collocates
from ntsg.analysis.groups import By
from ntsg.analysis.passages import Passage
from ntsg.analysis.selection import Selection
from ntsg.analysis.shares import Group
from ntsg.analysis.uses import WordUses
from ntsg.corpus.indexing import CorpusOrIndex, index_of
from ntsg.model import Model
from ntsg.queries.arguments import several
from ntsg.queries.lookup import Lookup
from ntsg.queries.senses import Sense, descendants, in_groups
from ntsg.report.style import percent
from ntsg.settings import DEFAULT_READING, Reading

__all__ = ["Group", "Passage", "SenseSurvey", "SubsenseSurvey", "WordSurvey", "survey"]

SUBSENSE_NEIGHBORS = 6  # fewer than a sense shows, so that the senses stand out


class SubsenseSurvey(NamedTuple):
    """A sub-sense in a corpus.

    Attributes:
        sense: The sub-sense, as the model has it.
        occurrences: The number of rows that a concordance has for it.
        share: Its share of the word's uses: its parent's estimated share, divided by the counts.
        passages: Its clearest use, if it has any.
    """

    sense: Sense
    occurrences: int
    share: float
    passages: list[Passage]


class SenseSurvey(NamedTuple):
    """A sense in a corpus.

    Attributes:
        sense: The sense as the model has it, with its share of the training text.
        occurrences: The number of rows that a concordance of this corpus has for it.
        share: Its estimated share of the word's uses in this corpus, or 0 if there are none.
        passages: Its clearest uses, the clearest first.
        random_passages: A simple random sample of its uses.
        collocates: The words that typically stand near it.
        subsenses: Its sub-senses, each followed by its own.
    """

    sense: Sense
    occurrences: int
    share: float
    passages: list[Passage]
    random_passages: list[Passage]
    collocates: Collocates
    subsenses: list[SubsenseSurvey]


class WordSurvey(NamedTuple):
    """A word and its senses in a corpus, from `survey`.

    Attributes:
        word: The word, as the model spells it.
        occurrences: The number of its uses, including those within phrases.
        senses: An entry for each of `model.senses(word)`.
        groups: The groups in which the word occurs, sorted. The list is empty without `by`.
        whole: The whole corpus as one group, for its size, the rate and the intervals.
        unmatched: The number of uses that are "none of these".
        unmatched_passages, unmatched_random_passages: The clearest of those, and a random sample.
    """

    word: str
    occurrences: int
    senses: list[SenseSurvey]
    groups: list[Group]
    unmatched: int
    unmatched_passages: list[Passage]
    whole: Group
    unmatched_random_passages: list[Passage]

    @property
    def related_senses(self) -> list[list[SenseSurvey]]:
        """The senses, with those of one `Sense.group` in one list."""
        groups = in_groups(found.sense for found in self.senses)
        return [[self.senses[sense.id] for sense in group] for group in groups]


def survey(
    model: Model,
    words: Iterable[str],
    corpus: CorpusOrIndex,
    *,
    reading: Reading = DEFAULT_READING,
    by: By = None,
    passages: int = 3,
) -> list[WordSurvey]:
    """Give a survey for each of the words, in their order, from an index or one pass over a corpus.

    `by` is a field of the records, "file" or "folder", followed by ":month", ":year" or
    ":decade" if it holds dates. A list of them crosses their groups.
    A sense gets at most `passages` of its clearest uses, and as many random ones.
    """
    passages = whole_number("passages", passages)
    words, lookup = list(several("words", words)), Lookup(model.parts)
    with model.parts.unchanged():
        ids = lookup.ids(words).tolist()  # an unknown word is refused before any reading
        forms = [lookup.form(word) or word for word in words]
        index = index_of(corpus, lookup.encoder, reading, model.threads, only=ids)
        with index.unchanged():
            selection = Selection.of(index, by)
            surveys = {
                form: _survey_word(model, selection, form, id_, passages)
                for form, id_ in dict(zip(forms, ids, strict=True)).items()
            }
    return [surveys[form] for form in forms]


def subsense_summary(found: SubsenseSurvey, word_occurrences: int) -> str:
    """One line on a sub-sense. If the corpus lacks the word, the share is that of training."""
    sense, size = found.sense, percent(found.sense.share)
    if word_occurrences:
        size = f"{found.occurrences:,} use{'s' * (found.occurrences != 1)}, {percent(found.share)}"
    neighbors = ", ".join(sense.neighbors[:SUBSENSE_NEIGHBORS])
    return f"{sense.title}{', a name' * sense.is_name} ({size}): {neighbors}"


def _survey_word(
    model: Model, selection: Selection, word: str, id_: int, passages: int
) -> WordSurvey:
    index = selection.index
    uses = WordUses(model, selection, id_, None if id_ >= 0 else index.places_of_unknown(word))
    (whole,) = uses.summary(np.zeros_like(selection.groups), [""])
    groups = uses.summary(selection.groups, selection.labels) if selection.keys else []
    senses = [
        SenseSurvey(
            sense,
            whole.counts[number],
            whole.shares[number],
            clearest := uses.clearest_passages(number, passages),
            uses.random_passages(number, passages),
            find_collocates(index, word, uses.places[uses.senses == number]),
            _survey_subsenses(uses, sense, whole, clearest),
        )
        for number, sense in enumerate(model.senses(word))
    ]
    return WordSurvey(
        word,
        whole.occurrences,
        senses,
        [group for group in groups if group.occurrences],
        whole.unmatched,
        uses.clearest_passages(len(senses), passages),
        whole,
        uses.random_passages(len(senses), passages),
    )


def _survey_subsenses(
    uses: WordUses, sense: Sense, whole: Group, shown: list[Passage]
) -> list[SubsenseSurvey]:
    """Where possible, a sub-sense gets a passage other than those `shown` for its sense."""
    texts = {passage.text for passage in shown}
    share_per_use, surveys = whole.shares[sense.id] / max(whole.counts[sense.id], 1), []
    for subsense in descendants(sense):
        count = int(uses.subsenses[subsense.label].has_branch.sum())
        clearest = uses.subsense_passages(subsense.label, len(shown) + 1 if shown else 0)
        clearest = sorted(clearest, key=lambda passage: passage.text in texts)[:1]
        texts.update(passage.text for passage in clearest)
        surveys.append(SubsenseSurvey(subsense, count, count * share_per_use, clearest))
    return surveys
