"""A word's senses, described for a reader."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, offsets_of, ragged_places, unit
from ntsg.backends import Backend
from ntsg.parts import Parts
from ntsg.queries.neighbors import describing_words
from ntsg.senses.prototypes import GRANULARITIES, TOPICS_PER_SENSE


class _SenseTuple(NamedTuple):
    id: int
    share: float
    neighbors: list[str]
    topics: list[int]


class Sense(_SenseTuple):
    """One of a word's senses. It unpacks as (id, share, neighbors, topics).

    Attributes:
        id: Its place in the word's list or, for a sub-sense, in its parent's.
        share: The share of the word's occurrences that have this sense.
        neighbors: Words that are similar to the word in this sense.
        topics: The topics in which it mostly occurs, commonest first.
        name: What a user has called it, or None.
        examined: False if the word was too rare to examine, and so may have other senses.
        is_name: Whether it is mostly a proper name.
        subsenses: Its finer branches, commonest first. The list is empty if it has none.
        parents: The ids of the senses above a sub-sense, from the top.
        group: Senses with the same group are branches of one coarse sense. Often they are one
            meaning under several subjects.

    Example:
        >>> model.senses("bank")[0].neighbors
        >>> [(branch.label, branch.share) for branch in model.senses("war")[0].subsenses]
    """

    # These defaults also serve a sense that an earlier release has pickled.
    name: str | None = None
    examined: bool = True
    is_name: bool = False
    subsenses: Sequence["Sense"] = ()
    parents: tuple[int, ...] = ()
    group: int = 0

    def __new__(
        cls,
        id: int,
        share: float,
        neighbors: list[str],
        topics: list[int],
        name: str | None = None,
        examined: bool = True,
        is_name: bool = False,
        subsenses: Sequence["Sense"] = (),
        parents: tuple[int, ...] = (),
        group: int = 0,
    ) -> Self:
        sense = super().__new__(cls, id, share, neighbors, topics)
        sense.name, sense.examined, sense.is_name = name, examined, is_name
        sense.subsenses, sense.parents, sense.group = list(subsenses), parents, group
        return sense

    @property
    def label(self) -> str:
        """Its name if it has one, else its number: "2", or "2.1" for a sub-sense."""
        return ".".join(map(str, (*self.parents, self.id))) if self.name is None else self.name

    @property
    def title(self) -> str:
        """Its name if it has one, else "sense" and its number."""
        return f"sense {self.label}" if self.name is None else self.name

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
    """Each word's senses, with their sub-senses."""
    inventory = parts.inventory
    top = _describe(parts, backend, words, words, static, topn)
    finer = GRANULARITIES[GRANULARITIES.index(inventory.granularity) + 1 :]
    # Only found senses have branches, and only if they have several prototypes.
    has_branches = np.diff(inventory.ranges(words))[:, 0] > inventory.sense_counts[words]
    chosen = np.flatnonzero(has_branches & ~np.isin(words, inventory.defined))
    if not (inventory.has_trees and finer and len(chosen)):
        return [[each.sense for each in senses] for senses in top]

    subset, keys = inventory.subset(words[chosen]), np.arange(len(chosen), dtype=np.int32)
    levels: list[list[list[_Described]]] = [[senses] for senses in top]
    for granularity in finer:
        recut = replace(parts, inventory=subset.cut(granularity))
        found = _describe(recut, backend, words[chosen], keys, static[chosen], topn)
        for place, senses in zip(chosen.tolist(), found, strict=True):
            levels[place].append(senses)
    return [[_with_subsenses(each, lower) for each in senses] for senses, *lower in levels]


class _Described(NamedTuple):
    sense: Sense
    members: frozenset[int]  # its prototypes, as their places among the word's


def _with_subsenses(parent: _Described, levels: list[list[_Described]]) -> Sense:
    """`levels` has the word's senses at each finer granularity. The sub-senses come from the first
    of those at which the parent divides."""
    for depth, level in enumerate(levels):
        children = [child for child in level if child.members <= parent.members]
        if len(children) > 1:
            children.sort(key=lambda child: -child.sense.share)
            parents = (*parent.sense.parents, parent.sense.id)
            numbered = [
                child._replace(sense=child.sense._replace(id=number, parents=parents))
                for number, child in enumerate(children)
            ]
            subsenses = [_with_subsenses(child, levels[depth + 1 :]) for child in numbered]
            return parent.sense._replace(subsenses=subsenses)
    return parent.sense


def _describe(
    parts: Parts, backend: Backend, words: Ids, keys: Ids, static: Floats, topn: int
) -> list[list[_Described]]:
    """The senses at one granularity. `keys` are the words' ids in the inventory."""
    inventory, spellings = parts.inventory, parts.vocabulary.words
    listing = list_senses(parts, backend, keys, static)
    neighbors = _neighbors(parts, backend, words, listing, topn)
    capital_shares = np.vecdot(inventory.prototypes.capital_shares[listing.rows], listing.weights)
    is_name = (capital_shares > parts.constants.name_share) & inventory.capitals_mark_names
    first_rows = inventory.ranges(keys)[:, 0]

    def described(sense: int, number: int, is_only: bool) -> _Described:
        owner, is_member = listing.owners[sense], listing.weights[sense] > 0
        rows, weights = listing.rows[sense, is_member], listing.weights[sense, is_member]
        names = inventory.names.get(int(keys[owner]))
        is_found = len(rows) > 0 and not names
        found = Sense(
            number,
            float(listing.shares[sense]),
            [spellings[neighbor] for neighbor in neighbors[sense]],
            _sense_topics(parts, int(words[owner]), rows, weights * (not is_only)),
            name=names[number] if names else None,
            examined=len(rows) > 0,
            is_name=bool(is_name[sense]),
            group=int(inventory.prototypes.cuts[rows[0], 0]) if is_found else number,
        )
        return _Described(found, frozenset((rows - first_rows[owner]).tolist()))

    return [
        [described(sense, sense - first, last - first == 1) for sense in range(first, last)]
        for first, last in pairwise(listing.starts.tolist())
    ]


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
