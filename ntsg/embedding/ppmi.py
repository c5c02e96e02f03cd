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
from ntsg.embedding.cooccurrence import Band, Cooccurrences
from ntsg.embedding.sampling import noise_probabilities
from ntsg.runtime import Runtime
from ntsg.settings import Resolved

TASK_WORK = 1 << 27  # multiply-adds


class Sparse(NamedTuple):
    """A CSR matrix, mapped from disk."""

    starts: Offsets
    columns: Ids
    values: Floats


def factorize(corpus: Corpus, settings: Resolved, runtime: Runtime) -> tuple[Floats, Floats]:
    """The words' vectors and their vectors as contexts, which are the same: PMI is symmetric."""
    words, dim = len(corpus.vocabulary), settings.dim
    contexts = min(words, MAX_CONTEXTS)
    matrix = positive_pmi(
        Cooccurrences(corpus, contexts, settings, runtime), settings.negative, runtime
    )
    # The number of rows that each round of the iteration multiplies.
    rounds = [min(words, CORE_WORDS)] * CORE_ROUNDS + [contexts] * FULL_ROUNDS
    total = int(matrix.starts[[*rounds, words]].sum())

    # Subspace iteration. The matrix is so nearly symmetric that it stands in for its transpose.
    basis = runtime.random("basis").standard_normal((rounds[0], basis_width(dim)), np.float32)
    with runtime.progress.stage("svd", total, "cells") as meter:
        for rows in rounds:
            basis, gram = _product(matrix, rows, basis, runtime)
            _rotate(basis, _singular_axes(gram, 0), basis, runtime)
            meter.advance(int(matrix.starts[rows]))
        projected, gram = _product(matrix, words, basis, runtime)
        vectors = aligned_zeros(words, padded(dim))
        _rotate(projected, _singular_axes(gram, SINGULAR_POWER)[:, :dim], vectors[:, :dim], runtime)
    return vectors, vectors


def basis_width(dim: int) -> int:
    return padded(dim + OVERSAMPLED_DIMS)


def positive_pmi(cooccurrences: Cooccurrences, negative: int, runtime: Runtime) -> Sparse:
    """max(0, log(Pr(c | w) / Pr(c) / negative)), where Pr(c) is the noise distribution."""
    smoothed = noise_probabilities(cooccurrences.frequencies)
    by_chance = (smoothed * negative).astype(np.float32)

    def band_pmi(band: Band) -> tuple[int, Offsets, Ids, Floats]:
        starts, columns, counts = cooccurrences.count(band)
        totals = np.diff(offsets_of(counts)[starts]).astype(np.float32)
        observed = counts.astype(np.float32)
        pmi = np.log(observed / (np.repeat(totals, np.diff(starts)) * by_chance.take(columns)))
        pmi *= observed / (
            observed + 1
        )  # Pantel and Lin's discount: PMI overrates what was seen once
        kept = np.flatnonzero(pmi > 0)
        return (
            len(band.positions),
            np.searchsorted(kept, starts),
            columns.take(kept),
            pmi.take(kept),
        )

    starts = [np.zeros(1, np.int64)]
    with (
        ScratchFile(np.int32) as columns,
        ScratchFile(np.float32) as values,
        runtime.progress.stage("count", None) as meter,
    ):
        for size, bounds, band_columns, band_values in runtime.map(band_pmi, cooccurrences.bands()):
            starts.append(bounds[1:] + values.length)
            columns.append(band_columns)
            values.append(band_values)
            meter.advance(size)
        return Sparse(np.concatenate(starts), columns.mapped(), values.mapped())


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
