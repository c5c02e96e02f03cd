"""What a kernel is given. The constants mirror csrc/kernels.h."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Codes, Floats, Ids, Mask, Offsets, Tags

MAX_SEGMENT = 1024  # tokens that a kernel sees as one document
MAX_WINDOW = 128
MAX_OUTPUTS = 66  # the centre and its negatives, or a Huffman path
MAX_SLICES = 8
MAX_SUBWORDS = 128
MAX_TOPICS = 4096
MAX_WIDTH = 16384  # of a row of bytes
SLOTS = 4  # the first token on the left and on the right, then the second on each side
MARKS = 16  # a slot's tokens are the classes of punctuation, and after them the words
NEIGHBOR = np.dtype([("word", np.int32), ("cosine", np.float32)])


class Loss(IntEnum):
    LOGISTIC = 0
    MARGIN = 1
    HIERARCHICAL = 2


class TopicRole(IntEnum):
    NONE = 0
    SEPARATE = 1  # a topic predicts the context on its own, as in TWE-1
    JOINT = 2  # word, topic and tensor add up to one score, as in NTSG


class Tables(NamedTuple):
    """The arrays that SGD writes, each a matrix with rows of whole cache lines."""

    inputs: Floats  # (words + subword buckets, stride)
    outputs: Floats  # (words, pitch): V's word halves, its topic halves unless tied, the biases
    topics: Floats  # (topics + 1, stride); the last is the background topic
    projections: Floats  # (topics + 1, slices * stride): M t, so that the tensor term is one dot
    weights: Floats  # (1, 16): u


class SgdJob(NamedTuple):
    """What SGD only reads. An array that a model has no use for is empty."""

    tokens: Ids
    tags: Tags
    keep: NDArray[np.uint32]  # (words,): a token is kept if 32 random bits are at most this
    noise: NDArray[np.uint32]  # (words, 2): an alias table's threshold and other word
    path_starts: Offsets  # (words + 1,)
    paths: Ids  # Huffman paths from leaf to root, as 2 * node + branch
    subword_starts: Offsets  # (words + 1,)
    subwords: Ids  # the input rows whose mean stands for a word
    slices: int
    window: int
    negative: int
    loss: int
    topic_role: int
    cbow: bool
    tied: bool  # V's word half serves as its topic half too
    biased: bool
    topic_share: float  # of the windows; the others drop the topic
    topic_rate: float  # this and the next two are multiples of the learning rate
    tensor_rate: float
    weight_rate: float
    l2: float


class WordTables(NamedTuple):
    """An entry is (high + low / 256) * its row's scale, at which the row has length one."""

    high: Codes
    low: Codes
    scales: Floats
    unrounded: Floats  # the same rows at any length, in place of the low bytes; or none


class Searches(NamedTuple):
    queries: Floats  # (count, stride)
    limits: Offsets  # (count,): how many of the first words each searches
    excluded: Ids  # (count, any): the words that each leaves out
    barring: Mask  # (count,): whether it also leaves out the barred
    barred: Mask  # (words,), if any is barring


class ContextTables(NamedTuple):
    """What turns a place into a vector. With no slot rows, that is its bag alone."""

    bag_codes: Codes
    bag_scales: Floats
    slot_codes: Codes
    slot_scales: Floats
    profile: Floats  # a word's weight in the bag, by its offset from the place in the middle
    cue_weight: float
    bag_softening: float
    context_softening: float
    punctuation: bool
    size: int


class SenseTables(NamedTuple):
    """Each word's range of prototypes, a row for each of those, and the constants that weigh them.
    `Inventory` describes the fields."""

    ranges: Offsets  # (words, 2)
    found: Offsets  # the same for the words' trees, even if they are defined
    codes: Codes
    scales: Floats
    lengths: Floats
    shares: Floats
    senses: Codes
    priors: Floats
    residual_weights: Floats
    logit_scale: float
    strictness: float
    unmatched_prior: float


class Posteriors(NamedTuple):
    prototypes: Floats  # (targets, most prototypes): of the word's own, in their order
    senses: Floats  # (targets, most senses + 1): the last is that of "none of these"


class Meanings(NamedTuple):
    meanings: Floats  # (places, stride)
    predictions: Floats  # the direction of the words that would fit, as long as the context


class LossSample(NamedTuple):
    total: float
    terms: int

    @property
    def mean(self) -> float | None:
        return self.total / self.terms if self.terms else None
