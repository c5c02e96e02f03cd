"""How far each topic's share of the text differs between the groups."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ntsg.analysis.change.constants import PASSAGE_TOKENS, TOPIC_DOCUMENTS
from ntsg.analysis.change.design import Design
from ntsg.analysis.change.splits import Finding, find_changes
from ntsg.analysis.change.usage import documents_with
from ntsg.analysis.shares import Estimate, mean_estimates
from ntsg.arrays import LANES, Floats, group_bounds, offsets_of
from ntsg.runtime import Runtime
from ntsg.topics import TopicModel

_TOKENS_PER_TASK = 1 << 19
_SOFTENING = 1e-12  # only against dividing by zero, so that a topic which one side lacks scores 1


def measure_topics(
    topics: TopicModel, design: Design, runtime: Runtime
) -> Iterator[tuple[int, Finding, list[Estimate | None]]]:
    """Each topic that can be compared, with its mean share in each group."""
    selection = design.selection
    group_sizes = np.bincount(selection.groups)[selection.groups]
    chances = np.minimum(TOPIC_DOCUMENTS / len(design.labels) / group_sizes, 1)
    drawn = np.flatnonzero((design.priorities / 2.0**64 <= chances) & (selection.sizes > 0))

    def shares_of(bounds: tuple[int, int]) -> Floats:
        documents = drawn[slice(*bounds)]
        ids, _ = selection.index.tokens_at(selection.positions_in(documents))
        return topics.document_shares(runtime.backend, ids, offsets_of(selection.sizes[documents]))

    tasks = pairwise(group_bounds(offsets_of(selection.sizes[drawn]), _TOKENS_PER_TASK))
    shares = np.concatenate(list(runtime.map(shares_of, tasks)))
    drawn, shares = drawn[shares.any(axis=1)], shares[shares.any(axis=1)]
    weights = np.ceil(selection.sizes[drawn] / PASSAGE_TOKENS) / chances[drawn]
    for topic, own in enumerate(shares.T):
        vectors = np.pad(own[:, None], ((0, 0), (0, LANES - 1)))
        documents = documents_with(design, np.zeros_like(drawn), drawn, vectors, weights)
        for found in find_changes(runtime.backend, design, documents, _SOFTENING).values():
            yield topic, found, mean_estimates(own, weights, documents.groups, len(design.labels))
