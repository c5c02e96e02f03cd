"""Words at given places in their contexts, and the questions that sets ask about them."""

from collections.abc import Callable, Iterable
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from ntsg.evaluation.measures import cosines
from ntsg.evaluation.protocol import ContextualVectors, WordVectors
from ntsg.text import Span

Occurrence = tuple[str, str, Span]  # word, context, span


class Occurrences(NamedTuple):
    """Parallel lists, in the order of a batch query's arguments."""

    words: list[str]
    contexts: list[str]
    spans: list[Span]

    @classmethod
    def of(cls, rows: Iterable[Occurrence]) -> Self:
        words, contexts, spans = zip(*rows, strict=True)
        return cls(list(words), list(contexts), list(spans))

    def where(self, keep: np.ndarray) -> "Occurrences":
        return Occurrences.of(compress(zip(*self, strict=True), keep))


Similarity = Callable[[ContextualVectors, Occurrences, Occurrences], np.ndarray]


def occurrence_between(left: str, word: str, right: str) -> Occurrence:
    """A word set between two pieces of text."""
    return word, left + word + right, (len(left), len(left) + len(word))


def in_known_case(model: WordVectors, *lists: list[str]) -> list[list[str]]:
    """Each list, with the model's commonest capitalization for a word that it lacks as given."""
    exact = set(model.words)
    commonest = {word.lower(): word for word in reversed(model.words)}

    def matched(word: str) -> str:
        return word if word in exact else commonest.get(word.lower(), word)

    return [[matched(word) for word in words] for words in lists]


def known_pairs(model: WordVectors, first: list[str], second: list[str]) -> np.ndarray:
    return np.array([model.knows(a) and model.knows(b) for a, b in zip(first, second, strict=True)])


def contextual_cosines(
    model: ContextualVectors, first: Occurrences, second: Occurrences
) -> np.ndarray:
    return cosines(model.vector_batch(*first), model.vector_batch(*second))


def pair_similarities(
    model: ContextualVectors,
    first: Occurrences,
    second: Occurrences,
    similarity: Similarity = contextual_cosines,
    unknown: float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's similarity, and whether both its words are known. Other pairs get `unknown`."""
    firsts, seconds = in_known_case(model, first.words, second.words)
    first, second = first._replace(words=firsts), second._replace(words=seconds)
    known = known_pairs(model, firsts, seconds)
    similarities = np.full(len(known), unknown)
    if known.any():
        similarities[known] = similarity(model, first.where(known), second.where(known))
    return similarities, known
