"""SplitMix64, bit for bit as in csrc/random.h. A stream is an array that holds the state."""

import numpy as np

from ntsg.backends.numba_kernels.jit import inline

U64 = np.uint64  # Numba makes a float of a signed and an unsigned operand
RANDOM_STEP = U64(0x9E3779B97F4A7C15)


@inline
def random_bits(stream: np.ndarray) -> np.uint64:
    stream[0] += RANDOM_STEP
    z = stream[0]
    z = (z ^ z >> U64(30)) * U64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> U64(27)) * U64(0x94D049BB133111EB)
    return z ^ z >> U64(31)


@inline
def below(bits: np.uint64, limit: int) -> np.int64:
    """An integer in [0, limit) from the high half of `bits`, which leaves the low half free."""
    return np.int64((bits >> U64(32)) * U64(limit) >> U64(32))


@inline
def fraction(bits: np.uint64) -> np.float32:
    """A float in (0, 1)."""
    return np.float32((np.int64(bits >> U64(41)) + 0.5) / (1 << 23))
