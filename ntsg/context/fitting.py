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

from ntsg.arrays import Codes, Floats, Offsets, aligned_zeros, blocks, quantized, unit
from ntsg.backends.jobs import SLOTS
from ntsg.context import constants as tuning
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

POOLED_TOKENS = 1 << 25  # under MPI, the first rank fits the space to so many from all the ranks


def fit_space(
    corpus: Corpus, words: WordVectors, outputs: Floats, constants: Constants, runtime: Runtime
) -> ContextSpace:
    """`words` and `outputs` are the embedding's input and output vectors."""
    fit = partial(_fit, words=words, outputs=outputs, constants=constants, runtime=runtime)
    return from_sample(corpus, POOLED_TOKENS, runtime.ranks, fit)


def _fit(
    corpus: Corpus, words: WordVectors, outputs: Floats, constants: Constants, runtime: Runtime
) -> ContextSpace:
    counts = corpus.vocabulary.free_counts
    weights, sample = bag_weights(counts), _sample_positions(corpus, runtime)
    table_of = partial(_quantized_table, count=len(counts), runtime=runtime)

    output_mean = centre(outputs, counts)
    output_codes, output_scales = table_of(lambda rows: unit(outputs[rows] - output_mean))
    semantic = semantic_features(words, output_codes, counts * weights, runtime)
    codes, scales = table_of(lambda rows: semantic[rows])
    syntactic = syntactic_features(corpus, sample, (codes, scales), runtime)

    encode_bags = bag_encoder(runtime.backend, codes, scales * weights, constants)
    examples = _example_positions(sample, len(corpus.tokens))
    moments = measure_moments(corpus, examples, encode_bags, semantic, syntactic, runtime)
    maps = fit_maps(moments, semantic.shape[1], syntactic.shape[1])

    bag_codes, bag_scales = table_of(lambda rows: semantic[rows] @ maps.from_bag)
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
    return _with_readout(space, corpus, sample, words, runtime)


def _sample_positions(corpus: Corpus, runtime: Runtime) -> PositionSample:
    """Positions of the words that get syntactic features, with the frequent ones subsampled."""
    counts, tokens = corpus.vocabulary.free_counts, len(corpus.tokens)
    is_slot_word = np.arange(len(counts)) < slot_word_count(counts)
    kept = keep_probabilities(counts, tuning.SUBSAMPLING) * is_slot_word
    kept_tokens = counts @ kept * tokens / counts.sum()
    rates = kept * tuning.SAMPLES_PER_SQRT_TOKENS * tokens**0.5 / kept_tokens
    return PositionSample.sample(corpus.tokens, rates.astype(np.float32), "contexts", runtime)


def _example_positions(sample: PositionSample, tokens: int) -> Offsets:
    """An even part of the sample, for the regression. Reading it in order is quicker."""
    wanted = np.clip(tokens // tuning.TOKENS_PER_EXAMPLE, tuning.MIN_EXAMPLES, tuning.MAX_EXAMPLES)
    return np.sort(sample.positions[:: max(len(sample.positions) // wanted, 1)])


def _slot_table(syntactic: Floats, maps: ContextMaps, runtime: Runtime) -> tuple[Codes, Floats]:
    """What each token adds to a context from each slot, in the row `token * SLOTS + slot`."""

    def rows_of(rows: slice) -> Floats:
        centred = syntactic[rows.start // SLOTS : rows.stop // SLOTS] - maps.slot_means
        by_slot = centred @ maps.from_slots  # (SLOTS, tokens, prediction size)
        return by_slot.transpose(1, 0, 2).reshape(-1, by_slot.shape[2])

    return _quantized_table(rows_of, SLOTS * len(syntactic), runtime)


def _with_readout(
    space: ContextSpace,
    corpus: Corpus,
    sample: PositionSample,
    words: WordVectors,
    runtime: Runtime,
) -> ContextSpace:
    """With its readout and its whitening, both fitted to contexts of the commonest words."""
    common, uses = np.flatnonzero(sample.counts)[: tuning.READOUT_WORDS], tuning.READOUT_USES

    def contexts_of(block: slice) -> tuple[Floats, Floats]:
        """Each word's mean context, and four of its single contexts."""
        positions = sample.evenly(common[block], uses)
        contexts = space.encode(runtime.backend, Targets.in_corpus(corpus, positions.ravel()))
        return contexts.reshape(*positions.shape, -1).mean(axis=1), contexts[:: uses // 4].copy()

    parts = runtime.map(contexts_of, blocks(len(common), BLOCK // uses))
    means, singles = map(np.concatenate, zip(*parts, strict=True))
    readout = ridge(means.T @ means, means.T @ unit(words.rows(common)), tuning.READOUT_RIDGE)
    whitened = whitening(singles.T @ singles / len(singles), 1)
    return replace(space, readout=readout.astype(np.float32), whitening=whitened.astype(np.float32))


def _quantized_table(
    rows_of: Callable[[slice], Floats], count: int, runtime: Runtime
) -> tuple[Codes, Floats]:
    """A table of `count` rows as bytes and scales. Only a block at a time is held as floats."""
    parts = runtime.map(lambda block: quantized(rows_of(block)), blocks(count, BLOCK))
    codes, scales = zip(*parts, strict=True)
    # An aligned row spans fewer cache lines, so the kernel fetches it sooner.
    table = aligned_zeros(count, codes[0].shape[1], dtype=np.int8)
    return np.concatenate(codes, out=table), np.concatenate(scales)
