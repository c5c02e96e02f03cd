"""Weighted sums of table rows: bags of context, document means and subword vectors."""

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets
from ntsg.backends.numba_kernels.jit import kernel
from ntsg.backends.numba_kernels.memory import address
from ntsg.backends.numba_kernels.rows import ONE, add_rows

BATCH = 96  # ids


@kernel
def pool(
    table: Floats, scales: Floats, ids: Ids, weights: Floats, bags: Offsets, sums: Floats
) -> None:
    rows, factors = np.empty(BATCH, np.int64), np.empty(BATCH, np.float32)
    for bag in range(len(bags)):
        begin, end, first = bags[bag, 0], bags[bag, 1], bags[bag, 2]
        sums[bag] = 0
        for batch in range(begin, end, BATCH):
            count = 0
            for i in range(batch, min(batch + BATCH, end)):
                if 0 <= ids[i] < len(table):
                    weight = weights[first + i - begin] if len(weights) else ONE
                    weight *= scales[ids[i]] if len(scales) else ONE
                    rows[count], factors[count] = address(table, ids[i]), weight
                    count += weight != 0
            add_rows(sums[bag], ONE, factors, rows[:count], 0)
