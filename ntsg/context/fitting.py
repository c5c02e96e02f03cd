"""The tables of a `ContextSpace`, fitted to a sample of the corpus in closed form.

1. A word's grammar, its positional embedding, is the mean of the words at each offset from it.
2. Ridge regression predicts a hidden word's meaning and grammar from the grammar of the tokens in
   its slots and from the meanings in its bag.
3. A context is the bag's main components beside the prediction's, folded into one row a token.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ntsg.arrays import Codes, Floats, aligned_zeros, blocks, padded, quantized, unit
from ntsg.backends import consecutive_bags
from ntsg.backends.jobs import MARKS, SLOTS
from ntsg.context.space import ContextSpace, bag_encoder
from ntsg.corpus import Corpus
from ntsg.corpus.sampling import PositionSample, from_sample
from ntsg.corpus.targets import Targets
from ntsg.embedding import WordVectors
from ntsg.embedding.sampling import keep_probabilities
from ntsg.embedding.vectors import centre
from ntsg.runtime import Runtime
from ntsg.settings import Constants

MEANING_DIM, GRAMMAR_DIM = 192, 64  # of a word, as the regression sees it
BAG_DIM, PREDICTION_DIM = 64, 96  # of a context
BAG_LENGTH, SLOT_LENGTH = 0.8, 1.15  # beside the prediction's, and beside their part in it
SIF = 5e-4  # smooth inverse frequency: a word in a bag weighs SIF / (SIF + its frequency)
NEGLIGIBLE = 0.15  # beside a rare word's weight; leaving these out saves a third of the work
MIN_SLOT_WORDS, MAX_SLOT_WORDS, SLOT_USES = 1 << 12, 1 << 15, 15
THINNING = 1e-4  # of frequent words in the sample, as in word2vec
SAMPLES_PER_SQRT_COUNT = 200  # the sample's size, over the square root of the corpus's
RIDGE = 0.02  # beside the features' mean variance
TOKENS_PER_TARGET, MIN_TARGETS, MAX_TARGETS = 200, 20_000, 150_000
READOUT_WORDS, READOUT_USES = 5000, 48
POOLED_TOKENS = 1 << 25  # of all ranks' shares
BLOCK = 1 << 12  # words or places at a time


def fit_space(
    corpus: Corpus, words: WordVectors, outputs: Floats, constants: Constants, runtime: Runtime
) -> ContextSpace:
    """`outputs` are the words' vectors as other words' contexts."""
    fit = partial(_fitted, words=words, outputs=outputs, constants=constants, runtime=runtime)
    return from_sample(corpus, POOLED_TOKENS, runtime.ranks, fit)


def _fitted(
    corpus: Corpus, words: WordVectors, outputs: Floats, constants: Constants, runtime: Runtime
) -> ContextSpace:
    counts = corpus.vocabulary.free_counts
    sif = bag_weights(counts)
    offset = centre(outputs, counts)
    output_codes, output_scales = _quantized(
        lambda rows: unit(outputs[rows] - offset), len(counts), runtime
    )
    meanings = _meanings(words, output_codes, counts * sif, runtime)
    thinned = keep_probabilities(counts, THINNING) * (np.arange(len(counts)) < slot_words(counts))
    expected = counts @ thinned * len(corpus.tokens) / counts.sum()
    chances = (thinned * SAMPLES_PER_SQRT_COUNT * len(corpus.tokens) ** 0.5 / expected).astype(
        np.float32
    )
    uses = PositionSample.sample(corpus.tokens, chances, "contexts", runtime)

    codes, scales = _quantized(meanings.__getitem__, len(counts), runtime)
    grammar = _grammar(corpus, uses, codes, scales, runtime)

    encode = bag_encoder(runtime.backend, codes, scales * sif, constants)

    def features(places: Targets) -> list[Floats]:
        bags, tokens = encode(*places)
        slots = grammar.take(tokens, axis=0, mode="clip")
        slots[(tokens < 0) | (tokens >= len(grammar))] = 0
        return [bags, slots.reshape(len(tokens), -1)]

    from_bag, slot_rows = _regression(corpus, uses, features, meanings, grammar, runtime)
    bag_codes, bag_scales = _quantized(lambda rows: meanings[rows] @ from_bag, len(counts), runtime)
    unfitted = np.empty((from_bag.shape[1], 0), np.float32)
    space = ContextSpace(
        bag_codes,
        bag_scales * sif,
        *slot_rows,
        unfitted,
        unfitted,
        output_codes,
        output_scales * sif,
        constants,
    )
    return _with_readout(space, corpus, uses, words, runtime)


def slot_words(counts: np.ndarray) -> int:
    """How many of the commonest words have uses enough to show their grammar."""
    enough = int(np.count_nonzero(counts >= SLOT_USES))
    return min(max(enough, MIN_SLOT_WORDS), MAX_SLOT_WORDS, len(counts))


def bag_weights(counts: np.ndarray) -> Floats:
    sif = (SIF / (SIF + counts / counts.sum())).astype(np.float32)
    # Not the rarest word's: in a small vocabulary, one stray word would silence all the others.
    rare = np.quantile(sif, 0.9, weights=counts, method="inverted_cdf")
    return sif * (sif >= NEGLIGIBLE * rare)


def _meanings(inputs: WordVectors, outputs: Codes, weights: np.ndarray, runtime: Runtime) -> Floats:
    """Unit vectors from both of a word's rows, such that a typical bag of them sums to nothing."""

    def joined(rows: slice) -> Floats:
        return unit(unit(inputs.rows(rows)) + unit(outputs[rows].astype(np.float32)))

    common, shares = joined(slice(4 * BLOCK)), weights[: 4 * BLOCK].astype(np.float32)
    mean = shares @ common / shares.sum()
    _, axes = _principal_axes((common - mean).T @ (common - mean), MEANING_DIM)
    meanings = np.empty((len(outputs), axes.shape[1]), np.float32)

    def project(rows: slice) -> None:
        meanings[rows] = (joined(rows) - mean) @ axes

    runtime.each(project, blocks(len(outputs), BLOCK))
    return meanings


def _grammar(
    corpus: Corpus, uses: PositionSample, codes: Codes, scales: Floats, runtime: Runtime
) -> Floats:
    """A row for each token that a slot can hold: a mark's own column, or a word's unit vector."""
    count = slot_words(corpus.vocabulary.free_counts)
    found = uses.found[:count, None].astype(np.float32)
    sums = np.empty((count, SLOTS, codes.shape[1]), np.float32)

    def add_neighbours(words: slice) -> Floats:
        starts = uses.starts[words.start : words.stop + 1]
        at, bags = uses.places[starts[0] : starts[-1]], consecutive_bags(starts - starts[0])
        for slot, offset in enumerate((-2, -1, 1, 2)):
            ids = corpus.tokens.take(at + offset, mode="clip")
            pooled = runtime.backend.pool(codes, ids, bags, scales=scales)
            np.divide(pooled, abs(offset) ** 0.5, out=sums[words, slot])
        return sums[words].sum(axis=0).ravel()

    usual = sum(runtime.map(add_neighbours, blocks(count, BLOCK // 4))) / max(found.sum(), 1)

    def means(words: slice) -> Floats:
        own = found[words]
        return np.divide(sums[words].reshape(len(own), -1) - own * usual, own + 1)

    weighted = means(slice(BLOCK)) * found[:BLOCK] ** 0.25
    _, axes = _principal_axes(weighted.T @ weighted, GRAMMAR_DIM)
    grammar = np.zeros((MARKS + count, MARKS + axes.shape[1]), np.float32)
    grammar[:MARKS, :MARKS] = np.eye(MARKS)
    rows = runtime.map(lambda words: unit(means(words) @ axes), blocks(count, BLOCK // 4))
    np.concatenate(list(rows), out=grammar[MARKS:, MARKS:])
    return grammar


def _regression(
    corpus: Corpus,
    uses: PositionSample,
    features_of: Callable[[Targets], list[Floats]],
    meanings: Floats,
    grammar: Floats,
    runtime: Runtime,
) -> tuple[Floats, tuple[Codes, Floats]]:
    """The matrix that takes a meaning to its bag row, and the slot rows."""
    wanted = np.clip(len(corpus.tokens) // TOKENS_PER_TARGET, MIN_TARGETS, MAX_TARGETS)
    at = np.sort(uses.places[:: max(len(uses.places) // wanted, 1)])

    def moments(block: slice) -> Floats:
        places = Targets.in_corpus(corpus, at[block])
        columns = [
            *features_of(places),
            meanings[places.words],
            grammar[MARKS + places.words, MARKS:],
            np.ones((len(places.at), 1), np.float32),
        ]
        rows = np.hstack(columns)
        return rows.T @ rows

    total = sum(part.astype(np.float64) for part in runtime.map(moments, blocks(len(at), BLOCK)))
    mean = np.asarray(total)[-1, :-1] / len(at)
    covariance = np.asarray(total)[:-1, :-1] / len(at) - np.outer(mean, mean)
    bag = meanings.shape[1]
    features = bag + SLOTS * grammar.shape[1]
    xx, xy = covariance[:features, :features], covariance[:features, features:]

    # With the targets whitened, what a context can tell of a word counts, not how words vary.
    weights = ridge(xx, xy @ _whitening(covariance[features:, features:], 1), RIDGE)
    weights = weights @ _whitening(weights.T @ xx @ weights, 0.2, PREDICTION_DIM)
    from_bag = np.hstack(
        [BAG_LENGTH * _whitening(xx[:bag, :bag], 0.8, BAG_DIM), weights[:bag]], dtype=np.float32
    )
    # A bag is normalized to length one, so the slots are scaled to keep their part beside it.
    gain = np.sqrt(np.vdot(from_bag, xx[:bag, :bag] @ from_bag)) + 1e-9
    usual = mean[bag:features].reshape(SLOTS, 1, -1).astype(np.float32)
    by_slot = (SLOT_LENGTH * weights[bag:] / gain).astype(np.float32)
    by_slot = by_slot.reshape(SLOTS, grammar.shape[1], -1)

    def slot_rows(rows: slice) -> Floats:
        centred = grammar[rows.start // SLOTS : rows.stop // SLOTS] - usual
        return (centred @ by_slot).transpose(1, 0, 2).reshape(-1, by_slot.shape[2])

    return from_bag / np.float32(gain), _quantized(slot_rows, SLOTS * len(grammar), runtime)


def _with_readout(
    space: ContextSpace, corpus: Corpus, uses: PositionSample, words: WordVectors, runtime: Runtime
) -> ContextSpace:
    chosen = np.flatnonzero(uses.found)[:READOUT_WORDS]

    def contexts_of(block: slice) -> tuple[Floats, Floats]:
        at = uses.evenly(chosen[block], READOUT_USES)
        contexts = space.encode(runtime.backend, Targets.in_corpus(corpus, at.ravel()))
        return contexts.reshape(*at.shape, -1).mean(axis=1), contexts[:: READOUT_USES // 4].copy()

    parts = runtime.map(contexts_of, blocks(len(chosen), BLOCK // READOUT_USES))
    means, singles = map(np.concatenate, zip(*parts, strict=True))
    readout = ridge(means.T @ means, means.T @ unit(words.rows(chosen)), 0.1)
    whitening = _whitening(singles.T @ singles / len(singles), 1)
    return replace(
        space, readout=readout.astype(np.float32), whitening=whitening.astype(np.float32)
    )


def ridge(xx: np.ndarray, xy: np.ndarray, strength: float) -> np.ndarray:
    return np.linalg.solve(xx + np.eye(len(xx)) * (strength * xx.diagonal().mean() + 1e-9), xy)


def _principal_axes(scatter: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The greatest variances and their axes, padded with zeros to whole vectors."""
    variances, axes = np.linalg.eigh(scatter)
    spare = padded(min(most, len(axes))) - min(most, len(axes))
    variances, axes = variances[::-1][:most].clip(min=0), axes[:, ::-1][:, :most]
    return np.pad(variances, (0, spare)), np.pad(axes, ((0, 0), (0, spare)))


def _whitening(covariance: np.ndarray, power: float, most: int = 1 << 20) -> np.ndarray:
    """Onto the principal axes, with variances evened out by `power`, and one in all."""
    variances, axes = _principal_axes(covariance, most)
    scales = (variances + 0.1 * variances.mean() + 1e-12) ** (-power / 2)
    return axes * scales / np.sqrt(variances @ scales**2 + 1e-12)


def _quantized(
    rows_of: Callable[[slice], Floats], count: int, runtime: Runtime
) -> tuple[Codes, Floats]:
    parts = runtime.map(lambda block: quantized(rows_of(block)), blocks(count, BLOCK))
    codes, scales = zip(*parts, strict=True)
    table = aligned_zeros(count, codes[0].shape[1], dtype=np.int8)  # a row then spans fewer lines
    return np.concatenate(codes, out=table), np.concatenate(scales)
