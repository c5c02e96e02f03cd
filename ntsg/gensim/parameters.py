"""A gensim model's settings and arrays, as the kernels' jobs and tables."""

from typing import Any, NamedTuple

import numpy as np
from gensim.models import FastText, Word2Vec

from ntsg.arrays import LANES, Floats, aligned_zeros, blocks, offsets_of, padded
from ntsg.backends.jobs import MAX_OUTPUTS, MAX_SUBWORDS, MAX_WINDOW, Loss, SgdJob, Tables
from ntsg.embedding import sampling
from ntsg.embedding.constants import GROUP_RATE
from ntsg.gensim.huffman import kernel_paths

ROWS_AT_ONCE = 1 << 12  # of the n-grams' table, so that copying makes no large temporary array


def unsupported_setting(model: Word2Vec) -> str | None:
    """What the model asks for that the kernels cannot do, if anything."""
    wv, is_fasttext = model.wv, isinstance(model, FastText)
    original = FastText if is_fasttext else Word2Vec
    for method in ("_do_train_job", "_do_train_epoch"):
        if getattr(getattr(model, method), "__func__", None) is not getattr(original, method):
            return f"a method {method} of your own"
    if not 1 <= model.window <= MAX_WINDOW:
        return f"a window that is not from 1 to {MAX_WINDOW}"
    if not 0 <= model.negative < MAX_OUTPUTS:
        return f"a number of negatives that is not from 0 to {MAX_OUTPUTS - 1}"
    if not model.sg and not model.cbow_mean:
        return "cbow_mean=0"
    locks = ["vectors_vocab_lockf", "vectors_ngrams_lockf"] if is_fasttext else ["vectors_lockf"]
    for name in locks:
        if (np.asarray(getattr(wv, name)) != 1).any():
            return f"values other than 1 in {name}"
    per_word = [model.syn1] if model.hs else []
    if model.negative:
        per_word += [model.syn1neg, model.cum_table]
    if any(len(array) != len(wv) for array in per_word):
        return "words that have no output weights"
    if model.hs and max(map(len, wv.expandos["code"])) > MAX_OUTPUTS:
        return f"a Huffman tree of more than {MAX_OUTPUTS} levels"
    if is_fasttext and max(map(len, wv.buckets_word)) >= MAX_SUBWORDS:
        return f"a word with {MAX_SUBWORDS} or more n-grams"
    return None


class Objective(NamedTuple):
    """Negative sampling or the hierarchical softmax. A model may have both, on the same inputs."""

    job: SgdJob  # without tokens
    tables: Tables
    model_outputs: np.ndarray  # a view of the model's own array, in the order of `tables.outputs`


class Parameters:
    """Copies of a model's weights, with their rows padded and aligned for the kernels."""

    def __init__(self, model: Word2Vec) -> None:
        wv, job = model.wv, _job(model)
        self._words = wv.vectors_vocab if isinstance(model, FastText) else wv.vectors
        self._ngrams, self._buckets = self._words[:0], np.empty(0, np.int64)
        if isinstance(model, FastText) and wv.bucket:
            # Only the buckets that some word uses are copied. They follow the words' own rows.
            self._ngrams, hashes = wv.vectors_ngrams, np.concatenate(wv.buckets_word)
            is_used = np.bincount(hashes) > 0
            self._buckets = np.flatnonzero(is_used)
            starts = offsets_of(list(map(len, wv.buckets_word)))
            ngram_rows = (len(wv) - 1 + np.cumsum(is_used, dtype=np.int32))[hashes]
            job = job._replace(
                subword_starts=starts + np.arange(len(starts)),
                subwords=np.insert(ngram_rows, starts[:-1], np.arange(len(wv))),
            )

        self._inputs = aligned_zeros(len(wv) + len(self._buckets), padded(wv.vector_size))
        word_rows, ngram_rows = self._input_parts()
        word_rows[:] = self._words
        for block in blocks(len(self._buckets), ROWS_AT_ONCE):
            ngram_rows[block] = self._ngrams[self._buckets[block]]

        self.objectives: list[Objective] = []
        if model.hs:
            starts, paths = kernel_paths(wv.expandos["code"], wv.expandos["point"])
            tree_job = job._replace(loss=int(Loss.HIERARCHICAL), path_starts=starts, paths=paths)
            self._add_objective(tree_job, model.syn1[::-1])
        if model.negative:
            self._add_objective(job._replace(negative=model.negative), model.syn1neg)

    def write_to_model(self) -> None:
        word_rows, ngram_rows = self._input_parts()
        self._words[:] = word_rows
        if len(self._buckets):
            self._ngrams[self._buckets] = ngram_rows
        for _, tables, outputs in self.objectives:
            outputs[:] = tables.outputs[:, : outputs.shape[1]]

    def _input_parts(self) -> list[Floats]:
        words, dim = self._words.shape
        return np.split(self._inputs[:, :dim], [words])

    def _add_objective(self, job: SgdJob, model_outputs: np.ndarray) -> None:
        stride = self._inputs.shape[1]
        outputs, no_rows = aligned_zeros(len(model_outputs), stride), aligned_zeros(0, stride)
        outputs[:, : model_outputs.shape[1]] = model_outputs
        tables = Tables(self._inputs, outputs, no_rows, no_rows, aligned_zeros(1, LANES))
        self.objectives.append(Objective(job, tables, model_outputs))


def _job(model: Word2Vec) -> SgdJob:
    """What the two objectives have in common. Subsampling and noise come from the model's own
    tables, and so follow gensim's rules for a vocabulary that has been updated."""
    words = len(model.wv)
    keep: Any = model.wv.expandos["sample_int"] if model.sample else np.full(words, 2**32 - 1)
    noise = np.diff(model.cum_table, prepend=0) if model.negative else np.ones(words)
    no_starts, no_ids = np.empty(0, np.int64), np.empty(0, np.int32)
    return SgdJob(
        tokens=no_ids,
        tags=np.empty(0, np.uint16),
        keep=keep.astype(np.uint32),
        noise=sampling.alias_table(noise / noise.sum()),
        path_starts=no_starts,
        paths=no_ids,
        subword_starts=no_starts,
        subwords=no_ids,
        slices=1,
        window=model.window,
        negative=0,
        loss=int(Loss.LOGISTIC),
        topic_role=0,
        cbow=not model.sg,
        tied=True,
        biased=False,
        topic_share=0,
        topic_rate=0,
        tensor_rate=0,
        weight_rate=0,
        l2=0,
        group_rate=GROUP_RATE,
        shrink_windows=model.shrink_windows,
        exact_loss=bool(model.compute_loss),
    )
