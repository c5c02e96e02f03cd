"""Queries against rows of bytes."""

import numpy as np

from ntsg.arrays import Codes, Floats
from ntsg.backends.calls import ScanCall
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.rows import ZERO, dot


@kernel
def scan(call: ScanCall) -> None:
    codes, ranges, queries, dots = call.codes, call.ranges, call.queries, call.dots
    done = 0
    for i in range(len(ranges)):
        rows = codes[ranges[i, 0] : ranges[i, 1]]
        scan_range(rows, queries[i], dots[done:])
        done += len(rows)


@inline
def scan_range(codes: Codes, query: Floats, dots: Floats) -> None:
    whole = len(codes) - len(codes) % 4
    for i in range(0, whole, 4):  # four rows share each load of the query
        a = b = c = e = ZERO
        for d in range(len(query)):
            a += np.float32(codes[i, d]) * query[d]
            b += np.float32(codes[i + 1, d]) * query[d]
            c += np.float32(codes[i + 2, d]) * query[d]
            e += np.float32(codes[i + 3, d]) * query[d]
        dots[i], dots[i + 1], dots[i + 2], dots[i + 3] = a, b, c, e
    for i in range(whole, len(codes)):
        dots[i] = dot(codes[i], query)
