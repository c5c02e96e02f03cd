"""Weighted sums of table rows: bags of context, document means and subword vectors."""

from ntsg.arrays import Floats, Ids, Offsets
from ntsg.backends.numba_kernels.jit import entry
from ntsg.backends.numba_kernels.rows import add_scaled, clear, row


@entry
def pool(
    table: Floats, scales: Floats, ids: Ids, weights: Floats, bags: Offsets, sums: Floats
) -> None:
    stride = table.shape[1]
    for bag in range(len(bags)):
        begin, end, first = bags[bag, 0], bags[bag, 1], bags[bag, 2]
        clear(row(sums, bag), stride)
        for i in range(begin, end):
            if 0 <= ids[i] < len(table):
                weight = weights[first + i - begin] if len(weights) else 1
                weight *= scales[ids[i]] if len(scales) else 1
                if weight:
                    add_scaled(row(sums, bag), weight, row(table, ids[i]), stride)
