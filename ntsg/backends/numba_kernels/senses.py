"""The kernels behind `Inventory.posteriors` and `Inventory.meanings`, which give the formulas."""

import numpy as np

from ntsg.arrays import Floats, Offsets
from ntsg.backends.calls import MeaningsCall, PosteriorsCall
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.rows import add_scaled, dot, length_of, scale


@kernel
def posteriors(call: PosteriorsCall) -> None:
    tables = call.tables
    none = call.sense_probabilities.shape[1] - 1  # the column of "none of these"
    for target, context in enumerate(call.contexts):
        first, last = _rows_of(tables.ranges, call.words[target])
        of_prototype = call.prototype_probabilities[target, : last - first]
        of_sense = call.sense_probabilities[target]
        if not len(of_prototype):  # such a word has one sense, which fits every context
            of_sense[0], call.likeliest[target] = 1, 0
            continue
        evidence = dot(context, context) ** 2
        senses = tables.senses[first : first + len(of_prototype)]
        case = call.cases[target] if len(call.cases) else 0
        case_slope = case * (1 - 2 * tables.case_error_rate)
        total_prior = case_probability = 0.0
        for i, row in enumerate(range(first, first + len(of_prototype))):
            prior = tables.priors[row] * (0.5 + case_slope * (tables.capital_shares[row] - 0.5))
            total_prior += tables.priors[row]
            case_probability += prior
            expected = tables.strictness * tables.lengths[row] * evidence
            score = dot(tables.codes[row], context) * tables.scales[row]
            of_prototype[i] = prior * np.exp(tables.logit_scale * (score - expected))
        # A use that fits no sense is taken to have capitals as often as the word as a whole.
        case_probability = case_probability / total_prior if total_prior > 0 else 0.5
        total_odds = of_prototype.sum() + tables.unmatched_prior * evidence * case_probability
        for i, sense in enumerate(senses):
            # A prototype that has no sense leaves its probability to "none of these".
            of_prototype[i] *= (0 <= sense < none) / total_odds
            of_sense[min(sense, none)] += of_prototype[i]
        of_sense[none] = max(1 - of_prototype.sum(), 0)
        best = of_sense.argmax()
        call.likeliest[target] = best if best < none else -1
        if call.sharpened:
            of_prototype *= of_sense[np.minimum(senses, none)] ** 2 / (of_sense**3).sum()


@kernel
def meanings(call: MeaningsCall) -> None:
    tables, readout = call.tables, call.readout
    for target, meaning in enumerate(call.meanings):
        word, vector = call.words[target], call.vectors[target]
        first, last = _rows_of(tables.ranges, word)
        weights = call.weights[target, : last - first]
        # The weighted sum of the prototypes' mean contexts, less a part of the word's mean context.
        mixed = np.zeros(len(readout), np.float32)
        residual_weight = 0.0 if len(weights) else 1.0
        for row, weight in enumerate(weights, first):
            add_scaled(mixed, weight * tables.lengths[row] * tables.scales[row], tables.codes[row])
            residual_weight += weight * tables.residual_weights[row]
        first, last = _rows_of(tables.found, word)
        for row in range(first, last):
            part_of_mean = tables.shares[row] * tables.lengths[row] * tables.scales[row]
            add_scaled(mixed, -residual_weight * part_of_mean, tables.codes[row])
        _add_readout(meaning, mixed, readout)
        add_scaled(meaning, residual_weight / length_of(vector), vector)
        if len(call.contexts):
            context, prediction = call.contexts[target], call.predictions[target]
            _add_readout(prediction, context, readout)
            scale(prediction, length_of(context) / length_of(prediction))
            unmatched = 1 - weights.sum() if len(weights) else 0.0
            add_scaled(meaning, unmatched, prediction)


@inline
def _rows_of(ranges: Offsets, word: int) -> tuple[int, int]:
    return (ranges[word, 0], ranges[word, 1]) if 0 <= word < len(ranges) else (0, 0)


@inline
def _add_readout(total: Floats, context: Floats, readout: Floats) -> None:
    for entry in range(len(context)):
        add_scaled(total, context[entry], readout[entry])
