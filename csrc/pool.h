/* Weighted sums of table rows: bags of context, document means and subword vectors. */
#ifndef NTSG_POOL_H
#define NTSG_POOL_H

#include "rows.h"

enum { POOLED = 64, POOL_COLUMNS = 8, BAGS_AHEAD = 8 };

/* Add to `columns` vectors of the sum, which stay in registers meanwhile. */
INLINE void add_columns(float *sum, const void *const *rows, const float *weights, int count,
                        int first, const int columns, const int quantized) {
    vec total[POOL_COLUMNS];
    UNROLL for (int c = 0; c < columns; c++)
        total[c] = load(sum + first + c * WIDTH);
    for (int i = 0; i < count; i++) {
        UNROLL for (int c = 0; c < columns; c++) {
            int d = first + c * WIDTH;
            vec row = quantized ? load_bytes((const int8_t *)rows[i] + d)
                                : load((const float *)rows[i] + d);
            total[c] = muladd(row, splat(weights[i]), total[c]);
        }
    }
    UNROLL for (int c = 0; c < columns; c++)
        store(sum + first + c * WIDTH, total[c]);
}

INLINE void add_rows_to(float *sum, const void *const *rows, const float *weights, int count,
                        int stride, const int quantized) {
    int d = 0;
    for (; d + POOL_COLUMNS * WIDTH <= stride; d += POOL_COLUMNS * WIDTH)
        add_columns(sum, rows, weights, count, d, POOL_COLUMNS, quantized);
    UNROLL for (int columns = POOL_COLUMNS / 2; columns > 0; columns /= 2) {
        if (d + columns * WIDTH > stride) continue;
        add_columns(sum, rows, weights, count, d, columns, quantized);
        d += columns * WIDTH;
    }
}

INLINE int64_t row_bytes(const ntsg_pool_job *job) {
    return job->stride * (int64_t)(job->quantized ? sizeof(int8_t) : sizeof(float));
}

INLINE void prefetch_row_of(const ntsg_pool_job *job, int32_t id) {
    prefetch_bytes((const char *)job->table + id * row_bytes(job), row_bytes(job));
    if (job->finer) prefetch_bytes(job->finer + id * row_bytes(job), row_bytes(job));
}

/* The rows of up to POOLED ids that add anything, and their weights. Returns how many. */
INLINE int find_rows(const ntsg_pool_job *job, const int32_t *ids, const float *given, int length,
                     const void **rows, float *weights) {
    int64_t bytes = row_bytes(job);
    float found[POOLED];
    int count = 0;
    for (int i = 0; i < length; i++) { /* a pass of its own, so that the cache misses overlap */
        uint32_t id = (uint32_t)ids[i];
        found[i] = id < job->rows ? (given ? given[i] : 1) * (job->scales ? job->scales[id] : 1) : 0;
    }
    for (int i = 0; i < length; i++) {
        uint32_t bits;
        memcpy(&bits, found + i, sizeof bits);
        rows[count] =
            (const char *)job->table + ((uint32_t)ids[i] < job->rows ? ids[i] : 0) * bytes;
        weights[count] = found[i];
        count += bits << 1 != 0;
    }
    for (int i = 0; job->finer && i < count; i++) {
        rows[count + i] = job->finer + ((const char *)rows[i] - (const char *)job->table);
        weights[count + i] = weights[i] / 256;
    }
    count *= job->finer ? 2 : 1;
    for (int i = 0; i < count; i++) prefetch_bytes(rows[i], bytes);
    return count;
}

static void pool(const ntsg_pool_job *shared_job) {
    const ntsg_pool_job copy = *shared_job, *job = &copy; /* so that no store can alias it */
    int stride = job->stride;
    for (int64_t b = 0; b < job->count; b++) {
        const ntsg_bag bag = job->bags[b],
                       next = job->bags[b + BAGS_AHEAD < job->count ? b + BAGS_AHEAD : b];
        float *sum = job->sums + b * stride;
        for (int d = 0; d < stride; d += WIDTH) store(sum + d, splat(0));
        /* Bags may lie anywhere in a corpus. */
        for (int64_t i = next.begin; i < next.end && i < next.begin + POOLED; i += LINE / 2)
            prefetch(job->ids + i);
        /* A short bag cannot hide the wait for its own rows. */
        const ntsg_bag *soon = job->bags + (b + 2 < job->count ? b + 2 : b);
        for (int64_t i = soon->begin; i < soon->end && i < soon->begin + 2; i++)
            if ((uint32_t)job->ids[i] < job->rows) prefetch_row_of(job, job->ids[i]);
        for (int64_t i = bag.begin; i < bag.end; i += POOLED) {
            const float *given = job->weights ? job->weights + bag.weights + (i - bag.begin) : NULL;
            const void *rows[2 * POOLED];
            float weights[2 * POOLED];
            int length = (int)(bag.end - i < POOLED ? bag.end - i : POOLED);
            int count = find_rows(job, job->ids + i, given, length, rows, weights);
            if (job->quantized) add_rows_to(sum, rows, weights, count, stride, 1);
            else add_rows_to(sum, rows, weights, count, stride, 0);
        }
    }
}

#endif
