"""The table of how often each word has each topic, in 16 bits."""

import numpy as np

from ntsg.backends.calls import CountCall
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.memory import address, atomic_increment


@inline
def is_counted(keep: np.ndarray, word: int, position: int) -> bool:
    """Multiples of the golden ratio spread evenly over 32 bits, even where a text repeats."""
    hashed = np.uint32(np.uint64(position) * np.uint64(0x9E3779B9))
    return bool(hashed <= keep[min(word, len(keep) - 1)])


@kernel
def count_topics(call: CountCall) -> None:
    table, carries = call.word_topic, 0
    for i in range(call.span[0], call.span[1]):
        word, topic = call.tokens[i], call.tags[i]
        if topic < call.topics and is_counted(call.keep, word, i):
            cell = word * table.shape[1] + topic
            if atomic_increment(address(table, 0) + cell * table.itemsize) == 0:
                call.carries[carries] = cell
                carries += 1
    call.carry_count[0] = carries
