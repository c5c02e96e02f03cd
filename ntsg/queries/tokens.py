"""Every token of a text, with its topic and its sense."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ntsg.arrays import Ids, Offsets, blocks
from ntsg.backends import Backend
from ntsg.backends.interner import count_lines
from ntsg.backends.objects import records, stretches
from ntsg.corpus import Encoder
from ntsg.corpus.encoder import Encoded
from ntsg.corpus.targets import Targets
from ntsg.parts import Parts
from ntsg.text import Text

TEXTS_AT_ONCE = 1 << 12  # at most; a batch looks up each of its distinct words only once
TARGETS_AT_ONCE = 1 << 16  # some tens of milliseconds of work, so that Ctrl-C is noticed soon


class Token(NamedTuple):
    """A word of a text, with its offsets, its topic and its sense.

    Attributes:
        text: The word as it stands in the text.
        start, end: Its offsets in characters or, in a list of tokens, its places.
        topic: Its topic. It is None for an unknown word, and in a model without topics.
        sense: Its index in `model.senses(word)`, or None for "none of these" and an unknown word.

    Example:
        >>> text, start, end, topic, sense = model.tag("Water from the bank")[-1]
    """

    text: str
    start: int
    end: int
    topic: int | None
    sense: int | None

    @property
    def name(self) -> str | None:
        """The name of its sense, if a user has given one."""
        return None


class _NamedToken(Token):
    """A token whose sense has a name. It is a subclass so that all tokens unpack as five values."""

    name: str | None = None

    def __repr__(self) -> str:
        return f"Token({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"

    def _asdict(self) -> dict[str, Any]:
        return super()._asdict() | {"name": self.name}


class Labels(NamedTuple):
    """The tokens of some texts, end to end."""

    starts: Offsets  # (texts + 1,)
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
        return stretches(texts, self.starts, self.spans)


def label_texts(parts: Parts, backend: Backend, texts: Sequence[Text]) -> Labels:
    (ids, marks, starts), spans = _located(Encoder(parts.tokenizer, parts.vocabulary), texts)
    at = np.flatnonzero(parts.needs_context.take(ids))
    ambiguous = Targets.in_texts(ids, marks, starts, at)
    senses = np.zeros(len(ids), np.int32)
    for block in blocks(len(at), TARGETS_AT_ONCE):
        senses[at[block]] = parts.inventory.likeliest(backend, parts.space, ambiguous.take(block))
    topics = parts.topics.tags(backend, ids, starts) if parts.topics else -1
    # An unknown word's id of -1 has every bit set, and so makes its labels -1 too.
    labels, unknown = np.empty((len(ids), 2), np.int32), np.minimum(ids, 0)
    np.bitwise_or(topics, unknown, out=labels[:, 0])
    np.bitwise_or(senses, unknown, out=labels[:, 1])
    return Labels(starts, ids, np.ascontiguousarray(spans, np.int64), labels)


def _located(encoder: Encoder, texts: Sequence[Any]) -> tuple[Encoded, Offsets]:
    """`Encoder.locate`, without a step in Python for each text if all are plain lines."""
    try:
        lines = b"\n".join([*map(str.encode, texts), b""])
    except (TypeError, UnicodeEncodeError):  # for a list of tokens, or a lone surrogate
        return encoder.locate(texts)
    is_plain = texts and count_lines(lines) == len(texts)
    return encoder.locate_in_lines(lines) if is_plain else encoder.locate(texts)


def as_columns(batches: list[Labels]) -> dict[str, np.ndarray]:
    """The tokens of all the batches, as `Model.tag_arrays` describes them."""

    def joined(parts: list[np.ndarray], dtype: type) -> np.ndarray:
        return np.concatenate([np.empty(0, dtype), *parts])

    lengths = joined([np.diff(batch.starts) for batch in batches], np.int64)
    return {
        "text": np.arange(len(lengths), dtype=np.int64).repeat(lengths),
        "start": joined([batch.spans[:, 0] for batch in batches], np.int64),
        "end": joined([batch.spans[:, 1] for batch in batches], np.int64),
        "word": joined([batch.ids for batch in batches], np.int32),
        "topic": joined([batch.labels[:, 0] for batch in batches], np.int32),
        "sense": joined([batch.labels[:, 1] for batch in batches], np.int32),
    }


def tag_texts(parts: Parts, backend: Backend, texts: Sequence[Text]) -> Iterator[list[Token]]:
    """The tagging is done at once, but a text's `Token`s are made only when they are asked for.
    In a stream they then reuse the memory of the previous text's, which is much quicker."""
    found = label_texts(parts, backend, texts)
    tagged = records(Token, texts, found.starts, found.spans, found.labels)
    return _named(tagged, found.starts, names) if (names := dict(found.names(parts))) else tagged


def _named(
    tagged: Iterator[list[Token]], starts: Offsets, names: dict[int, str]
) -> Iterator[list[Token]]:
    places = deque(names)
    for tokens, first in zip(tagged, starts.tolist(), strict=False):
        while places and places[0] < first + len(tokens):
            place = places.popleft()
            tokens[place - first] = token = tuple.__new__(_NamedToken, tokens[place - first])
            token.name = names[place]
        yield tokens
