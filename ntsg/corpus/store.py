"""A corpus as token ids."""

import hashlib
from dataclasses import dataclass

import numpy as np

from ntsg.arrays import Ids, Offsets, offsets_of
from ntsg.corpus.tokenizer import Tokenizer
from ntsg.corpus.vocabulary import Vocabulary

_HASHED_AT_ONCE = 1 << 24  # items; Ctrl-C is noticed between steps


@dataclass(frozen=True, eq=False)
class Corpus:
    vocabulary: Vocabulary
    tokenizer: Tokenizer
    tokens: Ids  # mapped from disk
    starts: Offsets  # (documents + 1,); no document is empty

    def pieces(self, longest: int) -> Offsets:
        """`starts`, with each document of more than `longest` tokens cut into equal pieces."""
        lengths = np.diff(self.starts)
        if lengths.max(initial=0) <= longest:
            return self.starts
        counts = -(-lengths // longest)
        document = np.repeat(np.arange(len(counts)), counts)
        piece = np.arange(len(document)) - offsets_of(counts)[document]
        # The first pieces take a spare token each. `piece * length // count` could overflow.
        size, spare = np.divmod(lengths, counts)
        begins = self.starts[document] + piece * size[document] + np.minimum(piece, spare[document])
        return np.append(begins, self.starts[-1])

    def digest(self) -> str:
        """A fingerprint of the words, the tokens and the documents' bounds."""
        digest = hashlib.sha256()
        for array in (self.vocabulary.to_arrays()["words"], self.tokens, self.starts):
            digest.update(len(array).to_bytes(8, "little"))
            for begin in range(0, len(array), _HASHED_AT_ONCE):
                digest.update(np.ascontiguousarray(array[begin : begin + _HASHED_AT_ONCE]).data)
        return digest.hexdigest()
