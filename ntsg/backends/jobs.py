"""The limits of the kernels, and the tables that they read and write. calls.py has each kernel's
whole list of arguments. csrc/kernels.h mirrors both files."""

from enum import IntEnum
from typing import Annotated, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Codes, Floats, Ids, Mask, Offsets, Tags

FIXED_ONE = 4096  # a parameter in fixed point is a 16-bit integer over this, from -8 to 8
MAX_SEGMENT = 1024  # tokens that a kernel sees as one sentence or document
MAX_WINDOW = 128
MAX_OUTPUTS = 66  # the centre word and its negatives, or the nodes of a Huffman path
MAX_SLICES = 8
MAX_SUBWORDS = 1024  # with gensim's n-grams, enough for a word of 250 characters
MAX_TOPICS = 4096
MAX_WIDTH = 16384  # entries in a row of bytes
SLOTS = 4  # a target's first neighbour on the left and on the right, then the second on each side
MARKS = 16  # in a slot, the ids below this are classes of punctuation, and the words follow them
# A context's entries lie between -1 and 1. They are multiplied by this and rounded to bytes.
CONTEXT_STEPS = 127
# The same for a centre of k-means. It has one bit less, so that AVX2's 16-bit sums cannot overflow.
CENTRE_STEPS = 63
MAX_CONTEXT = 256  # entries in a context that is clustered
MAX_CLUSTERS = 32  # of one word
NEIGHBOR = np.dtype([("word", np.int32), ("cosine", np.float32)])

# The next three are compiled into csrc/sgd.h. They were chosen for speed, and no tuning is on
# record. The last two are primes, so that the chosen windows have every radius.
NEGATIVE_REUSE = 4  # windows that one drawn negative serves, while its row is in cache
LOSS_EVERY = 251  # the loss is measured in one window out of this many
DECAY_EVERY = 17  # one window out of this many takes the L2 decay of them all

# `Written[Floats]` marks an array that the kernel writes to. Numba gets all others as read-only.
WRITTEN = "written"
_Array = TypeVar("_Array")
Written = Annotated[_Array, WRITTEN]
Parameters = Floats | NDArray[np.int16]  # the second is fixed point


class Loss(IntEnum):
    LOGISTIC = 0
    MARGIN = 1
    HIERARCHICAL = 2


class TopicRole(IntEnum):
    NONE = 0
    SEPARATE = 1  # a topic predicts the context on its own, as in TWE-1
    JOINT = 2  # word, topic and tensor add up to one score, as in NTSG


class Tables(NamedTuple):
    """The arrays that SGD writes, each a matrix with rows of whole cache lines. All but the last
    hold floats, or else all of those hold fixed-point numbers."""

    inputs: Written[Parameters]  # (words + subword buckets, stride)
    # A word's row has the word half of V for each slice, then the topic half of V unless the two
    # are tied, and then the biases.
    outputs: Written[Parameters]
    topics: Written[Parameters]  # (topics + 1, stride); the last is the background topic
    projections: Written[Parameters]  # (topics + 1, slices * stride): M t for each topic
    weights: Written[Floats]  # (1, LANES): u, the weight of each slice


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
    topic_share: float  # the share of the windows that use the topics
    topic_rate: float  # this and the next two are multiples of the learning rate
    tensor_rate: float
    weight_rate: float
    l2: float
    # A window's inputs are scored in groups, whose size is this divided by the learning rate.
    group_rate: float
    shrink_windows: bool = True  # whether a window's radius varies from 1 to `window`
    exact_loss: bool = False  # whether the loss is measured in every window, and not in a sample


class WordTables(NamedTuple):
    """Word vectors to search. An entry is (high + low / 256) times its row's scale, and the scales
    bring the rows to length one."""

    high: Codes
    low: Codes
    scales: Floats
    unrounded: Floats  # the same rows at any length, in place of the low bytes; optional


class Searches(NamedTuple):
    """Queries for nearest neighbours, and the words that each may return."""

    queries: Floats  # (count, stride)
    limits: Offsets  # (count,): how many of the first words each searches
    excluded: Ids  # (count, any): the words that each leaves out
    barring: Mask  # (count,): whether it also leaves out the barred words
    barred: Mask  # (words,); it is read only if some query is barring


class Residuals(NamedTuple):
    """`rows - means[groups]`. The kernels subtract as they go, which is faster than storing it."""

    rows: Floats  # (count, stride)
    means: Floats  # (any, stride)
    groups: Offsets  # (count,)


class ContextTables(NamedTuple):
    """What turns a target's context into a vector. `ContextSpace` describes the fields. If there
    are no slot rows, the vector is the bag of words alone."""

    bag_codes: Codes
    bag_scales: Floats
    slot_codes: Codes
    slot_scales: Floats
    profile: Floats  # a word's weight in the bag, by its offset; the target is in the middle
    cue_weight: float  # every word's weight, in a text that does not contain the target
    bag_softening: float
    context_softening: float
    punctuation: bool
    size: int


class SenseTables(NamedTuple):
    """Each word's range of prototypes, a row for each of those, and the constants that weigh them.
    `Inventory` describes the fields."""

    ranges: Offsets  # (words, 2)
    found: Offsets  # the prototypes that training found, even where a user has defined the word
    codes: Codes
    scales: Floats
    lengths: Floats
    shares: Floats
    senses: Codes
    priors: Floats
    residual_weights: Floats
    capital_shares: Floats
    logit_scale: float
    strictness: float
    unmatched_prior: float
    case_error_rate: float


class Posteriors(NamedTuple):
    prototypes: Floats  # (targets, max prototypes): of each of the word's own prototypes
    senses: Floats  # (targets, max senses + 1): the last is that of "none of these"


class Meanings(NamedTuple):
    meanings: Floats  # (targets, stride)
    predictions: Floats  # the direction of the words that would fit, as long as the context


class LossSample(NamedTuple):
    total: float
    terms: int

    @property
    def mean(self) -> float | None:
        return self.total / self.terms if self.terms else None


class Clusters(NamedTuple):
    """The clusters of several words' uses, one word after another."""

    starts: Offsets  # (words + 1,): where each word's clusters begin
    labels: Written[Ids]  # (uses,): each use's cluster, counted from its word's first
    sums: Written[Floats]  # (clusters, context size): the sum of each one's contexts
    sizes: Written[Floats]  # (clusters,): how many uses each has, which may be none


class JoinRules(NamedTuple):
    """How clusters are joined into senses. ntsg/senses/batch.py describes the method."""

    thresholds: Floats  # (4,): of the coarse, normal and fine senses, and of the prototypes
    name_share: float
    bag_size: int  # the first so many entries of a context are its bag's
    function_word_bag_length: float


class Joined(NamedTuple):
    """Several words' prototypes, one word after another. `Prototypes` describes the columns."""

    counts: Written[Offsets]  # (words,): how many each word has
    means: Written[Floats]  # (prototypes, context size)
    shares: Written[Floats]
    capital_shares: Written[Floats]
    topics: Written[Tags]
    topic_shares: Written[Floats]
    cuts: Written[Codes]
