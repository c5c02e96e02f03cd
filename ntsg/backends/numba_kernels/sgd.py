"""From ranges of tokens to training steps: subsampling, negatives, windows and mean inputs.

The random draws are those of csrc/sgd.h, in the same order; it gives the reasons for them.
"""

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, aligned_zeros
from ntsg.backends.calls import SgdCall
from ntsg.backends.jobs import (
    DECAY_EVERY,
    LOSS_EVERY,
    NEGATIVE_REUSE,
    Loss,
    SgdJob,
    TopicRole,
)
from ntsg.backends.numba_kernels import step
from ntsg.backends.numba_kernels.jit import inline, kernel
from ntsg.backends.numba_kernels.memory import Address, address, prefetch
from ntsg.backends.numba_kernels.random import U64, below, fraction, random_bits
from ntsg.backends.numba_kernels.rows import ONE, add_scaled, set_scaled

WINDOWS_AHEAD = 2  # windows between prefetching a row and using it


def sgd(call: SgdCall) -> None:
    """The scratch space is allocated here because the kernel keeps only addresses into it, and
    Numba frees an array of its own after the last use of its name."""
    window = np.zeros(1, step.WINDOW)[0]
    scratch = aligned_zeros(3 * (2 * call.job.window + 1) + 2, call.shared.inputs.shape[1])
    train(call, window, scratch)


@kernel
def train(call: SgdCall, w: step.Window, scratch: Floats) -> None:
    job, own, ranges, stream = call.job, call.own, call.ranges, call.stream
    input_table, output_table = call.shared.inputs, call.shared.outputs
    # An input that is a mean of rows takes two rows: itself, and what it started as. There is a
    # ring of these for the subword means of the tokens in reach, then one for CBOW's window.
    # The rest of the scratch space is the step's own, and has a row for each token in reach.
    ring, lead = 2 * job.window + 1, job.window if len(job.subword_starts) else 0
    cbow_mean, row_bytes = address(scratch, 2 * ring), scratch.strides[0]
    step.prepare(w, job, own, address(scratch, 2 * ring + 2), call.rate)
    context, tags = np.empty(ring, np.int64), np.empty(ring, np.int64)
    loss, terms, windows = 0.0, 0, 0
    fits_whole = call.rate <= 0 or call.rate * ring <= job.group_rate
    group_size = ring if fits_whole else max(int(job.group_rate / call.rate + 0.5), 1)

    for sentence in range(len(ranges)):
        positions = subsample(job, ranges[sentence, 0], ranges[sentence, 1], stream)
        words, length = job.tokens[positions], len(positions)
        negatives = draw_negatives(job, length, stream)
        if length < 2:
            continue
        # The rows that each token needs, as ragged lists of addresses.
        inputs = addresses(input_table, own.inputs, words)
        if job.loss == Loss.HIERARCHICAL:
            starts, edges = gather(job.path_starts, job.paths, words)
            ids, labels = edges >> np.int32(1), edges & np.int32(1)
        else:
            starts, ids, labels = sampled_outputs(words, negatives)
        outputs = addresses(output_table, own.outputs, ids)
        part_starts, ids = gather(job.subword_starts, job.subwords, words if lead else words[:0])
        parts = addresses(input_table, own.inputs, ids)

        radius = below(random_bits(stream), job.window)
        for centre in range(-lead, length + lead + 1):
            if lead:  # a token's mean is made as it enters the window, and written back later
                new, old = centre + lead, centre + lead - ring
                mean = address(scratch, 2 * (new % ring))
                if old >= 0:
                    end_mean(w, mean, parts[part_starts[old] : part_starts[old + 1]])
                if new < length:
                    begin_mean(w, mean, parts[part_starts[new] : part_starts[new + 1]])
                    inputs[new] = mean
            if not 0 <= centre < length:
                continue
            ahead = min(centre + WINDOWS_AHEAD, length - 1)
            prefetch(inputs[min(ahead + job.window, length - 1)], row_bytes)
            for j in range(starts[ahead], starts[ahead + 1]):
                prefetch(outputs[j], row_bytes)

            radius = radius + 1 if radius < job.window else 1
            reach = radius if job.shrink_windows else job.window
            first = max(centre - reach, 0)
            count = min(centre + reach, length - 1) - first
            for i in range(count):
                token = first + i + (first + i >= centre)
                context[i] = inputs[token]
                tags[i] = job.tags[positions[token]] if job.topic_role else 0
            w.output_count = starts[centre + 1] - starts[centre]
            for j in range(w.output_count):
                w.outputs[j], w.labels[j] = outputs[starts[centre] + j], labels[starts[centre] + j]
            w.labels[w.output_count], w.topic_count = 0, 0
            w.measure = job.exact_loss or windows % LOSS_EVERY == 0
            decays = w.l2 > 0 and windows % DECAY_EVERY == 0
            windows += 1

            role, corrupted = 0, 0
            if job.topic_role and not job.cbow:
                bits = random_bits(stream)
                if fraction(bits << U64(32)) < np.float32(job.topic_share):
                    role, corrupted = job.topic_role, below(bits, len(own.topics))
            groups = 1 if job.cbow else -(-count // group_size)
            for group in range(groups):
                if job.cbow:
                    begin_mean(w, cbow_mean, context[:count])
                    w.inputs[0], w.input_count = cbow_mean, 1
                else:
                    w.input_count = 0
                    for i in range(group, count, groups):
                        w.inputs[w.input_count], w.tags[w.input_count] = context[i], tags[i]
                        w.input_count += 1
                if role == TopicRole.JOINT:
                    group_loss = step.ntsg_step(w, corrupted)
                else:
                    group_loss = step.twe_step(w) if role else step.skipgram_step(w)
                if decays:
                    step.weight_decay(w, DECAY_EVERY, group == groups - 1)
                if job.cbow:
                    end_mean(w, cbow_mean, context[:count])
                if w.measure:
                    loss, terms = loss + group_loss, terms + w.input_count
    call.loss[0], call.loss[1] = loss, terms


@inline
def subsample(job: SgdJob, begin: int, end: int, stream: np.ndarray) -> Offsets:
    positions, length = np.empty(end - begin, np.int64), 0
    for position in range(begin, end):
        positions[length] = position
        length += np.uint32(random_bits(stream)) <= job.keep[job.tokens[position]]
    return positions[:length]


@inline
def draw_negatives(job: SgdJob, length: int, stream: np.ndarray) -> Ids:
    negatives = np.empty(length * job.negative, np.int32)
    lag = NEGATIVE_REUSE * (2 + job.window // 2) * job.negative + 1
    for i in range(len(negatives)):
        if i >= lag and i % NEGATIVE_REUSE:
            negatives[i] = negatives[i - lag]
        else:
            bits = random_bits(stream)
            word = below(bits, len(job.noise))
            is_aliased = np.uint32(bits) > job.noise[word, 0]
            negatives[i] = word + is_aliased * (job.noise[word, 1] - word)  # no branch
    return negatives


@inline
def sampled_outputs(words: Ids, negatives: Ids) -> tuple[Offsets, Ids, Ids]:
    """Each word and those of its negatives that differ from it: starts, ids and labels."""
    each, size = len(negatives) // len(words), len(words) + len(negatives)
    starts = np.zeros(len(words) + 1, np.int64)
    ids, labels = np.empty(size, np.int32), np.zeros(size, np.int32)
    for i, word in enumerate(words):
        ids[starts[i]], labels[starts[i]], end = word, 1, starts[i] + 1
        for j in range(i * each, (i + 1) * each):
            ids[end] = negatives[j]
            end += negatives[j] != word
        starts[i + 1] = end
    return starts, ids[: starts[-1]], labels


@inline
def gather(starts: Offsets, values: Ids, words: Ids) -> tuple[Offsets, Ids]:
    """The words' rows of a ragged table, as another such table."""
    new_starts = np.zeros(len(words) + 1, np.int64)
    for i, word in enumerate(words):
        new_starts[i + 1] = new_starts[i] + starts[word + 1] - starts[word]
    gathered = np.empty(new_starts[-1], np.int32)
    for i, word in enumerate(words):
        for j in range(starts[word + 1] - starts[word]):
            gathered[new_starts[i] + j] = values[starts[word] + j]
    return new_starts, gathered


@inline
def addresses(shared: Floats, own: Floats, ids: Ids) -> Offsets:
    """A table's first rows are in the thread's own copy."""
    rows, local, common = np.empty(len(ids), np.int64), address(own, 0), address(shared, 0)
    for i, row in enumerate(ids):
        rows[i] = (local if row < len(own) else common) + row * shared.strides[0]
    return rows


@inline
def begin_mean(w: step.Window, pair: Address, rows: Offsets) -> None:
    mean, initial = step.vector(w, pair, 0), step.vector(w, pair, 1)
    initial[:] = 0
    for row in rows:
        add_scaled(initial, 1 / len(rows), step.vector(w, row, 0))
    set_scaled(mean, ONE, initial)


@inline
def end_mean(w: step.Window, pair: Address, rows: Offsets) -> None:
    """Every row takes the mean's whole change, as in word2vec and fastText."""
    change = step.vector(w, pair, 0)
    add_scaled(change, -ONE, step.vector(w, pair, 1))
    for row in rows:
        add_scaled(step.vector(w, row, 0), ONE, change)
