"""A random sample of each word's positions, with the same draws as csrc/draw.h."""

import numpy as np

from ntsg.backends.calls import DrawCall
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.random import RANDOM_STEP, U64, random_bits

DRAWN_AT_ONCE = 64  # consecutive positions that share a key
LOW_HALF = U64(0xFFFFFFFF)


@kernel
def draw(call: DrawCall) -> None:
    begin, end, stream = call.range[0], call.range[1], call.stream.copy()
    for first in range(begin - begin % DRAWN_AT_ONCE, end, DRAWN_AT_ONCE):
        stream[0] = call.stream[0] + U64(first) * RANDOM_STEP
        key = random_bits(stream)
        for at in range(max(first, begin), min(first + DRAWN_AT_ONCE, end)):
            word = call.tokens[at] - call.first_word
            limit = _hashed_fraction((key + U64(at - first) * U64(0x9E3779B9)) & LOW_HALF)
            if 0 <= word < len(call.rates) and limit < call.rates[word]:
                if 0 <= call.cursors[word] < len(call.positions):
                    call.positions[call.cursors[word]] = at
                call.cursors[word] += 1


@inline
def _hashed_fraction(x: np.uint64) -> np.float32:
    x = (x ^ x >> U64(16)) * U64(0x7FEB352D) & LOW_HALF
    x = (x ^ x >> U64(15)) * U64(0x846CA68B) & LOW_HALF
    return np.float32((np.int64((x ^ x >> U64(16)) >> U64(9)) + 0.5) / (1 << 23))
