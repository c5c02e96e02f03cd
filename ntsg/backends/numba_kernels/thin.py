"""Thinning each word's sampled uses, as csrc/thin.h does."""

import numpy as np

from ntsg.backends.calls import ThinCall
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.random import RANDOM_STEP, U64, random_bits


@kernel
def thin(call: ThinCall) -> None:
    originals, state = np.empty(len(call.positions), np.int64), np.empty(1, np.uint64)
    for word in range(len(call.starts) - 1):
        seen_left, seen_right, count = {U64(0)}, {U64(0)}, 0
        for use in range(call.starts[word], call.starts[word + 1]):
            left, has_left = _hash_side(call, use, -1, state)
            right, has_right = _hash_side(call, use, 1, state)
            both = left + U64(3) * right
            left, right = left if has_left else both, right if has_right else both
            if left not in seen_left and right not in seen_right:
                originals[count] = use
                count += 1
            seen_left.add(left)
            seen_right.add(right)

        call.original_counts[word], call.kept_counts[word], first = count, 0, 0
        for end in range(1, count + 1):
            if end == count or call.documents[originals[end]] != call.documents[originals[first]]:
                length, kept = end - first, min(end - first, call.per_document)
                for k in range(kept):
                    use = originals[first + (2 * k + 1) * length // (2 * kept)]
                    call.weights[use] = length / kept
                call.kept_counts[word] += kept
                first = end


@inline
def _hash_side(call: ThinCall, use: int, step: int, state: np.ndarray) -> tuple[np.uint64, bool]:
    """A hash of the words on one side of a use, and whether its text has all of them."""
    text, at = call.texts[call.documents[use]], call.positions[use]
    room = at - max(text[0], 0) if step < 0 else min(text[1], len(call.tokens)) - at - 1
    state[0] = 0
    for i in range(1, call.reach + 1):
        token = call.tokens[at + step * i] if i <= room else -1
        state[0] = (state[0] + U64(token & 0xFFFFFFFF)) * RANDOM_STEP
    return random_bits(state), room >= call.reach
