"""All that is measured about each word."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ntsg.analysis.change.constants import MAX_PASSAGES, MIN_DOCUMENTS, SOFTENING
from ntsg.analysis.change.design import Design
from ntsg.analysis.change.distance import measure_distance
from ntsg.analysis.change.frequency import Frequencies, RateFinding
from ntsg.analysis.change.kinds import NAME, Kinds
from ntsg.analysis.change.splits import Finding, find_change
from ntsg.analysis.change.usage import Occurrences, Usage, Uses
from ntsg.arrays import Ids, Mask, group_bounds, offsets_of
from ntsg.model import Model
from ntsg.runtime import Runtime

_USES_PER_TASK = 1 << 13


class WordFindings(NamedTuple):
    word: int
    use: Finding | None  # of its contexts; None if too few documents have it
    kind: str | None  # None if there is no change to tell the kind of
    rate: RateFinding | None
    is_name: bool


class WordMeasurer:
    def __init__(self, model: Model, design: Design) -> None:
        self.usage, self._design, self._backend = Usage(model, design), design, model.backend
        self._frequencies = Frequencies(design)
        self._kinds = Kinds(model, self.usage.capital_share)

    def measure_all(self, words: Ids, runtime: Runtime) -> Iterator[WordFindings]:
        sizes = np.minimum(self._design.selection.index.counts[words], MAX_PASSAGES)
        tasks = [words[a:b] for a, b in pairwise(group_bounds(offsets_of(sizes), _USES_PER_TASK))]
        with runtime.progress.stage("score", len(words), "words") as meter:
            for found in runtime.map(self.measure, tasks):
                meter.advance(len(found))
                yield from found

    def measure(self, words: Ids) -> list[WordFindings]:
        samples = list(map(self.usage.occurrences, words.tolist()))
        return list(map(self._findings, words.tolist(), samples, self.usage.read(samples)))

    def _findings(self, word: int, sample: Occurrences, uses: Uses) -> WordFindings:
        if len(sample.documents) < MIN_DOCUMENTS or not len(uses.places):
            return WordFindings(word, None, None, None, False)
        repetition = len(sample.places) / len(uses.places)
        rate = self._frequencies.compare(sample.documents, sample.counts, repetition)
        found = None
        if len(sample.documents) >= 2 * MIN_DOCUMENTS:
            documents = self.usage.by_document(uses)
            found = find_change(self._backend, self._design, documents, SOFTENING)
        if self._kinds.is_name(word, uses):
            return WordFindings(word, found, NAME, rate, True)
        kind = self._kind(word, uses, found) if found and found.distance.low > 0 else None
        return WordFindings(word, found, kind, rate, False)

    def _kind(self, word: int, uses: Uses, found: Finding) -> str:
        design = self._design

        def remaining(kept: Mask) -> float:
            if np.count_nonzero(kept) < 2 * MIN_DOCUMENTS:
                return 0
            documents = self.usage.by_document(uses.take(kept))
            is_second = design.is_second(documents.groups, found.pivot)
            rest = measure_distance(self._backend, documents, is_second, SOFTENING)
            return rest.score / found.distance.score if rest else 0

        is_second = design.is_second(design.selection.groups[uses.documents], found.pivot)
        return self._kinds.kind_of(word, uses, is_second, remaining)
