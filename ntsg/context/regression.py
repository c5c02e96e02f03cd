"""The ridge regression that predicts a hidden word's features from its context.

The inputs are the bag of the semantic features of the nearby words, and the syntactic features of
the token in each of the four slots. The responses are the hidden word's features of both kinds.
"""

from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Offsets, blocks, run_starts
from ntsg.backends import consecutive_bags
from ntsg.backends.jobs import MARKS, SLOTS
from ntsg.context import constants
from ntsg.context.features import BLOCK
from ntsg.context.linear import principal_components, ridge, whitening
from ntsg.context.space import Encode
from ntsg.corpus import Corpus
from ntsg.corpus.targets import Targets
from ntsg.runtime import Runtime


class ContextMaps(NamedTuple):
    """The linear maps from a context's features to its vector."""

    from_bag: Floats  # (semantic size, context size)
    from_slots: Floats  # (SLOTS, syntactic size, prediction size)
    slot_means: Floats  # (SLOTS, 1, syntactic size), which are subtracted first


class Moments(NamedTuple):
    """The mean and covariance of the examples' rows: the bag, the slots and the responses."""

    mean: np.ndarray
    covariance: np.ndarray


def measure_moments(
    corpus: Corpus,
    positions: Offsets,
    encode_bags: Encode,
    semantic: Floats,
    syntactic: Floats,
    runtime: Runtime,
) -> Moments:
    """Each position gives one example, in which the word there is hidden.

    A word's examples all have the same responses. So if they follow one another, they are summed
    before they are multiplied with those, which saves about a third of the arithmetic.
    """

    def products(block: slice) -> Floats:
        hidden = Targets.in_corpus(corpus, positions[block])
        bags, slot_tokens = encode_bags(*hidden)
        slots = syntactic.take(slot_tokens, axis=0, mode="clip")
        slots[(slot_tokens < 0) | (slot_tokens >= len(syntactic))] = 0  # empty, or a rare word
        inputs = np.hstack([bags, slots.reshape(len(bags), -1)])
        starts = np.append(run_starts(hidden.words), len(inputs))
        words, counts = hidden.words[starts[:-1]], np.diff(starts).astype(np.float32)[:, None]
        rows = np.arange(len(inputs), dtype=np.int32)
        sums = runtime.backend.pool(inputs, rows, consecutive_bags(starts))
        # The syntactic table has the marks first, in both its rows and its columns.
        # A last column of ones makes the last row of the products the sum of each column.
        responses = np.hstack(
            [semantic[words], syntactic[MARKS + words, MARKS:], np.ones_like(counts)]
        )
        cross, weighted = sums.T @ responses, responses * np.sqrt(counts)
        return np.block([[inputs.T @ inputs, cross], [cross.T, weighted.T @ weighted]])

    total = sum(runtime.map(products, blocks(len(positions), BLOCK)))
    second_moments = np.asarray(total, np.float64) / len(positions)
    mean = second_moments[-1, :-1]
    return Moments(mean, second_moments[:-1, :-1] - np.outer(mean, mean))


def fit_maps(moments: Moments, semantic_size: int, syntactic_size: int) -> ContextMaps:
    """A context's vector is the bag's principal components, followed by the prediction's."""
    input_size = semantic_size + SLOTS * syntactic_size
    bag, slots = slice(semantic_size), slice(semantic_size, input_size)
    inputs, responses = slice(input_size), slice(input_size, None)
    xx, xy = moments.covariance[inputs, inputs], moments.covariance[inputs, responses]
    yy = moments.covariance[responses, responses]

    # The responses are whitened first. The prediction's principal components are then the
    # directions that a context predicts best, and not merely those in which words vary most.
    weights = ridge(xx, xy @ whitening(yy), constants.RIDGE)
    predicted = weights.T @ xx @ weights  # the covariance of the predictions
    weights = weights @ principal_components(predicted, constants.PREDICTION_DIM)
    bag_components = constants.BAG_LENGTH * whitening(xx[bag, bag], constants.BAG_DIM)
    from_bag = np.hstack([bag_components, weights[bag]], dtype=np.float32)

    # The kernel normalizes what the bag gives before it adds the slots. So both maps are divided by
    # the root mean square length of that, which is the root of trace(W' XX W). This keeps them in
    # about the ratio that the regression found, and SLOT_GAIN then favours the slots a little.
    rms_length = np.sqrt(np.vdot(from_bag, xx[bag, bag] @ from_bag)) + 1e-9
    from_slots = (constants.SLOT_GAIN * weights[slots] / rms_length).astype(np.float32)
    return ContextMaps(
        from_bag / np.float32(rms_length),
        from_slots.reshape(SLOTS, syntactic_size, -1),
        moments.mean[slots].reshape(SLOTS, 1, -1).astype(np.float32),
    )
