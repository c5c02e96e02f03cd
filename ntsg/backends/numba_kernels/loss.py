"""Losses on a block of scores. Each replaces the scores by steps: -rate * dloss/dscore."""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import LANES, Floats
from ntsg.backends.numba_kernels.jit import inner
from ntsg.backends.numba_kernels.rows import address, row
from ntsg.backends.numba_kernels.simd import Vec, clamp, load, splat, store

ZERO, ONE = np.float32(0), np.float32(1)


class Block(NamedTuple):
    z: Floats  # (slice, input, column), of which the corner below is in use
    slices: int
    inputs: int
    columns: int  # the first is the centre's


@inner
def sigmoid(z: Vec) -> Vec:
    """As in csrc/simd.h: exp(-z) is a short series at z / 32, squared five times."""
    x, one = clamp(z, splat(-15), splat(15)) * splat(-1 / 32), splat(1)
    e = one
    for power in range(5, 0, -1):
        e = one + e * (x * splat(1 / power))
    for _ in range(5):
        e = e * e
    return one / (one + e)


@inner
def squash(b: Block) -> None:
    for s in range(b.slices):
        for i in range(b.inputs):
            z = row(b.z[s], i)
            for j in range(0, b.columns, LANES):
                store(z, j, sigmoid(load(z, j)))


@inner
def logistic_loss(b: Block, truth: Floats, repeats: Floats, rate: float, measure: bool) -> float:
    """-log p for a true triplet and -log(1 - p) for a false one, where p is the slices' mean."""
    loss = 0.0
    for i in range(b.inputs):
        if b.slices == 1 and not measure:  # it comes to rate * (truth - p)
            p = row(b.z[0], i)
            for j in range(0, b.columns, LANES):
                store(p, j, splat(rate * repeats[i]) * (load(address(truth), j) - load(p, j)))
            continue
        for j in range(b.columns):
            right = ZERO
            for s in range(b.slices):
                right += b.z[s, i, j] if truth[j] else ONE - b.z[s, i, j]
            if measure:
                loss -= np.log(right / b.slices)
            push = (rate if truth[j] else -rate) * repeats[i] / right
            for s in range(b.slices):
                b.z[s, i, j] *= push * (ONE - b.z[s, i, j])
    return loss


@inner
def margin_loss(b: Block, rate: float, u: Floats, u_steps: Floats) -> np.float32:
    """max(0, 1 - g(true) + g(corrupted)), where g = sum_s u[s] * p[s]. Adds to `u_steps`."""
    loss = ZERO
    for i in range(b.inputs):
        true_push = ZERO
        for j in range(b.columns - 1, -1, -1):
            push = true_push
            if j > 0:
                shortfall = ONE
                for s in range(b.slices):
                    shortfall += u[s] * (b.z[s, i, j] - b.z[s, i, 0])
                loss += max(shortfall, ZERO)
                push = -rate * np.float32(shortfall > 0)
                true_push -= push
            for s in range(b.slices):
                p = b.z[s, i, j]
                u_steps[s] += push * p
                b.z[s, i, j] = push * u[s] * p * (ONE - p)
    return loss
