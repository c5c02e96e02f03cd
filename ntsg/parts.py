"""What a trained model consists of."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import NamedTuple

from ntsg.arrays import Floats
from ntsg.context.space import ContextSpace
from ntsg.corpus import Tokenizer, Vocabulary
from ntsg.embedding import WordVectors
from ntsg.io.stored import Guard
from ntsg.senses.inventory import Inventory
from ntsg.settings import Constants, Settings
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


class Learnt(NamedTuple):
    """Those of the parts that the stages of training make."""

    vocabulary: Vocabulary
    topics: TopicModel | None
    words: WordVectors
    topic_vectors: Floats
    space: ContextSpace
    inventory: Inventory
