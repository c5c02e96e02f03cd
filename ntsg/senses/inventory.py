"""The senses of the words that have more than one."""

from dataclasses import dataclass

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets

MOST_SENSES = 6
CONTEXT_WEIGHT = 12.0  # log odds for each unit of agreement between a context and a signature
TOPIC_WEIGHT = 2.0


@dataclass(frozen=True)
class Inventory:
    """A word's senses are consecutive rows, commonest first. A word with one sense has no row."""

    starts: Offsets  # (n + 1,), for the n commonest words
    shares: Floats  # (senses,)
    signatures: Floats  # (senses, features): the direction of the sense's contexts
    shifts: Floats  # (senses, stride): from the word's unit vector to the sense's
    topics: Floats  # (senses, padded topics): Pr(topic | sense)

    def rows(self, words: Ids) -> tuple[Offsets, Offsets]:
        """Each word's first row, and how many it has."""
        listed = (words >= 0) & (words < len(self.starts) - 1)
        first = self.starts[words * listed]
        return first, self.starts[(words + 1) * listed] - first

    def probabilities(self, words: Ids, contexts: Floats, text_topics: Floats) -> Floats:
        """Pr(sense | context) as (words, MOST_SENSES), with zeros past a word's last sense.

        A context of zeros and even `text_topics` leave the senses' shares.
        """
        first, count = self.rows(words)
        logits = np.full((len(words), MOST_SENSES), -np.inf, np.float32)
        logits[:, 0] = 0
        place, sense = np.nonzero(np.arange(MOST_SENSES) < count[:, None])
        rows = first[place] + sense
        logits[place, sense] = (
            np.log(self.shares[rows])
            + CONTEXT_WEIGHT * np.vecdot(self.signatures[rows], contexts[place])
            + TOPIC_WEIGHT * np.log(np.vecdot(self.topics[rows], text_topics[place]))
        )
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def expected_shifts(self, words: Ids, probabilities: Floats) -> Floats:
        first, count = self.rows(words)
        shifts = np.zeros((len(words), self.shifts.shape[1]), np.float32)
        if (split := np.flatnonzero(count)).size:
            rows = np.minimum(first[split, None] + np.arange(MOST_SENSES), len(self.shifts) - 1)
            shifts[split] = (probabilities[split, None] @ self.shifts[rows])[:, 0]
        return shifts
