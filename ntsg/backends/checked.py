"""The boundary: nothing reaches a kernel with a wrong dtype, shape or index."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ntsg.arrays import LANES, Codes, Floats, Ids, Offsets, Tags
from ntsg.backends import jobs
from ntsg.backends.jobs import Loss, LossSample, SgdJob, Tables, TopicRole

Flags = NDArray[np.uint8]
Trainer = Callable[[Tables, Offsets, float, int], LossSample]
ALL_ONES = np.empty(0, np.float32)  # as weights or scales
NO_IDS = np.empty(0, np.int32)


class Kernels(Protocol):
    """The inner loops. Each runs without the GIL; `Backend` describes the arguments."""

    name: str

    def sgd(
        self, job: SgdJob, shared: Tables, own: Tables, ranges: Offsets, rate: float, seed: int
    ) -> tuple[float, int]: ...

    def gibbs(
        self,
        tokens: Ids,
        tags: Tags,
        starts: Offsets,
        word_topic: Ids,
        totals: Offsets,
        alpha: float,
        beta: float,
        seed: int,
    ) -> tuple[float, int]: ...

    def infer(
        self,
        tokens: Ids,
        starts: Offsets,
        word_given_topic: Floats,
        topical: Flags,
        topics: int,
        alpha: float,
        iterations: int,
        mixtures: Floats,
        tags: Tags,
    ) -> None: ...

    def pool(
        self,
        table: Floats | Codes,
        scales: Floats,
        ids: Ids,
        weights: Floats,
        bags: Offsets,
        skipped: Ids,
        sums: Floats,
    ) -> None: ...

    def scan(self, codes: Codes, ranges: Offsets, queries: Floats, dots: Floats) -> None: ...


class Backend:
    def __init__(self, kernels: Kernels) -> None:
        self.kernels = kernels
        self.name = kernels.name

    def trainer(self, job: SgdJob, shared: Tables) -> Trainer:
        """Check a job once, and return `train(own, ranges, rate, seed)`.

        That runs SGD over the (begin, end) token ranges. `own` holds the calling thread's copy of
        the first rows of `inputs` and `outputs`, and of all of the other tables.
        """
        _check_sgd(job, shared)

        def train(own: Tables, ranges: Offsets, rate: float, seed: int) -> LossSample:
            for name, mine, whole in zip(Tables._fields, own, shared, strict=True):
                rows = None if name in ("inputs", "outputs") else len(whole)
                _check_array(name, mine, np.float32, rows, whole.shape[1], written=True)
            _check_array("ranges", ranges, np.int64, None, 2)
            _check_range("ranges", ranges, 0, len(job.tokens))
            _check_range("range lengths", np.diff(ranges), 0, jobs.MAX_SEGMENT)
            return LossSample(*self.kernels.sgd(job, shared, own, ranges, rate, seed))

        return train

    def gibbs(
        self,
        tokens: Ids,
        tags: Tags,
        starts: Offsets,
        word_topic: Ids,
        totals: Offsets,
        alpha: float,
        beta: float,
        seed: int,
    ) -> LossSample:
        """Sample anew the tags of the documents that `starts` bounds, and update the counts.

        `totals` has one entry a topic. A token with a tag past the last topic is left alone.
        """
        _check_array("totals", totals, np.int64, None, written=True)
        _check_topic_table(word_topic, np.int32, len(totals), written=True)
        _check_array("tokens", tokens, np.int32, None)
        _check_array("tags", tags, np.uint16, len(tokens), written=True)
        _check_starts(starts, len(tokens), 0, jobs.MAX_SEGMENT)
        _check_range("tokens", tokens[starts[0] : starts[-1]], 0, len(word_topic) - 1)
        loss = self.kernels.gibbs(tokens, tags, starts, word_topic, totals, alpha, beta, seed)
        return LossSample(*loss)

    def infer(
        self,
        tokens: Ids,
        starts: Offsets,
        word_given_topic: Floats,
        topical: Flags,
        topics: int,
        alpha: float,
        iterations: int,
        tags: Tags | None = None,
    ) -> Floats:
        """Each document's Pr(topic), and into `tags` each token's likeliest topic.

        Unknown words (-1) and words that are not `topical` get the background tag, `topics`.
        """
        _check_topic_table(word_given_topic, np.float32, topics)
        _check_array("topical", topical, np.uint8, len(word_given_topic))
        _check_array("tokens", tokens, np.int32, None)
        _check_starts(starts, len(tokens), 0, jobs.MAX_SEGMENT)
        _check_range("tokens", tokens[starts[0] : starts[-1]], -1, len(topical) - 1)
        if tags is None:
            tags = np.empty(0, np.uint16)
        else:
            _check_array("tags", tags, np.uint16, len(tokens), written=True)
        mixtures = np.empty((len(starts) - 1, word_given_topic.shape[1]), np.float32)
        self.kernels.infer(
            tokens, starts, word_given_topic, topical, topics, alpha, iterations, mixtures, tags
        )
        return mixtures[:, :topics]

    def pool(
        self,
        table: Floats | Codes,
        ids: Ids,
        bags: Offsets,
        weights: Floats = ALL_ONES,
        scales: Floats = ALL_ONES,
        skipped: Ids = NO_IDS,
    ) -> Floats:
        """For each (begin, end, first) of `bags`, the sum over i in that range of

            weights[first + i - begin] * scales[ids[i]] * table[ids[i]]

        An id that names no row, such as -1, adds nothing. Nor does a bag's own of `skipped`.
        """
        _check_table("table", table, np.int8 if table.dtype == np.int8 else np.float32)
        _check_array("scales", scales, np.float32, len(table) if len(scales) else 0)
        _check_array("ids", ids, np.int32, None)
        _check_array("weights", weights, np.float32, None)
        _check_array("bags", bags, np.int64, None, 3)
        _check_array("skipped", skipped, np.int32, len(bags) if len(skipped) else 0)
        if len(bags):
            largest = bags.view(np.uint64).max(axis=0).tolist()  # a negative number shows as huge
            _require(max(largest[:2]) <= len(ids), "bags out of range")
            if len(weights):
                last = (bags[:, 2] + bags[:, 1] - bags[:, 0]).max()
                _require(max(largest[2], last) <= len(weights), "weights out of range")
        sums = np.empty((len(bags), table.shape[1]), np.float32)
        self.kernels.pool(table, scales, ids, weights, bags, skipped, sums)
        return sums

    def scan(self, codes: Codes, ranges: Offsets, queries: Floats) -> Floats:
        """`codes[begin:end] @ query` for each (begin, end) and its query, end to end."""
        _check_table("codes", codes, np.int8)
        _check_array("ranges", ranges, np.int64, None, 2)
        _check_array("queries", queries, np.float32, len(ranges), codes.shape[1])
        _check_range("ranges", ranges.view(np.uint64), 0, len(codes))
        lengths = ranges[:, 1] - ranges[:, 0]
        _check_range("range lengths", lengths.view(np.uint64), 0, len(codes))
        dots = np.empty(lengths.sum(), np.float32)
        self.kernels.scan(codes, ranges, queries, dots)
        return dots


def consecutive_bags(starts: Offsets) -> Offsets:
    """Bags for `Backend.pool` that follow one another, with a weight for each id."""
    return np.stack([starts[:-1], starts[1:], starts[:-1]], axis=1)


def _check_sgd(job: SgdJob, shared: Tables) -> None:
    _check_table("inputs", shared.inputs, np.float32, written=True)
    words, stride = len(job.keep), shared.inputs.shape[1]
    topics, joint = len(shared.topics), job.topic_role == TopicRole.JOINT
    _require(0 < words <= len(shared.inputs), "every word needs an input row")
    _require(topics <= jobs.MAX_TOPICS + 1, "topics is out of range")
    _require(job.loss in list(Loss), "unknown loss")
    _require(job.topic_role in list(TopicRole), "unknown topic role")
    _require((job.topic_role, job.loss) != (TopicRole.SEPARATE, Loss.MARGIN), "TWE-1 has no margin")
    _require(1 <= job.window <= jobs.MAX_WINDOW, "window is out of range")
    _require(0 <= job.negative < jobs.MAX_OUTPUTS, "negative is out of range")
    _require(1 <= job.slices <= (jobs.MAX_SLICES if joint else 1), "slices is out of range")

    pitch = job.slices * stride * (1 if job.tied else 2) + LANES * job.biased
    _check_array("outputs", shared.outputs, np.float32, words, pitch, written=True)
    _check_array("topics", shared.topics, np.float32, topics, stride)
    _check_array(
        "projections", shared.projections, np.float32, topics if joint else 0, job.slices * stride
    )
    _check_array("weights", shared.weights, np.float32, 1, LANES)
    _check_array("keep", job.keep, np.uint32, words)
    _check_array("noise", job.noise, np.uint32, words, 2)
    _check_range("noise", job.noise[:, 1], 0, words - 1)
    _check_array("tokens", job.tokens, np.int32, None)
    _check_range("tokens", job.tokens.view(np.uint32), 0, words - 1)
    _check_array("tags", job.tags, np.uint16, len(job.tokens) if job.topic_role else None)
    _check_range("tags", job.tags, 0, topics - 1)

    for name, starts, rows, used, shortest, longest, last in (
        ("paths", job.path_starts, job.paths, job.loss == Loss.HIERARCHICAL,
         0, jobs.MAX_OUTPUTS, 2 * words - 1),
        ("subwords", job.subword_starts, job.subwords, len(job.subword_starts) > 0,
         1, jobs.MAX_SUBWORDS, len(shared.inputs) - 1),
    ):  # fmt: skip
        _check_array(name, rows, np.int32, None)
        _check_array(f"starts of {name}", starts, np.int64, words + 1 if used else 0)
        if used:
            _check_starts(starts, len(rows), shortest, longest)
            _check_range(name, rows, 0, last)


def _require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(f"bad argument to a kernel: {message}")


def _check_array(
    name: str, array: np.ndarray, dtype: DTypeLike, *shape: int | None, written: bool = False
) -> None:
    fits = array.ndim == len(shape) and all(
        wanted is None or wanted == length
        for wanted, length in zip(shape, array.shape, strict=True)
    )
    flags = array.flags
    if not (fits and array.dtype == dtype and flags.c_contiguous and flags.aligned):
        _require(False, f"{name} must be contiguous {np.dtype(dtype)} of shape {shape}")
    _require(flags.writeable or not written, f"{name} is read-only")


def _check_table(name: str, table: np.ndarray, dtype: DTypeLike, written: bool = False) -> None:
    _check_array(name, table, dtype, None, None, written=written)
    _require(table.shape[1] and table.shape[1] % LANES == 0, f"the rows of {name} are not padded")


def _check_topic_table(
    table: np.ndarray, dtype: DTypeLike, topics: int, written: bool = False
) -> None:
    _check_table("the topic table", table, dtype, written)
    _require(1 <= topics <= table.shape[1] <= jobs.MAX_TOPICS, "topics is out of range")


def _check_range(name: str, values: np.ndarray, low: int, high: int) -> None:
    if values.size:
        in_range = values.max() <= high and (values.dtype.kind == "u" or low <= values.min())
        _require(in_range, f"{name} out of range")


def _check_starts(starts: Offsets, end: int, shortest: int, longest: int) -> None:
    _check_array("starts", starts, np.int64, None)
    _require(len(starts), "starts is empty")
    _check_range("starts", starts, 0, end)
    _check_range("lengths", starts[1:] - starts[:-1], shortest, longest)
