"""How well senses are defined, and what would improve them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ntsg.analysis.passages import Passage, passage_of
from ntsg.arrays import unit
from ntsg.definitions.examples import Definitions
from ntsg.definitions.fitting import DefinedWord, define_words, probabilities, with_defined
from ntsg.definitions.prototypes import clusters_of, define
from ntsg.model import Model
from ntsg.queries.neighbors import describing_words
from ntsg.senses import trees
from ntsg.settings import DEFAULT_READING, Reading
from ntsg.sources import read_documents
from ntsg.sources.paths import Source

MIN_EXAMPLES = 3  # of a sense, to test it with one left out
MAX_TESTED = 100
MIN_UNMATCHED = 5  # uses, to suggest a missing sense
NEIGHBORS = 6


class Accuracy(NamedTuple):
    right: int  # examples that come out as their sense when each in turn is left out
    examples: int


class Candidate(NamedTuple):
    """Uses that resemble each other and none of the senses."""

    share: float  # of the word's uses
    neighbors: list[str]
    passages: list[Passage]


class WordReview(NamedTuple):
    word: str
    accuracy: dict[str, Accuracy]  # of the senses that have enough examples
    doubtful: list[Passage]  # the uses that lie most evenly between two senses
    candidates: list[Candidate]  # for missing senses, commonest first


def review(
    model: Model,
    senses: Definitions,
    corpus: Source | None = None,
    *,
    reading: Reading = DEFAULT_READING,
    passages: int = 5,
) -> tuple[Model, list[WordReview]]:
    """`model.with_senses(senses, corpus)`, and a review of each word, in one pass."""
    documents = None if corpus is None else read_documents(corpus, reading)
    with model.parts.unchanged():
        defined = define_words(model.parts, model.backend, senses, documents, model.threads)
        parts = replace(model.parts, inventory=with_defined(model.parts.inventory, defined))
        reviews = [_review(model, word, passages) for word in defined]
    return Model(parts, model.threads, model.backend.name), reviews


def _review(model: Model, word: DefinedWord, passages: int) -> WordReview:
    doubtful, candidates = [], []
    if word.excerpts:
        found = probabilities(word.entry, word.contexts, model.parts.inventory, model.backend)
        # A passage that says little is doubtful too, but would teach nothing.
        runner_up = np.sort(found[:, :-1] if found.shape[1] > 2 else found, axis=1)[:, -2]
        order = np.argsort(-runner_up * np.vecdot(word.contexts, word.contexts), kind="stable")
        doubtful = [passage_of(word.excerpts[i], float(found[i].max())) for i in order[:passages]]
        candidates = _candidates(model, word, found)
    name = model.parts.vocabulary.words[word.given.id]
    return WordReview(name, _accuracy(model, word), doubtful, candidates)


def _accuracy(model: Model, word: DefinedWord) -> dict[str, Accuracy]:
    given, accuracy = word.given, {}
    for sense, (name, own) in enumerate(zip(given.names, given.evidence, strict=True)):
        if len(own.examples) < MIN_EXAMPLES:
            continue
        verdicts = []
        for left_out, context in enumerate(own.examples[:MAX_TESTED]):
            evidence = list(given.evidence)
            evidence[sense] = own._replace(examples=np.delete(own.examples, left_out, axis=0))
            entry = define(evidence, given.unclaimed, word.basis)
            found = probabilities(entry, context[None], model.parts.inventory, model.backend)
            verdicts.append(found.argmax() == sense)
        accuracy[name] = Accuracy(int(sum(verdicts)), len(verdicts))
    return accuracy


def _candidates(model: Model, word: DefinedWord, found: np.ndarray) -> list[Candidate]:
    unmatched = np.flatnonzero(found.argmax(axis=1) == found.shape[1] - 1)
    if len(unmatched) < MIN_UNMATCHED:
        return []
    parts, contexts = model.parts, word.contexts[unmatched]
    centres = clusters_of(word.given.id, contexts, model.backend).directions()
    centres = (
        _merged(centres, parts.constants.normal) if len(centres) else contexts.mean(axis=0)[None]
    )
    agreement = contexts @ unit(centres).T
    labels = agreement.argmax(axis=1)
    sizes = np.bincount(labels, minlength=len(centres))
    own = np.full(len(centres), word.given.id, np.int32)
    meanings = centres @ parts.space.readout
    neighbors = describing_words(parts, model.backend, meanings, own, NEIGHBORS)
    return [
        Candidate(
            float(sizes[label] / len(found)),
            [parts.vocabulary.words[neighbor] for neighbor in neighbors[label]],
            [
                passage_of(word.excerpts[i], float(found[i, -1]))
                for i in unmatched[np.argsort(-agreement[:, label] * (labels == label))[:2]]
            ],
        )
        for label in np.argsort(-sizes, kind="stable")
        if sizes[label] >= MIN_UNMATCHED
    ]


def _merged(directions: np.ndarray, similarity: float) -> np.ndarray:
    """The sums of the directions that would be one sense."""
    exists = np.ones((1, len(directions)), bool)
    (parents,), (cosines,) = trees.join((directions @ directions.T)[None], exists)
    first = trees.branches(parents, cosines, np.array([0, len(parents)]), similarity)
    return (first == np.unique(first)[:, None]).astype(np.float32) @ directions
