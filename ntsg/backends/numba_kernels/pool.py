"""Weighted sums of table rows: bags of context, document means and subword vectors."""

import numpy as np

from ntsg.arrays import Floats
from ntsg.backends.calls import PoolCall
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.memory import address
from ntsg.backends.numba_kernels.rows import ONE, ZERO, add_rows, add_scaled

BATCH = 96  # ids whose rows are listed and then added together


@kernel
def pool(call: PoolCall) -> None:
    if call.quantized:
        _pool_bytes(call)
    else:
        _pool_floats(call)


@inline
def _pool_floats(call: PoolCall) -> None:
    table, scales, ids = call.table, call.scales, call.ids
    weights, bags, sums = call.weights, call.bags, call.sums
    rows, factors = np.empty(BATCH, np.int64), np.empty(BATCH, np.float32)
    for bag in range(len(bags)):
        begin, end, first = bags[bag, 0], bags[bag, 1], bags[bag, 2]
        sums[bag] = 0
        for batch in range(begin, end, BATCH):
            count = 0
            for i in range(batch, min(batch + BATCH, end)):
                weight = _weight(table, scales, ids[i], weights, first + i - begin)
                if weight != 0:
                    rows[count], factors[count] = address(table, ids[i]), weight
                    count += 1
            add_rows(sums[bag], ONE, factors, rows[:count], 0)


@inline
def _pool_bytes(call: PoolCall) -> None:
    table, finer, scales, ids = call.table, call.finer, call.scales, call.ids
    weights, bags, sums = call.weights, call.bags, call.sums
    for bag in range(len(bags)):
        begin, end, first = bags[bag, 0], bags[bag, 1], bags[bag, 2]
        total = sums[bag]
        total[:] = 0
        for i in range(begin, end):
            weight = _weight(table, scales, ids[i], weights, first + i - begin)
            if weight != 0:
                add_scaled(total, weight, table[ids[i]])
                if finer.size:
                    add_scaled(total, weight / 256, finer[ids[i]])


@inline
def _weight(table: np.ndarray, scales: Floats, id_: int, weights: Floats, index: int) -> np.float32:
    if not 0 <= id_ < len(table):
        return ZERO
    return (weights[index] if len(weights) else ONE) * (scales[id_] if len(scales) else ONE)
