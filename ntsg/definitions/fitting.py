"""Defining words' senses, and fitting them to the words' uses in a corpus."""

import heapq
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from ntsg.arrays import Floats
from ntsg.backends import Backend
from ntsg.corpus.excerpts import Excerpt, find_excerpts
from ntsg.definitions.examples import DefinitionError, Definitions, Given, read_definition
from ntsg.definitions.prototypes import LEAST_SHARE, clusters_of, define
from ntsg.errors import InputError
from ntsg.parts import Parts
from ntsg.queries.lookup import Lookup
from ntsg.senses.inventory import UNMATCHED, Entry, Inventory
from ntsg.sources import Document

MAX_USES = 4000  # of a word in a corpus, which give its shares to within 1.6 points
ROUNDS = 6  # of EM for the shares


@dataclass(frozen=True)
class DefinedWord:
    given: Given
    basis: Entry
    entry: Entry
    excerpts: list[Excerpt]  # a sample of its uses in the corpus
    contexts: Floats  # theirs


def define_words(
    parts: Parts,
    backend: Backend,
    definitions: Definitions,
    documents: Iterable[Document] | None,
    threads: int | None,
) -> list[DefinedWord]:
    if not isinstance(definitions, Mapping):
        raise InputError('senses must be a dict such as {"crane": {"bird": ["Cranes wade"]}}')
    given: dict[str, Given] = {}
    for word, senses in definitions.items():
        definition = read_definition(parts, backend, word, senses)
        if (
            given.setdefault(form := parts.vocabulary.words[definition.id], definition)
            is not definition
        ):
            raise DefinitionError(f"it is {form!r} again; put all its senses in one place", word)

    lookup, defined = Lookup(parts), []
    excerpts = find_excerpts(documents or (), list(given), lookup.encoder, threads)
    for (word, definition), sample in zip(
        given.items(), _samples(excerpts, len(given)), strict=True
    ):
        if documents is not None and not sample:
            raise DefinitionError("the corpus never has it; define it apart, with no corpus", word)
        contexts = np.empty((0, parts.space.size), np.float32)
        if sample:
            texts, spans = [e.context for e in sample], [e.span for e in sample]
            contexts = parts.space.encode(
                backend, lookup.places([word] * len(sample), texts, spans)
            )
        found = parts.inventory.entry(definition.id, found=True)
        basis = Entry.concatenate([found, Entry.of(clusters_of(definition.id, contexts, backend))])
        entry = define(definition.evidence, definition.unclaimed, basis)
        if sample:
            entry = _with_shares(entry, contexts, parts.inventory, backend)
        entry.prototypes.words[:] = definition.id
        defined.append(DefinedWord(definition, basis, entry, sample, contexts))
    return defined


def with_defined(inventory: Inventory, defined: Iterable[DefinedWord]) -> Inventory:
    return inventory.with_words({d.given.id: (d.given.names, d.entry) for d in defined})


def probabilities(entry: Entry, contexts: Floats, like: Inventory, backend: Backend) -> Floats:
    """Each context's probability of each of the entry's senses, and last of "none of these"."""
    alone = Inventory.of_entry(entry, np.array([0, len(entry.senses)]), like.constants)
    return alone.posteriors(backend, np.zeros(len(contexts), np.int32), contexts).senses


def _with_shares(entry: Entry, contexts: Floats, like: Inventory, backend: Backend) -> Entry:
    """The senses weighed by how often these uses have them."""
    fits = entry.senses != UNMATCHED
    senses = entry.senses[fits]

    def scaled(values: Floats, totals: np.ndarray) -> Floats:
        values = values.copy()
        values[fits] *= (totals / np.bincount(senses, values[fits]))[senses]
        return values

    mass = entry.priors[fits].sum()
    for _ in range(ROUNDS):
        expected = probabilities(entry, contexts, like, backend)[:, :-1].sum(axis=0) + 1
        entry = entry._replace(priors=scaled(entry.priors, mass * expected / expected.sum()))
    likeliest = probabilities(entry, contexts, like, backend).argmax(axis=1)
    counts = np.bincount(likeliest, minlength=senses.max() + 2)[:-1]
    shares = scaled(entry.prototypes.shares, np.maximum(counts / len(contexts), LEAST_SHARE))
    return entry._replace(prototypes=replace(entry.prototypes, shares=shares))


def _samples(excerpts: Iterable[Excerpt], words: int) -> list[list[Excerpt]]:
    """Each word's uses whose wording hashes lowest: a fair sample, in which copies count once."""
    samples: list[dict[int, Excerpt]] = [{} for _ in range(words)]

    def lowest(sample: dict[int, Excerpt]) -> dict[int, Excerpt]:
        return {key: sample[key] for key in heapq.nsmallest(MAX_USES, sample)}

    for excerpt in excerpts:
        sample = samples[excerpt.word]
        key = crc32(excerpt.text(*excerpt.shown).encode(errors="replace"))
        sample[key] = excerpt
        if len(sample) == 2 * MAX_USES:
            samples[excerpt.word] = lowest(sample)
    return [list(lowest(sample).values()) for sample in samples]
