"""A word's senses, described for a reader."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, offsets_of, ragged_places, unit
from ntsg.backends import Backend
from ntsg.parts import Parts
from ntsg.queries.neighbors import nearest, search_limits

MOST_TOPICS, LEAST_TOPIC_SHARE = 5, 0.1


class Sense(NamedTuple):
    """One of a word's senses: its place in the word's list, its share, neighbours and topics.

    Example:
        >>> model.senses("bank")[0].neighbors
    """

    id: int  # its place in the word's list
    share: float  # of the word's occurrences
    neighbors: list[str]  # nearest first
    topics: list[int]  # those in which it mostly occurs, commonest first


def sense_vectors(parts: Parts, words: Ids, static: Floats) -> tuple[Floats, Offsets, Offsets]:
    """The unit vectors of the words' senses, their rows in the inventory (-1 for a word's only
    sense), and where each word's begin."""
    first, count = parts.inventory.rows(words)
    word, sense = ragged_places(count.clip(min=1))
    rows = np.where(count[word], first[word] + sense, -1)
    vectors = unit(static)[word]
    vectors[rows >= 0] += parts.inventory.shifts[rows[rows >= 0]]
    return unit(vectors), rows, offsets_of(count.clip(min=1))


def describe_senses(
    parts: Parts, backend: Backend, words: Ids, static: Floats, topn: int
) -> list[list[Sense]]:
    vectors, rows, starts = sense_vectors(parts, words, static)
    owners = np.repeat(words, np.diff(starts))
    among = search_limits(owners, parts.constants.searched_words)
    found = nearest(parts.words, backend, vectors, topn, owners[:, None].tolist(), among)
    names = parts.vocabulary.words
    return [
        [
            Sense(
                i - begin,
                float(parts.inventory.shares[rows[i]]) if rows[i] >= 0 else 1.0,
                [names[neighbor] for neighbor, _ in found[i]],
                _main_topics(parts, owners[i], rows[i]),
            )
            for i in range(begin, end)
        ]
        for begin, end in pairwise(starts.tolist())
    ]


def _main_topics(parts: Parts, word: int, row: int) -> list[int]:
    if not parts.topics or word < 0:
        return []
    if row >= 0:
        weights = parts.inventory.topics[row]
    else:
        weights = parts.topics.posteriors(np.array([word]), parts.topics.shares[None])[0]
    best = np.argsort(-weights, kind="stable")[:MOST_TOPICS]
    return best[weights[best] >= min(LEAST_TOPIC_SHARE, weights[best[0]])].tolist()
