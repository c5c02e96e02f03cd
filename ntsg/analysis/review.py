"""How well senses are defined, and what would improve them."""

from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ntsg.analysis import constants
from ntsg.analysis.accuracy import Accuracy, Validation, checked_count, cross_validate
from ntsg.analysis.arguments import whole_number
from ntsg.analysis.passages import Passage, passage_of
from ntsg.analysis.selection import Selection
from ntsg.analysis.uses import WordUses
from ntsg.arrays import Floats, Offsets, unit
from ntsg.corpus.indexing import CorpusOrIndex
from ntsg.definitions.examples import Definitions
from ntsg.definitions.fitting import DefinedWord, fit_definitions, probabilities
from ntsg.definitions.prototypes import clusters_of
from ntsg.model import Model
from ntsg.queries.neighbors import describing_words
from ntsg.senses.inventory import UNMATCHED_NAME
from ntsg.settings import DEFAULT_READING, Reading


class Candidate(NamedTuple):
    """Uses that resemble each other but none of the senses, and so may be a missing sense.

    Attributes:
        share: Their share of the word's uses.
        neighbors: Words that are similar to the word in these uses.
        passages: Some of the uses.
    """

    share: float
    neighbors: list[str]
    passages: list[Passage]


class SenseUses(NamedTuple):
    """The uses that a sense gets in the corpus.

    Attributes:
        occurrences: How many there are.
        clearest: The most typical of them.
        random: A random sample of them.
    """

    occurrences: int
    clearest: list[Passage]
    random: list[Passage]


class WordReview(NamedTuple):
    """What `review` found about the senses that you defined for one word.

    Attributes:
        word: The word, as the model spells it.
        validation: The estimated accuracy, or None if too few examples were drawn at random.
        doubtful: The uses that lie most evenly between two senses.
        candidates: Senses that may be missing, commonest first.
        uses: The uses of each sense and of "none of these", by name. It is empty without a corpus.
        checked: How many of your examples were drawn at random.
        to_check: More random uses to label, listed under the senses that they now get.
    """

    word: str
    validation: Validation | None
    doubtful: list[Passage]
    candidates: list[Candidate]
    uses: dict[str, SenseUses]
    checked: int
    to_check: dict[str, list[Passage]]

    @property
    def accuracy(self) -> dict[str, Accuracy]:
        """How many of each sense's checked examples come out right, if there are enough in all."""
        return self.validation.recall if self.validation else {}


def review(
    model: Model,
    senses: Definitions,
    corpus: CorpusOrIndex | None = None,
    *,
    reading: Reading = DEFAULT_READING,
    passages: int = 5,
    shown: int = 3,
    to_check: int = constants.MIN_CHECKED_USES,
) -> tuple[Model, list[WordReview]]:
    """`model.with_senses(senses, corpus)`, and a review of each word, in one pass.

    A word gets `passages` doubtful uses, and a sense `shown` clearest uses and as many random ones.
    A word also gets `to_check` random uses, to be labelled and given back as `Checked` examples.
    """
    for name, count in [("passages", passages), ("shown", shown), ("to_check", to_check)]:
        whole_number(name, count)
    with model.parts.unchanged():
        defined, words = define_senses(model, senses, corpus, reading)
        with words[0].index.unchanged() if words and words[0].index else nullcontext():
            return defined, [_review(defined, word, passages, shown, to_check) for word in words]


def define_senses(
    model: Model,
    senses: Definitions,
    corpus: CorpusOrIndex | None,
    reading: Reading = DEFAULT_READING,
) -> tuple[Model, list[DefinedWord]]:
    """`model.with_senses(senses, corpus)`, and what each word's senses were fitted to."""
    parts, backend, threads = model.parts, model.backend, model.threads
    inventory, words = fit_definitions(parts, backend, senses, corpus, reading, threads)
    return Model(replace(parts, inventory=inventory), threads, backend.name), words


def doubts(posteriors: Floats, contexts: Floats) -> Floats:
    """How informative a label for each use would be: the probability of its second sense."""
    # "None of these" is the rival only of a word's single sense.
    rivals = posteriors[:, :-1] if posteriors.shape[1] > 2 else posteriors
    second_likeliest = np.sort(rivals, axis=1)[:, -2]
    # A use whose context says little is doubtful too, but labelling it would teach nothing.
    return second_likeliest * np.vecdot(contexts, contexts)


def _review(
    model: Model, word: DefinedWord, passages: int, shown: int, to_check: int
) -> WordReview:
    spelling = model.parts.vocabulary.words[word.given.id]
    validation, checked = cross_validate(model, word), checked_count(word)
    if word.index is None:
        return WordReview(spelling, validation, [], [], {}, checked, {})
    posteriors = probabilities(
        word.given.found, word.definition, word.uses, model.parts.constants, model.backend
    )
    doubt = doubts(posteriors, word.uses.contexts)
    doubtful = _passages(word, np.argsort(-doubt, kind="stable")[:passages], posteriors.max(axis=1))

    uses = WordUses(model, Selection.of(word.index), word.given.id)
    by_sense = {
        name: SenseUses(
            int(np.count_nonzero(uses.senses == sense)),
            uses.clearest_passages(sense, shown),
            uses.random_passages(sense, shown),
        )
        for sense, name in enumerate([*word.given.names, UNMATCHED_NAME])
    }
    candidates = _missing_senses(model, word, posteriors)
    drawn = _uses_to_check(word, uses, to_check)
    return WordReview(spelling, validation, doubtful, candidates, by_sense, checked, drawn)


def _passages(word: DefinedWord, uses: Offsets, probabilities: Floats) -> list[Passage]:
    assert word.index is not None
    excerpts = word.index.excerpts(word.places[uses])
    return list(map(passage_of, excerpts, probabilities[uses].tolist()))


def _uses_to_check(word: DefinedWord, uses: WordUses, wanted: int) -> dict[str, list[Passage]]:
    """The next uses of one random order that are not checked yet, under their present senses."""
    words_of = uses.model.tokenizer.words
    checked = {tuple(words_of(text)) for text in word.given.checked_texts}
    drawn = uses.index.shuffled(uses.places)[: wanted + len(word.given.checked_texts)]
    certainties = uses.probabilities[drawn].max(axis=1).tolist()
    passages = map(passage_of, uses.index.excerpts(uses.places[drawn]), certainties)
    unchecked = [
        (sense, passage)
        for sense, passage in zip(uses.senses[drawn].tolist(), passages, strict=True)
        if tuple(words_of(passage.text)) not in checked
    ]
    return {
        name: [passage for own, passage in unchecked[:wanted] if own == sense]
        for sense, name in enumerate([*word.given.names, UNMATCHED_NAME])
    }


def _missing_senses(model: Model, word: DefinedWord, posteriors: Floats) -> list[Candidate]:
    """Clusters among the uses that are "none of these"."""
    unmatched = np.flatnonzero(posteriors.argmax(axis=1) == posteriors.shape[1] - 1)
    if len(unmatched) < constants.MIN_USES_OF_MISSING_SENSE:
        return []
    parts, (contexts, cases) = model.parts, word.uses.take(unmatched)
    if len(centres := clusters_of(word.given.id, contexts, cases, model.backend).directions()):
        centres = _joined_into_senses(centres, parts.constants.normal)
    else:
        centres = contexts.mean(axis=0)[None]
    scores = contexts @ unit(centres).T
    labels = scores.argmax(axis=1)
    sizes = np.bincount(labels, minlength=len(centres))
    own, meanings = np.full(len(centres), word.given.id, np.int32), centres @ parts.space.readout
    neighbors = describing_words(
        parts, model.backend, meanings, own, constants.MISSING_SENSE_NEIGHBORS
    )
    candidates = []
    for label in np.argsort(-sizes, kind="stable"):
        if sizes[label] >= constants.MIN_USES_OF_MISSING_SENSE:
            nearest = unmatched[np.argsort(-scores[:, label] * (labels == label))]
            shown = nearest[: constants.MISSING_SENSE_PASSAGES]
            passages = _passages(word, shown, posteriors[:, -1])
            spellings = [parts.vocabulary.words[neighbor] for neighbor in neighbors[label]]
            candidates.append(Candidate(float(sizes[label] / len(posteriors)), spellings, passages))
    return candidates


def _joined_into_senses(directions: np.ndarray, similarity: float) -> np.ndarray:
    """The sum of each set of directions that training would join into one sense."""
    from scipy.cluster import hierarchy

    if len(directions) < 2:
        return directions
    tree = hierarchy.linkage(directions, "average", "cosine")
    branches = hierarchy.fcluster(tree, 1 - similarity, "distance")
    return (branches == np.unique(branches)[:, None]).astype(np.float32) @ directions
