"""Every token of a text, with its topic and its sense."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from ntsg.backends import Backend
from ntsg.context.places import Places
from ntsg.corpus import Encoded, Encoder
from ntsg.parts import Parts
from ntsg.queries.contextual import InContext
from ntsg.queries.lookup import Text
from ntsg.senses.inventory import NONE, with_none

PLACES_AT_ONCE = 2048  # so that their contexts stay in cache


class Token(NamedTuple):
    """A word of a text, with its offsets, its topic and its sense.

    Example:
        >>> text, start, end, topic, sense = model.tag("Water from the bank")[-1]
    """

    text: str  # as it stands in the text
    start: int  # character offsets, or places in a list of tokens
    end: int
    topic: int | None  # None for an unknown word, and in a model without topics
    sense: int | None  # a place in `senses(word)`; None for "none of these" and an unknown word

    @property
    def name(self) -> str | None:
        """The name of its sense, if a user has given one."""
        return None


class _NamedToken(Token):
    name: str | None = None

    def _asdict(self) -> dict[str, Any]:
        return super()._asdict() | {"name": self.name}


def tag_texts(parts: Parts, backend: Backend, texts: Sequence[Text]) -> list[list[Token]]:
    encoded, spans = Encoder(parts.tokenizer, parts.vocabulary).locate(texts)
    ids, _, starts = encoded
    ranges = parts.inventory.ranges(ids)
    numbers = _likeliest_senses(parts, backend, encoded, np.flatnonzero(np.diff(ranges)))
    senses = numbers.astype(object)
    topics = np.full(len(ids), None)
    if parts.topics:
        topics[:] = parts.topics.tags(backend, ids, starts)
    topics[ids < 0] = senses[(ids < 0) | (numbers == NONE)] = None
    tagged = []
    for text, (first, last) in zip(texts, pairwise(starts.tolist()), strict=True):
        begins, ends = spans[first:last].T.tolist()
        stretches: Iterator[Any] = map(text.__getitem__, map(slice, begins, ends))
        forms = stretches if isinstance(text, str) else map(" ".join, stretches)
        fields = zip(forms, begins, ends, topics[first:last], senses[first:last], strict=True)
        tagged.append(list(map(tuple.__new__, repeat(Token), fields)))  # Token(*f), but in C
    if names := parts.inventory.names:
        is_defined = ranges[:, 1] > parts.inventory.starts[-1]  # their rows follow the trees'
        at = np.flatnonzero(is_defined & (numbers != NONE))
        owners = np.searchsorted(starts, at, "right") - 1
        for owner, place, word, sense in np.c_[
            owners, at - starts[owners], ids[at], numbers[at]
        ].tolist():
            tagged[owner][place] = token = tuple.__new__(_NamedToken, tagged[owner][place])
            token.name = names[word][sense]
    return tagged


def _likeliest_senses(
    parts: Parts, backend: Backend, encoded: Encoded, examined: np.ndarray
) -> np.ndarray:
    ids, marks, starts = encoded
    senses = np.zeros(len(ids), np.int8)
    for begin in range(0, len(examined), PLACES_AT_ONCE):
        at = examined[begin : begin + PLACES_AT_ONCE]
        mixture = InContext(parts, backend, Places.within(ids, marks, starts, at)).mixture
        probabilities, counts = parts.inventory.by_sense(mixture)
        likeliest = with_none(probabilities).argmax(axis=1)
        senses[at] = np.where(likeliest < counts, likeliest, NONE)
    return senses
