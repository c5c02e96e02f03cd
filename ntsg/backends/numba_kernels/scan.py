"""One query against a table of bytes."""

from ntsg.arrays import LANES, Codes, Floats
from ntsg.backends.numba_kernels.jit import entry
from ntsg.backends.numba_kernels.rows import address, row
from ntsg.backends.numba_kernels.simd import load, load_bytes, splat, total


@entry
def scan(codes: Codes, query: Floats, dots: Floats) -> None:
    for i in range(len(codes)):
        sums = splat(0)
        for d in range(0, len(query), LANES):
            sums = sums + load_bytes(row(codes, i) + d) * load(address(query), d)
        dots[i] = total(sums)
