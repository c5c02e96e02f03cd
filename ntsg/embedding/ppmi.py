"""Word vectors without training: a randomized truncated SVD of the positive PMI matrix."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, aligned_zeros, group_bounds, offsets_of, padded, unit
from ntsg.backends import consecutive_bags
from ntsg.corpus import Corpus
from ntsg.corpus.scratch import ScratchFile
from ntsg.embedding.constants import (
    CORE_ROUNDS,
    CORE_WORDS,
    FULL_ROUNDS,
    MAX_CONTEXTS,
    MIN_SINGULAR_SHARE,
    OVERSAMPLED_DIMS,
    SINGULAR_POWER,
)
from ntsg.embedding.cooccurrence import Cooccurrences, Counts
from ntsg.embedding.sampling import noise_probabilities
from ntsg.runtime import Runtime
from ntsg.runtime.ranks import Ranks
from ntsg.settings import Resolved

TASK_WORK = 1 << 27  # multiply-adds


class Sparse(NamedTuple):
    """This rank's rows of a CSR matrix, mapped from disk."""

    starts: Offsets
    columns: Ids
    values: Floats
    words: Offsets  # each row's, in rising order


def factorize(corpus: Corpus, settings: Resolved, runtime: Runtime) -> tuple[Floats, Floats]:
    """The words' vectors and their vectors as contexts, which are the same: PMI is symmetric."""
    words, dim = len(corpus.vocabulary), settings.dim
    contexts = min(words, MAX_CONTEXTS)
    matrix = positive_pmi(
        Cooccurrences(corpus, contexts, settings, runtime), settings.negative, runtime
    )
    # How many words each round of the iteration multiplies, and how many of those are this rank's.
    rounds = [min(words, CORE_WORDS)] * CORE_ROUNDS + [contexts] * FULL_ROUNDS
    *own_rounds, own_words = matrix.words.searchsorted([*rounds, words]).tolist()
    total, ranks = int(matrix.starts[[*own_rounds, own_words]].sum()), runtime.ranks

    def axes(gram: np.ndarray, power: float) -> Floats:
        return ranks.settle(gram, lambda grams: _singular_axes(np.sum(grams, axis=0), power))

    # Subspace iteration. The matrix is so nearly symmetric that it stands in for its transpose.
    basis = runtime.random("basis").standard_normal((rounds[0], basis_width(dim)), np.float32)
    with runtime.progress.stage("svd", total, "cells") as meter:
        for rows in own_rounds:
            basis, gram = _product(matrix, rows, basis, runtime)
            _rotate(basis, axes(gram, 0), basis, runtime)
            basis = _rows_of_all_ranks(basis, matrix.words[:rows], ranks)
            meter.advance(int(matrix.starts[rows]))
        projected, gram = _product(matrix, own_words, basis, runtime)
        vectors = aligned_zeros(own_words, padded(dim))
        _rotate(projected, axes(gram, SINGULAR_POWER)[:, :dim], vectors[:, :dim], runtime)
    vectors = _rows_of_all_ranks(vectors, matrix.words, ranks)
    return vectors, vectors


def _rows_of_all_ranks(rows: Floats, words: Offsets, ranks: Ranks) -> Floats:
    if ranks.size == 1:
        return rows
    parts = ranks.gather((words, rows))
    whole = aligned_zeros(sum(len(ids) for ids, _ in parts), rows.shape[1])
    for ids, part in parts:
        whole[ids] = part
    return whole


def basis_width(dim: int) -> int:
    return padded(dim + OVERSAMPLED_DIMS)


def positive_pmi(cooccurrences: Cooccurrences, negative: int, runtime: Runtime) -> Sparse:
    """max(0, log(Pr(c | w) / Pr(c) / negative)), where Pr(c) is the noise distribution."""
    smoothed = noise_probabilities(cooccurrences.frequencies)
    by_chance = (smoothed * negative).astype(np.float32)

    def band_pmi(first: int, band: Counts) -> Sparse:
        starts, columns, counts = band
        totals = np.diff(offsets_of(counts)[starts]).astype(np.float32)
        observed = counts.astype(np.float32)
        pmi = np.log(observed / (np.repeat(totals, np.diff(starts)) * by_chance.take(columns)))
        # Pantel and Lin's discount, since PMI overrates what was seen once.
        pmi *= observed / (observed + 1)
        kept = np.flatnonzero(pmi > 0)
        words = first + np.arange(len(totals))
        return Sparse(np.searchsorted(kept, starts), columns.take(kept), pmi.take(kept), words)

    starts, words = [np.zeros(1, np.int64)], [np.empty(0, np.int64)]
    with (
        ScratchFile(np.int32) as columns,
        ScratchFile(np.float32) as values,
        runtime.progress.stage("count", None, "cells") as meter,
    ):
        for band in cooccurrences.map(band_pmi):
            starts.append(band.starts[1:] + values.length)
            columns.append(band.columns)
            values.append(band.values)
            words.append(band.words)
            meter.advance(len(band.values))
        return Sparse(
            np.concatenate(starts), columns.mapped(), values.mapped(), np.concatenate(words)
        )


def _product(
    matrix: Sparse, rows: int, basis: Floats, runtime: Runtime
) -> tuple[Floats, np.ndarray]:
    """The product `matrix[:rows, :len(basis)] @ basis`, and the Gram matrix of that product."""
    width = basis.shape[1]
    product = aligned_zeros(rows, width)

    def multiply(task: tuple[int, int]) -> Floats:
        first, last = task
        bags = consecutive_bags(matrix.starts[first : last + 1])
        sums = runtime.backend.pool(basis, matrix.columns, bags, matrix.values)
        product[first:last] = sums
        return sums.T @ sums

    work = matrix.starts[: rows + 1] + width * np.arange(rows + 1)
    grams = runtime.map(multiply, pairwise(group_bounds(work, TASK_WORK // width)))
    return product, sum(grams, np.zeros((width, width)))


def _singular_axes(gram: np.ndarray, power: float) -> Floats:
    """Given the Gram matrix of A = U S V', return X such that A X = U S^power, up to scale."""
    axes, squares, _ = np.linalg.svd(gram, hermitian=True)
    singular = np.sqrt(squares / max(squares[0], 1e-30))
    scales = (singular > MIN_SINGULAR_SHARE) * np.maximum(singular, MIN_SINGULAR_SHARE) ** (
        power - 1
    )
    return (axes * scales).astype(np.float32)


def _rotate(rows: Floats, axes: Floats, out: Floats, runtime: Runtime) -> None:
    """Write `rows @ axes` as unit vectors, so that rare words count as much as common ones."""
    step = max(TASK_WORK // axes.size, 64)

    def rotate(begin: int) -> None:
        out[begin : begin + step] = unit(rows[begin : begin + step] @ axes)

    runtime.each(rotate, range(0, len(rows), step))
