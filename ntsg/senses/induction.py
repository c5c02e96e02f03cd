"""The senses stage: sampling every word's uses, and examining batches of words on all threads."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from ntsg.arrays import Codes, Offsets, Tags, evenly_spaced, group_bounds, offsets_of
from ntsg.backends.jobs import CONTEXT_STEPS
from ntsg.context.space import ContextSpace
from ntsg.corpus import Corpus
from ntsg.corpus.sampling import CommonCorpus
from ntsg.corpus.targets import Targets
from ntsg.runtime import Runtime
from ntsg.senses.batch import CASE_ENTRY, WordBatch, find_prototypes
from ntsg.senses.constants import CAPITAL_WEIGHT, MAX_CAPITAL_SHARE
from ntsg.senses.exchange import ContextReader, exchange_uses
from ntsg.senses.inventory import Inventory
from ntsg.senses.prototypes import Prototypes
from ntsg.senses.uses import Uses, counts_to_examine, document_starts, sample_uses

USES_PER_BATCH = 1 << 15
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
        tags = topics.tags.take(positions) if topics else np.zeros(len(positions), np.uint16)
        return contexts, tags

    def examine(
        uses: Uses, read: ContextReader, starts: Offsets, counts: Offsets, words: Offsets
    ) -> tuple[int, Prototypes]:
        """For some of the words, given as indices into `uses.words`: how many of their uses were
        examined, and their prototypes."""
        rows = evenly_spaced(starts[words], uses.counts[words], counts[words])
        contexts, tags = read(uses.positions.take(rows))
        batch = WordBatch(
            words=uses.words[words],
            non_duplicate_share=uses.non_duplicate_share[words],
            starts=offsets_of(counts[words]),
            contexts=contexts,
            documents=uses.documents.take(rows),
            weights=uses.weights.take(rows),
            tags=tags,
            topic_count=topics.topic_count if topics else 0,
        )
        return len(rows), find_prototypes(batch, runtime.backend)

    # The batches are the same in every run, so a checkpoint need only count those that are done.
    batches_saved, saved = checkpoints.load("senses")
    found = [Prototypes(**saved) if saved else Prototypes.empty(space.size)]
    batches_done = 0
    with runtime.progress.stage("senses", None, "uses") as meter:
        for own_uses in sample_uses(corpus, documents, runtime):
            uses, read = own_uses, cast(ContextReader, read_own)
            if ranks.size > 1 and not isinstance(corpus, CommonCorpus):
                uses, read = exchange_uses(uses, read, runtime)
            counts = counts_to_examine(uses, corpus.vocabulary)
            batches = _batches(counts)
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
    if ranks.size > 1:
        prototypes = Prototypes.concatenate(ranks.gather(prototypes))
    inventory = Inventory.of(prototypes, space)
    return replace(inventory, capitals_mark_names=_capitals_mark_names(corpus, runtime))


def _capitals_mark_names(corpus: Corpus, runtime: Runtime) -> bool:
    """Whether the corpus has capitals within sentences, but too few to be on all its nouns."""
    positions = np.arange(0, len(corpus.tokens), max(len(corpus.tokens) // CASES_SAMPLED, 1))
    cases = Targets.in_corpus(corpus, positions).cases()
    capitals, known = runtime.ranks.add(np.array([np.sum(cases > 0), np.count_nonzero(cases)]))
    return bool(0 < capitals < MAX_CAPITAL_SHARE * known)


def _batches(counts: Offsets) -> list[Offsets]:
    """The indices of the words that have uses to examine, in batches."""
    words = np.flatnonzero(counts)
    bounds = group_bounds(offsets_of(counts[words]), USES_PER_BATCH)
    return [words[first:last] for first, last in pairwise(bounds)]
