"""A word's senses as a user defines them: from examples, and from senses that it has already.

One example is a noisy picture of a sense. But it resembles some of the word's known kinds of
context, its basis, and those rest on many uses. So each example is drawn toward them, and each
prototype of the basis is shared out among the senses that it resembles, and "none of these".
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, unit
from ntsg.backends import Backend
from ntsg.senses.clustering import Sample, cluster_count
from ntsg.senses.inventory import UNMATCHED, Entry
from ntsg.senses.prototypes import Prototypes

PULL = 1.5  # of the basis on a lone example. It falls with the square root of their number
PULL_LOGIT_SCALE, SHARING_LOGIT_SCALE = 14.0, 8.0  # log odds for each unit of cosine
BY_CHANCE = 0.25  # an example that is no nearer than this to any prototype is hardly drawn
UNLIKE = 0.36  # a prototype that is no nearer than this to any sense is mostly "none of these"
KEPT_SIMILARITY = 0.66  # a kept prototype meets itself in the basis, but counts as no nearer
LEAST_PART = 0.03  # of a prototype, for a sense to get one
USUAL_LENGTH = 0.48  # of a sense's mean context; so two of its uses have a cosine of its square
EXEMPLAR_PRIOR = 0.02
LEAST_SHARE = 1e-4  # for a sense that no known text has


class Evidence(NamedTuple):
    """What a user has given for one sense."""

    examples: Floats  # their contexts
    kept: Entry  # the prototypes of the senses that it takes over


def define(evidence: Sequence[Evidence], found: Entry, basis: Entry) -> Entry:
    """The word's prototypes under these senses. `found` are those that nobody has kept."""
    entries = [given.kept.relabelled(sense) for sense, given in enumerate(evidence)]
    entries += [_exemplars(given.examples).relabelled(s) for s, given in enumerate(evidence)]
    # To a sense that is kept, examples are corrections, and should claim no more than their like.
    new = [sense for sense, given in enumerate(evidence) if not len(given.kept.senses)]
    if not new:
        return Entry.concatenate([*entries, found.relabelled(UNMATCHED)])

    directions = basis.prototypes.directions()
    centres = unit(np.array([_centre(evidence[s].examples, directions) for s in new]))
    kept = Entry.concatenate(given.kept for given in evidence)
    parts = _parts(directions, centres, kept.prototypes.directions())
    for column, sense in enumerate(new):
        examples = len(evidence[sense].examples)
        entry = _from_examples(basis, parts[:, column], centres[column], examples, len(evidence))
        entries.append(entry.relabelled(sense))
    rest = np.flatnonzero(parts[:, -1] > LEAST_PART)
    unmatched = basis.take(rest)._replace(priors=parts[rest, -1] / (2 * len(directions) + 1e-9))
    return _with_shares_within_one(Entry.concatenate([*entries, unmatched.relabelled(UNMATCHED)]))


def clusters_of(word: int, contexts: Floats, backend: Backend) -> Prototypes:
    """A basis from a word's uses in other text, which may have meanings that training lacked."""
    count = int(cluster_count(np.array(len(contexts))))
    if count < 2:
        return Prototypes.from_means(word, contexts[:0], contexts[:0, 0])
    sample = Sample(contexts[None], np.array([len(contexts)]), backend)
    _, (sums,), (sizes,) = sample.assign(sample.centres(count))
    enough = sizes >= 5
    return Prototypes.from_means(
        word, sums[enough] / sizes[enough, None], sizes[enough] / len(contexts)
    )


def _centre(examples: Floats, directions: Floats) -> Floats:
    examples = unit(examples)
    cosines = np.pad(examples @ directions.T, ((0, 0), (0, 1)), constant_values=BY_CHANCE)
    resembled = _softmax(PULL_LOGIT_SCALE * cosines)[:, :-1] @ directions
    return unit(examples + PULL / len(examples) ** 0.5 * resembled).mean(axis=0)


def _parts(directions: Floats, centres: Floats, kept: Floats) -> Floats:
    """How each prototype of the basis divides among the centres and, last, "none of these".

    What goes to a prototype that a sense has kept is in neither.
    """
    claimed = (directions @ kept.T).max(axis=1, initial=-1)
    cosines = [
        directions @ centres.T,
        claimed.clip(max=KEPT_SIMILARITY),
        np.full_like(claimed, UNLIKE),
    ]
    return np.delete(_softmax(SHARING_LOGIT_SCALE * np.column_stack(cosines)), -2, axis=1)


def _from_examples(
    basis: Entry, parts: Floats, centre: Floats, examples: int, senses: int
) -> Entry:
    """A sense's prototypes: its parts of the basis, and its centre itself."""
    rows = np.flatnonzero(parts > LEAST_PART)
    taken = basis.take(rows)
    shared = replace(taken.prototypes, shares=taken.prototypes.shares * parts[rows])

    # The mean of a few uses is largely noise, so other uses will agree with it less.
    signal = (examples + 4 * bool(len(parts))) * USUAL_LENGTH**2
    length = np.float32(USUAL_LENGTH * (signal / (signal + 1 - USUAL_LENGTH**2)) ** 0.5)
    alone = LEAST_SHARE if len(parts) else 1 / senses
    own = Prototypes.from_means(0, length * centre[None], np.full(1, alone, np.float32))

    # How common a sense is in the user's texts is unknown, so the senses start nearly level.
    weights = parts[rows] / max(len(parts), 1)
    priors = np.append(weights / np.sqrt(senses * (weights.sum() + 0.05)), 1 / senses) / 2
    entry = Entry.concatenate([taken._replace(prototypes=shared), Entry.of(own)])
    share = shared.shares @ shared.non_duplicate_share
    return entry._replace(
        priors=priors.astype(np.float32), residual_weights=np.full_like(entry.priors, share)
    )


def _exemplars(examples: Floats) -> Entry:
    """Each example as a prototype of its own, which draws only the uses that are much like it."""
    nothing = np.zeros(len(examples), np.float32)
    entry = Entry.of(Prototypes.from_means(0, USUAL_LENGTH * unit(examples), nothing))
    return entry._replace(priors=nothing + EXEMPLAR_PRIOR)


def _with_shares_within_one(entry: Entry) -> Entry:
    """Examples take part of what was kept, too."""
    shares = entry.prototypes.shares
    return entry._replace(
        prototypes=replace(entry.prototypes, shares=shares / max(shares.sum(), 1))
    )


def _softmax(logits: np.ndarray) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True, initial=0))
    return odds / odds.sum(axis=1, keepdims=True)
