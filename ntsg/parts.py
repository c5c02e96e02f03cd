"""What a trained model consists of."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Ids, Mask
from ntsg.backends import Backend
from ntsg.backends.jobs import Posteriors
from ntsg.context.space import ContextSpace
from ntsg.corpus import Vocabulary
from ntsg.embedding import WordVectors
from ntsg.io.stored import Guard
from ntsg.lazy import cached_property
from ntsg.senses.inventory import Inventory
from ntsg.settings import Constants, Settings
from ntsg.text import Tokenizer
from ntsg.topics import TopicModel


@dataclass(frozen=True)
class Parts:
    settings: Settings
    constants: Constants
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    topics: TopicModel | None
    words: WordVectors
    topic_vectors: Floats  # (topics + 1, stride), with the background topic's last; or no rows
    space: ContextSpace
    inventory: Inventory
    timings: dict[str, float]
    trained_with: str  # the back end
    # Whatever reads the arrays does so within this, in case their file is overwritten meanwhile.
    unchanged: Guard = nullcontext

    def posteriors(
        self, backend: Backend, words: Ids, contexts: Floats, sharpened: bool = False
    ) -> Posteriors:
        """`Inventory.weigh`, in which only the contexts of words `needs_context` count."""
        evidence = contexts * self.needs_context.take(words)[:, None]
        return self.inventory.posteriors(backend, words, evidence, sharpened)

    @cached_property
    def needs_context(self) -> Mask:
        """Whether a word's sense depends on its context. The last entry is for unknown words.

        A stop word goes with any subject, so if it has one sense, no use of it is "none of these".
        """
        inventory = self.inventory
        needs_context = np.append(np.diff(inventory.starts) > 0, False)
        if self.topics:
            needs_context[:-1] &= self.topics.topical > 0
        needs_context[inventory.defined] = True
        return needs_context | (inventory.sense_counts > 1)


class Learnt(NamedTuple):
    """Those of the parts that the stages of training make."""

    vocabulary: Vocabulary
    topics: TopicModel | None
    words: WordVectors
    topic_vectors: Floats
    space: ContextSpace
    inventory: Inventory
