"""How often each topic's main words occur together: NPMI over a sliding window.

The window and the smoothing are those of Röder, Both and Hinneburg (WSDM 2015), so that figures
compare with published ones.
"""

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets

WINDOW = 10  # tokens; a shorter text is one window
SMOOTHING = 1e-12


class Coherence:
    """Counts are one array, so that batches add up: each word's windows, each pair's, and all."""

    def __init__(self, top_words: Offsets, vocabulary_size: int) -> None:
        """`top_words` has a row of word ids for each topic."""
        words, members = np.unique(top_words, return_inverse=True)
        self.size = len(words)
        self.member_of = np.full(vocabulary_size + 1, -1)  # the last is for unknown words
        self.member_of[words] = np.arange(self.size)
        members = members.reshape(top_words.shape)
        self.first, self.second = (members[:, side] for side in np.triu_indices(len(members.T), 1))
        self.pairs = np.unique(self._pair(self.first, self.second))

    def count(self, ids: Ids, starts: Offsets) -> np.ndarray:
        members = self.member_of[ids]
        at = np.flatnonzero(members >= 0)
        members, text = members[at], np.searchsorted(starts, at, "right") - 1
        lengths = np.diff(starts)
        windows = np.maximum(lengths - WINDOW + 1, 1) * (lengths > 0)

        # An occurrence stands for its word in the windows that start in [begin, end): those that
        # hold it and no earlier one.
        begin = np.maximum(at - WINDOW + 1, starts[text])
        end = np.minimum(at + 1, (starts[:-1] + windows)[text])
        order = np.argsort(members, kind="stable")
        repeats = np.flatnonzero(np.diff(members[order]) == 0)
        later, earlier = order[repeats + 1], order[repeats]
        begin[later] = np.maximum(begin[later], at[earlier] + 1)

        together = np.zeros(len(self.pairs))
        for lag in range(1, WINDOW):
            shared = end[:-lag] - np.maximum(begin[:-lag], begin[lag:])
            near = np.flatnonzero(shared > 0)
            pairs = self._pair(members[near], members[near + lag])
            places = np.searchsorted(self.pairs, pairs).clip(max=len(self.pairs) - 1)
            is_wanted = self.pairs[places] == pairs
            together += np.bincount(places, shared[near] * is_wanted, len(self.pairs))
        alone = np.bincount(members, (end - begin).clip(min=0), self.size)
        return np.concatenate([alone, together, [windows.sum()]])

    def scores(self, counts: np.ndarray) -> Floats:
        """Each topic's mean over its pairs. A pair with a word that never occurs scores -1."""
        alone, together = np.split(counts[:-1] / counts[-1], [self.size])
        joint = together[np.searchsorted(self.pairs, self._pair(self.first, self.second))]
        joint, chance = joint + SMOOTHING, alone[self.first] * alone[self.second]
        npmi = np.log(joint / np.where(chance, chance, 1)) / np.abs(np.log(joint))
        return npmi.mean(axis=1).astype(np.float32)

    def _pair(self, first: Offsets, second: Offsets) -> Offsets:
        return np.minimum(first, second) * self.size + np.maximum(first, second)
