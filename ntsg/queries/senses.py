"""A word's senses, described for a reader."""

from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, offsets_of, ragged_places, unit
from ntsg.backends import Backend
from ntsg.parts import Parts
from ntsg.queries.neighbors import describing_words
from ntsg.senses.prototypes import TOPICS_PER_SENSE


class _SenseTuple(NamedTuple):
    id: int
    share: float
    neighbors: list[str]
    topics: list[int]


class Sense(_SenseTuple):
    """One of a word's senses. It unpacks as (id, share, neighbors, topics).

    Attributes:
        id: Its place in the word's list.
        share: The share of the word's occurrences that have this sense.
        neighbors: Words that are similar to the word in this sense.
        topics: The topics in which it mostly occurs, commonest first.
        name: What a user has called it, or None.
        examined: False if the word was too rare to examine, and so may have other senses.

    Example:
        >>> model.senses("bank")[0].neighbors
    """

    name: str | None
    examined: bool

    def __new__(
        cls,
        id: int,
        share: float,
        neighbors: list[str],
        topics: list[int],
        name: str | None = None,
        examined: bool = True,
    ) -> Self:
        sense = super().__new__(cls, id, share, neighbors, topics)
        sense.name, sense.examined = name, examined
        return sense

    @property
    def label(self) -> str:
        """Its name if it has one, else its number."""
        return str(self.id) if self.name is None else self.name

    @property
    def title(self) -> str:
        """Its name if it has one, else "sense" and its number."""
        return f"sense {self.id}" if self.name is None else self.name

    def _asdict(self) -> dict[str, Any]:
        return super()._asdict() | vars(self)

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**self._asdict() | changes)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Sense) and vars(self) != vars(other):
            return False
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return f"Sense({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"


class Listing(NamedTuple):
    """The senses of several words, end to end."""

    starts: Offsets  # (words + 1,)
    owners: Offsets  # (senses,): each sense's word, as its place among the words
    shares: Floats
    rows: Offsets  # (senses, most prototypes): the word's prototypes, this sense's commonest first
    weights: Floats  # the share of the sense that each of those has, or zero if it is another's
    vectors: Floats  # at length one


def list_senses(parts: Parts, backend: Backend, words: Ids, static: Floats) -> Listing:
    inventory = parts.inventory
    counts, (rows, senses) = inventory.sense_counts[words], inventory.members(words)
    owners, numbers = ragged_places(counts)
    weights = inventory.prototypes.shares[rows][owners] * (senses[owners] == numbers[:, None])
    shares = weights.sum(axis=1)
    shares[shares == 0] = 1  # the one sense of a word that was not examined
    weights /= shares[:, None]
    meanings, _ = inventory.meanings(backend, parts.space, words[owners], static[owners], weights)
    order = np.argsort(-weights, axis=1, kind="stable")
    members = rows[owners[:, None], order], weights[np.arange(len(order))[:, None], order]
    return Listing(offsets_of(counts), owners, shares.clip(max=1), *members, unit(meanings))


def describe_senses(
    parts: Parts, backend: Backend, words: Ids, static: Floats, topn: int
) -> list[list[Sense]]:
    listing = list_senses(parts, backend, words, static)
    neighbors = _neighbors(parts, backend, words, listing, topn)
    names = parts.vocabulary.words

    def described(sense: int, first: int, last: int) -> Sense:
        word, is_member = int(words[listing.owners[sense]]), listing.weights[sense] > 0
        rows, weights = listing.rows[sense, is_member], listing.weights[sense, is_member]
        return Sense(
            sense - first,
            float(listing.shares[sense]),
            [names[neighbor] for neighbor in neighbors[sense]],
            _sense_topics(parts, word, rows, weights * (last - first > 1)),
            parts.inventory.names[word][sense - first] if word in parts.inventory.names else None,
            examined=len(rows) > 0,
        )

    bounds = pairwise(listing.starts.tolist())
    return [[described(i, first, last) for i in range(first, last)] for first, last in bounds]


def _neighbors(
    parts: Parts, backend: Backend, words: Ids, listing: Listing, topn: int
) -> list[list[int]]:
    """The ids of each sense's neighbours.

    The words nearest to a sense's mean would all come from its tightest prototype. So each of its
    main prototypes has its own search, and their results are interleaved in proportion to their
    shares, as seats are by the Sainte-Laguë method.
    """
    sizes = np.count_nonzero(listing.weights, axis=1)
    senses, ranks = ragged_places(sizes.clip(1, parts.constants.describing_prototypes))
    own, queries = words[listing.owners[senses]], listing.vectors[senses]
    weights = np.ones(len(senses), np.float32)
    if len(several := np.flatnonzero(sizes[senses] > 1)):
        chosen = senses[several], ranks[several]
        directions = parts.inventory.prototypes.codes[listing.rows[chosen]].astype(np.float32)
        queries[several] += unit(directions @ parts.space.readout)
        weights[several] = listing.weights[chosen] + 1e-6

    found = describing_words(parts, backend, queries, own, topn)
    ranked: list[list[tuple[float, int]]] = [[] for _ in sizes]
    for sense, weight, nearest in zip(senses.tolist(), weights.tolist(), found, strict=True):
        ranked[sense] += [((rank + 0.5) / weight, word) for rank, word in enumerate(nearest)]
    return [
        list(dict.fromkeys(word for _, word in sorted(candidates)))[:topn] for candidates in ranked
    ]


def _sense_topics(parts: Parts, word: int, rows: Offsets, weights: Floats) -> list[int]:
    """The commonest topics of these prototypes. If they record none, or their weights are all zero,
    those of the whole word."""
    if not parts.topics or word < 0:
        return []
    prototypes = parts.inventory.prototypes
    by_prototype = prototypes.topic_shares[rows] * weights[:, None]
    shares = np.bincount(prototypes.topics[rows].ravel(), by_prototype.ravel())
    if not shares.any():
        shares = parts.topics.posteriors(np.array([word]), parts.topics.shares[None])[0]
    best = np.argsort(-shares, kind="stable")[:TOPICS_PER_SENSE]
    return best[
        shares[best] >= min(parts.constants.min_sense_topic_share, shares[best[0]])
    ].tolist()
