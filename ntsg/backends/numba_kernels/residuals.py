"""Sums and dot products of residuals, which are rows minus the means of their groups."""

from ntsg.backends.calls import ResidualDotsCall, ResidualSumsCall
from ntsg.backends.numba_kernels.jit import kernel
from ntsg.backends.numba_kernels.rows import ZERO


@kernel
def residual_sums(call: ResidualSumsCall) -> None:
    rows, means, groups = call.residuals
    for i in range(len(rows)):
        row, mean = rows[i], means[groups[i]]
        total, weight = call.sums[call.keys[i]], call.weights[i]
        for d in range(len(row)):
            total[d] += weight * (row[d] - mean[d])


@kernel
def residual_dots(call: ResidualDotsCall) -> None:
    rows, means, groups = call.residuals
    for i in range(len(rows)):
        row, mean, total = rows[i], means[groups[i]], ZERO
        if len(call.directions):
            direction = call.directions[call.keys[i]]
            for d in range(len(row)):
                total += (row[d] - mean[d]) * direction[d]
        else:
            for d in range(len(row)):
                total += (row[d] - mean[d]) * (row[d] - mean[d])
        call.dots[i] = total
