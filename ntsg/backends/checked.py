"""The one way to call a kernel. Kernels trust their arguments, so every dtype, shape and index is
checked here first."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import (
    LANES,
    Codes,
    Flags,
    Floats,
    Ids,
    Marks,
    Offsets,
    Tags,
    aligned_empty,
)
from ntsg.backends import calls, jobs
from ntsg.backends.checks import (
    check_array,
    check_bytes,
    check_context_tables,
    check_parts,
    check_range,
    check_ranges,
    check_residuals,
    check_sgd,
    check_starts,
    check_table,
    check_tagged,
    check_targets,
    check_topic_table,
    require,
)
from ntsg.backends.jobs import (
    Clusters,
    ContextTables,
    Joined,
    JoinRules,
    LossSample,
    Meanings,
    Posteriors,
    Residuals,
    Searches,
    SenseTables,
    SgdJob,
    Tables,
    WordTables,
)

Trainer = Callable[[Tables, Offsets, float, int], LossSample]
LIKELIEST_BLOCK = 192  # targets, whose contexts fit the second cache with room to spare
ALL_ONES = np.empty(0, np.float32)  # stands for weights or scales that are all one
NO_CODES = np.empty((0, 0), np.int8)
NO_POSITIONS = np.empty(0, np.int64)
WORKING_CONTEXTS = 32  # that `encode` has room for as floats, when it returns bytes


class Backend:
    """The kernels of one build of the C, or of Numba."""

    def __init__(self, name: str, run_unchecked: calls.RunKernel) -> None:
        self.name, self.run_unchecked = name, run_unchecked
        self.has_fixed_point = name != "numba"  # whether SGD takes tables of 16-bit integers

    def trainer(self, job: SgdJob, shared: Tables) -> Trainer:
        """Check a job once, and return `train(own, ranges, rate, seed)`.

        That runs SGD over the (begin, end) token ranges. `own` holds the calling thread's copy of
        the first rows of `inputs` and `outputs`, and of all of the other tables.
        """
        check_sgd(job, shared)
        require(self.has_fixed_point or shared.inputs.dtype == np.float32, "inputs must be floats")

        def train(own: Tables, ranges: Offsets, rate: float, seed: int) -> LossSample:
            for name, mine, whole in zip(Tables._fields, own, shared, strict=True):
                rows = None if name in ("inputs", "outputs") else len(whole)
                check_array(name, mine, whole.dtype, rows, whole.shape[1], written=True)
            check_array("ranges", ranges, np.int64, None, 2)
            check_range("ranges", ranges, 0, len(job.tokens))
            check_range("range lengths", np.diff(ranges), 0, jobs.MAX_SEGMENT)
            stream, loss = np.array([seed], np.uint64), np.zeros(2)
            size = shared.inputs.itemsize
            self.run_unchecked(calls.SgdCall(job, shared, own, size, ranges, rate, stream, loss))
            return LossSample(float(loss[0]), int(loss[1]))

        return train

    def gibbs(
        self,
        tokens: Ids,
        tags: Tags,
        starts: Offsets,
        keep: NDArray[np.uint32],
        word_topic: NDArray[np.uint16],
        own_rows: NDArray[np.uint16],
        totals: Offsets,
        alpha: float,
        beta: float,
        seed: int,
    ) -> LossSample:
        """Resample the topic tags of the documents that `starts` bounds, and update the counts.

        `word_topic` is as `count_topics` leaves it, and `own_rows` is used in place of its first
        rows. `totals` counts all the tokens of each topic. A token with a tag past the last topic
        is left alone.
        """
        check_array("totals", totals, np.int64, None, written=True)
        check_starts(starts, len(tokens), 0, jobs.MAX_SEGMENT)
        check_tagged(tokens, tags, slice(starts[0], starts[-1]), keep, word_topic, len(totals))
        require(tags.flags.writeable, "tags is read-only")
        check_array("own_rows", own_rows, np.uint16, None, word_topic.shape[1], written=True)
        stream, loss = np.array([seed], np.uint64), np.zeros(2)
        counts = keep, word_topic, own_rows, totals
        self.run_unchecked(
            calls.GibbsCall(tokens, tags, starts, *counts, alpha, beta, stream, loss)
        )
        return LossSample(float(loss[0]), int(loss[1]))

    def count_topics(
        self,
        tokens: Ids,
        tags: Tags,
        span: slice,
        keep: NDArray[np.uint32],
        topics: int,
        word_topic: NDArray[np.uint16],
    ) -> Offsets:
        """Add a span of tokens to the counts of words by topics. Threads may share the table.

        A token is counted if its tag is below `topics`, and if a 32-bit hash of its position is at
        most its word's `keep`, whose last entry serves all later words too. Returns the flat index
        of each count that wrapped around to zero.
        """
        require(0 <= span.start <= span.stop <= len(tokens), "span out of range")
        check_tagged(tokens, tags, span, keep, word_topic, topics)
        bounds = np.array([span.start, span.stop], np.int64)
        carries, found = np.empty(span.stop - span.start, np.int64), np.zeros(1, np.int64)
        self.run_unchecked(
            calls.CountCall(tokens, tags, bounds, keep, topics, word_topic, carries, found)
        )
        return carries[: found[0]].copy()

    def infer(
        self,
        tokens: Ids,
        starts: Offsets,
        word_given_topic: Floats,
        topical: Flags,
        topics: int,
        alpha: float,
        iterations: int,
        tags: Tags | None = None,
    ) -> Floats:
        """Return each document's Pr(topic), and write each token's likeliest topic into `tags`.

        Unknown words (-1) and words that are not `topical` get the background tag, `topics`.
        """
        check_topic_table(word_given_topic, np.float32, topics)
        check_array("topical", topical, np.uint8, len(word_given_topic))
        require(len(topical), "there are no words")
        check_array("tokens", tokens, np.int32, None)
        check_starts(starts, len(tokens), 0, jobs.MAX_SEGMENT)
        check_range("tokens", tokens[starts[0] : starts[-1]], -1, len(topical) - 1)
        if tags is None:
            tags = np.empty(0, np.uint16)
        else:
            check_array("tags", tags, np.uint16, len(tokens), written=True)
        mixtures = np.empty((len(starts) - 1, word_given_topic.shape[1]), np.float32)
        self.run_unchecked(
            calls.InferCall(
                tokens, starts, word_given_topic, topical, topics, alpha, iterations, mixtures, tags
            )
        )
        return mixtures[:, :topics]

    def pool(
        self,
        table: Floats | Codes,
        ids: Ids,
        bags: Offsets,
        weights: Floats = ALL_ONES,
        scales: Floats = ALL_ONES,
        finer: Codes = NO_CODES,
    ) -> Floats:
        """For each (begin, end, first) of `bags`, the sum over i in that range of

            weights[first + i - begin] * scales[ids[i]] * table[ids[i]]

        An id that names no row, such as -1, adds nothing. `finer` are 256ths to add to bytes.
        """
        quantized = table.itemsize == 1
        check_table("table", table, np.int8 if quantized else np.float32)
        require(len(table) < 2**31, "the table is too large")
        check_array("scales", scales, np.float32, len(table) if len(scales) else 0)
        check_array("ids", ids, np.int32, None)
        check_array("weights", weights, np.float32, None)
        check_array("bags", bags, np.int64, None, 3)
        if finer.size:
            check_array("finer", finer, table.dtype, *table.shape)
            check_table("finer", finer, np.int8)
        begin, end, first = bags.T
        check_range("bags", np.concatenate((begin, end)), 0, len(ids))
        if len(weights):
            last = first + np.maximum(end - begin, 0)
            check_range("weights", np.concatenate((first, last)), 0, len(weights))
        sums = np.empty((len(bags), table.shape[1]), np.float32)
        self.run_unchecked(
            calls.PoolCall(table, quantized, finer, scales, ids, weights, bags, sums)
        )
        return sums

    def scan(self, codes: Codes, ranges: Offsets, queries: Floats) -> Floats:
        """`codes[begin:end] @ query` for each (begin, end) and its query, end to end.

        The C rounds each entry of a query, by up to 1/32,000 of the query's length.
        """
        check_bytes("codes", codes)
        check_ranges(ranges, len(codes))
        check_array("queries", queries, np.float32, len(ranges), codes.shape[1])
        dots = np.empty(np.diff(ranges).sum(), np.float32)
        self.run_unchecked(calls.ScanCall(codes, ranges, queries, dots))
        return dots

    def residual_sums(self, residuals: Residuals, keys: Offsets, weights: np.ndarray) -> Floats:
        """For each key from 0 to the largest, the weighted sum of its residuals."""
        check_residuals(residuals)
        count, stride = residuals.rows.shape
        check_array("keys", keys, np.int64, count)
        check_array("weights", weights := weights.astype(np.float32), np.float32, count)
        sums = np.zeros((keys.max(initial=-1) + 1, stride), np.float32)
        check_range("keys", keys, 0, len(sums) - 1)
        self.run_unchecked(calls.ResidualSumsCall(residuals, keys, weights, sums))
        return sums

    def residual_dots(self, residuals: Residuals, directions: Floats, keys: Offsets) -> Floats:
        """Each residual's dot product with its row of `directions[keys]`."""
        check_residuals(residuals)
        count, stride = residuals.rows.shape
        check_array("directions", directions, np.float32, None, stride)
        check_array("keys", keys, np.int64, count)
        check_range("keys", keys, 0, len(directions) - 1)
        dots = np.empty(count, np.float32)
        self.run_unchecked(calls.ResidualDotsCall(residuals, directions, keys, dots))
        return dots

    def residual_squares(self, residuals: Residuals) -> Floats:
        """Each residual's squared length."""
        check_residuals(residuals)
        no_directions, squares = residuals.rows[:0], np.empty(len(residuals.rows), np.float32)
        self.run_unchecked(calls.ResidualDotsCall(residuals, no_directions, NO_POSITIONS, squares))
        return squares

    def nearest(self, words: WordTables, searches: Searches, wanted: int) -> np.ndarray:
        """Each query's `wanted` nearest words, best first, as records of dtype `jobs.NEIGHBOR`.

        If there are too few words, the row is filled up with the word -1.
        """
        queries, limits, excluded, barring, barred = searches
        check_bytes("words", words.high, words.scales)
        if len(words.unrounded):
            check_array("unrounded", words.unrounded, np.float32, *words.high.shape)
        else:
            check_array("low bytes", words.low, np.int8, *words.high.shape)
        check_array("queries", queries, np.float32, len(limits), words.high.shape[1])
        check_array("limits", limits, np.int64, len(queries))
        check_range("limits", limits, 0, len(words.high))
        check_array("excluded", excluded, np.int32, len(queries), None)
        check_array("barring", barring, np.bool_, len(queries))
        if np.count_nonzero(barring):
            check_array("barred", barred, np.bool_, len(words.high))
        found = np.empty((len(queries), wanted), jobs.NEIGHBOR)
        self.run_unchecked(calls.NearestCall(words, searches, found))
        return found

    def encoder(self, tables: ContextTables) -> Callable[..., tuple[np.ndarray, Ids]]:
        """Check the tables once, and return a function from the fields of `Targets` to each one's
        context and the tokens in its slots. If the function is told `as_bytes`, the contexts are
        multiplied by CONTEXT_STEPS and rounded."""
        check_context_tables(tables)

        def encode(
            words: Ids,
            ids: Ids,
            marks: Marks,
            positions: Offsets,
            begins: Offsets,
            ends: Offsets,
            as_bytes: bool = False,
        ) -> tuple[np.ndarray, Ids]:
            check_targets(words, ids, marks, positions, begins, ends)
            contexts = aligned_empty(WORKING_CONTEXTS if as_bytes else len(words), tables.size)
            codes = np.empty((len(words), tables.size), np.int8) if as_bytes else NO_CODES
            slot_tokens = np.empty((len(words), jobs.SLOTS), np.int32)
            self.run_unchecked(
                calls.EncodeCall(
                    tables, words, ids, marks, positions, begins, ends, contexts, codes, slot_tokens
                )
            )
            return codes if as_bytes else contexts, slot_tokens

        return encode

    def draw(
        self,
        tokens: Ids,
        part: slice,
        first_word: int,
        rates: Floats,
        seed: int,
        cursors: Offsets,
        positions: Offsets = NO_POSITIONS,
    ) -> None:
        """Draw each token in this part at its word's rate, and advance that word's cursor.

        The rates and cursors are those of the words from `first_word` on, and no other is drawn.
        A token's position is written where the cursor stood, if that lies within `positions`.
        """
        check_array("tokens", tokens, np.int32, None)
        require(0 <= part.start <= part.stop <= len(tokens), "the part is out of range")
        check_array("rates", rates, np.float32, None)
        require(len(rates) and 0 <= first_word < 2**31 - len(rates), "the words are out of range")
        check_array("cursors", cursors, np.int64, len(rates), written=True)
        check_array("positions", positions, np.int64, None, written=True)
        bounds, stream = np.array([part.start, part.stop], np.int64), np.array([seed], np.uint64)
        self.run_unchecked(
            calls.DrawCall(tokens, bounds, first_word, rates, stream, cursors, positions)
        )

    def thin(
        self,
        tokens: Ids,
        texts: Offsets,
        starts: Offsets,
        positions: Offsets,
        documents: Offsets,
        reach: int,
        per_document: int,
    ) -> tuple[Floats, Offsets, Offsets]:
        """Drop the copies among each word's uses, and keep at most `per_document` in each document.

        A use is a copy if an earlier one has the same `reach` tokens on one side. Returns how many
        uses each stands for, which is zero if it is dropped, and each word's numbers of uses that
        are not copies and that are kept.
        """
        check_array("tokens", tokens, np.int32, None)
        check_array("texts", texts, np.int64, None, 2)
        check_array("positions", positions, np.int64, None)
        check_array("documents", documents, np.int64, len(positions))
        check_parts(starts, len(positions), 0, 2**30)
        check_range("positions", positions, 0, len(tokens) - 1)
        check_range("documents", documents, 0, len(texts) - 1)
        require(0 <= reach <= jobs.MAX_SEGMENT and per_document > 0, "a limit is out of range")
        original_counts, kept_counts = np.empty((2, len(starts) - 1), np.int64)
        found = np.zeros(len(positions), np.float32), original_counts, kept_counts
        self.run_unchecked(
            calls.ThinCall(tokens, texts, starts, positions, documents, reach, per_document, *found)
        )
        return found

    def cluster(
        self,
        contexts: Codes,
        starts: Offsets,
        documents: Offsets,
        cluster_starts: Offsets,
        candidates_per_cluster: int,
        min_documents: int,
    ) -> Clusters:
        """See `cluster_uses` in ntsg/senses/clustering.py."""
        check_table("contexts", contexts, np.int8)
        uses, size = contexts.shape
        require(size <= jobs.MAX_CONTEXT, "the contexts are too long")
        check_parts(starts, uses, 1, 2**30)
        check_array("documents", documents, np.int64, uses)
        require(candidates_per_cluster > 0, "the candidates are out of range")
        check_array("the clusters' starts", cluster_starts, np.int64, len(starts))
        most = min(jobs.MAX_CLUSTERS, 2 * jobs.MAX_CLUSTERS // candidates_per_cluster)
        check_parts(cluster_starts, count := int(cluster_starts[-1]), 1, most)
        labels, sizes = np.empty(uses, np.int32), np.empty(count, np.float32)
        clusters = Clusters(cluster_starts, labels, aligned_empty(count, size), sizes)
        self.run_unchecked(
            calls.ClusterCall(
                contexts, starts, documents, candidates_per_cluster, min_documents, clusters
            )
        )
        return clusters

    def join(
        self,
        clusters: Clusters,
        starts: Offsets,
        weights: Floats,
        cases: Codes,
        tags: Tags,
        topic_count: int,
        listed_topics: int,
        rules: JoinRules,
    ) -> Joined:
        """See ntsg/senses/batch.py. A label that names no cluster counts as its word's last."""
        check_table("sums", clusters.sums, np.float32)
        (count, size), uses = clusters.sums.shape, len(clusters.labels)
        require(rules.bag_size <= size <= jobs.MAX_CONTEXT, "the contexts' size is out of range")
        check_parts(starts, uses, 1, 2**30)
        check_array("the clusters' starts", clusters.starts, np.int64, len(starts))
        check_parts(clusters.starts, count, 1, jobs.MAX_CLUSTERS)
        check_array("labels", clusters.labels, np.int32, uses)
        check_array("weights", weights, np.float32, uses)
        check_array("cases", cases, np.int8, uses)
        check_array("tags", tags, np.uint16, uses)
        require(0 <= topic_count <= jobs.MAX_TOPICS and listed_topics > 0, "topics is out of range")
        check_range("tags", tags, 0, topic_count)
        check_array("thresholds", rules.thresholds, np.float32, 4)
        found = Joined(
            counts=np.zeros(len(starts) - 1, np.int64),
            means=np.zeros((count, size), np.float32),
            shares=np.zeros(count, np.float32),
            capital_shares=np.zeros(count, np.float32),
            topics=np.zeros((count, listed_topics), np.uint16),
            topic_shares=np.zeros((count, listed_topics), np.float32),
            cuts=np.zeros((count, 3), np.int8),
        )
        self.run_unchecked(
            calls.JoinCall(clusters, starts, weights, cases, tags, topic_count, rules, found)
        )
        filled = int(found.counts.sum())
        return Joined._make([found.counts, *(column[:filled] for column in found[1:])])


class SenseKernels:
    """The kernels that read an inventory, whose tables are checked once. An id that names no word,
    such as -1, has no prototypes."""

    def __init__(self, backend: Backend, tables: SenseTables) -> None:
        rows = len(tables.codes)
        columns = (
            tables.scales,
            tables.lengths,
            tables.shares,
            tables.priors,
            tables.residual_weights,
            tables.capital_shares,
        )
        check_bytes("prototypes", tables.codes, *columns)
        check_array("senses", tables.senses, np.int8, rows)
        check_ranges(tables.ranges, rows)
        check_ranges(tables.found, rows)
        self._run_unchecked, self._tables = backend.run_unchecked, tables
        self._size = tables.codes.shape[1]

    def posteriors(
        self, words: Ids, contexts: Floats, cases: Codes, rows: int, senses: int, sharpened: bool
    ) -> Posteriors:
        """See `Inventory.posteriors`. The result has room for `rows` prototypes and for `senses`
        senses of each word."""
        check_array("words", words, np.int32, len(contexts))
        check_array("contexts", contexts, np.float32, len(words), self._size)
        check_array("cases", cases, np.int8, len(words) if len(cases) else 0)
        found, best = _empty_posteriors(len(words), rows, senses), np.empty(len(words), np.int32)
        self._run_unchecked(
            calls.PosteriorsCall(
                self._tables, words, contexts, cases, sharpened, False, *found, best
            )
        )
        return found

    def likeliest(
        self, tables: ContextTables, targets: tuple, cases: Codes, rows: int, senses: int
    ) -> Ids:
        """Each target's sense with the greatest posterior, or -1 for "none of these".

        `targets` has the fields of `Targets`, and `tables` make their contexts.
        """
        check_context_tables(tables)
        require(tables.size == self._size, "the contexts do not fit the prototypes")
        check_targets(*targets)
        words, block = targets[0], min(len(targets[0]), LIKELIEST_BLOCK)
        check_array("cases", cases, np.int8, len(words))
        contexts, slots = aligned_empty(block, self._size), np.empty((block, jobs.SLOTS), np.int32)
        results = *_empty_posteriors(block, rows, senses), np.empty(len(words), np.int32)
        encoding = calls.EncodeCall._make([tables, *targets, contexts, NO_CODES, slots])
        judging = calls.PosteriorsCall(self._tables, words, contexts, cases, False, True, *results)
        if block:
            self._run_unchecked(calls.LikeliestCall(encoding, judging))
        return judging.likeliest

    def meanings(
        self, readout: Floats, words: Ids, vectors: Floats, weights: Floats, contexts: Floats
    ) -> Meanings:
        """See `Inventory.meanings`. If `contexts` has no rows, nothing is predicted from them."""
        count, stride = len(words), readout.shape[-1]
        require(stride and stride % LANES == 0, "a meaning is not padded")
        check_array("readout", readout, np.float32, self._size, stride)
        check_array("words", words, np.int32, count)
        check_array("vectors", vectors, np.float32, count, stride)
        check_array("weights", weights, np.float32, count, weights.shape[-1])
        check_array("contexts", contexts, np.float32, count if len(contexts) else 0, self._size)
        meanings = np.zeros((count, stride), np.float32)
        predictions = np.zeros((count, stride), np.float32)
        self._run_unchecked(
            calls.MeaningsCall(
                self._tables, readout, words, vectors, weights, contexts, meanings, predictions
            )
        )
        return Meanings(meanings, predictions)


def _empty_posteriors(targets: int, rows: int, senses: int) -> Posteriors:
    require(senses > 0, "every word needs room for a sense")
    return Posteriors(
        np.zeros((targets, rows), np.float32), np.zeros((targets, senses + 1), np.float32)
    )


def consecutive_bags(starts: Offsets) -> Offsets:
    """Bags for `Backend.pool` that follow one another, with a weight for each id."""
    bags = starts[:-1, None].repeat(3, axis=1)
    bags[:, 1] = starts[1:]
    return bags
