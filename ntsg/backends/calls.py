"""The arguments of each kernel, as one named tuple.

`Backend` checks the arguments and builds the tuple. A Numba kernel takes the tuple itself, and a C
kernel takes the struct of csrc/kernels.h that has the same fields in the same order. So to add an
argument, declare it here and in that struct, and check and pass it in checked.py. A test compares
the two declarations.

An optional array is left out by passing an empty one. The methods of `Backend` and `SenseKernels`
say what each kernel computes.
"""

from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Codes, Flags, Floats, Ids, Marks, Offsets, Tags
from ntsg.backends.jobs import (
    WRITTEN,
    Clusters,
    ContextTables,
    Joined,
    JoinRules,
    Residuals,
    Searches,
    SenseTables,
    SgdJob,
    Tables,
    WordTables,
    Written,
)

RunKernel = Callable[[tuple], None]  # runs, without the GIL, the kernel that takes this call


class SgdCall(NamedTuple):
    job: SgdJob
    shared: Tables
    own: Tables  # the thread's copy of the first inputs and outputs, and of all the other tables
    entry_size: int  # in bytes: 4 if the tables hold floats, and 2 if they are in fixed point
    ranges: Offsets  # (sentences, 2): where each begins and ends among the tokens
    rate: float
    stream: Written[NDArray[np.uint64]]  # (1,): the state of the random generator
    loss: Written[NDArray[np.float64]]  # (2,): the sum of the sampled losses, and their number


class GibbsCall(NamedTuple):
    tokens: Ids
    tags: Written[Tags]
    starts: Offsets  # (documents + 1,)
    keep: NDArray[np.uint32]  # the share of each word's tokens that the next two count
    word_topic: Written[NDArray[np.uint16]]  # (words, padded topics)
    own_rows: Written[NDArray[np.uint16]]  # the thread's own copy of its first rows
    totals: Written[Offsets]  # (topics,): the thread's own count of the tokens in each topic
    alpha: float
    beta: float
    stream: Written[NDArray[np.uint64]]  # this and the loss are as in SgdCall
    loss: Written[NDArray[np.float64]]


class CountCall(NamedTuple):
    tokens: Ids
    tags: Tags
    span: Offsets  # (2,): the first token to count, and the one past the last
    keep: NDArray[np.uint32]  # this and the table are as in GibbsCall
    topics: int
    word_topic: Written[NDArray[np.uint16]]
    carries: Written[Offsets]  # the flat indices of the counts that wrapped around to zero
    carry_count: Written[Offsets]  # (1,)


class InferCall(NamedTuple):
    tokens: Ids
    starts: Offsets  # (documents + 1,)
    word_given_topic: Floats  # (words, padded topics)
    topical: Flags  # (words,): 0 for a stop word
    topics: int
    alpha: float
    iterations: int
    mixtures: Written[Floats]  # (documents, padded topics)
    tags: Written[Tags]  # one for each token; optional


class PoolCall(NamedTuple):
    table: Floats | Codes  # (rows, stride)
    quantized: bool  # whether the table holds bytes
    finer: Codes  # 256ths to add to each of those bytes; optional
    scales: Floats  # (rows,); optional
    ids: Ids
    weights: Floats  # optional
    bags: Offsets  # (bags, 3): a range of the ids, and where its weights begin
    sums: Written[Floats]  # (bags, stride)


class ScanCall(NamedTuple):
    codes: Codes  # (rows, stride)
    ranges: Offsets  # (queries, 2): the rows that each query is multiplied with
    queries: Floats  # (queries, stride)
    dots: Written[Floats]  # the products of all the queries, end to end


class ResidualSumsCall(NamedTuple):
    residuals: Residuals
    keys: Offsets  # the row of `sums` that each residual is added to
    weights: Floats
    sums: Written[Floats]  # (any, stride)


class ResidualDotsCall(NamedTuple):
    residuals: Residuals
    directions: Floats  # (any, stride); if left out, each residual is multiplied with itself
    keys: Offsets  # each residual's row of `directions`
    dots: Written[Floats]


class NearestCall(NamedTuple):
    words: WordTables
    searches: Searches
    found: Written[NDArray[np.void]]  # (queries, neighbours wanted), of dtype NEIGHBOR


class EncodeCall(NamedTuple):
    tables: ContextTables
    words: Ids  # (targets,)
    ids: Ids  # the texts, end to end
    marks: Marks  # the punctuation around each of the ids
    positions: Offsets  # (targets,): each target's index among the ids, or -1 if it is not there
    begins: Offsets  # (targets,): this and the ends are the bounds of each target's text
    ends: Offsets
    contexts: Written[Floats]  # (targets, size); with `codes`, only a few rows to work in
    codes: Written[Codes]  # (targets, size): the contexts as bytes; optional
    slot_tokens: Written[Ids]  # (targets, SLOTS)


class PosteriorsCall(NamedTuple):
    tables: SenseTables
    words: Ids  # (targets,)
    contexts: Floats  # (targets, size)
    cases: Codes  # (targets,): 1 for a capital, -1 for lower case, 0 if unknown; optional
    sharpened: bool
    only_likeliest: bool  # if so, the next two are only room to work in
    prototype_probabilities: Written[Floats]  # (targets, max prototypes), given as zeros
    sense_probabilities: Written[Floats]  # (targets, max senses + 1), given as zeros
    likeliest: Written[Ids]  # (targets,): the likeliest sense, or -1 for "none of these"


class LikeliestCall(NamedTuple):
    """Both calls have all the targets, but the arrays that they work in hold only one block."""

    encoding: EncodeCall
    judging: PosteriorsCall  # with the same words and contexts, and with `only_likeliest`


class MeaningsCall(NamedTuple):
    tables: SenseTables
    readout: Floats  # (size, stride): the linear map from a context to a word vector
    words: Ids  # (targets,)
    vectors: Floats  # (targets, stride): the words' static vectors
    weights: Floats  # (targets, max prototypes)
    contexts: Floats  # (targets, size); optional
    meanings: Written[Floats]  # (targets, stride), given as zeros
    predictions: Written[Floats]  # the same


class DrawCall(NamedTuple):
    tokens: Ids
    range: Offsets  # (2,): the tokens to draw from
    first_word: int
    rates: Floats  # of the words from `first_word` on
    stream: NDArray[np.uint64]  # (1,): the seed
    cursors: Written[Offsets]  # where each of those words' next position goes
    positions: Written[Offsets]  # optional


class ThinCall(NamedTuple):
    tokens: Ids
    texts: Offsets  # (documents, 2): the bounds of the text that each document is a part of
    starts: Offsets  # (words + 1,): where each word's uses begin
    positions: Offsets  # (uses,)
    documents: Offsets  # (uses,)
    reach: int
    per_document: int
    weights: Written[Floats]  # (uses,), given as zeros
    original_counts: Written[Offsets]  # (words,)
    kept_counts: Written[Offsets]  # (words,)


class ClusterCall(NamedTuple):
    contexts: Codes  # (uses, size)
    starts: Offsets  # (words + 1,): where each word's uses begin
    documents: Offsets  # (uses,)
    candidates_per_cluster: int
    min_documents: int
    clusters: Clusters


class JoinCall(NamedTuple):
    clusters: Clusters
    starts: Offsets  # (words + 1,): where each word's uses begin
    weights: Floats  # (uses,), as are the cases and the tags
    cases: Codes
    tags: Tags
    topic_count: int
    rules: JoinRules
    found: Joined  # with a row for each cluster, given as zeros


class FieldKind(IntEnum):
    """How a field is handed to a kernel. _kernels.pyx has the same values."""

    ARRAY = 0
    WRITTEN_ARRAY = 1
    INTEGER = 2  # 32 bits in C, and a bool too
    FLOAT = 3  # 32 bits in C
    TUPLE = 4  # a struct within the struct


@cache
def field_kinds(call_type: type) -> tuple[FieldKind, ...]:
    """The annotations decide, and not the values, so that 1 will do for a float."""
    return tuple(map(_kind_of, call_type.__annotations__.values()))


def _kind_of(annotation: object) -> FieldKind:
    if annotation in (int, bool):
        return FieldKind.INTEGER
    if annotation is float:
        return FieldKind.FLOAT
    if hasattr(annotation, "_fields"):
        return FieldKind.TUPLE
    return FieldKind.WRITTEN_ARRAY if WRITTEN in get_args(annotation) else FieldKind.ARRAY
