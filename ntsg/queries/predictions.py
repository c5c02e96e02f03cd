"""The likely companions of some words, by the score that training fitted: input · output."""

from itertools import chain

import numpy as np

from ntsg.arrays import Floats, Ids, blocks
from ntsg.backends.jobs import NEIGHBOR
from ntsg.errors import InputError
from ntsg.parts import Parts
from ntsg.queries.arguments import emptied
from ntsg.queries.baskets import summed
from ntsg.queries.lookup import Lookup, Term
from ntsg.queries.neighbors import Neighbors, named, places_among, top_indices

SCORES_AT_ONCE = 1 << 23


def output_rows(parts: Parts) -> Floats:
    if not len(parts.words.outputs):
        raise InputError(
            "this model has no output vectors; train it with keep_outputs=True (--keep-outputs)"
        )
    return parts.words.outputs


def companions(
    lookup: Lookup, topn: int, among: Ids | None, baskets: list[list[Term]]
) -> list[Neighbors]:
    """For each basket, the other words with the highest mean score against its terms."""
    outputs = output_rows(lookup.parts)
    sums, members, empty = summed(lookup, baskets, _input_rows(lookup, baskets))
    means = sums / np.array([[max(len(basket), 1)] for basket in baskets], np.float32)
    if among is not None:
        outputs, members = outputs[among], places_among(members, among)
    found = np.empty((len(baskets), min(topn, len(outputs))), NEIGHBOR)
    for block in blocks(len(baskets), max(SCORES_AT_ONCE // max(len(outputs), 1), 1)):
        scores, own = means[block] @ outputs.T, members[block]
        scores[np.nonzero(own >= 0)[0], own[own >= 0]] = -np.inf
        for row, best in zip(scores, found[block], strict=True):
            words = top_indices(row, len(best))
            best["word"], best["cosine"] = np.where(row[words] > -np.inf, words, -1), row[words]
    if among is not None:
        found["word"] = np.append(among, -1)[found["word"]]
    return emptied(named(lookup.parts, found), empty)


def _input_rows(lookup: Lookup, baskets: list[list[Term]]) -> Floats:
    """Each term's input vector as it was trained. A vector stands for itself."""
    terms, parts = list(chain.from_iterable(baskets)), lookup.parts
    ids = [-1 if isinstance(term, np.ndarray) else lookup.find(term) for term in terms]
    rows, dim = parts.words.trained_inputs(np.array(ids, np.int32)), parts.settings.dim
    for place in (place for place, id_ in enumerate(ids) if id_ < 0):
        if not isinstance(term := terms[place], np.ndarray):
            raise lookup.unknown(term)
        if term.shape != (dim,) or not np.isfinite(term).all():
            raise InputError(f"a vector must be finite and have the shape ({dim},)")
        rows[place, :dim] = term
    return rows
