"""The very Huffman tree that gensim builds, and its translation into the kernels' paths.

gensim numbers the inner nodes in the order in which they are made, so its root is the last. It
lists a word's nodes from the root down, and a code of 0 is the branch that the sigmoid predicts.
The kernels' conventions are the reverse of all three.
"""

import heapq
from itertools import pairwise

import numpy as np

from ntsg.arrays import Ids, Offsets, offsets_of
from ntsg.embedding.sampling import paths_to_root


class _Node(int):
    """A count that knows its node. The heap compares counts alone, and so breaks ties as gensim's
    does, but without calling into Python."""

    index: int


def _node(count: int, index: int) -> _Node:
    node = _Node(count)
    node.index = index
    return node


def codes_and_points(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """gensim's attributes `code` and `point`: an array for each word."""
    words = len(counts)
    heap = [_node(count, word) for word, count in enumerate(counts.tolist())]
    heapq.heapify(heap)
    step_up = np.full(2 * words - 1, -1, np.int32)
    for parent in range(words - 1):
        left, right = heapq.heappop(heap), heapq.heappop(heap)
        step_up[left.index], step_up[right.index] = 2 * parent, 2 * parent + 1
        heapq.heappush(heap, _node(left + right, words + parent))

    starts, steps = paths_to_root(step_up[:words], step_up[words:])
    paths = [slice(*bounds) for bounds in pairwise((len(steps) - starts[::-1]).tolist())][::-1]
    codes, points = (steps[::-1] % 2).astype(np.uint8), (steps[::-1] // 2).astype(np.uint32)
    return (
        np.fromiter(map(codes.__getitem__, paths), object),
        np.fromiter(map(points.__getitem__, paths), object),
    )


def kernel_paths(codes: np.ndarray, points: np.ndarray) -> tuple[Offsets, Ids]:
    """The paths as the kernels take them, for a table that has the rows of `syn1` in reverse."""
    nodes = len(points) - 1 - np.concatenate(points[::-1])[::-1].astype(np.int32)
    branches = 1 - np.concatenate(codes[::-1])[::-1].astype(np.int32)
    return offsets_of(list(map(len, points))), 2 * nodes + branches
