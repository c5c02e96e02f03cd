"""The senses stage: sampling every word's uses, and examining batches of words on all threads."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Codes, Offsets, Tags, offsets_of
from ntsg.backends.jobs import CONTEXT_STEPS
from ntsg.context.space import ContextSpace
from ntsg.corpus import Corpus
from ntsg.corpus.targets import Targets
from ntsg.runtime import Runtime
from ntsg.senses.batch import CASE_ENTRY, WordBatch, find_prototypes
from ntsg.senses.clustering import Sample, cluster_count
from ntsg.senses.constants import CAPITAL_WEIGHT, MAX_CAPITAL_SHARE
from ntsg.senses.exchange import ContextReader, exchange_uses
from ntsg.senses.inventory import Inventory
from ntsg.senses.prototypes import Prototypes
from ntsg.senses.uses import Uses, counts_to_examine, document_starts, sample_uses

USES_PER_BATCH = 1 << 14
CASES_SAMPLED = 1 << 16  # tokens, to see how often the corpus has capitals


class TokenTopics(NamedTuple):
    """The topic of every token. Topics play no part in finding senses, and only describe them."""

    tags: Tags
    topic_count: int


def find_senses(
    corpus: Corpus, space: ContextSpace, runtime: Runtime, topics: TokenTopics | None = None
) -> Inventory:
    checkpoints, ranks, documents = runtime.checkpoints, runtime.ranks, document_starts(corpus)

    def read_own(positions: Offsets) -> tuple[Codes, Tags]:
        targets = Targets.in_corpus(corpus, positions)
        contexts = space.encode_as_bytes(runtime.backend, targets)
        contexts[:, CASE_ENTRY] = round(CAPITAL_WEIGHT * CONTEXT_STEPS) * targets.cases()
        return contexts, topics.tags[positions] if topics else np.zeros(len(positions), np.uint16)

    def examine(
        uses: Uses, read: ContextReader, starts: Offsets, counts: Offsets, words: Offsets
    ) -> tuple[int, Prototypes]:
        """How many uses were examined of these of the `uses`' words, and their prototypes."""
        rows = _evenly_spaced_rows(starts[words], uses.counts[words], counts[words])
        codes, tags = read(uses.positions[rows].ravel())
        contexts = codes * np.float32(1 / CONTEXT_STEPS)
        batch = WordBatch(
            words=uses.words[words],
            non_duplicate_share=uses.non_duplicate_share[words],
            sample=Sample(contexts.reshape(*rows.shape, -1), counts[words], runtime.backend),
            documents=uses.documents[rows],
            weights=uses.weights[rows],
            tags=tags.reshape(rows.shape),
            topic_count=topics.topic_count if topics else 0,
        )
        return int(counts[words].sum()), find_prototypes(batch)

    # The batches are the same in every run, so a checkpoint need only count those that are done.
    batches_saved, saved = checkpoints.load("senses")
    found = [Prototypes.from_arrays(saved) if saved else Prototypes.empty(space.size)]
    batches_done = 0
    with runtime.progress.stage("senses", None, "uses") as meter:
        for own_uses in sample_uses(corpus, documents, runtime):
            uses, read = exchange_uses(own_uses, read_own, runtime)
            counts = counts_to_examine(uses, corpus.vocabulary)
            batches = list(_batches(counts))
            skipped = min(max(batches_saved - batches_done, 0), len(batches))
            batches_done += skipped
            work = partial(examine, uses, read, offsets_of(uses.counts), counts)
            for use_count, prototypes in runtime.map(work, batches[skipped:]):
                found.append(prototypes)
                batches_done += 1
                meter.advance(use_count)
                if checkpoints.is_due():
                    checkpoints.offer(
                        "senses", batches_done, Prototypes.concatenate(found).arrays()
                    )
    prototypes = Prototypes.concatenate(found)
    checkpoints.offer("senses", batches_done, prototypes.arrays(), final=True)
    inventory = Inventory.of(Prototypes.concatenate(ranks.gather(prototypes)), space)
    return replace(inventory, capitals_mark_names=_capitals_mark_names(corpus, runtime))


def _capitals_mark_names(corpus: Corpus, runtime: Runtime) -> bool:
    """Whether the corpus has capitals within sentences, but too few to be on all its nouns."""
    positions = np.arange(0, len(corpus.tokens), max(len(corpus.tokens) // CASES_SAMPLED, 1))
    cases = Targets.in_corpus(corpus, positions).cases()
    capitals, known = runtime.ranks.add(np.array([np.sum(cases > 0), np.count_nonzero(cases)]))
    return bool(0 < capitals < MAX_CAPITAL_SHARE * known)


def _batches(counts: Offsets) -> Iterator[Offsets]:
    """The indices of the words that have uses to examine, in batches.

    A batch's words get the same number of clusters. They have about as many uses as each other, so
    that little of their matrix is padding.
    """
    order, begin = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)], 0
    while begin < len(order):
        largest = counts[order[begin]]
        words = order[begin : begin + max(USES_PER_BATCH // largest, 1)]
        words = words[cluster_count(counts[words]) == cluster_count(largest)]
        yield words
        begin += len(words)


def _evenly_spaced_rows(starts: Offsets, available: Offsets, wanted: Offsets) -> Offsets:
    """(words, most wanted): evenly spaced rows out of each word's range of `available` ones.

    A word that wants fewer than another is padded with its last row.
    """
    places = np.minimum(np.arange(wanted.max()), wanted[:, None] - 1) + 0.5
    return starts[:, None] + (places * (available / wanted)[:, None]).astype(np.int64)
