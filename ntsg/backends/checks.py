"""The checks of dtypes, shapes and indices that checked.py makes before a kernel runs."""

import numpy as np
from numpy.typing import DTypeLike

from ntsg.arrays import CACHE_LINE, LANES, Codes, Floats, Ids, Marks, Offsets, Tags
from ntsg.backends import jobs
from ntsg.backends.jobs import ContextTables, Loss, Residuals, SgdJob, Tables, TopicRole


def check_sgd(job: SgdJob, shared: Tables) -> None:
    # Inputs that are means of rows are only written for floats.
    may_be_fixed = not job.cbow and not len(job.subword_starts)
    dtype = np.dtype(np.int16 if may_be_fixed and shared.inputs.dtype == np.int16 else np.float32)
    lanes = CACHE_LINE // dtype.itemsize
    check_table("inputs", shared.inputs, dtype, written=True)
    require(shared.inputs.shape[1] % lanes == 0, "the rows of inputs are not padded")
    words, stride = len(job.keep), shared.inputs.shape[1]
    topics, joint = len(shared.topics), job.topic_role == TopicRole.JOINT
    require(0 < words <= len(shared.inputs), "every word needs an input row")
    require(topics <= jobs.MAX_TOPICS + 1, "topics is out of range")
    require(job.loss in list(Loss), "unknown loss")
    require(job.topic_role in list(TopicRole), "unknown topic role")
    require((job.topic_role, job.loss) != (TopicRole.SEPARATE, Loss.MARGIN), "TWE-1 has no margin")
    require(1 <= job.window <= jobs.MAX_WINDOW, "window is out of range")
    require(0 <= job.negative < jobs.MAX_OUTPUTS, "negative is out of range")
    require(1 <= job.slices <= (jobs.MAX_SLICES if joint else 1), "slices is out of range")

    output_width = job.slices * stride * (1 if job.tied else 2) + lanes * job.biased
    check_array("outputs", shared.outputs, dtype, words, output_width, written=True)
    check_array("topics", shared.topics, dtype, topics, stride)
    check_array(
        "projections", shared.projections, dtype, topics if joint else 0, job.slices * stride
    )
    check_array("weights", shared.weights, np.float32, 1, LANES)
    check_array("keep", job.keep, np.uint32, words)
    check_array("noise", job.noise, np.uint32, words, 2)
    check_range("noise", job.noise[:, 1], 0, words - 1)
    check_array("tokens", job.tokens, np.int32, None)
    check_range("tokens", job.tokens.view(np.uint32), 0, words - 1)
    check_array("tags", job.tags, np.uint16, len(job.tokens) if job.topic_role else None)
    check_range("tags", job.tags, 0, topics - 1)

    path_words = words if job.loss == Loss.HIERARCHICAL else 0
    _check_lists("paths", job.path_starts, job.paths, path_words, 0, jobs.MAX_OUTPUTS)
    if path_words:
        check_range("paths", job.paths, 0, 2 * words - 1)
    subword_words = words if len(job.subword_starts) else 0
    _check_lists("subwords", job.subword_starts, job.subwords, subword_words, 1, jobs.MAX_SUBWORDS)
    if subword_words:
        check_range("subwords", job.subwords, 0, len(shared.inputs) - 1)


def _check_lists(
    name: str, starts: Offsets, values: Ids, count: int, shortest: int, longest: int
) -> None:
    """Check `count` lists that lie end to end. If there are none, `starts` must be empty."""
    check_array(name, values, np.int32, None)
    check_array(f"starts of {name}", starts, np.int64, count + 1 if count else 0)
    if count:
        check_starts(starts, len(values), shortest, longest)


def require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(f"bad argument to a kernel: {message}")


def check_array(
    name: str, array: np.ndarray, dtype: DTypeLike, *shape: int | None, written: bool = False
) -> None:
    """A None in `shape` allows any length on that axis."""
    flags = array.flags
    fits = array.dtype == dtype and flags.c_contiguous and flags.aligned
    if fits and array.shape != shape:
        fits = array.ndim == len(shape)
        for wanted, length in zip(shape, array.shape):  # noqa: B905 - this is on every query's path
            fits &= wanted is None or wanted == length
    if not fits:
        require(False, f"{name} must be contiguous {np.dtype(dtype)} of shape {shape}")
    if written:
        require(flags.writeable, f"{name} is read-only")


def check_bytes(name: str, codes: Codes, *columns: Floats) -> None:
    """Check a table of bytes, and arrays that have one number for each of its rows."""
    check_table(name, codes, np.int8)
    require(codes.shape[1] <= jobs.MAX_WIDTH and len(codes) < 2**31, f"{name} is too large")
    for column in columns:
        check_array(f"a column of {name}", column, np.float32, len(codes))


def check_context_tables(tables: ContextTables) -> None:
    check_bytes("bag", tables.bag_codes, tables.bag_scales)
    check_bytes("slots", tables.slot_codes, tables.slot_scales)
    check_array("profile", tables.profile, np.float32, None)
    width = max(tables.bag_codes.shape[1], tables.slot_codes.shape[1])
    require(len(tables.bag_codes) and width <= tables.size, "the rows do not fit a context")
    require(tables.size % LANES == 0, "a context is not padded")
    require(len(tables.profile) in range(1, jobs.MAX_SEGMENT, 2), "reach is out of range")


def check_targets(
    words: Ids, ids: Ids, marks: Marks, positions: Offsets, begins: Offsets, ends: Offsets
) -> None:
    check_array("words", words, np.int32, None)
    check_array("ids", ids, np.int32, None)
    check_array("marks", marks, np.uint8, len(ids))
    check_array("positions", positions, np.int64, len(words))
    check_array("begins", begins, np.int64, len(words))
    check_array("ends", ends, np.int64, len(words))
    check_range("positions", positions, -1, len(ids) - 1)
    check_range("begins", begins, 0, len(ids))
    check_range("ends", ends, 0, len(ids))


def check_residuals(residuals: Residuals) -> None:
    rows, means, groups = residuals
    check_table("rows", rows, np.float32)
    check_array("means", means, np.float32, None, rows.shape[1])
    check_array("groups", groups, np.int64, len(rows))
    check_range("groups", groups, 0, len(means) - 1)


def check_ranges(ranges: Offsets, rows: int) -> None:
    check_array("ranges", ranges, np.int64, None, 2)
    check_range("ranges", ranges, 0, rows)
    check_range("range lengths", np.diff(ranges), 0, rows)


def check_table(name: str, table: np.ndarray, dtype: DTypeLike, written: bool = False) -> None:
    check_array(name, table, dtype, None, None, written=written)
    require(table.shape[1] and table.shape[1] % LANES == 0, f"the rows of {name} are not padded")


def check_topic_table(
    table: np.ndarray, dtype: DTypeLike, topics: int, written: bool = False
) -> None:
    check_table("the topic table", table, dtype, written)
    require(1 <= topics <= table.shape[1] <= jobs.MAX_TOPICS, "topics is out of range")


def check_tagged(
    tokens: Ids, tags: Tags, span: slice, keep: np.ndarray, word_topic: np.ndarray, topics: int
) -> None:
    """Check tagged tokens, of which only a span is read, and the table that counts them."""
    check_topic_table(word_topic, np.uint16, topics, written=True)
    check_array("keep", keep, np.uint32, None)
    require(len(word_topic) and len(keep), "there are no words")
    check_array("tokens", tokens, np.int32, None)
    check_array("tags", tags, np.uint16, len(tokens))
    check_range("tokens", tokens[span], 0, len(word_topic) - 1)


def check_range(name: str, values: np.ndarray, low: int, high: int) -> None:
    """Check that all the values lie from `low` to `high`, both included."""
    if not values.size:
        return
    if values.size < 64:  # a query has few values, on which NumPy would take five times as long
        ordered = sorted(values.ravel().tolist())
        smallest, largest = ordered[0], ordered[-1]
    elif low == 0 and high < 2**31:  # one pass is enough: read as unsigned, a negative is huge
        smallest, largest = 0, values.view(f"u{values.itemsize}").max()
    else:
        smallest, largest = values.min(), values.max()
    if smallest < low or largest > high:
        require(False, f"{name} out of range")


def check_starts(starts: Offsets, end: int, shortest: int, longest: int) -> None:
    check_array("starts", starts, np.int64, None)
    require(len(starts), "starts is empty")
    check_range("starts", starts, 0, end)
    check_range("lengths", starts[1:] - starts[:-1], shortest, longest)


def check_parts(starts: Offsets, length: int, shortest: int, longest: int) -> None:
    """Check the starts of consecutive parts that make up a whole array."""
    check_starts(starts, length, shortest, longest)
    require(starts[0] == 0 and starts[-1] == length, "the parts do not make up the whole")
