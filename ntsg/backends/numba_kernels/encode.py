"""A place in a text as a vector."""

import numpy as np

from ntsg.arrays import Codes, Floats, Ids, Marks, Offsets
from ntsg.backends.jobs import MARKS, MAX_SEGMENT, SLOTS, ContextTables
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.rows import ONE, dot


@kernel
def encode(
    tables: ContextTables,
    words: Ids,
    ids: Ids,
    marks: Marks,
    places: Offsets,
    begins: Offsets,
    ends: Offsets,
    contexts: Floats,
    slot_tokens: Ids,
) -> None:
    reach = len(tables.profile) // 2
    for place, at in enumerate(places):
        context, slots, begin, end = contexts[place], slot_tokens[place], begins[place], ends[place]
        context[:], slots[:] = 0, -1
        first, last = max(begin, at - reach), min(end, at + reach + 1)
        if at < 0:
            first, last = begin, min(end, begin + MAX_SEGMENT)
        for i in range(first, last):
            if ids[i] != words[place]:
                weight = tables.profile[i - at + reach] if at >= 0 else tables.cue_weight
                _add_row(context, tables.bag_codes, tables.bag_scales, ids[i], weight)
        _soft_normalize(context, tables.bag_softening)

        for side in range(2 if at >= 0 else 0):
            slot, step, i = side, 2 * side - 1, at
            while slot < SLOTS and begin <= i < end:
                mark = marks[i] >> 4 * side & 15 if tables.punctuation else 0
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


@inline
def _add_row(total: Floats, codes: Codes, scales: Floats, id_: int, weight: float) -> None:
    if 0 <= id_ < len(codes) and scales[id_] != 0:
        row, factor = codes[id_], np.float32(weight) * scales[id_]
        for d in range(len(row)):
            total[d] += factor * np.float32(row[d])


@inline
def _soft_normalize(vector: Floats, faint: float) -> None:
    vector *= np.float32((dot(vector, vector) + faint * faint) ** -0.5)
