"""The context of a target as a vector. csrc/encode.h gives the formula."""

import numpy as np

from ntsg.arrays import Codes, Floats
from ntsg.backends.calls import EncodeCall
from ntsg.backends.jobs import CONTEXT_STEPS, MARKS, MAX_SEGMENT, SLOTS
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.rows import ONE, dot
from ntsg.backends.runs import PUNCTUATION


@kernel
def encode(call: EncodeCall) -> None:
    tables, words, ids, marks = call.tables, call.words, call.ids, call.marks
    reach = len(tables.profile) // 2
    for target, position in enumerate(call.positions):
        context, slots = call.contexts[0 if len(call.codes) else target], call.slot_tokens[target]
        begin, end = call.begins[target], call.ends[target]
        context[:], slots[:] = 0, -1
        first, last = max(begin, position - reach), min(end, position + reach + 1)
        if position < 0:  # the word is not in its text, so all of the text's words weigh the same
            first, last = begin, min(end, begin + MAX_SEGMENT)
        for i in range(first, last):
            if ids[i] != words[target]:
                weight = (
                    tables.profile[i - position + reach] if position >= 0 else tables.cue_weight
                )
                _add_row(context, tables.bag_codes, tables.bag_scales, ids[i], weight)
        _soft_normalize(context, tables.bag_softening)

        # Walk outward on each side. Punctuation takes a slot, as a word does.
        for side in range(2 if position >= 0 else 0):
            slot, step, i = side, 2 * side - 1, position
            while slot < SLOTS and begin <= i < end:
                mark = PUNCTUATION[(marks[i] >> (4 * side)) & 15] if tables.punctuation else 0
                if mark:
                    slots[slot] = mark
                    slot += 2
                i += step
                if slot < SLOTS and begin <= i < end and ids[i] >= 0:
                    slots[slot] = MARKS + ids[i]
                slot += 2
        if len(tables.slot_codes):
            tail = context[len(context) - tables.slot_codes.shape[1] :]
            for k in range(SLOTS):
                _add_row(tail, tables.slot_codes, tables.slot_scales, slots[k] * SLOTS + k, ONE)
            _soft_normalize(context, tables.context_softening)
        for d in range(call.codes.shape[1]):
            call.codes[target, d] = np.rint(context[d] * np.float32(CONTEXT_STEPS))


@inline
def _add_row(total: Floats, codes: Codes, scales: Floats, id_: int, weight: float) -> None:
    if 0 <= id_ < len(codes) and scales[id_] != 0:
        row, factor = codes[id_], np.float32(weight) * scales[id_]
        for d in range(len(row)):
            total[d] += factor * np.float32(row[d])


@inline
def _soft_normalize(vector: Floats, softening: float) -> None:
    vector *= np.float32((dot(vector, vector) + softening * softening) ** -0.5)
