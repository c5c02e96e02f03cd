"""The losses. Each replaces scores z by their gradients g = -rate * dloss/dz, and returns the loss.

Scores have the shape (slice, input, column), and the first column is the centre's.
"""

import numpy as np

from ntsg.arrays import Floats
from ntsg.backends.numba_kernels.jit import inline
from ntsg.backends.numba_kernels.rows import ONE, ZERO, add_scaled, dot


@inline
def apply_sigmoid(z: Floats) -> None:
    """As in csrc/simd.h, exp(-z) is a short series at z / 32, squared five times: it vectorises."""
    flat, limit = z.ravel(), np.float32(15)
    for k in range(len(flat)):
        x, e = min(max(flat[k], -limit), limit) * np.float32(-1 / 32), ONE
        for power in range(5, 0, -1):
            e = ONE + e * x * np.float32(1 / power)
        for _ in range(5):
            e *= e
        flat[k] = ONE / (ONE + e)


@inline
def logistic_loss(z: Floats, labels: Floats, rate: float, measure: bool) -> float:
    """-log p for a true triplet and -log(1 - p) for a false one, where p = mean_s sigmoid(z[s])."""
    (slices, inputs, columns), loss = z.shape, 0.0
    apply_sigmoid(z)
    for i in range(inputs):
        for j in range(columns):
            if slices == 1 and not measure:  # this reduces to word2vec's rule
                z[0, i, j] = rate * (labels[j] - z[0, i, j])
                continue
            likelihood = ZERO  # times the number of slices
            for s in range(slices):
                likelihood += z[s, i, j] if labels[j] else ONE - z[s, i, j]
            if measure:
                loss -= np.log(likelihood / slices)
            g = (rate if labels[j] else -rate) / likelihood
            for s in range(slices):
                z[s, i, j] *= g * (ONE - z[s, i, j])
    return loss


@inline
def margin_loss(z: Floats, u: Floats, rate: float, u_rate: float, scratch: Floats) -> float:
    """max(0, 1 - f(true) + f(false)), where f = sum_s u[s] * sigmoid(z[s]). Also trains u."""
    (slices, inputs, columns), loss = z.shape, ZERO
    apply_sigmoid(z)
    f = g = scratch[: inputs * columns]  # each f is overwritten by its gradient
    f[:] = 0
    for s in range(slices):
        add_scaled(f, u[s], z[s].ravel())
    for true in range(0, len(f), columns):
        true_g = ZERO
        for false in range(true + 1, true + columns):
            hinge = ONE - f[true] + f[false]
            loss += max(hinge, ZERO)
            g[false] = -rate * np.float32(hinge > 0)
            true_g -= g[false]
        g[true] = true_g
    for s in range(slices):
        p, weight = z[s].ravel(), u[s]
        u[s] += u_rate * dot(g, p)
        for k in range(len(p)):
            p[k] *= g[k] * weight * (ONE - p[k])
    return float(loss)
