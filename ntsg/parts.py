"""What a trained model consists of."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Flags, Floats, Mask
from ntsg.backends import Backend
from ntsg.backends.jobs import Posteriors
from ntsg.context.space import ContextSpace
from ntsg.corpus import Vocabulary
from ntsg.corpus.targets import Targets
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
    content_words: Flags  # (words,): 0 for a stop word, in a model with topics or senses; else 1
    topics: TopicModel | None
    words: WordVectors
    topic_vectors: Floats  # (topics + 1, stride), with the background topic's last; or no rows
    space: ContextSpace
    inventory: Inventory
    timings: dict[str, float]
    trained_with: str  # the back end
    # The arrays may be mapped from a file. This context raises if that has been overwritten.
    unchanged: Guard = nullcontext

    def posteriors(
        self, backend: Backend, targets: Targets, contexts: Floats, sharpened: bool = False
    ) -> Posteriors:
        """`Inventory.posteriors`, with an empty context for each word that needs none."""
        evidence = contexts * self.needs_context.take(targets.words)[:, None]
        return self.inventory.posteriors(
            backend, targets.words, evidence, targets.cases(), sharpened
        )

    @cached_property
    def needs_context(self) -> Mask:
        """Whether a word's sense depends on its context. The last entry is for unknown words.

        Even a word with one sense needs its context, since a use may be "none of these". The
        exception is a stop word that nobody has defined, which fits any context.
        """
        inventory = self.inventory
        is_examined = np.diff(inventory.starts) > 0
        needs_context = np.append(is_examined & (self.content_words > 0), False)
        needs_context[inventory.defined] = True
        return needs_context | (inventory.sense_counts > 1)


class Learnt(NamedTuple):
    """The fields of `Parts` that the stages of training make, in the same order."""

    vocabulary: Vocabulary
    content_words: Flags
    topics: TopicModel | None
    words: WordVectors
    topic_vectors: Floats
    space: ContextSpace
    inventory: Inventory
