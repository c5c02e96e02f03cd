"""The space of a model without tables for contexts, such as one of ids or imported vectors."""

from typing import Any, NoReturn, Self

import numpy as np

from ntsg.context.space import ContextSpace
from ntsg.errors import InputError
from ntsg.settings import Constants


class AbsentSpace(ContextSpace):
    """Its tables have no entries, and whatever needs a context's vector gets an error."""

    @classmethod
    def of(cls, words: int, stride: int, constants: Constants) -> Self:
        codes, scales = np.empty((words, 0), np.int8), np.zeros(words, np.float32)
        readout, whitening = np.empty((0, stride), np.float32), np.empty((0, 0), np.float32)
        no_slots = codes[:0], scales[:0]
        return cls(codes, scales, *no_slots, readout, whitening, codes, scales, constants)

    def refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise InputError(
            "this model has static vectors alone, with no contexts or senses. For those, train on "
            "ids with senses=True (--senses), or on text with the vectors as init= (--init)"
        )

    encode = encode_as_bytes = collocates = refuse


def check_has_contexts(space: ContextSpace) -> None:
    if isinstance(space, AbsentSpace):
        space.refuse()
