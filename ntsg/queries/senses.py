"""A word's senses, described for a reader."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from ntsg.arrays import Floats, Ids, Mask, Offsets, offsets_of, ragged_indices, unit
from ntsg.backends import Backend
from ntsg.parts import Parts
from ntsg.queries.neighbors import describing_words
from ntsg.senses.inventory import Inventory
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
    """The share, the prototypes and the vector of each sense of these words."""
    inventory = parts.inventory
    counts, (rows, senses) = inventory.sense_counts[words], inventory.members(words)
    owners, numbers = ragged_indices(counts)
    weights = inventory.prototypes.shares[rows][owners] * (senses[owners] == numbers[:, None])
    shares = weights.sum(axis=1)
    shares[shares == 0] = 1  # the one sense of a word that was not examined
    weights /= shares[:, None]
    meanings, _ = inventory.meanings(backend, parts.space, words[owners], static[owners], weights)
    order = np.argsort(-weights, axis=1, kind="stable")
    members = rows[owners[:, None], order], weights[np.arange(len(order))[:, None], order]
    return Listing(offsets_of(counts), owners, shares.clip(max=1), *members, unit(meanings))


class Branch(NamedTuple):
    """A found sense or sub-sense."""

    granularity: str  # the one at which it is a sense of its own
    number: int  # as such a sense
    members: Mask  # over the word's found prototypes
    children: list[str]  # their labels


def branches(inventory: Inventory, word: int) -> dict[str, Branch]:
    """A word's found senses and all their sub-senses, by their labels, such as "0" and "0.1".

    A sense's sub-senses come from the first finer granularity at which it divides.
    """
    found, tree = inventory.entry(word, found=True), {}
    cuts, shares = found.prototypes.cuts, found.prototypes.shares

    def add(label: str, level: int, number: int) -> None:
        members = cuts[:, level] == number
        tree[label] = branch = Branch(GRANULARITIES[level], number, members, [])
        for finer in range(level + 1, len(GRANULARITIES) if inventory.has_trees else 0):
            if len(numbers := set(cuts[members, finer].tolist())) > 1:
                sizes = np.bincount(cuts[:, finer], shares).tolist()
                for place, child in enumerate(sorted(numbers, key=lambda n: (-sizes[n], n))):
                    branch.children.append(f"{label}.{place}")
                    add(branch.children[-1], finer, child)
                break

    for number in range(found.senses.max(initial=-1) + 1):
        add(str(number), GRANULARITIES.index(inventory.granularity), number)
    return tree


def in_groups(senses: Iterable[Sense]) -> list[list[Sense]]:
    """The senses of each `group`, in the order of the groups' first senses."""
    groups: dict[int, list[Sense]] = {}
    for sense in senses:
        groups.setdefault(sense.group, []).append(sense)
    return list(groups.values())


def descendants(sense: Sense) -> Iterator[Sense]:
    """Its sub-senses, each followed by its own."""
    for subsense in sense.subsenses:
        yield subsense
        yield from descendants(subsense)


def describe_senses(
    parts: Parts, backend: Backend, words: Ids, static: Floats, topn: int
) -> list[list[Sense]]:
    """Each word's senses, with their sub-senses."""
    inventory = parts.inventory
    described = _describe(parts, backend, words, words, static, topn)
    finer = GRANULARITIES[GRANULARITIES.index(inventory.granularity) + 1 :]
    # Only found senses have branches, and only if they have several prototypes.
    has_branches = np.diff(inventory.ranges(words))[:, 0] > inventory.sense_counts[words]
    chosen = np.flatnonzero(has_branches & ~np.isin(words, inventory.defined))
    if not (inventory.has_trees and finer and len(chosen)):
        return described

    subset, keys = inventory.subset(words[chosen]), np.arange(len(chosen), dtype=np.int32)
    levels = {}
    for granularity in finer:
        recut = replace(parts, inventory=subset.cut(granularity))
        levels[granularity] = _describe(recut, backend, words[chosen], keys, static[chosen], topn)
    for key, place in enumerate(chosen.tolist()):
        tree, own = branches(subset, key), {name: level[key] for name, level in levels.items()}
        described[place] = [_with_subsenses(sense, tree, own) for sense in described[place]]
    return described


def _with_subsenses(sense: Sense, tree: dict[str, Branch], levels: dict[str, list[Sense]]) -> Sense:
    """`levels` has the word's senses at each finer granularity."""
    subsenses, parents = [], (*sense.parents, sense.id)
    for place, label in enumerate(tree[sense.label].children):
        child = levels[tree[label].granularity][tree[label].number]
        subsenses.append(_with_subsenses(child._replace(id=place, parents=parents), tree, levels))
    return sense._replace(subsenses=subsenses) if subsenses else sense


def _describe(
    parts: Parts, backend: Backend, words: Ids, keys: Ids, static: Floats, topn: int
) -> list[list[Sense]]:
    """The senses at one granularity. `keys` are the words' ids in the inventory."""
    inventory, spellings = parts.inventory, parts.vocabulary.words
    listing = list_senses(parts, backend, keys, static)
    neighbors = _neighbors(parts, backend, words, listing, topn)
    capital_shares = np.vecdot(inventory.prototypes.capital_shares[listing.rows], listing.weights)
    is_name = (capital_shares > parts.constants.name_share) & inventory.capitals_mark_names

    def described(sense: int, number: int, is_only: bool) -> Sense:
        owner, is_member = listing.owners[sense], listing.weights[sense] > 0
        rows, weights = listing.rows[sense, is_member], listing.weights[sense, is_member]
        names = inventory.names.get(int(keys[owner]))
        is_found = len(rows) > 0 and not names
        topic_weights = weights * (not is_only)  # a word's only sense gets the word's own topics
        return Sense(
            number,
            float(listing.shares[sense]),
            [spellings[neighbor] for neighbor in neighbors[sense]],
            _sense_topics(parts, int(words[owner]), rows, topic_weights),
            name=names[number] if names else None,
            examined=len(rows) > 0,
            is_name=bool(is_name[sense]),
            group=int(inventory.prototypes.cuts[rows[0], 0]) if is_found else number,
        )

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
    senses, ranks = ragged_indices(sizes.clip(1, parts.constants.describing_prototypes))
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
