"""Adding the senses that a new text shows to those of a model, which keep their numbers."""

from dataclasses import replace
from itertools import count, islice

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, indices_in_ranges, quantized, unit
from ntsg.backends import Backend
from ntsg.context.space import ContextSpace
from ntsg.definitions.learning import with_classifier
from ntsg.senses.constants import SAME_PROTOTYPE, TYPICAL_LENGTH
from ntsg.senses.inventory import UNMATCHED, Entry, Inventory
from ntsg.senses.prototypes import GRANULARITIES, Prototypes
from ntsg.training.further.constants import MAX_PROTOTYPES


def merged_inventory(
    old: Inventory,
    old_ids: Ids,
    new: Inventory,
    new_shares: Floats,
    space: ContextSpace,
    backend: Backend,
) -> Inventory:
    """The old senses, with the new text's prototypes added to them.

    A new prototype that nearly equals an old one only adds to that one's share. Each other branch
    of a new tree joins the old sense that it resembles, or else becomes a sense of its own.

    Args:
        old_ids: The id in the joint vocabulary of each of the old inventory's words.
        new_shares: For each word, the new text's share of all its uses.
    """
    found = old.prototypes.take(slice(old.starts[-1]))
    old_trees = Inventory.of(replace(found, words=old_ids[found.words]), space)
    old_prototypes, new_prototypes = old_trees.prototypes, new.prototypes
    old_counts, new_counts = np.diff(old_trees.starts), np.diff(new.starts)

    nearest, cosines = _nearest_of_same_word(old_trees, new_prototypes, backend)
    is_absorbed = (cosines >= SAME_PROTOTYPE) | (old_counts[new_prototypes.words] >= MAX_PROTOTYPES)
    cosines[is_absorbed] = 1

    # A text counts for nothing if the word was too rare in it to examine.
    new_weights = np.where(old_counts > 0, new_shares, 1) * (new_counts > 0)
    shares = old_prototypes.shares * (1 - new_weights[old_prototypes.words])
    added_shares = new_prototypes.shares * new_weights[new_prototypes.words]
    np.add.at(shares, nearest[is_absorbed], added_shares[is_absorbed])

    cuts = _sense_numbers(old_trees, new, nearest, cosines)
    added = replace(new_prototypes, shares=added_shares, cuts=cuts).take(~is_absorbed)
    all_prototypes = Prototypes.concatenate([replace(old_prototypes, shares=shares), added])

    merged = Inventory.of(all_prototypes, space).cut(old.granularity)
    defined, cut = {}, GRANULARITIES.index(old.granularity)
    for old_id, names in old.names.items():
        word, entry = int(old_ids[old_id]), old.entry(old_id)
        renumbered = replace(entry.prototypes, words=np.full_like(entry.prototypes.words, word))
        last_old_sense = old_trees.entry(word).prototypes.cuts[:, cut].max(initial=-1)
        novel = added.take((added.words == word) & (added.cuts[:, cut] > last_old_sense))
        entry = entry._replace(prototypes=renumbered)
        names, entry = _with_novel_senses(names, entry, novel, cut, space.constants.fine)
        # A classifier sees the word's found prototypes, which have changed.
        defined[word] = with_classifier(names, entry, merged.entry(word), space.constants, backend)
    merged = merged.with_words(defined)
    return replace(merged, capitals_mark_names=old.capitals_mark_names or new.capitals_mark_names)


def in_new_space(
    old: Inventory, old_space: ContextSpace, vectors: Floats, space: ContextSpace, backend: Backend
) -> Inventory:
    """An inventory with its prototypes translated into another space of contexts.

    Both spaces have a readout to the same word `vectors`. So each prototype is read out to its
    meaning there, and replaced by the new space's likeliest context for that meaning.
    """
    words, rows = old.prototypes.words, np.arange(len(old.senses))
    meanings = np.empty((len(rows), vectors.shape[1]), np.float32)
    undefined = replace(old, defined=old.defined[:0], defined_starts=old.defined_starts[:1])
    found_rows, defined_rows = np.split(rows, [old.starts[-1]])
    for inventory, own in ((undefined, found_rows), (old, defined_rows)):
        places = own - inventory.ranges(words[own])[:, 0]
        one_hot = np.eye(places.max(initial=0) + 1, dtype=np.float32)[places]
        found = inventory.meanings(backend, old_space, words[own], vectors[words[own]], one_hot)
        meanings[own] = unit(found.meanings)
    covariance = np.linalg.pinv(space.whitening @ space.whitening.T, hermitian=True)
    codes, scales = quantized(unit(meanings @ space.readout.T @ covariance))
    translated = replace(
        old.prototypes,
        codes=codes,
        scales=scales,
        lengths=np.full_like(scales, TYPICAL_LENGTH),
        non_duplicate_share=np.ones_like(scales),
        corrections=old.prototypes.corrections[:, :0],
    )
    return replace(old, prototypes=translated)


def _nearest_of_same_word(
    old: Inventory, new: Prototypes, backend: Backend
) -> tuple[Offsets, Floats]:
    """For each new prototype, the row of its word's nearest old one, and their cosine.

    Both are -1 if the word has no old prototypes.
    """
    ranges, table = old.ranges(new.words), old.prototypes
    owners, candidates = indices_in_ranges(ranges[:, 0], ranges[:, 1] - ranges[:, 0])
    cosines = backend.scan(table.codes, ranges, new.directions()) * table.scales[candidates]
    best = _argmax_by_group(cosines, owners, len(ranges))
    return np.append(candidates, -1)[best], np.append(cosines, np.float32(-1))[best]


def _sense_numbers(old: Inventory, new: Inventory, nearest: Offsets, cosines: Floats) -> np.ndarray:
    """The `cuts` of the new prototypes, in the numbering of the old senses.

    A new prototype is attached to an old one, and takes its sense, if it is similar enough itself,
    or if the most similar prototype in its branch is. Once attached it stays so at the coarser
    granularities, which keeps each cut nested in the next.
    """
    prototypes, constants = new.prototypes, old.constants
    cuts = prototypes.cuts.copy()
    attached_to = np.where(cosines >= constants.fine, nearest, -1)
    for cut, granularity in reversed(list(enumerate(GRANULARITIES))):
        branches = new.starts[prototypes.words] + prototypes.cuts[:, cut]
        best_in_branch = _argmax_by_group(cosines, branches, len(branches))[branches]
        attaches = (attached_to < 0) & (cosines[best_in_branch] >= getattr(constants, granularity))
        attached_to[attaches] = nearest[best_in_branch[attaches]]
        is_novel = attached_to < 0
        cuts[~is_novel, cut] = old.prototypes.cuts[attached_to[~is_novel], cut]
        cuts[is_novel, cut] = _next_numbers(
            old, cut, prototypes.words[is_novel], branches[is_novel]
        )
    return cuts


def _next_numbers(old: Inventory, cut: int, words: Ids, branches: Offsets) -> Offsets:
    """Numbers for each word's new branches, which follow those of its old senses in this cut."""
    old_counts = np.zeros(len(old.starts), np.int64)
    np.maximum.at(old_counts, old.prototypes.words, old.prototypes.cuts[:, cut] + 1)
    _, first_rows, branch_ranks = np.unique(branches, return_index=True, return_inverse=True)
    return old_counts[words] + branch_ranks - np.searchsorted(words[first_rows], words)


def _argmax_by_group(values: Floats, groups: Offsets, count: int) -> Offsets:
    """Where each of `count` groups has its greatest value, or -1 if it is empty."""
    places, order = np.full(count, -1), np.argsort(values)
    places[groups[order]] = order  # of several writes to one place, the last stays
    return places


def _with_novel_senses(
    names: list[str], entry: Entry, novel: Prototypes, cut: int, same_sense: float
) -> tuple[list[str], Entry]:
    """A defined word gains those novel senses that none of its own senses resembles."""
    own = entry.prototypes.take(entry.senses != UNMATCHED).directions()
    is_covered = (novel.directions() @ own.T).max(axis=1) >= same_sense
    senses = np.setdiff1d(novel.cuts[:, cut], novel.cuts[is_covered, cut])
    room = max(MAX_PROTOTYPES - len(names), 0)
    added = [
        Entry.of(novel.take(novel.cuts[:, cut] == sense)).relabelled(number)
        for number, sense in enumerate(senses[:room], len(names))
    ]
    remaining_share = np.float32(1 - sum(part.prototypes.shares.sum() for part in added))
    entry = entry.with_shares(remaining_share * entry.prototypes.shares)
    unused_names = (name for name in map("new{}".format, count(1)) if name not in names)
    return [*names, *islice(unused_names, len(added))], Entry.concatenate([entry, *added])
