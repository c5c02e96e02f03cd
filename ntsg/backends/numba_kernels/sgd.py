"""From ranges of tokens to training steps: subsampling, negatives, windows and mean inputs.

The random draws are those of csrc/sgd.h, in the same order; it gives the reasons for them.
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Offsets, aligned_zeros
from ntsg.backends.jobs import MAX_PIECE, MAX_SUBWORDS, Loss, SgdJob
from ntsg.backends.numba_kernels.jit import entry, inner
from ntsg.backends.numba_kernels.random import U64, below, fraction, random_bits
from ntsg.backends.numba_kernels.rows import (
    add_mix,
    add_scaled,
    clear,
    prefetch_row,
    row,
    set_scaled,
)
from ntsg.backends.numba_kernels.simd import Row
from ntsg.backends.numba_kernels.step import Window, train_window

REUSE = 4  # times that a drawn negative is used
AHEAD, LOSS_EVERY = 2, 251  # in windows


class SplitTable(NamedTuple):
    shared: Floats
    own: Floats  # the thread's copy of the first rows


class Piece(NamedTuple):
    """A range of tokens after subsampling."""

    places: Offsets  # in the corpus
    words: Offsets
    rows: Offsets  # each token's input
    negatives: Offsets
    # Inputs that are means of rows, as pairs: the row being trained, and what it started as. One
    # for CBOW's window, then a ring for the subword means of the tokens in reach.
    means: Floats
    listed: Offsets  # room for a list of rows

    @classmethod
    def allocate(cls, job: SgdJob, stride: int) -> "Piece":
        return cls(
            places=np.empty(MAX_PIECE, np.int64),
            words=np.empty(MAX_PIECE, np.int64),
            rows=np.empty(MAX_PIECE, np.int64),
            negatives=np.empty(MAX_PIECE * job.negative, np.int64),
            means=aligned_zeros(2 * job.window + 2, 2, stride),
            listed=np.empty(MAX_SUBWORDS, np.int64),
        )


@entry
def train(
    job: SgdJob,
    inputs: SplitTable,
    outputs: SplitTable,
    piece: Piece,
    w: Window,
    ranges: Offsets,
    stream: np.ndarray,
) -> tuple[float, int]:
    stride, margin = inputs.shared.shape[1], job.window if len(job.subword_starts) else 0
    loss, terms, windows = 0.0, 0, 0
    for number in range(len(ranges)):
        length = draw_piece(job, inputs, piece, ranges[number, 0], ranges[number, 1], stream)
        if length < 2:
            continue
        reach = below(random_bits(stream), job.window)
        for centre in range(-margin, length + margin + 1):
            if margin:
                slide_subwords(job, inputs, piece, w.ones, centre + margin, length)
            if not 0 <= centre < length:
                continue
            ahead = min(centre + AHEAD, length - 1)
            prefetch_row(piece.rows[min(ahead + job.window, length - 1)], stride)
            for j in range(list_outputs(job, outputs, piece, ahead, w)):
                prefetch_row(w.outputs[j], stride)
            targets = w.outputs[: list_outputs(job, outputs, piece, centre, w)]

            role, wrong = 0, 0
            if job.topic_role and not job.cbow:
                bits = random_bits(stream)
                if fraction(bits << U64(32)) < np.float32(job.topic_share):
                    role, wrong = job.topic_role, below(bits, len(w.own.topics))
            reach = reach + 1 if reach < job.window else 1
            first = max(centre - reach, 0)
            sources = context = w.inputs[: min(centre + reach, length - 1) - first]
            for i in range(len(context)):
                token = first + i + (first + i >= centre)
                context[i] = piece.rows[token]
                if role:
                    w.tags[i] = job.tags[piece.places[token]]

            if job.cbow:
                sources = piece.listed[:1]
                sources[0] = begin_mean(piece.means[0], context, w.ones)
            measure = windows % LOSS_EVERY == 0
            window_loss = train_window(job, w, sources, targets, role, wrong, measure)
            if job.cbow:
                end_mean(piece.means[0], context)
            if measure:
                loss, terms = loss + window_loss, terms + len(sources)
            windows += 1
    return loss, terms


@inner
def split_row(table: SplitTable, number: int) -> Row:
    return row(table.own, number) if number < len(table.own) else row(table.shared, number)


@inner
def draw_piece(
    job: SgdJob, inputs: SplitTable, piece: Piece, begin: int, end: int, stream: np.ndarray
) -> int:
    """Subsample a range, and draw its negatives. Returns how many tokens are left."""
    length = 0
    for place in range(begin, end):
        piece.places[length] = place
        length += np.uint32(random_bits(stream)) <= job.keep[job.tokens[place]]
    for i in range(length):
        piece.words[i] = job.tokens[piece.places[i]]
        piece.rows[i] = split_row(inputs, piece.words[i])

    lag = REUSE * (2 + job.window // 2) * job.negative + 1
    for i in range(length * job.negative):
        if i >= lag and i % REUSE:
            piece.negatives[i] = piece.negatives[i - lag]
        else:
            bits = random_bits(stream)
            word = below(bits, len(job.noise))
            is_aliased = np.uint32(bits) > job.noise[word, 0]
            piece.negatives[i] = word + is_aliased * (job.noise[word, 1] - word)  # no branch
    return length


@inner
def list_outputs(job: SgdJob, table: SplitTable, piece: Piece, centre: int, w: Window) -> int:
    """The centre's Huffman path, or the centre and those negatives that are not the centre."""
    word, rows = piece.words[centre], w.outputs
    if job.loss == Loss.HIERARCHICAL:
        path = job.paths[job.path_starts[word] : job.path_starts[word + 1]]
        for j, turn in enumerate(path):
            rows[j], w.truth[j] = split_row(table, turn >> 1), turn & 1
        return len(path)
    rows[0], count = split_row(table, word), 1
    for j in range(centre * job.negative, (centre + 1) * job.negative):
        rows[count] = split_row(table, piece.negatives[j])
        count += piece.negatives[j] != word
    return count


@inner
def begin_mean(pair: Floats, rows: Offsets, ones: Floats) -> Row:
    mean, first, stride = row(pair, 0), row(pair, 1), pair.shape[1]
    clear(mean, stride)
    add_mix(mean, 1 / len(rows), ones, rows, 0, stride)
    set_scaled(first, 1.0, mean, stride)
    return mean


@inner
def end_mean(pair: Floats, rows: Offsets) -> None:
    """Every row takes the mean's whole change, as in word2vec and fastText."""
    mean, first, stride = row(pair, 0), row(pair, 1), pair.shape[1]
    add_scaled(mean, -1.0, first, stride)
    for x in rows:
        add_scaled(x, 1.0, mean, stride)


@inner
def list_subwords(job: SgdJob, inputs: SplitTable, piece: Piece, token: int) -> int:
    word = piece.words[token]
    subwords = job.subwords[job.subword_starts[word] : job.subword_starts[word + 1]]
    for i, subword in enumerate(subwords):
        piece.listed[i] = split_row(inputs, subword)
    return len(subwords)


@inner
def slide_subwords(
    job: SgdJob, inputs: SplitTable, piece: Piece, ones: Floats, entering: int, length: int
) -> None:
    """Make a token's mean as it comes in reach of the window, and hand it back as it leaves."""
    ring = 2 * job.window + 1
    pair = piece.means[1 + entering % ring]
    if entering >= ring:
        end_mean(pair, piece.listed[: list_subwords(job, inputs, piece, entering - ring)])
    if entering < length:
        rows = piece.listed[: list_subwords(job, inputs, piece, entering)]
        piece.rows[entering] = begin_mean(pair, rows, ones)
