# cython: boundscheck=False, wraparound=False
"""Hands arrays to csrc/ and releases the GIL. The arguments have been through checked.py."""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

import numpy as np

from ntsg.arrays import aligned_zeros


cdef extern from "kernels.h" nogil:
    ctypedef struct ntsg_loss_sample:
        double sum
        int64_t terms

    ctypedef struct ntsg_table:
        float *shared
        float *local
        int64_t hot, pitch

    ctypedef struct ntsg_sgd_job:
        const int32_t *tokens
        const uint16_t *tags
        const uint32_t *keep
        const uint32_t *noise
        const int64_t *path_starts
        const int32_t *paths
        const int64_t *subword_starts
        const int32_t *subwords
        ntsg_table inputs, outputs
        float *topics
        float *mt
        float *u
        int32_t words, topic_count, stride, slices, window, negative
        int32_t loss, topic_role, cbow, tied, biased
        float topic_share, topic_rate, tensor_rate, u_rate, l2

    ctypedef struct ntsg_gibbs_job:
        const int32_t *tokens
        uint16_t *tags
        int32_t *word_topic
        int64_t *totals
        int32_t words, topics, stride
        float alpha, beta

    ctypedef struct ntsg_infer_job:
        const int32_t *tokens
        const int64_t *starts
        int64_t documents
        const float *word_given_topic
        const uint8_t *topical
        float *mixtures
        uint16_t *tags
        int32_t topics, stride, iterations
        float alpha

    ctypedef struct ntsg_bag:
        pass

    ctypedef struct ntsg_pool_job:
        const void *table
        const int8_t *finer
        const float *scales
        const int32_t *ids
        const float *weights
        const ntsg_bag *bags
        float *sums
        int64_t count
        uint32_t rows
        int32_t stride, quantized

    ctypedef struct ntsg_neighbor:
        pass

    ctypedef struct ntsg_nearest_job:
        const int8_t *high
        const int8_t *low
        const float *unrounded
        const float *scales
        int32_t stride
        const float *queries
        const int64_t *limits
        const int32_t *excluded
        const uint8_t *barring
        const uint8_t *barred
        int64_t count, exclusions, wanted
        ntsg_neighbor *found

    ctypedef struct ntsg_byte_rows:
        const int8_t *codes
        const float *scales
        uint32_t rows
        int32_t width

    ctypedef struct ntsg_encode_job:
        ntsg_byte_rows bag, slots
        const float *profile
        float cue_weight, bag_softening, context_softening
        int32_t reach, punctuation, size
        const int32_t *ids
        const uint8_t *marks
        const int32_t *words
        const int64_t *at
        const int64_t *begin
        const int64_t *end
        int64_t count
        float *contexts
        int32_t *slot_tokens

    ctypedef struct ntsg_word_ranges:
        const int64_t *ranges
        uint32_t words

    ctypedef struct ntsg_weigh_job:
        ntsg_word_ranges ranges
        ntsg_byte_rows prototypes
        const float *lengths
        const float *priors
        const int8_t *senses
        float logit_scale, strictness, unmatched_prior
        const int32_t *words
        const float *contexts
        int64_t count, most_rows
        int32_t most_senses, sharpened
        float *weights
        float *probabilities

    ctypedef struct ntsg_interpret_job:
        ntsg_word_ranges ranges, found
        ntsg_byte_rows prototypes
        const float *lengths
        const float *shares
        const float *residual_weights
        const float *readout
        const int32_t *words
        const float *vectors
        const float *weights
        const float *contexts
        int64_t count, most_rows
        int32_t stride
        float *meanings
        float *predictions

    ctypedef struct ntsg_assign_job:
        const float *contexts
        const int64_t *counts
        const float *centres
        const float *biases
        const int8_t *halves
        int32_t *labels
        float *sums
        float *sizes
        int64_t words, uses
        int32_t clusters, size

    ctypedef struct ntsg_kernels:
        const char *name
        size_t (*sgd_scratch)(const ntsg_sgd_job *) noexcept nogil
        ntsg_loss_sample (*sgd)(
            const ntsg_sgd_job *, const int64_t *, int64_t, float, uint64_t, void *
        ) noexcept nogil
        size_t gibbs_scratch
        ntsg_loss_sample (*gibbs)(
            const ntsg_gibbs_job *, const int64_t *, int64_t, uint64_t, void *
        ) noexcept nogil
        void (*infer)(const ntsg_infer_job *) noexcept nogil
        void (*pool)(const ntsg_pool_job *) noexcept nogil
        void (*scan)(
            const int8_t *, int32_t, const int64_t *, int64_t, const float *, float *
        ) noexcept nogil
        void (*nearest)(const ntsg_nearest_job *) noexcept nogil
        void (*encode)(const ntsg_encode_job *) noexcept nogil
        void (*weigh)(const ntsg_weigh_job *) noexcept nogil
        void (*interpret)(const ntsg_interpret_job *) noexcept nogil
        void (*assign)(const ntsg_assign_job *) noexcept nogil

    const ntsg_kernels *ntsg_supported(int index)


cdef void *data(array) except? NULL:
    """Where an array's elements lie, or NULL if it has none. The caller keeps it alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef void *elements = view.buf if view.len else NULL
    PyBuffer_Release(&view)
    return elements


cdef ntsg_table table(shared, own) except *:
    return ntsg_table(<float *>data(shared), <float *>data(own), len(own), shared.shape[1])


cdef ntsg_byte_rows byte_rows(codes, scales) except *:
    return ntsg_byte_rows(<int8_t *>data(codes), <float *>data(scales), len(codes), codes.shape[1])


cdef ntsg_word_ranges word_ranges(ranges) except *:
    return ntsg_word_ranges(<int64_t *>data(ranges), len(ranges))


def builds():
    names = []
    while ntsg_supported(len(names)) != NULL:
        names.append("c-" + ntsg_supported(len(names)).name.decode())
    return names


cdef class CKernels:
    cdef const ntsg_kernels *build
    cdef readonly str name

    def __cinit__(self, str name):
        self.build = ntsg_supported(builds().index(name))
        self.name = name

    def sgd(self, job, shared, own, ranges, float rate, uint64_t seed):
        cdef ntsg_sgd_job c = ntsg_sgd_job(
            tokens=<int32_t *>data(job.tokens),
            tags=<uint16_t *>data(job.tags),
            keep=<uint32_t *>data(job.keep),
            noise=<uint32_t *>data(job.noise),
            path_starts=<int64_t *>data(job.path_starts),
            paths=<int32_t *>data(job.paths),
            subword_starts=<int64_t *>data(job.subword_starts),
            subwords=<int32_t *>data(job.subwords),
            inputs=table(shared.inputs, own.inputs),
            outputs=table(shared.outputs, own.outputs),
            topics=<float *>data(own.topics),
            mt=<float *>data(own.projections),
            u=<float *>data(own.weights),
            words=len(job.keep),
            topic_count=len(own.topics),
            stride=shared.inputs.shape[1],
            slices=job.slices,
            window=job.window,
            negative=job.negative,
            loss=job.loss,
            topic_role=job.topic_role,
            cbow=job.cbow,
            tied=job.tied,
            biased=job.biased,
            topic_share=job.topic_share,
            topic_rate=job.topic_rate,
            tensor_rate=job.tensor_rate,
            u_rate=job.weight_rate,
            l2=job.l2,
        )
        scratch = aligned_zeros(self.build.sgd_scratch(&c), dtype=np.uint8)
        cdef void *space = data(scratch)
        cdef const int64_t *bounds = <int64_t *>data(ranges)
        cdef int64_t count = len(ranges)
        cdef ntsg_loss_sample loss
        with nogil:
            loss = self.build.sgd(&c, bounds, count, rate, seed, space)
        return loss.sum, loss.terms

    def gibbs(
        self, tokens, tags, const int64_t[::1] starts, word_topic, totals,
        float alpha, float beta, uint64_t seed,
    ):
        cdef ntsg_gibbs_job c = ntsg_gibbs_job(
            tokens=<int32_t *>data(tokens),
            tags=<uint16_t *>data(tags),
            word_topic=<int32_t *>data(word_topic),
            totals=<int64_t *>data(totals),
            words=len(word_topic),
            topics=len(totals),
            stride=word_topic.shape[1],
            alpha=alpha,
            beta=beta,
        )
        scratch = aligned_zeros(self.build.gibbs_scratch, dtype=np.uint8)
        cdef void *space = data(scratch)
        cdef ntsg_loss_sample loss
        with nogil:
            loss = self.build.gibbs(&c, &starts[0], starts.shape[0] - 1, seed, space)
        return loss.sum, loss.terms

    def infer(
        self, tokens, const int64_t[::1] starts, word_given_topic, topical,
        int32_t topics, float alpha, int32_t iterations, mixtures, tags,
    ):
        cdef ntsg_infer_job c = ntsg_infer_job(
            tokens=<int32_t *>data(tokens),
            starts=&starts[0],
            documents=starts.shape[0] - 1,
            word_given_topic=<float *>data(word_given_topic),
            topical=<uint8_t *>data(topical),
            mixtures=<float *>data(mixtures),
            tags=<uint16_t *>data(tags),
            topics=topics,
            stride=word_given_topic.shape[1],
            iterations=iterations,
            alpha=alpha,
        )
        with nogil:
            self.build.infer(&c)

    def pool(self, table, finer, scales, ids, weights, bags, sums):
        cdef ntsg_pool_job c = ntsg_pool_job(
            table=data(table),
            finer=<int8_t *>data(finer),
            quantized=table.itemsize == 1,
            scales=<float *>data(scales),
            ids=<int32_t *>data(ids),
            weights=<float *>data(weights),
            bags=<ntsg_bag *>data(bags),
            sums=<float *>data(sums),
            count=len(bags),
            rows=len(table),
            stride=table.shape[1],
        )
        with nogil:
            self.build.pool(&c)

    def scan(
        self, const int8_t[:, ::1] codes, const int64_t[:, ::1] ranges,
        const float[:, ::1] queries, float[::1] dots,
    ):
        with nogil:
            self.build.scan(
                &codes[0, 0], codes.shape[1], &ranges[0, 0], len(ranges), &queries[0, 0], &dots[0]
            )

    def nearest(self, words, searches, found):
        cdef ntsg_nearest_job c = ntsg_nearest_job(
            high=<int8_t *>data(words.high),
            low=<int8_t *>data(words.low),
            unrounded=<float *>data(words.unrounded),
            scales=<float *>data(words.scales),
            stride=words.high.shape[1],
            queries=<float *>data(searches.queries),
            limits=<int64_t *>data(searches.limits),
            excluded=<int32_t *>data(searches.excluded),
            barring=<uint8_t *>data(searches.barring),
            barred=<uint8_t *>data(searches.barred),
            count=len(found),
            exclusions=searches.excluded.shape[1],
            wanted=found.shape[1],
            found=<ntsg_neighbor *>data(found),
        )
        with nogil:
            self.build.nearest(&c)

    def encode(self, tables, words, ids, marks, at, begin, end, contexts, slot_tokens):
        cdef ntsg_encode_job c = ntsg_encode_job(
            bag=byte_rows(tables.bag_codes, tables.bag_scales),
            slots=byte_rows(tables.slot_codes, tables.slot_scales),
            profile=<float *>data(tables.profile),
            cue_weight=tables.cue_weight,
            bag_softening=tables.bag_softening,
            context_softening=tables.context_softening,
            reach=len(tables.profile) // 2,
            punctuation=tables.punctuation,
            size=contexts.shape[1],
            ids=<int32_t *>data(ids),
            marks=<uint8_t *>data(marks),
            words=<int32_t *>data(words),
            at=<int64_t *>data(at),
            begin=<int64_t *>data(begin),
            end=<int64_t *>data(end),
            count=len(at),
            contexts=<float *>data(contexts),
            slot_tokens=<int32_t *>data(slot_tokens),
        )
        with nogil:
            self.build.encode(&c)

    def weigh(self, tables, words, contexts, sharpened, weights, probabilities):
        cdef ntsg_weigh_job c = ntsg_weigh_job(
            ranges=word_ranges(tables.ranges),
            prototypes=byte_rows(tables.codes, tables.scales),
            lengths=<float *>data(tables.lengths),
            priors=<float *>data(tables.priors),
            senses=<int8_t *>data(tables.senses),
            logit_scale=tables.logit_scale,
            strictness=tables.strictness,
            unmatched_prior=tables.unmatched_prior,
            words=<int32_t *>data(words),
            contexts=<float *>data(contexts),
            count=len(words),
            most_rows=weights.shape[1],
            most_senses=probabilities.shape[1] - 1,
            sharpened=sharpened,
            weights=<float *>data(weights),
            probabilities=<float *>data(probabilities),
        )
        with nogil:
            self.build.weigh(&c)

    def interpret(self, tables, readout, words, vectors, weights, contexts, meanings, predictions):
        cdef ntsg_interpret_job c = ntsg_interpret_job(
            ranges=word_ranges(tables.ranges),
            found=word_ranges(tables.found),
            prototypes=byte_rows(tables.codes, tables.scales),
            lengths=<float *>data(tables.lengths),
            shares=<float *>data(tables.shares),
            residual_weights=<float *>data(tables.residual_weights),
            readout=<float *>data(readout),
            words=<int32_t *>data(words),
            vectors=<float *>data(vectors),
            weights=<float *>data(weights),
            contexts=<float *>data(contexts),
            count=len(words),
            most_rows=weights.shape[1],
            stride=readout.shape[1],
            meanings=<float *>data(meanings),
            predictions=<float *>data(predictions),
        )
        with nogil:
            self.build.interpret(&c)

    def assign(self, contexts, counts, centres, biases, halves, labels, sums, sizes):
        cdef ntsg_assign_job c = ntsg_assign_job(
            contexts=<float *>data(contexts),
            counts=<int64_t *>data(counts),
            centres=<float *>data(centres),
            biases=<float *>data(biases),
            halves=<int8_t *>data(halves),
            labels=<int32_t *>data(labels),
            sums=<float *>data(sums),
            sizes=<float *>data(sizes),
            words=len(contexts),
            uses=contexts.shape[1],
            clusters=centres.shape[1],
            size=contexts.shape[2],
        )
        with nogil:
            self.build.assign(&c)
