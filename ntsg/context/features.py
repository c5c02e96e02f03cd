"""What the fitting of contexts knows about a word: its weight in a bag, and two feature vectors.

Its semantic features come from its word vectors, and say what it is about. Its syntactic features
come from the words that stand next to it, offset by offset, and say what role it plays.
"""

from collections.abc import Callable

import numpy as np

from ntsg.arrays import Codes, Floats, blocks, unit
from ntsg.backends import consecutive_bags
from ntsg.backends.jobs import MARKS, SLOTS
from ntsg.context import constants
from ntsg.context.linear import principal_axes
from ntsg.corpus import Corpus
from ntsg.corpus.sampling import PositionSample
from ntsg.embedding import WordVectors
from ntsg.runtime import Runtime
from ntsg.runtime.threads import Task

BLOCK = 1 << 12  # words or positions in one task
# The principal axes are found from only the commonest words, which is quicker and less noisy.
SEMANTIC_AXES_WORDS, SYNTACTIC_AXES_WORDS = 1 << 14, 1 << 12


def bag_weights(counts: np.ndarray) -> Floats:
    """Each word's smooth inverse frequency, or zero if that is negligible."""
    weights = (constants.SIF / (constants.SIF + counts / counts.sum())).astype(np.float32)
    # A quantile and not the maximum, or in a small vocabulary one stray word would make all the
    # others negligible.
    rare = np.quantile(weights, constants.RARE_WORD_QUANTILE, weights=counts, method="inverted_cdf")
    return weights * (weights >= constants.MIN_BAG_WEIGHT * rare)


def slot_word_count(counts: np.ndarray) -> int:
    """How many of the commonest words get syntactic features."""
    frequent = int(np.count_nonzero(counts >= constants.MIN_SLOT_WORD_COUNT))
    return min(max(frequent, constants.MIN_SLOT_WORDS), constants.MAX_SLOT_WORDS, len(counts))


def semantic_features(
    inputs: WordVectors, outputs: Codes, total_weights: np.ndarray, runtime: Runtime
) -> Floats:
    """The principal components of the mean direction of each word's input and output vectors.

    `outputs` have been centred already. `total_weights` are the words' counts times their weights
    in a bag. The features are centred on the mean under those, so that a typical bag sums to zero.
    """

    def directions(words: slice) -> Floats:
        return unit(unit(inputs.rows(words)) + unit(outputs[words].astype(np.float32)))

    weights = total_weights[:SEMANTIC_AXES_WORDS].astype(np.float32)
    common_blocks = blocks(len(weights), BLOCK // 4)
    common = list(runtime.map(directions, common_blocks))
    mean = sum(weights[b] @ rows for b, rows in zip(common_blocks, common, strict=True))
    mean /= weights.sum()
    axes = _main_axes(lambda rows: rows - mean, common, constants.SEMANTIC_DIM, runtime)
    features = np.empty((len(outputs), axes.shape[1]), np.float32)

    def project(words: slice) -> None:
        features[words] = (directions(words) - mean) @ axes

    runtime.each(project, blocks(len(outputs), BLOCK // 4))
    return features


def syntactic_features(
    corpus: Corpus, sample: PositionSample, semantic: tuple[Codes, Floats], runtime: Runtime
) -> Floats:
    """A row for each token that a slot can hold: first the punctuation marks, then the words.

    A mark's row is one-hot, in columns that only marks use. For a word, the semantic features of
    its neighbours are averaged at each of the offsets -2, -1, 1 and 2. Its row is the principal
    components of those four means, at length one. `semantic` is those features, quantized.
    """
    codes, scales = semantic
    word_count = slot_word_count(corpus.vocabulary.free_counts)
    word_blocks = blocks(word_count, BLOCK // 4)
    uses = sample.counts[:word_count, None].astype(np.float32)
    sums = np.empty((word_count, SLOTS, codes.shape[1]), np.float32)

    def sum_neighbours(words: slice) -> Floats:
        """Fill these words' `sums`, and return their total."""
        starts = sample.starts[words.start : words.stop + 1]
        positions = sample.positions[starts[0] : starts[-1]]
        by_word = consecutive_bags(starts - starts[0])
        for slot, offset in enumerate((-2, -1, 1, 2)):
            neighbours = corpus.tokens.take(positions + offset, mode="clip")
            sums[words, slot] = runtime.backend.pool(codes, neighbours, by_word, scales=scales)
        return sums[words].sum(axis=0).ravel()

    overall_mean = sum(runtime.map(sum_neighbours, word_blocks)) / max(uses.sum(), 1)

    def centred_means(words: slice) -> Floats:
        """One more use is counted than was seen, which shrinks a rare word's mean toward zero."""
        centred = sums[words].reshape(len(uses[words]), -1) - uses[words] * overall_mean
        return np.divide(centred, uses[words] + 1)

    common = blocks(min(word_count, SYNTACTIC_AXES_WORDS), BLOCK // 4)
    axes = _main_axes(centred_means, common, constants.SYNTACTIC_DIM, runtime)

    features = np.zeros((MARKS + word_count, MARKS + axes.shape[1]), np.float32)
    features[:MARKS, :MARKS] = np.eye(MARKS)
    rows = runtime.map(lambda words: unit(centred_means(words) @ axes), word_blocks)
    np.concatenate(list(rows), out=features[MARKS:, MARKS:])
    return features


def _main_axes(
    rows_of: Callable[[Task], Floats], tasks: list[Task], count: int, runtime: Runtime
) -> Floats:
    """The principal axes of all the tasks' rows, which are centred already."""

    def scatter(task: Task) -> Floats:
        rows = rows_of(task)
        return rows.T @ rows

    return principal_axes(np.asarray(sum(runtime.map(scatter, tasks))), count)[1]
