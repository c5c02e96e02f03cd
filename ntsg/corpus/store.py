"""A corpus as token ids."""

from dataclasses import dataclass

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets, cut_evenly
from ntsg.corpus.vocabulary import Vocabulary
from ntsg.text.tokenizer import Tokenizer

_HASHED_AT_ONCE = 1 << 24  # items; Ctrl-C is noticed between steps

# Some consecutive tokens of a corpus, their marks, and the places among them where documents end.
TokenBlock = tuple[Ids, Marks, Offsets]


@dataclass(frozen=True, eq=False)
class Corpus:
    vocabulary: Vocabulary
    tokenizer: Tokenizer
    tokens: Ids  # mapped from disk
    marks: Marks  # the punctuation around each token; mapped too
    starts: Offsets  # (documents + 1,); no document is empty

    def segments(self, longest: int) -> Offsets:
        """`starts`, with each document of more than `longest` tokens cut into equal parts."""
        return cut_evenly(self.starts, longest)

    def digest(self) -> str:
        """A fingerprint of the words, the tokens and the documents' bounds."""
        import hashlib

        digest = hashlib.sha256()
        for array in (self.vocabulary.spellings, self.tokens, self.starts):
            digest.update(len(array).to_bytes(8, "little"))
            for begin in range(0, len(array), _HASHED_AT_ONCE):
                digest.update(np.ascontiguousarray(array[begin : begin + _HASHED_AT_ONCE]).data)
        return digest.hexdigest()
