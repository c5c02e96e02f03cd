"""Defining words' senses, and fitting them to the words' uses in a corpus."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ntsg.arrays import Floats, Offsets
from ntsg.backends import Backend
from ntsg.corpus import Encoder
from ntsg.corpus.index import Index
from ntsg.corpus.indexing import CorpusOrIndex, index_of
from ntsg.definitions.constants import MAX_FITTED_USES, MIN_SHARE, SHARE_EM_ROUNDS
from ntsg.definitions.examples import DefinitionError, Definitions, Given, read_definition
from ntsg.definitions.prototypes import clusters_of, define
from ntsg.errors import InputError
from ntsg.parts import Parts
from ntsg.senses.inventory import UNMATCHED, Definition, Entry, Inventory
from ntsg.settings import Reading


@dataclass(frozen=True)
class DefinedWord:
    given: Given
    clusters: Entry  # those that its examples were smoothed toward
    entry: Entry
    index: Index | None  # of the corpus, if there was one
    places: Offsets  # a random sample of its uses there, in which copies count once
    contexts: Floats  # theirs


def defined_inventory(
    parts: Parts,
    backend: Backend,
    definitions: Definitions,
    corpus: CorpusOrIndex | None,
    reading: Reading,
    threads: int | None,
) -> Inventory:
    """`parts.inventory` with these definitions. Sense numbers refer to its granularity."""
    defined = fit_definitions(parts, backend, definitions, corpus, reading, threads)
    return with_defined(parts.inventory, defined)


def fit_definitions(
    parts: Parts,
    backend: Backend,
    definitions: Definitions,
    corpus: CorpusOrIndex | None,
    reading: Reading,
    threads: int | None,
) -> list[DefinedWord]:
    given = _read_definitions(parts, backend, definitions)
    if corpus is None:
        return [_fitted(parts, backend, word, None) for word in given]
    encoder = Encoder(parts.tokenizer, parts.vocabulary)
    index = index_of(corpus, encoder, reading, threads, only=[word.id for word in given])
    with index.unchanged():
        return [_fitted(parts, backend, word, index) for word in given]


def with_defined(inventory: Inventory, defined: Iterable[DefinedWord]) -> Inventory:
    return inventory.with_words({d.given.id: Definition(d.given.names, d.entry) for d in defined})


def probabilities(entry: Entry, contexts: Floats, like: Inventory, backend: Backend) -> Floats:
    """Each context's probability of each of the entry's senses, and last of "none of these"."""
    alone = Inventory.of_entry(entry, np.array([0, len(entry.senses)]), like.constants)
    return alone.posteriors(backend, np.zeros(len(contexts), np.int32), contexts).senses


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
    places, contexts = np.empty(0, np.int64), np.empty((0, parts.space.size), np.float32)
    if index is not None:
        if not len(places := index.places_of(given.id)):
            word = parts.vocabulary.words[given.id]
            raise DefinitionError("the corpus never has it; define it apart, with no corpus", word)
        places = places[index.sample(places, MAX_FITTED_USES, without_copies=True)]
        targets = index.targets(places, parts.space.constants.bag_reach)
        contexts = parts.space.encode(backend, targets)
    found = parts.inventory.entry(given.id, found=True)
    clusters = Entry.concatenate([found, Entry.of(clusters_of(given.id, contexts, backend))])
    entry = define(given.evidence, given.unclaimed, clusters)
    if len(contexts):
        entry = _with_corpus_shares(entry, contexts, parts.inventory, backend)
    entry.prototypes.words[:] = given.id
    return DefinedWord(given, clusters, entry, index, places, contexts)


def _with_corpus_shares(entry: Entry, contexts: Floats, like: Inventory, backend: Backend) -> Entry:
    """The entry with its senses' priors fitted to these uses by EM, and their shares counted."""
    has_sense = entry.senses != UNMATCHED
    senses = entry.senses[has_sense]

    def with_totals(values: Floats, totals: np.ndarray) -> Floats:
        """The prototypes' values, scaled so that each sense's add up to its total."""
        values = values.copy()
        values[has_sense] *= (totals / np.bincount(senses, values[has_sense]))[senses]
        return values

    total_prior = entry.priors[has_sense].sum()
    for _ in range(SHARE_EM_ROUNDS):
        expected = probabilities(entry, contexts, like, backend)[:, :-1].sum(axis=0) + 1
        priors = with_totals(entry.priors, total_prior * expected / expected.sum())
        entry = entry._replace(priors=priors)
    likeliest = probabilities(entry, contexts, like, backend).argmax(axis=1)
    counts = np.bincount(likeliest, minlength=senses.max() + 2)[:-1]
    shares = np.maximum(counts / len(contexts), MIN_SHARE)
    return entry.with_shares(with_totals(entry.prototypes.shares, shares))
