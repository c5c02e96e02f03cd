"""What LDA's ranks tell each other: lists of a word, a topic and a change to their count."""

from collections.abc import Callable
from functools import reduce

from ntsg.runtime.ranks import Ranks
from ntsg.topics.model import WordTopicEntries


class SharedCounts:
    """Keeps the other ranks' tokens in a sampler's counts, however it lays those out.

    The sampler counts its own tokens, and `add` must add entries, which may be negative, to that.
    """

    def __init__(
        self,
        count_own: Callable[[], WordTopicEntries],
        add: Callable[[WordTopicEntries], None],
        ranks: Ranks,
    ) -> None:
        self._count_own, self._add, self._ranks = count_own, add, ranks
        self._others: list[WordTopicEntries] = []

    def before_sweep(self, sweep: int, sweeps: int) -> None:
        if self._ranks.size == 1:
            return
        others = self._ranks.gather(self._count_own())
        del others[self._ranks.rank]
        for entries in others:
            self._add(entries)
        for entries in self._others:
            self._add(entries._replace(values=-entries.values))
        self._others = others


def summed(counts: WordTopicEntries, ranks: Ranks) -> WordTopicEntries:
    """The sum of every rank's counts."""
    return reduce(WordTopicEntries.plus, ranks.gather(counts))
