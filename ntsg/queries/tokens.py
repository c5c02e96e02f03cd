"""Every token of a text, with its topic and its sense."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ntsg.arrays import Ids, Offsets, blocks
from ntsg.backends import Backend
from ntsg.backends.objects import records, stretches
from ntsg.context.places import Places
from ntsg.corpus import Encoder
from ntsg.parts import Parts
from ntsg.queries.lookup import Text

PLACES_AT_ONCE = 1 << 15  # fewer would stay in cache, but wait for the GIL more often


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


class Labels(NamedTuple):
    """The tokens of some texts, end to end."""

    starts: list[int]  # (texts + 1,)
    ids: Ids
    spans: Offsets  # (tokens, 2)
    labels: Ids  # (tokens, 2): the topic and the sense, or -1

    def names(self, parts: Parts) -> Iterator[tuple[int, str]]:
        """The places of the tokens whose senses have names, and those names."""
        senses, inventory = self.labels[:, 1], parts.inventory
        if inventory.names:
            at = np.flatnonzero(np.isin(self.ids, inventory.defined) & (senses >= 0))
            for place, word, sense in np.c_[at, self.ids[at], senses[at]].tolist():
                yield place, inventory.names[word][sense]

    def forms(self, texts: Sequence[Text]) -> list[str]:
        """Each token as it stands in its text."""
        forms = []
        for text, (first, last) in zip(texts, pairwise(self.starts), strict=True):
            forms += stretches(text, self.spans[first:last])
        return forms


def label_texts(parts: Parts, backend: Backend, texts: Sequence[Text]) -> Labels:
    (ids, marks, starts), spans = Encoder(parts.tokenizer, parts.vocabulary).locate(texts)
    labels, inventory = np.zeros((len(ids), 2), np.int32), parts.inventory
    labels[:, 0] = parts.topics.tags(backend, ids, starts) if parts.topics else -1
    if len(inventory.senses):
        every = Places.of_all(ids, marks, starts)
        for block in blocks(len(ids), PLACES_AT_ONCE):
            contexts = parts.space.encode(backend, every.take(block))
            labels[block, 1] = inventory.likeliest(backend, ids[block], contexts)
    labels[ids < 0] = -1
    return Labels(starts.tolist(), ids, np.ascontiguousarray(spans, np.int64), labels)


def tag_texts(parts: Parts, backend: Backend, texts: Sequence[Text]) -> list[list[Token]]:
    found = label_texts(parts, backend, texts)
    tokens = records(Token, found.forms(texts), found.spans, found.labels)
    for place, name in found.names(parts):
        tokens[place] = token = tuple.__new__(_NamedToken, tokens[place])
        token.name = name
    return [tokens[first:last] for first, last in pairwise(found.starts)]
