"""Word vectors without training: a randomized truncated SVD of the positive PMI matrix."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ntsg.arrays import Floats, Ids, Offsets, aligned_zeros, group_bounds, offsets_of, padded, unit
from ntsg.backends import consecutive_bags
from ntsg.corpus import Corpus
from ntsg.corpus.scratch import ScratchFile
from ntsg.embedding.cooccurrence import Band, Cooccurrences
from ntsg.embedding.sampling import noise_probabilities
from ntsg.runtime import Runtime
from ntsg.settings import Resolved

MAX_CONTEXTS = 1 << 17  # the commonest words
SPARE_DIMS = 20  # the last directions of a subspace converge slowly, and are thrown away
# The first rounds see only the commonest words and contexts, which is enough to come close.
CORE_WORDS, CORE_ROUNDS, FULL_ROUNDS = 1 << 14, 4, 2
SINGULAR_POWER = 0.125  # at 1, a few broad directions would decide every cosine
NEGLIGIBLE = 1e-3  # of the greatest singular value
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
    return padded(dim + SPARE_DIMS)


def positive_pmi(cooccurrences: Cooccurrences, negative: int, runtime: Runtime) -> Sparse:
    """max(0, log(Pr(c | w) / Pr(c) / negative)), with Pr(c) smoothed as the negatives' is."""
    smoothed = noise_probabilities(cooccurrences.frequencies)
    by_chance = (smoothed * negative).astype(np.float32)

    def weigh(band: Band) -> tuple[int, Offsets, Ids, Floats]:
        starts, columns, counts = cooccurrences.count(band)
        totals = np.diff(offsets_of(counts)[starts]).astype(np.float32)
        seen = counts.astype(np.float32)
        pmi = np.log(seen / (np.repeat(totals, np.diff(starts)) * by_chance.take(columns)))
        pmi *= seen / (seen + 1)  # Pantel and Lin's discount: PMI overrates what was seen once
        kept = np.flatnonzero(pmi > 0)
        return len(band.places), np.searchsorted(kept, starts), columns.take(kept), pmi.take(kept)

    starts = [np.zeros(1, np.int64)]
    with (
        ScratchFile(np.int32) as columns,
        ScratchFile(np.float32) as values,
        runtime.progress.stage("count", None) as meter,
    ):
        for size, bounds, *cells in runtime.map(weigh, cooccurrences.bands()):
            starts.append(bounds[1:] + values.length)
            columns.append(cells[0])
            values.append(cells[1])
            meter.advance(size)
        return Sparse(np.concatenate(starts), columns.mapped(), values.mapped())


def _product(
    matrix: Sparse, rows: int, basis: Floats, runtime: Runtime
) -> tuple[Floats, np.ndarray]:
    """The matrix's first rows, cut to as many columns as `basis` has rows, times `basis`; and the
    Gram matrix of that."""
    width = basis.shape[1]
    product = aligned_zeros(rows, width)

    def multiply(task: tuple[int, int]) -> Floats:
        bags = consecutive_bags(matrix.starts[task[0] : task[1] + 1])
        product[slice(*task)] = sums = runtime.backend.pool(
            basis, matrix.columns, bags, matrix.values
        )
        return sums.T @ sums

    work = matrix.starts[: rows + 1] + width * np.arange(rows + 1)
    grams = runtime.map(multiply, pairwise(group_bounds(work, TASK_WORK // width)))
    return product, sum(grams, np.zeros((width, width)))


def _singular_axes(gram: np.ndarray, power: float) -> Floats:
    """What takes a matrix U S V' to U S^power, up to scale, given its Gram matrix."""
    axes, squares, _ = np.linalg.svd(gram, hermitian=True)
    singular = np.sqrt(squares / max(squares[0], 1e-30))
    scales = (singular > NEGLIGIBLE) * np.maximum(singular, NEGLIGIBLE) ** (power - 1)
    return (axes * scales).astype(np.float32)


def _rotate(rows: Floats, axes: Floats, out: Floats, runtime: Runtime) -> None:
    """Write `rows @ axes` at length one, so that rare words count as much as common ones."""
    step = max(TASK_WORK // axes.size, 64)

    def rotate(begin: int) -> None:
        out[begin : begin + step] = unit(rows[begin : begin + step] @ axes)

    runtime.each(rotate, range(0, len(rows), step))
