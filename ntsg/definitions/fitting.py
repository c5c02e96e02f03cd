"""Defining words' senses, and fitting them to the words' uses in a corpus."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Codes, Floats, Offsets
from ntsg.backends import Backend
from ntsg.corpus import Encoder
from ntsg.corpus.index import Index
from ntsg.corpus.indexing import CorpusOrIndex, index_of
from ntsg.definitions.constants import MAX_FITTED_USES, MIN_SHARE, SHARE_EM_ROUNDS
from ntsg.definitions.examples import DefinitionError, Definitions, Given, read_definition
from ntsg.definitions.learning import as_uses, with_classifier
from ntsg.definitions.prototypes import clusters_of, define
from ntsg.errors import InputError
from ntsg.parts import Parts
from ntsg.senses.inventory import NO_CASES, UNMATCHED, Definition, Entry, Inventory
from ntsg.settings import Constants, Reading


class EncodedUses(NamedTuple):
    """What the model sees of some uses of a word."""

    contexts: Floats
    cases: Codes

    def take(self, which: np.ndarray | slice) -> "EncodedUses":
        return EncodedUses(self.contexts[which].copy(), self.cases[which].copy())


@dataclass(frozen=True)
class DefinedWord:
    """A word's fitted senses, with what a review needs to fit them again."""

    given: Given
    clusters: Entry  # those that its examples were smoothed toward
    definition: Definition
    index: Index | None  # of the corpus, if there was one
    places: Offsets  # a random sample of its uses there, in which copies count once
    uses: EncodedUses  # those at `places`


class Defined(NamedTuple):
    inventory: Inventory  # the model's, with the words' new senses
    words: list[DefinedWord]


def fit_definitions(
    parts: Parts,
    backend: Backend,
    definitions: Definitions,
    corpus: CorpusOrIndex | None,
    reading: Reading,
    threads: int | None,
) -> Defined:
    """Fit each word's senses. The numbers of kept senses refer to the model's granularity."""
    given = _read_definitions(parts, backend, definitions)
    if corpus is None:
        words = [_fitted(parts, backend, word, None) for word in given]
    else:
        encoder = Encoder(parts.tokenizer, parts.vocabulary)
        index = index_of(corpus, encoder, reading, threads, only=[word.id for word in given])
        with index.unchanged():
            words = [_fitted(parts, backend, word, index) for word in given]
    return Defined(parts.inventory.with_words({w.given.id: w.definition for w in words}), words)


def fit_word(
    given: Given, clusters: Entry, uses: EncodedUses, constants: Constants, backend: Backend
) -> Definition:
    """A word's prototypes and classifier. If there are `uses`, the priors are fitted to them."""
    definition = Definition(given.names, define(given.evidence, given.unclaimed, clusters))
    for _ in range(SHARE_EM_ROUNDS if len(uses.cases) else 0):
        entry = definition.entry
        posteriors = probabilities(given.found, definition, uses, constants, backend)
        expected = posteriors[:, :-1].sum(axis=0) + 1  # one more use keeps each prior above zero
        totals = entry.priors[entry.senses != UNMATCHED].sum() * expected / expected.sum()
        priors = _with_totals(entry.priors, entry.senses, totals)
        definition = Definition(given.names, entry._replace(priors=priors))
    return with_classifier(given.names, definition.entry, given.found, constants, backend)


def probabilities(
    found: Entry, definition: Definition, uses: EncodedUses, constants: Constants, backend: Backend
) -> Floats:
    """Each use's probability of each of a word's senses and, last, of "none of these".

    `found` has the prototypes that training found for the word, from which the classifier gets some
    of its features.
    """
    inventory = Inventory.of_word(found, definition, constants)
    return inventory.posteriors(backend, np.zeros(len(uses.cases), np.int32), *uses).senses


def _read_definitions(parts: Parts, backend: Backend, definitions: Definitions) -> list[Given]:
    if not isinstance(definitions, Mapping):
        raise InputError('senses must be a dict such as {"crane": {"bird": ["Cranes wade"]}}')
    given: dict[int, Given] = {}
    for word, senses in definitions.items():
        definition = read_definition(parts, backend, word, senses)
        if definition.id in given:
            form = parts.vocabulary.words[definition.id]
            raise DefinitionError(f"it is {form!r} again; put all its senses in one place", word)
        given[definition.id] = definition
    return list(given.values())


def _fitted(parts: Parts, backend: Backend, given: Given, index: Index | None) -> DefinedWord:
    places = np.empty(0, np.int64)
    uses = EncodedUses(np.empty((0, parts.space.size), np.float32), NO_CASES)
    if index is not None:
        if not len(places := index.places_of(given.id)):
            word = parts.vocabulary.words[given.id]
            raise DefinitionError("it is not in the corpus; define it without a corpus", word)
        places = places[index.sample(places, MAX_FITTED_USES, without_copies=True)]
        targets = index.targets(places, parts.space.constants.bag_reach)
        uses = EncodedUses(parts.space.encode(backend, targets), targets.cases())
    clusters = Entry.concatenate([given.found, Entry.of(clusters_of(given.id, *uses, backend))])
    definition = fit_word(given, clusters, uses, parts.constants, backend)
    entry = _with_shares(given.found, definition, uses, parts.constants, backend)
    entry.prototypes.words[:] = given.id
    return DefinedWord(given, clusters, definition._replace(entry=entry), index, places, uses)


def _with_shares(
    found: Entry, definition: Definition, uses: EncodedUses, constants: Constants, backend: Backend
) -> Entry:
    """The definition's rows, with each sense's share counted among the `uses`.

    Without uses, the rows keep their shares of the training text. A classifier may move uses
    between senses, though, so in that case the shares come from classifying the mean context of
    each found cluster.
    """
    entry = definition.entry
    shares: np.ndarray
    if len(uses.cases):
        likeliest = probabilities(found, definition, uses, constants, backend).argmax(axis=1)
        shares = np.bincount(likeliest, minlength=len(definition.names) + 1) / len(likeliest)
    elif definition.classifier.trust and len(found.senses):
        by_cluster = probabilities(
            found, definition, EncodedUses(*as_uses(found)), constants, backend
        )
        shares = found.prototypes.shares @ by_cluster
    else:
        return entry
    shares = np.maximum(shares[:-1], MIN_SHARE)
    return entry.with_shares(_with_totals(entry.prototypes.shares, entry.senses, shares))


def _with_totals(values: Floats, senses: np.ndarray, totals: np.ndarray) -> Floats:
    """The rows' values, scaled so that each sense's add up to its total."""
    values, has_sense = values.copy(), senses != UNMATCHED
    own = senses[has_sense]
    values[has_sense] *= (totals / np.bincount(own, values[has_sense]))[own]
    return values
