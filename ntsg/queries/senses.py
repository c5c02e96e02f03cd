"""A word's senses, described for a reader."""

from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, offsets_of, ragged_places, unit
from ntsg.backends import Backend
from ntsg.parts import Parts
from ntsg.queries.neighbors import NONE_BARRED, nearest, search_limits
from ntsg.senses.inventory import Mixture
from ntsg.senses.prototypes import MOST_TOPICS


class _SenseTuple(NamedTuple):
    id: int
    share: float
    neighbors: list[str]
    topics: list[int]


class Sense(_SenseTuple):
    """One of a word's senses. It unpacks as (id, share, neighbors, topics).

    Attributes:
        id: Its place in the word's list.
        share: Of the word's occurrences.
        neighbors: Words like it, drawn from each of its kinds of context in turn.
        topics: Those in which it mostly occurs, commonest first.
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

    def __repr__(self) -> str:
        return f"Sense({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"


class Listing(NamedTuple):
    """The senses of several words, end to end."""

    starts: Offsets  # (words + 1,)
    owners: Offsets  # (senses,)
    shares: Floats
    members: Mixture  # each sense's prototypes, commonest first, with their shares of it
    vectors: Floats  # at length one


def list_senses(parts: Parts, backend: Backend, words: Ids, static: Floats) -> Listing:
    inventory = parts.inventory
    usual = inventory.usual(words)
    shares, counts = inventory.by_sense(usual)
    starts, (owners, numbers) = offsets_of(counts), ragged_places(counts)
    shares = shares[owners, numbers]

    sense = starts[usual.owners] + inventory.senses[usual.rows]
    order = np.lexsort((-usual.weights, sense))
    sense, sizes = sense[order], np.bincount(sense, minlength=len(owners))
    weights = usual.weights[order] / shares[sense]
    members = Mixture(offsets_of(sizes), sense, usual.rows[order], weights)
    units = unit(static)[owners]
    vectors = unit(inventory.meanings(backend, parts.space, words[owners], units, members))
    return Listing(starts, owners, shares.clip(max=1), members, vectors)


def describe_senses(
    parts: Parts, backend: Backend, words: Ids, static: Floats, topn: int
) -> list[list[Sense]]:
    listing = list_senses(parts, backend, words, static)
    neighbors = _neighbors(parts, backend, words, listing, topn)
    members, names = listing.members, parts.vocabulary.words

    def described(sense: int, first: int, last: int) -> Sense:
        word, own = int(words[listing.owners[sense]]), slice(*members.starts[sense : sense + 2])
        rows, weights = members.rows[own], members.weights[own]
        return Sense(
            sense - first,
            float(listing.shares[sense]),
            [names[neighbor] for neighbor in neighbors[sense]],
            _main_topics(parts, word, rows, weights * (last - first > 1)),
            parts.inventory.names[word][sense - first] if word in parts.inventory.names else None,
            examined=len(rows) > 0,
        )

    bounds = pairwise(listing.starts.tolist())
    return [[described(i, first, last) for i in range(first, last)] for first, last in bounds]


def _neighbors(
    parts: Parts, backend: Backend, words: Ids, listing: Listing, topn: int
) -> list[list[int]]:
    """The nearest words to a sense's mean would all come from its tightest kind of context. So each
    of its main prototypes names its own, and they take turns in proportion to their shares."""
    members = listing.members
    sizes = np.diff(members.starts)
    senses, ranks = ragged_places(sizes.clip(1, parts.constants.describing_prototypes))
    own, queries = words[listing.owners[senses]], listing.vectors[senses]
    weights = np.ones(len(senses), np.float32)
    if len(several := np.flatnonzero(sizes[senses] > 1)):
        chosen, each = members.starts[senses[several]] + ranks[several], np.arange(len(several) + 1)
        alone = Mixture(each, each[:-1], members.rows[chosen], weights[several])
        queries[several] += unit(
            parts.inventory.mean_contexts(backend, alone) @ parts.space.readout
        )
        weights[several] = members.weights[chosen] + 1e-6

    counts, searched = parts.vocabulary.counts, parts.constants.searched_words
    common = np.count_nonzero(counts[:searched] >= parts.constants.least_neighbor_count)
    among = search_limits(
        own, searched if common == len(counts) else max(int(common), searched // 10)
    )
    numerals = NONE_BARRED if parts.constants.numeral_neighbors else parts.vocabulary.numerals
    scope = own[:, None].tolist(), among, numerals, ~np.isin(own, numerals, kind="table")
    found = nearest(parts.words, backend, queries, topn, *scope)
    bids: list[list[tuple[float, int]]] = [[] for _ in sizes]
    for sense, weight, pairs in zip(senses.tolist(), weights.tolist(), found, strict=True):
        bids[sense] += [((rank + 0.5) / weight, word) for rank, (word, _) in enumerate(pairs)]
    return [list(dict.fromkeys(word for _, word in sorted(offers)))[:topn] for offers in bids]


def _main_topics(parts: Parts, word: int, rows: Ids, weights: Floats) -> list[int]:
    """Those of the prototypes or, if they have none or weigh nothing, those of the whole word."""
    if not parts.topics or word < 0:
        return []
    prototypes = parts.inventory.prototypes
    by_prototype = prototypes.topic_shares[rows] * weights[:, None]
    shares = np.bincount(prototypes.topics[rows].ravel(), by_prototype.ravel())
    if not shares.any():
        shares = parts.topics.posteriors(np.array([word]), parts.topics.shares[None])[0]
    best = np.argsort(-shares, kind="stable")[:MOST_TOPICS]
    return best[
        shares[best] >= min(parts.constants.least_sense_topic_share, shares[best[0]])
    ].tolist()
