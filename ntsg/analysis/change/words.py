"""All that is measured about each word."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ntsg.analysis.change.constants import MAX_PASSAGES, MIN_DOCUMENTS, SOFTENING
from ntsg.analysis.change.design import Design
from ntsg.analysis.change.distance import measure_distances
from ntsg.analysis.change.frequency import Frequencies, RateFinding
from ntsg.analysis.change.kinds import NAME, Kinds
from ntsg.analysis.change.splits import Finding, find_changes
from ntsg.analysis.change.usage import Usage, Uses
from ntsg.arrays import Ids, Mask, group_bounds, offsets_of
from ntsg.model import Model
from ntsg.runtime import Runtime

_USES_PER_TASK = 1 << 14  # with fewer, the threads would spend more time waiting for the GIL
_UNREAD_USES_PER_USE = 32  # that take as much room in a task, though they are not sampled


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
        counts = self._design.selection.index.counts[words]
        sizes = np.minimum(counts, MAX_PASSAGES) + counts // _UNREAD_USES_PER_USE
        tasks = [words[a:b] for a, b in pairwise(group_bounds(offsets_of(sizes), _USES_PER_TASK))]
        with runtime.progress.stage("score", len(words), "words") as meter:
            for found in runtime.map(self.measure, tasks):
                meter.advance(len(found))
                yield from found

    def measure(self, words: Ids) -> list[WordFindings]:
        samples = self.usage.occurrences(words.tolist())
        uses = self.usage.read(samples)
        counts = np.bincount(uses.words, minlength=len(words))
        repetitions = np.array([len(sample.places) for sample in samples]) / np.maximum(counts, 1)
        rates = self._frequencies.compare(samples, repetitions)
        changes = find_changes(self._backend, self._design, self.usage.by_document(uses), SOFTENING)
        is_too_rare = (counts == 0) | [len(sample.documents) < MIN_DOCUMENTS for sample in samples]
        cases = np.split(uses.cases, counts.cumsum()[:-1])
        is_name = list(map(self._kinds.is_name, words.tolist(), cases))
        unexplained = {
            number: found
            for number, found in changes.items()
            if found.distance.low > 0 and not is_name[number]
        }
        kinds, findings = self._kinds_of(len(words), uses, unexplained), []
        for number, word in enumerate(words.tolist()):
            if is_too_rare[number]:
                findings.append(WordFindings(word, None, None, None, False))
            else:
                found, rate = changes.get(number), rates.get(number)
                kind = NAME if is_name[number] else kinds.get(number)
                findings.append(WordFindings(word, found, kind, rate, is_name[number]))
        return findings

    def _kinds_of(self, count: int, uses: Uses, changes: dict[int, Finding]) -> dict[int, str]:
        """The kind of each of these changes. `uses` has the uses of all the `count` words."""
        if not changes:
            return {}
        design, scores, pivots = self._design, np.zeros(count), np.zeros(count, int)
        for number, found in changes.items():
            scores[number], pivots[number] = found.distance.score, found.pivot
        uses = uses.take(scores[uses.words] > 0)

        def remaining(kept: Mask) -> np.ndarray:
            fractions = np.zeros(count)
            if kept.any():
                documents = self.usage.by_document(uses.take(kept))
                is_second = design.is_second(documents.groups, pivots[documents.words])
                rests = measure_distances(self._backend, documents, is_second, SOFTENING)
                for number, rest in rests.items():
                    fractions[number] = rest.score / scores[number]
            return fractions

        is_second = design.is_second(design.selection.groups[uses.documents], pivots[uses.words])
        kinds = self._kinds.kinds_of(count, uses, is_second, remaining)
        return {number: kinds[number] for number in changes}
