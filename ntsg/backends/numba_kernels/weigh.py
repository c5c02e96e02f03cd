"""Pr(prototype | context) and Pr(sense | context), and the meaning that such weights give."""

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets
from ntsg.backends.jobs import SenseTables
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.rows import add_scaled, dot, length_of, scale


@kernel
def weigh(
    tables: SenseTables,
    words: Ids,
    contexts: Floats,
    sharpened: bool,
    weights: Floats,
    probabilities: Floats,
) -> None:
    none = probabilities.shape[1] - 1
    for place, context in enumerate(contexts):
        first, last = _rows_of(tables.ranges, words[place])
        own, p = weights[place, : last - first], probabilities[place]
        if not len(own):
            p[0] = 1
            continue
        evidence, senses = dot(context, context) ** 2, tables.senses[first : first + len(own)]
        for i, row in enumerate(range(first, first + len(own))):
            expected = tables.strictness * tables.lengths[row] * evidence
            cosine = dot(tables.codes[row], context) * tables.scales[row]
            own[i] = tables.priors[row] * np.exp(tables.logit_scale * (cosine - expected))
        total = own.sum() + tables.unmatched_prior * evidence
        for i, sense in enumerate(senses):
            own[i] *= (0 <= sense < none) / total
            p[min(sense, none)] += own[i]
        p[none] = max(1 - own.sum(), 0)
        if sharpened:
            own *= p[np.minimum(senses, none)] ** 2 / (p**3).sum()


@kernel
def interpret(
    tables: SenseTables,
    readout: Floats,
    words: Ids,
    vectors: Floats,
    weights: Floats,
    contexts: Floats,
    meanings: Floats,
    predictions: Floats,
) -> None:
    for place, meaning in enumerate(meanings):
        first, last = _rows_of(tables.ranges, words[place])
        own, mixed = weights[place, : last - first], np.zeros(len(readout), np.float32)
        residual_weight = 0.0 if len(own) else 1.0
        for row, weight in enumerate(own, first):
            add_scaled(mixed, weight * tables.lengths[row] * tables.scales[row], tables.codes[row])
            residual_weight += weight * tables.residual_weights[row]
        first, last = _rows_of(tables.found, words[place])
        for row in range(first, last):
            usual = tables.shares[row] * tables.lengths[row] * tables.scales[row]
            add_scaled(mixed, -residual_weight * usual, tables.codes[row])
        _add_readout(meaning, mixed, readout)
        add_scaled(meaning, residual_weight / length_of(vectors[place]), vectors[place])
        if len(contexts):
            prediction = predictions[place]
            _add_readout(prediction, contexts[place], readout)
            scale(prediction, length_of(contexts[place]) / length_of(prediction))
            add_scaled(meaning, 1 - own.sum() if len(own) else 0.0, prediction)


@inline
def _rows_of(ranges: Offsets, word: int) -> tuple[int, int]:
    return (ranges[word, 0], ranges[word, 1]) if 0 <= word < len(ranges) else (0, 0)


@inline
def _add_readout(total: Floats, context: Floats, readout: Floats) -> None:
    for entry in range(len(context)):
        add_scaled(total, context[entry], readout[entry])
