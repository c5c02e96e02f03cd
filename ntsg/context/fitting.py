"""Fitting the tables of a `ContextSpace` to a sample of the corpus, in closed form.

1. Each word gets semantic and syntactic features (features.py).
2. A ridge regression predicts a hidden word's features from those around it (regression.py).
3. That regression is linear, so it is applied to every word's features in advance. The results are
   the space's rows for bags and slots.
4. A second regression, the readout, predicts a word's vector from its mean context.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ntsg.arrays import (
    Codes,
    Floats,
    Offsets,
    aligned_zeros,
    blocks,
    evenly_spaced,
    offsets_of,
    quantized,
    unit,
)
from ntsg.backends import consecutive_bags
from ntsg.backends.jobs import SLOTS
from ntsg.context.constants import (
    EXAMPLE_STEP,
    MIN_EXAMPLES,
    READOUT_USES,
    READOUT_WORDS,
    RIDGE,
    SAMPLES_PER_SQRT_TOKENS,
    SUBSAMPLING,
    WHITENING_USES,
)
from ntsg.context.features import (
    BLOCK,
    bag_weights,
    semantic_features,
    slot_word_count,
    syntactic_features,
)
from ntsg.context.linear import ridge, whitening
from ntsg.context.regression import ContextMaps, fit_maps, measure_moments
from ntsg.context.space import ContextSpace, bag_encoder
from ntsg.corpus import Corpus
from ntsg.corpus.sampling import PositionSample, from_sample
from ntsg.corpus.targets import Targets
from ntsg.embedding import WordVectors
from ntsg.embedding.sampling import keep_probabilities
from ntsg.embedding.vectors import centre
from ntsg.runtime import Runtime
from ntsg.settings import Constants

POOLED_TOKENS = 1 << 25  # under MPI, the ranks send this many to the first, which fits the space
READOUT_BLOCK = 128  # words in one task


def fit_space(
    corpus: Corpus, inputs: WordVectors, outputs: Floats, constants: Constants, runtime: Runtime
) -> ContextSpace:
    """The space of this corpus's contexts, given the embedding's input and output vectors."""
    alone = runtime.alone()
    fit = partial(_fit, inputs=inputs, outputs=outputs, constants=constants, runtime=alone)
    return from_sample(corpus, POOLED_TOKENS, runtime.ranks, fit)


def _fit(
    corpus: Corpus, inputs: WordVectors, outputs: Floats, constants: Constants, runtime: Runtime
) -> ContextSpace:
    counts = corpus.vocabulary.free_counts
    weights = bag_weights(counts)
    sample = _sample_positions(corpus, runtime)
    quantize = partial(_quantized_table, count=len(counts), runtime=runtime)

    output_mean = centre(outputs, counts)
    output_codes, output_scales = quantize(lambda rows: unit(outputs[rows] - output_mean))
    semantic = semantic_features(inputs, output_codes, counts * weights, runtime)
    semantic_codes, semantic_scales = quantize(lambda rows: semantic[rows])
    syntactic = syntactic_features(corpus, sample, (semantic_codes, semantic_scales), runtime)

    encode_bags = bag_encoder(runtime.backend, semantic_codes, semantic_scales * weights, constants)
    examples = _example_positions(sample)
    moments = measure_moments(corpus, examples, encode_bags, semantic, syntactic, runtime)
    maps = fit_maps(moments, semantic.shape[1], syntactic.shape[1])

    bag_codes, bag_scales = quantize(lambda rows: semantic[rows] @ maps.from_bag)
    slot_codes, slot_scales = _slot_table(syntactic, maps, runtime)
    not_yet_fitted = np.empty((maps.from_bag.shape[1], 0), np.float32)
    space = ContextSpace(
        bag_codes=bag_codes,
        bag_scales=bag_scales * weights,
        slot_codes=slot_codes,
        slot_scales=slot_scales,
        readout=not_yet_fitted,
        whitening=not_yet_fitted,
        output_codes=output_codes,
        output_scales=output_scales * weights,
        constants=constants,
    )
    return _with_readout(space, corpus, sample, inputs, runtime)


def _sample_positions(corpus: Corpus, runtime: Runtime) -> PositionSample:
    """Positions of the words that get syntactic features, with the frequent ones subsampled."""
    counts, token_count = corpus.vocabulary.free_counts, len(corpus.tokens)
    is_slot_word = np.arange(len(counts)) < slot_word_count(counts)
    keep_rates = keep_probabilities(counts, SUBSAMPLING) * is_slot_word
    # Under MPI the counts are those of the whole corpus, of which this is only a sample.
    expected = counts @ keep_rates * token_count / counts.sum()
    rates = keep_rates * SAMPLES_PER_SQRT_TOKENS * token_count**0.5 / expected  # over 1 takes all
    return PositionSample.sample(corpus.tokens, rates.astype(np.float32), "contexts", runtime)


def _example_positions(sample: PositionSample) -> Offsets:
    """Every few of the sampled positions, word by word."""
    step = np.clip(len(sample.positions) // MIN_EXAMPLES, 1, EXAMPLE_STEP)
    return sample.positions[::step].copy()


def _slot_table(syntactic: Floats, maps: ContextMaps, runtime: Runtime) -> tuple[Codes, Floats]:
    """What each token adds to a context from each slot, in the row `token * SLOTS + slot`."""

    def rows_of(rows: slice) -> Floats:
        # A block has whole tokens, since BLOCK is a multiple of SLOTS.
        centred = syntactic[rows.start // SLOTS : rows.stop // SLOTS] - maps.slot_means
        by_slot = centred @ maps.from_slots  # (SLOTS, tokens, prediction size)
        return by_slot.transpose(1, 0, 2).reshape(-1, by_slot.shape[2])

    return _quantized_table(rows_of, SLOTS * len(syntactic), runtime)


def _with_readout(
    space: ContextSpace,
    corpus: Corpus,
    sample: PositionSample,
    inputs: WordVectors,
    runtime: Runtime,
) -> ContextSpace:
    """A copy of the space with a readout and a whitening, fitted to common words' contexts."""
    common = np.flatnonzero(sample.counts)[:READOUT_WORDS]
    available = sample.counts[common]

    def products(block: slice) -> tuple[Floats, Floats, Floats]:
        """Of the words' mean contexts with themselves and with their vectors, and of a few of their
        single contexts with themselves."""
        words, counts = common[block], np.minimum(available[block], READOUT_USES)
        rows = evenly_spaced(sample.starts[words], available[block], counts)
        contexts = space.encode(runtime.backend, Targets.in_corpus(corpus, sample.positions[rows]))
        starts, every = offsets_of(counts), np.arange(len(contexts), dtype=np.int32)
        means = runtime.backend.pool(contexts, every, consecutive_bags(starts))
        means /= counts[:, None]
        singles = contexts[evenly_spaced(starts[:-1], counts, np.full_like(counts, WHITENING_USES))]
        return means.T @ means, means.T @ unit(inputs.rows(words)), singles.T @ singles

    parts = runtime.map(products, blocks(len(common), READOUT_BLOCK))
    xx, xy, scatter = (np.sum(part, axis=0) for part in zip(*parts, strict=True))
    readout = ridge(xx, xy, RIDGE)
    # Contexts have a mean near zero by construction, so this is their covariance.
    whitener = whitening(scatter / (WHITENING_USES * len(common)))
    return replace(space, readout=readout.astype(np.float32), whitening=whitener.astype(np.float32))


def _quantized_table(
    rows_of: Callable[[slice], Floats], count: int, runtime: Runtime
) -> tuple[Codes, Floats]:
    """A table of `count` rows as bytes and scales. Only a block at a time is held as floats."""
    parts = runtime.map(lambda block: quantized(rows_of(block)), blocks(count, BLOCK))
    codes, scales = zip(*parts, strict=True)
    # An aligned row spans fewer cache lines, so the kernel fetches it sooner.
    table = aligned_zeros(count, codes[0].shape[1], dtype=np.int8)
    return np.concatenate(codes, out=table), np.concatenate(scales)
