"""Pr(prototype | context), and the likeliest sense."""

import numpy as np

from ntsg.arrays import Codes, Floats, Offsets
from ntsg.backends.jobs import SenseTables
from ntsg.backends.numba_kernels.jit import kernel
from ntsg.backends.numba_kernels.rows import dot


@kernel
def weigh(
    tables: SenseTables, ranges: Offsets, contexts: Floats, weights: Floats, likeliest: Codes
) -> None:
    done, totals = 0, np.empty(128, np.float32)
    for place, context in enumerate(contexts):
        rows = range(ranges[place, 0], ranges[place, 1])
        own, evidence = weights[done : done + len(rows)], dot(context, context) ** 2
        for i, row in enumerate(rows):
            expected = tables.strictness * tables.lengths[row] * evidence
            cosine = dot(tables.codes[row], context) * tables.scales[row]
            own[i] = tables.priors[row] * np.exp(tables.logit_scale * (cosine - expected))
        total = own.sum() + tables.unmatched_prior * evidence
        totals[:], best = 0, 0
        for i, row in enumerate(rows):
            sense = tables.senses[row]
            own[i] *= (sense >= 0) / total
            if sense >= 0:
                totals[sense] += own[i]
                best = sense if totals[sense] > totals[best] else best
        likeliest[place] = -1 if len(rows) and 1 - own.sum() > totals[best] else best
        done += len(rows)
