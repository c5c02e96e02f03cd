"""Tables for the kernel's random draws, and the Huffman tree that replaces negatives."""

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Ids, Offsets, offsets_of
from ntsg.settings.options import NOISE_EXPONENT


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """word2vec's subsampling. As in gensim, a `sample` of 1 or more is a count of tokens."""
    if not sample:
        return np.ones(len(counts))
    # The factor makes `sample` the count at which the probability below reaches one.
    threshold = sample * counts.sum() if sample < 1 else sample * (3 + 5**0.5) / 2
    ratio = threshold / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1)


def noise_probabilities(counts: np.ndarray, exponent: float = NOISE_EXPONENT) -> np.ndarray:
    """In proportion to the counts to a power, which may be negative. A word that never occurs is
    never drawn."""
    occurs, weights = counts > 0, np.zeros(len(counts))
    logarithms = exponent * np.log(counts[occurs], dtype=np.float64)
    weights[occurs] = np.exp(logarithms - logarithms.max())  # so that no exponent overflows
    return weights / weights.sum()


def thresholds(probabilities: np.ndarray) -> NDArray[np.uint32]:
    """For each probability, the value that 32 random bits are at most with that probability."""
    return (np.clip(probabilities, 0, 1) * (2**32 - 1)).astype(np.uint32)


def alias_table(probabilities: np.ndarray) -> NDArray[np.uint32]:
    """Walker's alias table: draw a row, then keep it or take its alias.

    This is Vose's construction without its loop. A row is light if its probability is below the
    mean, and heavy otherwise. Lay the light rows' deficits end to end, and likewise the heavy rows'
    surpluses. A light row's alias is the heavy row in whose surplus its deficit begins. A heavy row
    that gives more than its surplus has the next heavy row as its own alias.
    """
    load = probabilities * len(probabilities)
    is_heavy = load >= min(1, load.max())
    light, heavy = np.flatnonzero(~is_heavy), np.flatnonzero(is_heavy)
    deficits = np.concatenate([[0], np.cumsum(1 - load[light])])
    surpluses = np.cumsum(load[heavy] - 1)
    alias = np.empty(len(load), np.uint32)
    alias[light] = heavy[
        np.searchsorted(surpluses, deficits[:-1], "right").clip(max=len(heavy) - 1)
    ]
    alias[heavy] = np.append(heavy[1:], heavy[-1])
    paid = deficits[np.searchsorted(deficits, surpluses).clip(max=len(light))]
    load[heavy] = 1 - (paid - surpluses)
    return np.stack([thresholds(load), alias], axis=1)


def alias_probabilities(table: NDArray[np.uint32]) -> np.ndarray:
    """The probability with which an alias table draws each row."""
    kept = table[:, 0] / (2**32 - 1)
    return (kept + np.bincount(table[:, 1], 1 - kept, len(table))) / len(table)


def huffman_paths(counts: np.ndarray) -> tuple[Offsets, Ids]:
    """Each word's path from its leaf to the root of a Huffman tree, and where each path begins.

    A step is coded as 2 * node + branch. Nodes are numbered by falling count, so 0 is the root.
    """
    words = len(counts)
    rising = np.argsort(-counts, kind="stable")[::-1]
    # The leaves by rising count, and then the inner nodes, which are made in rising order too. So
    # the lightest node that is left is always the next leaf or the next inner node.
    weight = [*counts[rising].tolist(), *[float("inf")] * words]
    step_up = [-1] * (2 * words - 1)
    leaf, inner = 0, words
    for parent in range(words, 2 * words - 1):
        total = 0.0
        for branch in (0, 1):
            if leaf < words and weight[leaf] <= weight[inner]:
                child, leaf = leaf, leaf + 1
            else:
                child, inner = inner, inner + 1
            step_up[child] = 2 * (2 * words - 2 - parent) + branch
            total += weight[child]
        weight[parent] = total

    steps = np.array(step_up, np.int32)
    return paths_to_root(steps[np.argsort(rising)], steps[words:][::-1])


def paths_to_root(leaf_steps: Ids, node_steps: Ids) -> tuple[Offsets, Ids]:
    """The paths of a tree, given the step up from each leaf and each node. The root's is -1."""
    # Climb from all the leaves at once. A word that has reached the root gets -1 from then on.
    levels = [leaf_steps]
    while (levels[-1] >= 0).any():
        levels.append(np.where(levels[-1] >= 0, node_steps[levels[-1] // 2], -1))
    paths = np.stack(levels, axis=1)
    return offsets_of((paths >= 0).sum(axis=1)), paths[paths >= 0]
