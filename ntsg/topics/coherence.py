"""Topic coherence: the mean normalized pointwise mutual information (NPMI) of the pairs among a
topic's top words, in sliding windows, as in Röder, Both and Hinneburg (WSDM 2015)."""

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets
from ntsg.topics.constants import COHERENCE_SMOOTHING, COHERENCE_WINDOW


class Coherence:
    """Add up what `count` returns for each batch of texts, and give the sum to `scores`."""

    def __init__(self, top_words: Offsets, vocabulary_size: int) -> None:
        """`top_words` has a row of word ids for each topic."""
        words, members = np.unique(top_words, return_inverse=True)
        self.size = len(words)
        self.member_of = np.full(vocabulary_size + 1, -1)  # the last is for unknown words
        self.member_of[words] = np.arange(self.size)
        members = members.reshape(top_words.shape)
        left, right = np.triu_indices(top_words.shape[1], 1)
        self.first, self.second = members[:, left], members[:, right]  # each topic's pairs
        self.pairs = np.unique(self._pair(self.first, self.second))

    def count(self, ids: Ids, starts: Offsets) -> np.ndarray:
        """The number of windows that hold each top word, then each pair, then of all windows.

        A text that is shorter than a window is one window.
        """
        members = self.member_of[ids]
        positions = np.flatnonzero(members >= 0)
        members, text = members[positions], np.searchsorted(starts, positions, "right") - 1
        lengths = np.diff(starts)
        windows = np.maximum(lengths - COHERENCE_WINDOW + 1, 1) * (lengths > 0)

        # A window counts once for a word, however often it holds the word. So each occurrence is
        # credited with the windows that hold it and no earlier one. They start in [begin, end).
        begin = np.maximum(positions - COHERENCE_WINDOW + 1, starts[text])
        end = np.minimum(positions + 1, (starts[:-1] + windows)[text])
        order = np.argsort(members, kind="stable")
        repeats = np.flatnonzero(np.diff(members[order]) == 0)
        later, earlier = order[repeats + 1], order[repeats]
        begin[later] = np.maximum(begin[later], positions[earlier] + 1)

        together = np.zeros(len(self.pairs))
        for lag in range(1, COHERENCE_WINDOW):
            shared = end[:-lag] - np.maximum(begin[:-lag], begin[lag:])
            near = np.flatnonzero(shared > 0)
            pairs = self._pair(members[near], members[near + lag])
            indices = np.searchsorted(self.pairs, pairs).clip(max=len(self.pairs) - 1)
            is_wanted = self.pairs[indices] == pairs
            together += np.bincount(indices, shared[near] * is_wanted, len(self.pairs))
        alone = np.bincount(members, (end - begin).clip(min=0), self.size)
        return np.concatenate([alone, together, [windows.sum()]])

    def scores(self, counts: np.ndarray) -> Floats:
        """Each topic's mean over its pairs. A pair with a word that never occurs scores -1."""
        alone, together = np.split(counts[:-1] / counts[-1], [self.size])
        joint = together[np.searchsorted(self.pairs, self._pair(self.first, self.second))]
        joint, chance = joint + COHERENCE_SMOOTHING, alone[self.first] * alone[self.second]
        npmi = np.log(joint / np.where(chance, chance, 1)) / np.abs(np.log(joint))
        return npmi.mean(axis=1).astype(np.float32)

    def _pair(self, first: Offsets, second: Offsets) -> Offsets:
        """A number for each pair, which does not depend on the order of its words."""
        return np.minimum(first, second) * self.size + np.maximum(first, second)
