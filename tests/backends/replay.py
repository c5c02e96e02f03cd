"""The SGD kernels' random stream in plain Python: which triplets a job and a seed lead to."""

from itertools import cycle
from typing import NamedTuple

import numpy as np

from ntsg.backends.jobs import Loss, TopicRole

REUSE = 4  # times that a drawn negative is used
DECAY_EVERY = 17  # windows
WORD = 2**64 - 1


class Window(NamedTuple):
    """A window, or one group of its inputs."""

    mix: np.ndarray  # (inputs, rows): each input as a weighted sum of the table's rows
    spread: np.ndarray  # (inputs, rows): how many times each row takes an input's step
    outputs: list[int]
    truth: list[int]  # for each output
    role: TopicRole
    tags: list[int]  # for each input
    wrong: int  # the corrupted topic
    decays: int  # the windows whose L2 it takes
    is_last_group: bool = True  # only that one decays the outputs


def split_mix(state):
    while True:
        z = state = (state + 0x9E3779B97F4A7C15) & WORD
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & WORD
        z = (z ^ z >> 27) * 0x94D049BB133111EB & WORD
        yield z ^ z >> 31


def low_half(bits):
    return bits & 0xFFFFFFFF


def below(bits, limit):
    return (bits >> 32) * limit >> 32


def windows(job, tables, ranges, seed):
    stream, decays = split_mix(seed), cycle([DECAY_EVERY] + [0] * (DECAY_EVERY - 1))
    for begin, end in ranges.tolist():
        kept = [i for i in range(begin, end) if low_half(next(stream)) <= job.keep[job.tokens[i]]]
        negatives = _negatives(job, len(kept), stream)
        if len(kept) < 2:
            continue
        counts = np.array([_row_counts(job, job.tokens[i], len(tables.inputs)) for i in kept])
        first_reach = below(next(stream), job.window)
        for centre, place in enumerate(kept):
            reach = (first_reach + centre) % job.window + 1 if job.shrink_windows else job.window
            near = [i for i in range(len(kept)) if 0 < abs(i - centre) <= reach]
            spread = counts[near]
            mix = spread / spread.sum(axis=1, keepdims=True)
            role, tags, wrong = TopicRole.NONE, [], 0
            if job.cbow:
                mix, spread = mix.mean(axis=0, keepdims=True), spread.sum(axis=0, keepdims=True)
            elif job.topic_role:
                bits = next(stream)
                if ((low_half(bits) >> 9) + 0.5) / 2**23 < job.topic_share:
                    role, wrong = job.topic_role, below(bits, len(tables.topics))
                    tags = [int(job.tags[kept[i]]) for i in near]
            outputs, truth = _outputs(job, int(job.tokens[place]), negatives[centre])
            yield Window(mix, spread, outputs, truth, role, tags, wrong, next(decays))


def groups(job, window, rate):
    """The parts of a window that are scored and trained one after another."""
    count = -(-len(window.mix) // max(int(job.group_rate / rate + 0.5), 1))
    for first in range(count):
        dealt = {name: getattr(window, name)[first::count] for name in ("mix", "spread", "tags")}
        yield window._replace(**dealt, is_last_group=first == count - 1)


def _negatives(job, length, stream):
    wanted, lag = length * job.negative, REUSE * (2 + job.window // 2) * job.negative + 1
    drawn = []
    for i in range(wanted):
        if i >= lag and i % REUSE:
            drawn.append(drawn[i - lag])
        else:
            bits = next(stream)
            word = below(bits, len(job.noise))
            threshold, alias = job.noise[word].tolist()
            drawn.append(word if low_half(bits) <= threshold else alias)
    return np.reshape(drawn, (length, job.negative)).tolist()


def _row_counts(job, word, rows):
    starts = job.subword_starts
    parts = job.subwords[starts[word] : starts[word + 1]] if len(starts) else [word]
    return np.bincount(parts, minlength=rows)


def _outputs(job, word, negatives):
    if job.loss == Loss.HIERARCHICAL:
        path = job.paths[job.path_starts[word] : job.path_starts[word + 1]]
        return (path // 2).tolist(), (path % 2).tolist()
    others = [negative for negative in negatives if negative != word]
    return [word, *others], [1] + [0] * len(others)
