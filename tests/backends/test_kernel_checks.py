"""The boundary refuses every argument that would take a kernel outside its arrays."""

from unittest.mock import Mock

import numpy as np
import pytest
from sgd_cases import NTSG, PAPER, SKIPGRAM, TREE, TWE

from ntsg.arrays import LANES
from ntsg.backends import Backend, available_backends, get_backend, jobs
from ntsg.backends.jobs import MAX_SEGMENT, MAX_TOPICS, Loss, SgdJob, Tables, TopicRole


def setting(place, value):
    def change(array):
        array = array.copy()
        array[place] = value
        return array

    return change


def read_only(array):
    return np.broadcast_to(array, array.shape)


def shorter(array):
    return array[:-1]


def narrower(array):
    return array[:, :-1].copy()


def zeros(*shape):
    return lambda array: np.zeros(shape, array.dtype)


def retyped(array):
    return array.astype(np.float64)


def strided(array):
    return np.repeat(array, 2, axis=-1)[..., ::2]


def misaligned(array):
    return np.frombuffer(bytearray(array.nbytes + 1), array.dtype, offset=1).reshape(array.shape)


def nested(array):
    return array[None]


def sgd_arguments(case):
    job, tables, ranges, _ = case.but(segments=(MAX_SEGMENT, 5)).problem()
    own = {f"own_{name}": table for name, table in tables._asdict().items()}
    return job._asdict() | tables._asdict() | own | {"ranges": ranges}


def call_sgd(backend, **given):
    train = backend.trainer(
        SgdJob(*(given[name] for name in SgdJob._fields)),
        Tables(*(given[name] for name in Tables._fields)),
    )
    train(Tables(*(given[f"own_{name}"] for name in Tables._fields)), given["ranges"], 0.1, 0)


TEXT = {
    "tokens": np.zeros(MAX_SEGMENT + 5, np.int32),
    "tags": np.zeros(MAX_SEGMENT + 5, np.uint16),
    "starts": np.array([0, MAX_SEGMENT, MAX_SEGMENT + 5]),
    "alpha": 0.1,
}
COUNTS = {"keep": np.ones(2, "u4"), "word_topic": np.ones((3, 16), "u2")}
CALLS = {
    "ntsg": (call_sgd, sgd_arguments(PAPER)),
    "tied": (call_sgd, sgd_arguments(NTSG)),
    "twe": (call_sgd, sgd_arguments(TWE)),
    "tree": (call_sgd, sgd_arguments(TREE.but(words=100))),
    "subwords": (call_sgd, sgd_arguments(SKIPGRAM.but(subwords=jobs.MAX_SUBWORDS))),
    "gibbs": (
        Backend.gibbs,
        TEXT
        | COUNTS
        | {"own_rows": np.ones((2, 16), "u2"), "totals": np.ones(5, "i8"), "beta": 1, "seed": 0},
    ),
    "count": (
        Backend.count_topics,
        COUNTS | {"tokens": TEXT["tokens"], "tags": TEXT["tags"], "span": slice(0, 5), "topics": 5},
    ),
    "infer": (
        Backend.infer,
        TEXT
        | {"word_given_topic": np.ones((3, 16), "f4"), "topical": np.ones(3, "u1")}
        | {"topics": 5, "iterations": 1},
    ),
    "pool": (
        Backend.pool,
        {"table": np.ones((3, 16), "f4"), "ids": np.zeros(6, "i4"), "bags": np.array([[2, 6, 1]])}
        | {"weights": np.ones(5, "f4"), "scales": np.ones(3, "f4")},
    ),
}

# For each call and argument, bad values or ways to spoil the good one.
BAD_TEXT = {
    "tags": [shorter, read_only],
    "starts": [
        zeros(0),
        setting(0, -1),
        setting(2, MAX_SEGMENT + 6),
        setting(1, MAX_SEGMENT + 1),
        setting(2, 3),
    ],
}
BAD = {
    "ntsg": {
        "inputs": [shorter, narrower, read_only, zeros(12, 0)],
        "outputs": [shorter, narrower, read_only],
        "topics": [shorter, narrower],
        "projections": [shorter, narrower],
        "weights": [shorter, narrower],
        "own_inputs": [narrower, read_only],
        "own_outputs": [narrower, read_only],
        "own_topics": [shorter, narrower, read_only],
        "own_projections": [shorter, narrower, read_only],
        "own_weights": [shorter, narrower, read_only],
        "tokens": [setting(3, -1), setting(3, 12)],
        "tags": [shorter, setting(3, 4)],
        "keep": [shorter, zeros(0)],
        "noise": [shorter, narrower, setting((0, 1), 12)],
        "path_starts": [zeros(13)],
        "ranges": [
            narrower,
            *(
                np.array([pair])
                for pair in ([-1, 3], [3, 2], [0, MAX_SEGMENT + 1], [9, MAX_SEGMENT + 6])
            ),
        ],
        "loss": [-1, len(Loss), Loss.HIERARCHICAL],
        "topic_role": [-1, len(TopicRole)],
        "window": [0, jobs.MAX_WINDOW + 1],
        "negative": [-1, jobs.MAX_OUTPUTS],
        "slices": [0, 2, jobs.MAX_SLICES + 1],
        "tied": [True],
        "biased": [False],
    },
    "tied": {"tied": [False], "biased": [True]},
    "twe": {"slices": [2], "topic_role": [TopicRole.JOINT, len(TopicRole)]},
    "tree": {
        "paths": [shorter, setting(0, -1), setting(0, 200)],
        "path_starts": [shorter, setting(0, -1), setting(2, 0), setting(slice(50), 0)],
    },
    "subwords": {
        "subwords": [shorter, setting(0, -1), setting(0, 12 + 10 * jobs.MAX_SUBWORDS)],
        "subword_starts": [shorter, setting(1, 0), setting(1, jobs.MAX_SUBWORDS + 1)],
    },
    "gibbs": BAD_TEXT
    | {
        "tokens": [setting(3, -1), setting(3, 3)],
        "word_topic": [narrower, read_only, zeros(3, MAX_TOPICS + LANES)],
        "totals": [zeros(0), zeros(17), read_only],
        "keep": [zeros(0)],
        "own_rows": [narrower, read_only],
    },
    "count": {
        "tokens": [setting(3, -1), setting(3, 3)],
        "tags": [shorter],
        "span": [slice(-1, 2), slice(2, 1), slice(0, 10**6)],
        "keep": [zeros(0)],
        "topics": [0, 17],
        "word_topic": [narrower, read_only],
    },
    "infer": BAD_TEXT
    | {
        "tokens": [setting(3, -2), setting(3, 3)],
        "word_given_topic": [narrower, zeros(3, MAX_TOPICS + LANES)],
        "topical": [shorter],
        "topics": [0, 17],
    },
    "pool": {
        "table": [narrower, zeros(3, 0)],
        "scales": [shorter],
        "ids": [shorter],
        "weights": [shorter],
        "bags": [narrower, *(setting((0, column), -1) for column in range(3))],
    },
}


def faults():
    for call, (_, arguments) in CALLS.items():
        for name, spoilers in BAD[call].items():
            if np.size(arguments[name]) > 1:
                spoilers = [*spoilers, retyped, strided, nested]
                spoilers += [misaligned] * (arguments[name].itemsize > 1)
            for number, spoiler in enumerate(spoilers):
                yield pytest.param(call, name, spoiler, id=f"{call}-{name}-{number}")


@pytest.fixture
def kernels():
    return Mock()


@pytest.mark.parametrize("call", CALLS)
def test_good_arguments_reach_the_kernel(kernels, call):
    function, arguments = CALLS[call]
    function(Backend("mock", kernels), **arguments)
    assert kernels.call_count == 1


@pytest.mark.parametrize(("call", "name", "spoiler"), list(faults()))
def test_bad_argument_is_refused(kernels, call, name, spoiler):
    function, arguments = CALLS[call]
    bad = spoiler(arguments[name]) if callable(spoiler) else spoiler
    with pytest.raises(ValueError, match="bad argument to a kernel"):
        function(Backend("mock", kernels), **arguments | {name: bad})
    assert not kernels.called


@pytest.mark.parametrize(
    "case",
    [TWE.but(topics=MAX_TOPICS + 2), TWE.but(slices=2), NTSG.but(slices=jobs.MAX_SLICES + 1)],
)
def test_a_job_past_the_limits_is_refused_though_its_shapes_agree(kernels, case):
    job, tables, *_ = case.problem()
    with pytest.raises(ValueError, match="bad argument to a kernel"):
        Backend("mock", kernels).trainer(job, tables)


def test_back_ends_are_chosen_by_name():
    names = available_backends()
    assert [get_backend(name).name for name in ("auto", *names)] == [names[0], *names]
    with pytest.raises(ValueError, match="not available"):
        get_backend("cuda")
