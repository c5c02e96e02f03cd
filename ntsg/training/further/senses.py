"""Adding the senses that a new text shows to those that a model has, which keep their numbers."""

from dataclasses import replace
from itertools import count, islice

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, quantized, ragged_places, unit
from ntsg.backends import Backend
from ntsg.context.space import ContextSpace
from ntsg.definitions.prototypes import USUAL_LENGTH
from ntsg.senses.induction import SAME_PROTOTYPE
from ntsg.senses.inventory import UNMATCHED, Entry, Inventory
from ntsg.senses.prototypes import GRANULARITIES, Prototypes

MAX_PROTOTYPES = 100  # a word with as many takes no more, so that its senses' numbers fit a byte


def grafted(
    old: Inventory,
    ids: Ids,
    new: Inventory,
    new_shares: Floats,
    space: ContextSpace,
    backend: Backend,
) -> Inventory:
    """`ids` are the old words' among the new. `new_shares` is the new text's part of each word.

    A new branch of a word's tree joins the old sense that one of its prototypes resembles, or else
    becomes a sense of its own. A prototype that an old one all but equals only adds to its share.
    """
    found = old.prototypes.take(slice(old.starts[-1]))
    stock = Inventory.of(replace(found, words=ids[found.words]), space)
    scions, rows = new.prototypes, stock.prototypes
    hosts, cosines = _nearest(rows, stock.ranges(scions.words), scions, backend)
    is_known = (cosines >= SAME_PROTOTYPE) | (np.diff(stock.starts)[scions.words] >= MAX_PROTOTYPES)
    cosines[is_known] = 1

    weights = np.where(np.diff(stock.starts) > 0, new_shares, 1) * (np.diff(new.starts) > 0)
    shares, added = rows.shares * (1 - weights[rows.words]), scions.shares * weights[scions.words]
    np.add.at(shares, hosts[is_known], added[is_known])
    scions = replace(scions, shares=added, cuts=_cuts(stock, new, hosts, cosines)).take(~is_known)
    whole = Inventory.of(Prototypes.concatenate([replace(rows, shares=shares), scions]), space)

    defined = {}
    cut = GRANULARITIES.index(old.granularity)
    for word, names in old.names.items():
        id_, entry = int(ids[word]), old.entry(word)
        entry = entry._replace(
            prototypes=replace(entry.prototypes, words=entry.prototypes.words * 0 + id_)
        )
        numbers = stock.entry(id_).prototypes.cuts[:, cut]
        unheard = scions.take(
            (scions.words == id_) & (scions.cuts[:, cut] > numbers.max(initial=-1))
        )
        defined[id_] = _with_new_senses(names, entry, unheard, cut, space)
    return whole.cut(old.granularity).with_words(defined)


def carried(
    old: Inventory, old_space: ContextSpace, vectors: Floats, space: ContextSpace, backend: Backend
) -> Inventory:
    """An inventory in another space of contexts, by way of what each prototype means.

    `vectors` are its words', which both spaces read out.
    """
    words, rows = old.prototypes.words, np.arange(len(old.senses))
    meanings = np.empty((len(rows), vectors.shape[1]), np.float32)
    trees = replace(old, defined=old.defined[:0], defined_starts=old.defined_starts[:1])
    for inventory, own in ((trees, rows[: old.starts[-1]]), (old, rows[old.starts[-1] :])):
        places = own - inventory.ranges(words[own])[:, 0]
        alone = np.eye(places.max(initial=0) + 1, dtype=np.float32)[places]
        found = inventory.meanings(backend, old_space, words[own], vectors[words[own]], alone)
        meanings[own] = unit(found.meanings)
    covariance = np.linalg.pinv(space.whitening @ space.whitening.T, hermitian=True)
    codes, scales = quantized(unit(meanings @ space.readout.T @ covariance))
    ones = np.ones_like(scales)
    moved = replace(
        old.prototypes,
        codes=codes,
        scales=scales,
        lengths=USUAL_LENGTH * ones,
        non_duplicate_share=ones,
    )
    return replace(old, prototypes=replace(moved, corrections=moved.corrections[:, :0]))


def _nearest(
    rows: Prototypes, ranges: Offsets, others: Prototypes, backend: Backend
) -> tuple[Offsets, Floats]:
    """For each of the others, the nearest row in its range and their cosine; or -1 and -1."""
    owners, places = ragged_places(ranges[:, 1] - ranges[:, 0])
    candidates = ranges[owners, 0] + places
    cosines = backend.scan(rows.codes, ranges, others.directions()) * rows.scales[candidates]
    best = _greatest(cosines, owners, len(ranges))
    return np.append(candidates, -1)[best], np.append(cosines, np.float32(-1))[best]


def _cuts(stock: Inventory, new: Inventory, hosts: Offsets, cosines: Floats) -> np.ndarray:
    """The new prototypes' senses. Going from fine to coarse keeps each cut within the next."""
    scions, constants = new.prototypes, stock.constants
    cuts = scions.cuts.copy()
    joined = np.where(cosines >= constants.fine, hosts, -1)  # the old prototype that each goes with
    for cut, name in reversed(list(enumerate(GRANULARITIES))):
        # A branch goes where the most alike of its prototypes does, if that is alike enough.
        branches = new.starts[scions.words] + scions.cuts[:, cut]
        leader = _greatest(cosines, branches, len(branches))[branches]
        follows = (joined < 0) & (cosines[leader] >= getattr(constants, name))
        joined[follows] = hosts[leader[follows]]
        apart = joined < 0
        cuts[~apart, cut] = stock.prototypes.cuts[joined[~apart], cut]
        cuts[apart, cut] = _next_numbers(stock, cut, scions.words[apart], branches[apart])
    return cuts


def _next_numbers(stock: Inventory, cut: int, words: Ids, branches: Offsets) -> Offsets:
    """For the branches of each word, the numbers that follow those of its senses in this cut."""
    taken = np.zeros(len(stock.starts), np.int64)
    np.maximum.at(taken, stock.prototypes.words, stock.prototypes.cuts[:, cut] + 1)
    _, firsts, places = np.unique(branches, return_index=True, return_inverse=True)
    return taken[words] + places - np.searchsorted(words[firsts], words)


def _greatest(values: Floats, groups: Offsets, count: int) -> Offsets:
    """Where each of `count` groups has its greatest value, or -1 if it has none."""
    places, order = np.full(count, -1), np.argsort(values)
    places[groups[order]] = order  # the last to be written stays
    return places


def _with_new_senses(
    names: list[str], entry: Entry, unheard: Prototypes, cut: int, space: ContextSpace
) -> tuple[list[str], Entry]:
    """A defined word gains those new senses that none of its own resembles."""
    own = entry.prototypes.take(entry.senses != UNMATCHED).directions()
    claimed = (unheard.directions() @ own.T).max(axis=1) >= space.constants.fine
    senses = np.setdiff1d(unheard.cuts[:, cut], unheard.cuts[claimed, cut])[
        : max(MAX_PROTOTYPES - len(names), 0)
    ]
    added = [
        Entry.of(unheard.take(unheard.cuts[:, cut] == sense)).relabelled(number)
        for number, sense in enumerate(senses, len(names))
    ]
    rest = np.float32(1 - sum(part.prototypes.shares.sum() for part in added))
    entry = entry._replace(
        prototypes=replace(entry.prototypes, shares=rest * entry.prototypes.shares)
    )
    fresh = (name for name in map("new{}".format, count(1)) if name not in names)
    return [*names, *islice(fresh, len(added))], Entry.concatenate([entry, *added])
