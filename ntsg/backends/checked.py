"""The boundary: nothing reaches a kernel with a wrong dtype, shape or index."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ntsg.arrays import (
    LANES,
    Codes,
    Floats,
    Ids,
    Marks,
    Offsets,
    Tags,
    aligned_empty,
    aligned_zeros,
)
from ntsg.backends import jobs
from ntsg.backends.jobs import (
    ContextTables,
    Loss,
    LossSample,
    Meanings,
    Searches,
    SenseTables,
    SgdJob,
    Tables,
    TopicRole,
    Weighing,
    WordTables,
)

Flags = NDArray[np.uint8]
Trainer = Callable[[Tables, Offsets, float, int], LossSample]
ALL_ONES = np.empty(0, np.float32)  # as weights or scales
NO_CODES = np.empty((0, 0), np.int8)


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
        finer: Codes,
        scales: Floats,
        ids: Ids,
        weights: Floats,
        bags: Offsets,
        sums: Floats,
    ) -> None: ...

    def scan(self, codes: Codes, ranges: Offsets, queries: Floats, dots: Floats) -> None: ...

    def nearest(self, words: WordTables, searches: Searches, found: np.ndarray) -> None: ...

    def encode(
        self,
        tables: ContextTables,
        words: Ids,
        ids: Ids,
        marks: Marks,
        at: Offsets,
        begin: Offsets,
        end: Offsets,
        contexts: Floats,
        slot_tokens: Ids,
    ) -> None: ...

    def weigh(
        self,
        tables: SenseTables,
        words: Ids,
        contexts: Floats,
        sharpened: bool,
        weights: Floats,
        probabilities: Floats,
    ) -> None: ...

    def interpret(
        self,
        tables: SenseTables,
        readout: Floats,
        words: Ids,
        vectors: Floats,
        weights: Floats,
        contexts: Floats,
        meanings: Floats,
        predictions: Floats,
    ) -> None: ...

    def assign(
        self,
        contexts: Floats,
        counts: Offsets,
        centres: Floats,
        biases: Floats,
        halves: Codes,
        labels: Ids,
        sums: Floats,
        sizes: Floats,
    ) -> None: ...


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
        finer: Codes = NO_CODES,
    ) -> Floats:
        """For each (begin, end, first) of `bags`, the sum over i in that range of

            weights[first + i - begin] * scales[ids[i]] * table[ids[i]]

        An id that names no row, such as -1, adds nothing. `finer` are 256ths to add to bytes.
        """
        _check_table("table", table, np.int8 if table.dtype == np.int8 else np.float32)
        _check_array("scales", scales, np.float32, len(table) if len(scales) else 0)
        _check_array("ids", ids, np.int32, None)
        _check_array("weights", weights, np.float32, None)
        _check_array("bags", bags, np.int64, None, 3)
        if finer.size:
            _check_array("finer", finer, table.dtype, *table.shape)
            _check_table("finer", finer, np.int8)
        begin, end, first = bags.T
        _check_range("bags", np.concatenate((begin, end)), 0, len(ids))
        if len(weights):
            last = first + np.maximum(end - begin, 0)
            _check_range("weights", np.concatenate((first, last)), 0, len(weights))
        sums = np.empty((len(bags), table.shape[1]), np.float32)
        self.kernels.pool(table, finer, scales, ids, weights, bags, sums)
        return sums

    def scan(self, codes: Codes, ranges: Offsets, queries: Floats) -> Floats:
        """`codes[begin:end] @ query` for each (begin, end) and its query, end to end.

        Each entry of a query may be rounded by a 32,000th of its length.
        """
        _check_bytes("codes", codes)
        _check_ranges(ranges, len(codes))
        _check_array("queries", queries, np.float32, len(ranges), codes.shape[1])
        dots = np.empty(np.diff(ranges).sum(), np.float32)
        self.kernels.scan(codes, ranges, queries, dots)
        return dots

    def nearest(self, words: WordTables, searches: Searches, wanted: int) -> np.ndarray:
        """For each query, so many `jobs.NEIGHBOR`s, best first. A word of -1 fills up the row."""
        queries, limits, excluded, barring, barred = searches
        _check_bytes("words", words.high, words.scales)
        if len(words.unrounded):
            _check_array("unrounded", words.unrounded, np.float32, *words.high.shape)
        else:
            _check_array("low bytes", words.low, np.int8, *words.high.shape)
        _check_array("queries", queries, np.float32, len(limits), words.high.shape[1])
        _check_array("limits", limits, np.int64, len(queries))
        _check_range("limits", limits, 0, len(words.high))
        _check_array("excluded", excluded, np.int32, len(queries), None)
        _check_array("barring", barring, np.bool_, len(queries))
        if np.count_nonzero(barring):
            _check_array("barred", barred, np.bool_, len(words.high))
        found = np.empty((len(queries), wanted), jobs.NEIGHBOR)
        self.kernels.nearest(words, searches, found)
        return found

    def encoder(self, tables: ContextTables) -> Callable[..., tuple[Floats, Ids]]:
        """Check the tables once, and return a function from the fields of `Places` to each one's
        context and the tokens in its slots."""
        _check_bytes("bag", tables.bag_codes, tables.bag_scales)
        _check_bytes("slots", tables.slot_codes, tables.slot_scales)
        _check_array("profile", tables.profile, np.float32, None)
        width = max(tables.bag_codes.shape[1], tables.slot_codes.shape[1])
        _require(len(tables.bag_codes) and width <= tables.size, "the rows do not fit a context")
        _require(tables.size % LANES == 0, "a context is not padded")
        _require(len(tables.profile) in range(1, jobs.MAX_SEGMENT, 2), "reach is out of range")

        def encode(
            words: Ids, ids: Ids, marks: Marks, at: Offsets, begin: Offsets, end: Offsets
        ) -> tuple[Floats, Ids]:
            _check_array("words", words, np.int32, None)
            _check_array("ids", ids, np.int32, None)
            _check_array("marks", marks, np.uint8, len(ids))
            for places in (at, begin, end):
                _check_array("places", places, np.int64, len(words))
            _check_range("places", np.concatenate((at + 1, begin, end)), 0, len(ids))
            contexts = aligned_empty(len(words), tables.size)
            slot_tokens = np.empty((len(words), jobs.SLOTS), np.int32)
            self.kernels.encode(tables, words, ids, marks, at, begin, end, contexts, slot_tokens)
            return contexts, slot_tokens

        return encode

    def assign(
        self,
        contexts: Floats,
        counts: Offsets,
        centres: Floats,
        biases: Floats,
        labels: Ids,
        halves: Codes = NO_CODES,
    ) -> tuple[Floats, Floats]:
        """Label each of a word's first `counts` contexts, if its label is negative, with the centre
        of the greatest dot plus bias. Returns each label's sum of contexts, and their number.

        With `halves`, a use counts under 2 * label + its half.
        """
        _check_array("contexts", contexts, np.float32, None, None, None)
        words, uses, size = contexts.shape
        _check_array("centres", centres, np.float32, words, None, size)
        clusters = centres.shape[1]
        _require(size % LANES == 0 and 0 < clusters * size < 2**31, "centres are out of range")
        _check_array("biases", biases, np.float32, words, clusters)
        _check_array("counts", counts, np.int64, words)
        _check_range("counts", counts, 0, uses)
        _check_array("labels", labels, np.int32, words, uses, written=True)
        _check_range("labels", labels, -1, clusters - 1)
        _check_array("halves", halves, np.int8, *(labels.shape if halves.size else (0, 0)))
        sizes = np.zeros((words, clusters * (2 if halves.size else 1)), np.float32)
        sums = aligned_zeros(*sizes.shape, size)
        self.kernels.assign(contexts, counts, centres, biases, halves, labels, sums, sizes)
        return sums, sizes


class SenseKernels:
    """The kernels that read an inventory, whose tables are checked once. An id that names no word,
    such as -1, has no prototypes."""

    def __init__(self, backend: Backend, tables: SenseTables) -> None:
        rows = len(tables.codes)
        columns = tables.scales, tables.lengths, tables.shares, tables.priors, tables.anchors
        _check_bytes("prototypes", tables.codes, *columns)
        _check_array("senses", tables.senses, np.int8, rows)
        _check_array("shifts", tables.shifts, np.float32, rows if len(tables.shifts) else 0, None)
        _check_ranges(tables.ranges, rows)
        _check_ranges(tables.found, rows)
        self._kernels, self._tables, self._size = backend.kernels, tables, tables.codes.shape[1]

    def weigh(
        self, words: Ids, contexts: Floats, rows: int, senses: int, sharpened: bool
    ) -> Weighing:
        """With room for so many of each word's prototypes and senses."""
        _check_array("words", words, np.int32, len(contexts))
        _check_array("contexts", contexts, np.float32, len(words), self._size)
        _require(senses > 0, "a word has a sense")
        found = (
            np.zeros((len(words), rows), np.float32),
            np.zeros((len(words), senses + 1), np.float32),
        )
        self._kernels.weigh(self._tables, words, contexts, sharpened, *found)
        return Weighing(*found)

    def interpret(
        self, readout: Floats, words: Ids, vectors: Floats, weights: Floats, contexts: Floats
    ) -> Meanings:
        """`contexts` may have no rows."""
        count, stride = len(words), self._tables.shifts.shape[1]
        _require(stride and stride % LANES == 0, "a meaning is not padded")
        _check_array("readout", readout, np.float32, self._size, stride)
        _check_array("words", words, np.int32, count)
        _check_array("vectors", vectors, np.float32, count, stride)
        _check_array("weights", weights, np.float32, count, weights.shape[-1])
        _check_array("contexts", contexts, np.float32, len(contexts) and count, self._size)
        found = np.zeros((count, stride), np.float32), np.zeros((count, stride), np.float32)
        self._kernels.interpret(self._tables, readout, words, vectors, weights, contexts, *found)
        return Meanings(*found)


def consecutive_bags(starts: Offsets) -> Offsets:
    """Bags for `Backend.pool` that follow one another, with a weight for each id."""
    bags = starts[:-1, None].repeat(3, axis=1)
    bags[:, 1] = starts[1:]
    return bags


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
    flags = array.flags
    fits = array.dtype == dtype and flags.c_contiguous and flags.aligned
    if fits and array.shape != shape:
        fits = array.ndim == len(shape)
        for wanted, length in zip(shape, array.shape):  # noqa: B905 - this is on every query's path
            fits &= wanted is None or wanted == length
    if not fits:
        _require(False, f"{name} must be contiguous {np.dtype(dtype)} of shape {shape}")
    if written:
        _require(flags.writeable, f"{name} is read-only")


def _check_bytes(name: str, codes: Codes, *columns: Floats) -> None:
    _check_table(name, codes, np.int8)
    _require(codes.shape[1] <= jobs.MAX_WIDTH and len(codes) < 2**31, f"{name} is too large")
    for column in columns:
        _check_array(f"a column of {name}", column, np.float32, len(codes))


def _check_ranges(ranges: Offsets, rows: int) -> None:
    _check_array("ranges", ranges, np.int64, None, 2)
    _check_range("ranges", ranges, 0, rows)
    _check_range("range lengths", np.diff(ranges), 0, rows)


def _check_table(name: str, table: np.ndarray, dtype: DTypeLike, written: bool = False) -> None:
    _check_array(name, table, dtype, None, None, written=written)
    _require(table.shape[1] and table.shape[1] % LANES == 0, f"the rows of {name} are not padded")


def _check_topic_table(
    table: np.ndarray, dtype: DTypeLike, topics: int, written: bool = False
) -> None:
    _check_table("the topic table", table, dtype, written)
    _require(1 <= topics <= table.shape[1] <= jobs.MAX_TOPICS, "topics is out of range")


def _check_range(name: str, values: np.ndarray, low: int, high: int) -> None:
    if values.size < 64:  # as in a query, where NumPy would take five times as long
        listed = values.ravel().tolist()
        least, most = min(listed, default=low), max(listed, default=high)
    elif low == 0 and high < 2**31:  # in one pass: a negative number shows as huge
        least, most = 0, values.view(f"u{values.itemsize}").max()
    else:
        least, most = values.min(), values.max()
    if least < low or most > high:
        _require(False, f"{name} out of range")


def _check_starts(starts: Offsets, end: int, shortest: int, longest: int) -> None:
    _check_array("starts", starts, np.int64, None)
    _require(len(starts), "starts is empty")
    _check_range("starts", starts, 0, end)
    _check_range("lengths", starts[1:] - starts[:-1], shortest, longest)
