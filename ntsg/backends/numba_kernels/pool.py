"""Weighted sums of table rows: bags of context, document means and subword vectors."""

import numpy as np

from ntsg.arrays import Codes, Floats, Ids, Offsets
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.memory import address
from ntsg.backends.numba_kernels.rows import ONE, ZERO, add_rows, add_scaled

BATCH = 96  # ids


@kernel
def pool(
    table: Floats,
    scales: Floats,
    ids: Ids,
    weights: Floats,
    bags: Offsets,
    sums: Floats,
) -> None:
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


@kernel
def pool_bytes(
    table: Codes,
    finer: Codes,
    scales: Floats,
    ids: Ids,
    weights: Floats,
    bags: Offsets,
    sums: Floats,
) -> None:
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
def _weight(table: np.ndarray, scales: Floats, id_: int, weights: Floats, place: int) -> np.float32:
    if not 0 <= id_ < len(table):
        return ZERO
    return (weights[place] if len(weights) else ONE) * (scales[id_] if len(scales) else ONE)
